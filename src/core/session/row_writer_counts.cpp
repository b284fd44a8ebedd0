// Counts: from segments to inclusive, exclusive and frame totals.
#include "core/session/row_writer.hpp"

namespace gpum {

// Adds each segment's count to the scope that owns it.
void RowWriter::add_segments(const Execution& execution, const QueryPlan::Coverage& coverage, uint64_t* sums) {
    const Recording& recording = *execution.recording;
    const uint64_t* words =
        submission_->words.data() + execution.first_word + (size_t{2} * recording.timestamps.slot_count());
    for (const SlotLane& earlier : std::span(recording.counters).first(coverage.counter)) {
        words += size_t{earlier.slot_count()} * earlier.pool()->words_per_slot();
    }
    const SlotLane& lane = recording.counters[coverage.counter];
    const uint32_t stride = lane.pool()->words_per_slot();
    for (const SlotBlock* block = lane.first_block(); block != nullptr; block = block->next) {
        for (uint32_t slot = 0; slot < block->used; ++slot, words += stride) {
            const uint32_t owner = block->owners[slot] & ~SlotBlock::extra_view;
            const uint32_t scope =
                owner == ScopeRecord::no_parent ? execution.parent_scope : execution.first_scope + owner;
            if (scope == ScopeRecord::no_parent || scopes_[scope].count_status == GPUM_STATUS_DROPPED) continue;
            if (words[stride - 1] != 0) {
                sums[scope] += words[coverage.position];
            } else if ((block->owners[slot] & SlotBlock::extra_view) == 0) {
                lost_counts_[scope] |= ScopeRecord::dropped_counts;
            }
        }
    }
}

void RowWriter::write_counts(size_t column) {
    const uint32_t metric = batch_->selection->columns()[column].metric;
    uint64_t* const values = batch_->values(column) + first_row_;
    gpum_status* const statuses = batch_->statuses(column) + first_row_;
    std::fill_n(values, count_, 0);
    for (uint32_t i = 0; i < count_; ++i)
        lost_counts_[i] = scopes_[i].flags & (ScopeRecord::lost_counts | ScopeRecord::dropped_counts);

    for (const Execution& execution : submission_->executions) {
        const QueryPlan::Coverage& coverage = execution.recording->plan->coverage[metric];
        const bool is_lost = submission_->outcome == GPUM_STATUS_DEVICE_LOST;
        const gpum_status status =
            coverage.status == GPUM_STATUS_VALID || is_lost ? status_of(execution) : coverage.status;
        if (status == GPUM_STATUS_VALID) add_segments(execution, coverage, values);
        if (execution.parent_scope != ScopeRecord::no_parent &&
            (status != GPUM_STATUS_VALID || execution.recording->lost_counts)) {
            lost_counts_[execution.parent_scope] |= ScopeRecord::lost_counts;
        }
        for (uint32_t i = execution.first_scope; i < execution.first_scope + execution.recording->scope_count; ++i) {
            statuses[i] = status != GPUM_STATUS_VALID ? status : scopes_[i].count_status;
        }
    }

    // Children come after their parents, so going backwards finishes each before it is added.
    for (uint32_t i = count_; i-- > 0;) {
        if (const uint32_t parent = scopes_[i].parent; parent < reserved_parent) {
            values[parent] += values[i];
            lost_counts_[parent] |= lost_counts_[i];
        }
        if (statuses[i] != GPUM_STATUS_VALID) {
            values[i] = GPUM_NO_VALUE;
        } else if (lost_counts_[i] != 0) {
            const bool has_nothing = values[i] == 0 && (lost_counts_[i] & ScopeRecord::dropped_counts) != 0;
            batch_->set_value(column, first_row_ + i,
                              has_nothing ? Value::missing(GPUM_STATUS_DROPPED) : Value::partial(values[i]));
        }
    }
}

// Time is taken from a parent only for children that it encloses; counts follow parentage wherever it leads.
void RowWriter::make_exclusive(size_t column, bool enclosed_only) {
    uint64_t* const values = batch_->values(column) + first_row_;
    gpum_status* const statuses = batch_->statuses(column) + first_row_;
    // Going forwards, a scope is still inclusive when it is taken from its parent.
    for (uint32_t i = 0; i < count_; ++i) {
        if (statuses[i] == GPUM_STATUS_PARTIAL) values[i] = GPUM_NO_VALUE;
        const uint32_t parent = scopes_[i].parent;
        if (parent >= reserved_parent || statuses[parent] != GPUM_STATUS_VALID) continue;
        if (enclosed_only && (scopes_[i].flags & ScopeRecord::adopted) != 0) continue;
        if (statuses[i] == GPUM_STATUS_VALID) {
            values[parent] -= std::min(values[parent], values[i]);
        } else {
            batch_->set_value(column, first_row_ + parent, Value::missing(statuses[i]));
        }
    }
    for (uint32_t i = 0; i < count_; ++i) {
        if (statuses[i] != GPUM_STATUS_VALID || (scopes_[i].flags & ScopeRecord::lost_children) == 0) continue;
        batch_->set_value(column, first_row_ + i, Value::missing(GPUM_STATUS_PARTIAL));
    }
}

void RowWriter::gather_values(size_t column, bool is_count) {
    const gpum_column& selected = batch_->selection->columns()[column];
    // All recorders of a submit are of one family.
    const bool cannot_occur = is_count && submission_->outcome != GPUM_STATUS_DEVICE_LOST &&
                              submission_->executions.front().recording->plan->coverage[selected.metric].cannot_occur;
    for (const Link& link : links_) {
        if (selected.is_exclusive != 0 && !link.are_parts) continue;
        Total& total = totals_->row_for(link.reserved, registry_).totals[column];
        if (cannot_occur) {
            total.add_impossible();
            continue;
        }
        for (uint32_t i = link.first; i < link.end; ++i) {
            if (scopes_[i].parent >= reserved_parent) total.add(batch_->value(column, first_row_ + i));
        }
    }
}

} // namespace gpum
