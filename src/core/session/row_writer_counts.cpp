// Counts: from segments to inclusive, exclusive and frame totals.
#include "core/catalog/portable.hpp"
#include "core/session/row_writer.hpp"

#include <cstring>

namespace gpum {

// Valid if the execution's queries have that metric.
gpum_status RowWriter::status_of(const Execution& execution, const QueryPlan::Coverage& coverage,
                                 const Metric& metric) const {
    if (submission_->outcome == GPUM_STATUS_DEVICE_LOST) return GPUM_STATUS_DEVICE_LOST;
    if (coverage.status != GPUM_STATUS_VALID) return coverage.status;
    if (status_of(execution) != GPUM_STATUS_VALID) return status_of(execution);
    const Lanes lane = lane_bit(coverage.lane);
    if (((execution.unfinished_lanes | execution.recording->skipped_lanes) & lane) != 0)
        return GPUM_STATUS_NOT_IN_THIS_PASS;
    if ((execution.spoiled_lanes & lane) != 0) return GPUM_STATUS_MISMATCH;
    if ((execution.overtaken_lanes & lane) != 0) return GPUM_STATUS_DROPPED;
    const bool is_gpu_time = metric.kind == GPUM_KIND_DURATION && (execution.recording->plan->on_host & lane) == 0;
    return is_gpu_time ? submission_->time_outcome : gpum_status{GPUM_STATUS_VALID};
}

void RowWriter::add_piece(const Counting& counting, uint32_t scope, uint32_t encloser, Value piece) {
    if (piece.is_valid() && !is_plausible(piece.bits, counting.metric)) piece.status = GPUM_STATUS_UNDEFINED;
    if (piece.is_valid() && piece.bits > counting.most) piece.status = GPUM_STATUS_DISJOINT;
    if (scope == ScopeRecord::whole_recording) {
        totals_->row_for(0, registry_)
            .totals[counting.index]
            .add(piece.is_valid() ? piece : Value::missing(piece.status), counting.column);
    }
    if (scope >= reserved_parent || counting.statuses[scope] == GPUM_STATUS_DROPPED) return;

    Tally& tally = tallies_[scope];
    if (piece.is_valid()) {
        counting.values[scope] = add_bits(counting.values[scope], piece.bits, counting.column.storage);
        if (encloser < reserved_parent)
            counting.values[encloser] = add_bits(counting.values[encloser], piece.bits, counting.column.storage, -1);
        ++tally.pieces;
        return;
    }
    is_plain_sum_ = false;
    // The enclosing query has counted work that is not its own, and there is nothing to take away.
    if (encloser < reserved_parent && (scopes_[scope].flags & ScopeRecord::adopted) != 0)
        tallies_[encloser].spoiled = piece.status;
    if (piece.status == GPUM_STATUS_DROPPED) {
        tally.is_lost = tally.is_dropped = true;
    } else {
        tally.spoiled = piece.status;
    }
}

// Leaves each scope with what was counted outside its children.
void RowWriter::add_segments(const Counting& counting, const Execution& execution,
                             const QueryPlan::Coverage& coverage) {
    const Recording& recording = *execution.recording;
    const uint64_t* words =
        submission_->words.data() + execution.first_word + (size_t{2} * recording.timestamps.slot_count());
    for (const SlotLane& earlier : std::span(recording.lanes).first(coverage.lane)) {
        words += size_t{earlier.slot_count()} * earlier.pool()->words_per_slot();
    }
    const SlotLane& lane = recording.lanes[coverage.lane];
    const uint32_t stride = lane.pool()->words_per_slot();
    const bool reads_itself = !lane.pool()->traits().is_read_by_backend;
    const bool subtracts =
        lane_nests_ && counting.column.aggregation == GPUM_AGGREGATION_SUM && !counting.metric.is_elapsed_time;
    const auto scope_of = [&](uint32_t owner) {
        if (owner == ScopeRecord::no_parent) return execution.parent_scope;
        return owner < reserved_parent ? execution.first_scope + owner : owner;
    };
    uint64_t* const sums = counting.values + execution.first_scope;
    const uint64_t plain_below = is_plain_sum_ ? std::min<uint64_t>(counting.most, INT64_MAX) : 0;
    const uint32_t position = coverage.position;

    for (const SlotBlock* block = lane.first_block(); block != nullptr; block = block->next) {
        for (uint32_t slot = 0, used = block->used; slot < used; ++slot, words += stride) {
            const uint64_t bits = words[position];
            const uint64_t written = words[stride - 1];
            const uint32_t owner = block->owners[slot];
            const uint32_t encloser = subtracts ? block->enclosers[slot] : ScopeRecord::nobody;
            if (bits < plain_below && written == 1 && owner < reserved_parent && encloser != ScopeRecord::no_parent)
                [[likely]] {
                sums[owner] += bits;
                if (encloser < reserved_parent) sums[encloser] -= bits;
            } else if (written != 0 || (owner & SlotBlock::extra_view) == 0) {
                const gpum_status status = reads_itself ? status_in(written) : gpum_status{GPUM_STATUS_VALID};
                add_piece(counting, scope_of(owner & ~SlotBlock::extra_view), scope_of(encloser),
                          {bits, written != 0 ? status : gpum_status{GPUM_STATUS_DROPPED}});
            }
        }
    }
}

void RowWriter::count_execution(const Counting& counting, const Execution& execution) {
    const Recording& recording = *execution.recording;
    const QueryPlan::Coverage coverage = recording.plan->coverage_of(counting.key);
    const gpum_status status = status_of(execution, coverage, counting.metric);
    const Lanes lane = coverage.status == GPUM_STATUS_VALID ? lane_bit(coverage.lane) : Lanes{0};
    gpum_status* const statuses = counting.statuses + execution.first_scope;
    Tally* const tallies = tallies_.data() + execution.first_scope;

    std::fill_n(statuses, recording.scope_count, status);
    std::memset(static_cast<void*>(tallies), 0, recording.scope_count * sizeof(Tally));
    if ((recording.irregular_lanes & lane) != 0) {
        recording.for_each_scope([&](uint32_t i, const ScopeRecord& record) {
            const bool is_counted = (record.counted & lane) != 0;
            gpum_status own = is_counted ? GPUM_STATUS_VALID : GPUM_STATUS_NOT_COLLECTED;
            const Lanes affected = counting.metric.is_elapsed_time ? Lanes{0} : lane;
            if ((record.refused & affected) != 0) own = is_counted ? GPUM_STATUS_DROPPED : GPUM_STATUS_UNSUPPORTED;
            if (status == GPUM_STATUS_VALID) statuses[i] = own;
            tallies[i].is_lost = (record.lost & affected) != 0 || (record.flags & ScopeRecord::left_open) != 0;
            tallies[i].is_dropped = (record.flags & ScopeRecord::dropped_counts) != 0;
            is_plain_sum_ = is_plain_sum_ && !tallies[i].is_lost;
        });
    }
    if (status == GPUM_STATUS_VALID) {
        lane_nests_ = (recording.plan->nesting & lane) != 0;
        add_segments(counting, execution, coverage);
    }
    if (execution.parent_scope == ScopeRecord::no_parent) return;
    if (counting.metric.is_on_host) {
        is_plain_sum_ = false;
    } else if (status != GPUM_STATUS_VALID || (recording.lost_lanes & lane) != 0) {
        tallies_[execution.parent_scope].is_lost = true;
        is_plain_sum_ = false;
    }
}

// What the host did around a secondary has nothing to do with what it did to record it.
bool RowWriter::is_detached(uint32_t scope, const Metric& metric) const {
    return metric.is_on_host && (scopes_[scope].flags & ScopeRecord::tops_secondary) != 0;
}

// Children come after their parents, so going backwards finishes each before it is added.
void RowWriter::roll_up_counts(const Counting& counting) {
    if (is_plain_sum_) {
        uint64_t* const values = counting.values;
        const Scope* const scopes = scopes_.data();
        for (uint32_t i = count_; i-- > 0;) {
            if (scopes[i].parent < reserved_parent) values[scopes[i].parent] += values[i];
            if (counting.statuses[i] != GPUM_STATUS_VALID) values[i] = GPUM_NO_VALUE;
        }
        return;
    }
    const bool adds_up = counting.column.aggregation == GPUM_AGGREGATION_SUM;
    for (uint32_t i = count_; i-- > 0;) {
        const Tally& tally = tallies_[i];
        uint64_t& bits = counting.values[i];
        if (const uint32_t parent = scopes_[i].parent; parent < reserved_parent && !is_detached(i, counting.metric)) {
            Tally& above = tallies_[parent];
            above.is_lost = above.is_lost || tally.is_lost;
            above.is_dropped = above.is_dropped || tally.is_dropped;
            // A nesting query has seen its children for itself.
            if (adds_up || !lane_nests_ || (scopes_[i].flags & ScopeRecord::tops_secondary) != 0) {
                counting.values[parent] = add_bits(counting.values[parent], bits, counting.column.storage);
                above.pieces += tally.pieces;
                if (tally.spoiled != GPUM_STATUS_VALID) above.spoiled = tally.spoiled;
            }
        }

        Value value{bits, counting.statuses[i]};
        if (!value.is_valid()) {
            value.bits = GPUM_NO_VALUE;
        } else if (tally.spoiled != GPUM_STATUS_VALID) {
            value = Value::missing(tally.spoiled);
        } else if (tally.is_lost) {
            value = tally.is_dropped && bits == 0 ? Value::missing(GPUM_STATUS_DROPPED)
                                                  : partial_sum(bits, counting.column);
        } else if (!adds_up && tally.pieces != 1) {
            value = Value::missing(GPUM_STATUS_UNSUPPORTED);
        }
        bits = value.bits;
        counting.statuses[i] = value.status;
    }
}

// Each scope has its own query's time.
void RowWriter::settle_times(const Counting& counting) {
    for (uint32_t i = 0; i < count_; ++i) {
        Value value{counting.values[i], counting.statuses[i]};
        if (value.is_valid() && tallies_[i].pieces == 0) value.status = GPUM_STATUS_DROPPED;
        if (!value.is_valid()) value.bits = GPUM_NO_VALUE;
        batch_->set_value(counting.index, first_row_ + i,
                          value.is_valid() && tallies_[i].is_lost ? Value::partial(value.bits) : value);
    }
}

void RowWriter::write_counts(size_t column) {
    const Selection& selection = *batch_->selection;
    const Counting counting{
        column, selection.columns()[column], selection.metric(column), selection.recipe(column).key(),
        batch_->values(column) + first_row_, batch_->statuses(column) + first_row_,
        // An elapsed-time query cannot have lasted longer than its submit.
        selection.metric(column).portable_name == gpu_duration ? static_cast<uint64_t>(longest_ns(submission_->window))
                                                               : UINT64_MAX};
    is_plain_sum_ = counting.column.aggregation == GPUM_AGGREGATION_SUM &&
                    counting.column.storage == GPUM_STORAGE_U64 && counting.metric.kind != GPUM_KIND_PERCENT &&
                    !counting.metric.is_elapsed_time;
    std::fill_n(counting.values, count_, 0);
    for (const Execution& execution : submission_->executions) count_execution(counting, execution);
    if (counting.metric.is_elapsed_time) {
        settle_times(counting);
    } else {
        roll_up_counts(counting);
    }
    if (counting.column.is_exclusive != 0) make_exclusive(column);
    gather_counts(counting);
    hide_other_passes(counting);
}

uint32_t RowWriter::shown_parent(uint32_t scope) const {
    uint32_t parent = scopes_[scope].parent;
    while (parent < reserved_parent && (scopes_[parent].flags & ScopeRecord::hidden) != 0)
        parent = scopes_[parent].parent;
    return parent;
}

// Time is taken from a parent only for children that it encloses; counts follow parentage wherever it leads.
void RowWriter::make_exclusive(size_t column) {
    const Metric& metric = batch_->selection->metric(column);
    const bool is_time = metric.is_from_timestamps || metric.is_elapsed_time;
    uint64_t* const values = batch_->values(column) + first_row_;
    gpum_status* const statuses = batch_->statuses(column) + first_row_;
    const gpum_storage storage = batch_->selection->columns()[column].storage;
    const bool is_unsigned = storage != GPUM_STORAGE_I64 && !is_float(storage);
    // Going forwards, a scope is still inclusive when it is taken from its parent.
    for (uint32_t i = 0; i < count_; ++i) {
        if (statuses[i] == GPUM_STATUS_PARTIAL) values[i] = GPUM_NO_VALUE;
        const uint32_t parent = shown_parent(i);
        if (parent >= reserved_parent || statuses[parent] != GPUM_STATUS_VALID) continue;
        if ((scopes_[i].flags & ScopeRecord::hidden) != 0) {
            if ((scopes_[i].flags & ScopeRecord::lost_children) != 0)
                scopes_[parent].flags |= ScopeRecord::lost_children;
            continue;
        }
        if (is_detached(i, metric) || (is_time && (scopes_[i].flags & ScopeRecord::adopted) != 0)) continue;
        if (statuses[i] == GPUM_STATUS_VALID) {
            values[parent] =
                add_bits(values[parent], is_unsigned ? std::min(values[parent], values[i]) : values[i], storage, -1);
        } else {
            batch_->set_value(column, first_row_ + parent, Value::missing(statuses[i]));
        }
    }
    for (uint32_t i = 0; i < count_; ++i) {
        if (statuses[i] != GPUM_STATUS_VALID || (scopes_[i].flags & ScopeRecord::lost_children) == 0) continue;
        batch_->set_value(column, first_row_ + i, Value::missing(GPUM_STATUS_PARTIAL));
    }
}

void RowWriter::gather_values(size_t column) {
    const gpum_column& selected = batch_->selection->columns()[column];
    const bool is_time = batch_->selection->metric(column).is_elapsed_time && selected.is_exclusive == 0;
    for (const Link& link : links_) {
        if (selected.is_exclusive != 0 && !link.are_parts) continue;
        Total& total = totals_->row_for(link.reserved, registry_).totals[column];
        for (uint32_t i = link.first; i < link.end; ++i) {
            if (scopes_[i].parent < reserved_parent) continue;
            const Value value = batch_->value(column, first_row_ + i);
            is_time&& link.are_parts ? total.add_own_time(value, selected) : total.add(value, selected);
        }
    }
    if (!is_time) return;
    for (const uint32_t i : outermost_)
        totals_->row_for(0, registry_).totals[column].add_own_time(batch_->value(column, first_row_ + i), selected);
}

void RowWriter::gather_counts(const Counting& counting) {
    const auto total_of = [&](uint32_t reserved) -> Total& {
        return totals_->row_for(reserved, registry_).totals[counting.index];
    };
    // All recorders of a submit are of one family.
    if (submission_->outcome != GPUM_STATUS_DEVICE_LOST &&
        submission_->executions.front().recording->plan->coverage_of(counting.key).cannot_occur) {
        for (const Link& link : links_) total_of(link.reserved).add_impossible();
        return;
    }
    if (counting.metric.boundaries != GPUM_BOUNDARY_FRAME) return gather_values(counting.index);

    // It is counted for whole recordings, and those that have a value have added it.
    for (const Execution& execution : submission_->executions) {
        const Recording& recording = *execution.recording;
        const QueryPlan::Coverage coverage = recording.plan->coverage_of(counting.key);
        gpum_status status = status_of(execution, coverage, counting.metric);
        if (status == GPUM_STATUS_VALID && recording.lanes[coverage.lane].slot_count() == 0)
            status = recording.lanes[coverage.lane].is_exhausted() ? GPUM_STATUS_DROPPED : GPUM_STATUS_NOT_COLLECTED;
        if (status != GPUM_STATUS_VALID) total_of(0).add(Value::missing(status), counting.column);
    }
}

// A metric that does not add up may be measured for each boundary in a pass of its own.
void RowWriter::hide_other_passes(const Counting& counting) {
    for (const Execution& execution : submission_->executions) {
        const gpum_boundary in_pass = execution.recording->plan->coverage_of(counting.key).boundaries;
        if ((counting.column.boundaries & ~in_pass) == 0) continue;
        totals_->in_pass[counting.index] &= in_pass;
        const size_t first = first_row_ + execution.first_scope;
        for (size_t row = first; row < first + execution.recording->scope_count; ++row) {
            if ((batch_->boundaries[row] & in_pass) == 0)
                batch_->set_value(counting.index, row, Value::missing(GPUM_STATUS_NOT_IN_THIS_PASS));
        }
    }
}

} // namespace gpum
