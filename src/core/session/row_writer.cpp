#include "core/session/row_writer.hpp"

#include <numeric>
#include <utility>

namespace gpum {
namespace {

// Rounds to the nearest, for any result below 2^51. Adding 1.5 * 2^52 leaves an integer in a double's low bits, which
// unlike a conversion has a vector form on every processor.
int64_t to_ns(int64_t ticks, double period_ns) {
    constexpr double shift = 0x1.8p52;
    constexpr auto shift_bits = std::bit_cast<uint64_t>(shift);
    const double exact = std::bit_cast<double>(static_cast<uint64_t>(ticks) + shift_bits) - shift;
    return static_cast<int64_t>(std::bit_cast<uint64_t>((exact * period_ns) + shift) - shift_bits);
}

bool has_time(gpum_status status) { return status == GPUM_STATUS_VALID || status == GPUM_STATUS_PARTIAL; }

template <class T> void grow_to(std::vector<T>& scratch, size_t size) {
    if (scratch.size() < size) scratch.resize(size);
}

} // namespace

void RowWriter::write(const Submission& submission, Batch& batch) {
    submission_ = &submission;
    batch_ = &batch;
    totals_ = &submission.frame->totals;
    count_ = submission.scope_count;
    grow_to(scopes_, count_);
    grow_to(start_ticks_, count_);
    grow_to(end_ticks_, count_);
    grow_to(durations_, count_);
    grow_to(time_statuses_, count_);
    grow_to(tallies_, count_);
    links_.clear();
    enclosed_parts_.clear();
    has_rowless_ = lacks_times_ = false;
    outermost_.clear();
    tick_range_ = {};

    first_row_ = batch.add_rows(count_);
    const uint64_t first_id = std::exchange(registry_.next_id, registry_.next_id + count_);
    std::fill_n(batch.frames.data() + first_row_, count_, submission.frame->number);
    std::fill_n(batch.submits.data() + first_row_, count_, submission.number);
    std::fill_n(batch.queues.data() + first_row_, count_, submission.queue);
    std::iota(batch.ids.data() + first_row_, batch.ids.data() + first_row_ + count_, first_id);

    for (const Execution& execution : submission.executions) {
        write_tree(execution);
        read_times(execution);
    }
    place_times();
    gather_times();

    for (size_t column = 0; column < batch.selection->columns().size(); ++column) write_column(column);
    if (has_rowless_) remove_rowless();
    write_indices();

    totals_->row_count += batch.row_count() - first_row_;
}

void RowWriter::write_column(size_t column) {
    const Selection& selection = *batch_->selection;
    // A formula's values are made when its batch is published.
    if (!selection.recipe(column).formula.is_empty()) return;
    const bool is_count = !selection.metric(column).is_from_timestamps;
    const bool is_exclusive = selection.columns()[column].is_exclusive != 0;
    if (!selection.is_supported(column)) {
        const bool is_lost = submission_->outcome == GPUM_STATUS_DEVICE_LOST;
        std::fill_n(batch_->values(column) + first_row_, count_, GPUM_NO_VALUE);
        std::fill_n(batch_->statuses(column) + first_row_, count_,
                    is_lost ? GPUM_STATUS_DEVICE_LOST : GPUM_STATUS_UNSUPPORTED);
        gather_values(column);
    } else if (is_count) {
        // If regions are not counted, a part's work is in the count of the scope that it was recorded in.
        const bool skips_regions = (selection.columns()[column].boundaries & GPUM_BOUNDARY_REGION) == 0;
        if (skips_regions) swap_enclosed_parents();
        write_counts(column);
        if (skips_regions) swap_enclosed_parents();
    } else {
        write_durations(column);
        if (is_exclusive) {
            swap_enclosed_parents();
            make_exclusive(column);
            swap_enclosed_parents();
            gather_values(column);
        }
    }
    hide_unselected(column);
}

// A scope whose parent, or whole, is the frame or a reserved scope.
void RowWriter::link_to_gathered_row(uint32_t scope, const ScopeRecord& record) {
    const size_t row = first_row_ + scope;
    const uint32_t reserved = scopes_[scope].parent - reserved_parent;
    const uint8_t flags = scopes_[scope].flags;
    const bool is_part = (flags & ScopeRecord::part) != 0;
    if (links_.empty() || links_.back().reserved != reserved || links_.back().are_parts != is_part) {
        links_.push_back({scope, scope, reserved, is_part, totals_->row_for(reserved, registry_).id});
    }
    links_.back().end = scope + 1;
    const uint32_t path = registry_.reserved[reserved].path;
    if (is_part || (flags & ScopeRecord::hidden) != 0) {
        // Its children are the gathered row's.
        batch_->ids[row] = links_.back().id;
        batch_->paths[row] = path;
        if (is_part && record.tag != 0) totals_->row_for(reserved, registry_).tag = record.tag;
        has_rowless_ = true;
    } else {
        batch_->parents[row] = links_.back().id;
        const PathTable::Step& step = paths_.child(path, record.name);
        batch_->paths[row] = step.path;
        batch_->names[row] = step.name;
    }
}

void RowWriter::link_hidden(uint32_t index, const ScopeRecord& record) {
    Scope& scope = scopes_[index];
    const auto part = std::ranges::lower_bound(submission_->parts, index, {}, &Submission::Part::scope);
    if (part != submission_->parts.end() && part->scope == index) {
        if (scope.parent < reserved_parent) enclosed_parts_.push_back({index, scope.parent});
        scope.parent = reserved_parent + part->reserved;
        scope.flags ^= ScopeRecord::hidden | ScopeRecord::part;
    }
    if (scope.parent >= reserved_parent) return link_to_gathered_row(index, record);
    batch_->ids[first_row_ + index] = batch_->ids[first_row_ + scope.parent];
    batch_->paths[first_row_ + index] = batch_->paths[first_row_ + scope.parent];
    has_rowless_ = true;
}

// Between the reserved scopes that they are parts of, and the scopes that they were recorded in.
void RowWriter::swap_enclosed_parents() {
    for (auto& [scope, parent] : enclosed_parts_) std::swap(scopes_[scope].parent, parent);
}

void RowWriter::write_tree(const Execution& execution) {
    const bool is_top_level = execution.parent_scope == ScopeRecord::no_parent;
    const uint32_t first_scope = execution.first_scope;
    // Local pointers, or every byte store would make the compiler reload them all.
    Scope* const scopes = scopes_.data();
    const char** const names = batch_->names.data() + first_row_;
    const uint64_t* const ids = batch_->ids.data() + first_row_;
    uint64_t* const parents = batch_->parents.data() + first_row_;
    uint32_t* const paths = batch_->paths.data() + first_row_;
    gpum_boundary* const boundaries = batch_->boundaries.data() + first_row_;
    uint64_t* const tags = batch_->tags.data() + first_row_;
    PathTable& path_table = paths_;
    if (!is_top_level && execution.recording->lost_outermost_scopes)
        scopes[execution.parent_scope].flags |= ScopeRecord::lost_children;

    execution.recording->for_each_scope([&](uint32_t index, const ScopeRecord& record) {
        const size_t i = first_scope + index;
        uint32_t parent = first_scope + record.parent;
        scopes[i] = {parent, record.flags};
        tags[i] = record.tag;
        boundaries[i] = record.boundary;
        if (record.parent >= reserved_parent || (record.flags & (ScopeRecord::outermost | ScopeRecord::hidden)) != 0)
            [[unlikely]] {
            if (record.parent >= reserved_parent) parent = record.parent;
            if (parent == ScopeRecord::no_parent) parent = is_top_level ? reserved_parent : execution.parent_scope;
            scopes[i].parent = parent;
            if (!is_top_level && (record.flags & ScopeRecord::outermost) != 0)
                scopes[i].flags ^= ScopeRecord::outermost | ScopeRecord::tops_secondary;
            if ((scopes[i].flags & ScopeRecord::outermost) != 0) outermost_.push_back(static_cast<uint32_t>(i));
            if ((record.flags & ScopeRecord::hidden) != 0) return link_hidden(static_cast<uint32_t>(i), record);
            if (parent >= reserved_parent) return link_to_gathered_row(static_cast<uint32_t>(i), record);
        }
        parents[i] = ids[parent];
        const PathTable::Step& step = path_table.child(paths[parent], record.name);
        paths[i] = step.path;
        names[i] = step.name;
    });
}

gpum_status RowWriter::status_of(const Execution& execution) const {
    if (submission_->outcome != GPUM_STATUS_VALID) return submission_->outcome;
    return execution.is_readable ? GPUM_STATUS_VALID : GPUM_STATUS_DROPPED;
}

void RowWriter::read_times(const Execution& execution) {
    int64_t* const starts = start_ticks_.data() + execution.first_scope;
    int64_t* const ends = end_ticks_.data() + execution.first_scope;
    gpum_status* const statuses = time_statuses_.data() + execution.first_scope;
    const TickCounter counter = clock_.counter();
    const auto limit = static_cast<uint64_t>(clock_.max_ticks(submission_->window));
    gpum_status outcome = status_of(execution) != GPUM_STATUS_VALID ? status_of(execution) : submission_->time_outcome;
    // With time for a whole turn of the counter, nothing tells a long scope from a short one.
    if (outcome == GPUM_STATUS_VALID && limit > counter.largest()) outcome = GPUM_STATUS_DISJOINT;
    std::fill_n(statuses, execution.recording->scope_count, outcome);
    lacks_times_ = lacks_times_ || outcome != GPUM_STATUS_VALID;
    if (outcome != GPUM_STATUS_VALID) return;

    const uint64_t* const words = submission_->words.data() + execution.first_word;
    const uint64_t reach = std::min(limit, counter.largest() - limit);
    bool has_reference = !tick_range_.is_empty();
    uint64_t reference = reference_ticks_;
    Interval range = tick_range_;
    execution.recording->for_each_scope([&](uint32_t i, const ScopeRecord& record) {
        const auto flag = [&](gpum_status status) {
            statuses[i] = status;
            lacks_times_ = true;
        };
        if (const uint32_t worst = std::max(record.begin, record.end); worst >= ScopeRecord::slot_dropped)
            [[unlikely]] {
            return flag(worst == ScopeRecord::slot_unsupported ? GPUM_STATUS_UNSUPPORTED : GPUM_STATUS_DROPPED);
        }
        const uint64_t* const begin = words + (size_t{2} * record.begin);
        const uint64_t* const end = words + (size_t{2} * record.end);
        if (begin[1] == 0 || end[1] == 0) [[unlikely]]
            return flag(GPUM_STATUS_DROPPED);

        // An end before its begin, a zero for "unset" and junk all give times that the submit had no room for. Ticks
        // are subtracted as integers, because a double cannot hold an absolute timestamp.
        const int64_t length = counter.between(begin[0], end[0]);
        if (static_cast<uint64_t>(length) > limit || (begin[0] | end[0]) == 0) [[unlikely]]
            return flag(GPUM_STATUS_DISJOINT);
        if (!std::exchange(has_reference, true)) [[unlikely]]
            reference = begin[0];
        const int64_t start = counter.between(reference, begin[0]);
        if (static_cast<uint64_t>(start) + reach > 2 * reach) [[unlikely]]
            return flag(GPUM_STATUS_DISJOINT);

        starts[i] = start;
        ends[i] = start + length;
        range.cover({start, start + length});
        if ((record.flags & ScopeRecord::left_open) != 0) [[unlikely]]
            flag(GPUM_STATUS_PARTIAL);
    });
    reference_ticks_ = reference;
    tick_range_ = range;
}

void RowWriter::place_times() {
    int64_t* const starts = batch_->start_ns.data() + first_row_;
    int64_t* const ends = batch_->end_ns.data() + first_row_;
    placement_ = {};
    if (!tick_range_.is_empty()) {
        const int64_t first_tick = tick_range_.start;
        placement_ = clock_.place(reference_ticks_ + static_cast<uint64_t>(first_tick), tick_range_.end - first_tick,
                                  submission_->window);
        // Scopes without a time are mapped too, from whatever ticks they had last, and put right below.
        const auto map = [&](const int64_t* ticks, int64_t* out) {
            std::transform(ticks, ticks + count_, out, [first_tick, at = placement_](int64_t tick) {
                return static_cast<int64_t>(static_cast<uint64_t>(at.host_ns) +
                                            static_cast<uint64_t>(to_ns(tick - first_tick, at.host_ns_per_tick)));
            });
        };
        map(start_ticks_.data(), starts);
        map(end_ticks_.data(), ends);
        std::transform(start_ticks_.data(), start_ticks_.data() + count_, end_ticks_.data(), durations_.data(),
                       [period_ns = clock_.period_ns()](int64_t start, int64_t end) {
                           return static_cast<uint64_t>(to_ns(end - start, period_ns));
                       });
    }
    for (uint32_t i = 0; lacks_times_ && i < count_; ++i) {
        if (time_statuses_[i] == GPUM_STATUS_PARTIAL) durations_[i] = Value::partial(durations_[i]).bits;
        if (has_time(time_statuses_[i])) continue;
        starts[i] = ends[i] = GPUM_NO_TIME;
        durations_[i] = GPUM_NO_VALUE;
    }
    std::fill_n(batch_->flags.data() + first_row_, count_, placement_.is_estimated ? GPUM_ROW_TIME_ESTIMATED : 0);
}

void RowWriter::gather_times() {
    Interval host;
    Interval device;
    const auto cover = [&](TimeSpan& span, uint32_t i) -> std::optional<Interval> {
        if (time_statuses_[i] != GPUM_STATUS_VALID) span.add_missing(time_statuses_[i]);
        if (!has_time(time_statuses_[i])) return std::nullopt;
        const int64_t start = placement_.device_ns + to_ns(start_ticks_[i] - tick_range_.start, clock_.period_ns());
        const Interval interval{start, start + static_cast<int64_t>(Value{durations_[i]}.lower_bound())};
        host.cover({batch_->start_ns[first_row_ + i], batch_->end_ns[first_row_ + i]});
        device.cover(interval);
        return interval;
    };
    const auto add_covered = [&](TimeSpan& span) {
        span.add(std::exchange(host, {}), std::exchange(device, {}), placement_);
    };

    for (const uint32_t i : outermost_) {
        if (const auto interval = cover(totals_->outermost, i)) totals_->add_outermost(*interval);
    }
    add_covered(totals_->outermost);
    for (const Link& link : links_) {
        GatheredRow& gathered = totals_->row_for(link.reserved, registry_);
        gathered.add_queue(submission_->queue);
        if (link.reserved == 0) continue;
        TimeSpan& span = link.are_parts ? gathered.parts : gathered.children;
        for (uint32_t i = link.first; i < link.end; ++i) {
            if (scopes_[i].parent >= reserved_parent) cover(span, i);
        }
        add_covered(span);
    }
}

void RowWriter::write_indices() {
    std::array<uint32_t, 4> next = submission_->first_indices;
    const std::span indices(batch_->indices.data() + first_row_, batch_->row_count() - first_row_);
    const std::span boundaries(batch_->boundaries.data() + first_row_, indices.size());
    if (static_cast<size_t>(std::ranges::count(boundaries, GPUM_BOUNDARY_REGION)) == indices.size()) {
        std::iota(indices.begin(), indices.end(), next[boundary_number(GPUM_BOUNDARY_REGION)]);
    } else {
        std::ranges::transform(boundaries, indices.begin(),
                               [&](gpum_boundary boundary) { return next[boundary_number(boundary)]++; });
    }
}

void RowWriter::write_durations(size_t column) {
    std::copy_n(durations_.data(), count_, batch_->values(column) + first_row_);
    std::copy_n(time_statuses_.data(), count_, batch_->statuses(column) + first_row_);
}

void RowWriter::hide_unselected(size_t column) {
    const gpum_boundary selected = batch_->selection->columns()[column].boundaries;
    if (selected == all_boundaries) return;
    for (size_t row = first_row_; row < first_row_ + count_; ++row) {
        if ((batch_->boundaries[row] & selected) == 0) batch_->set_value(column, row, {});
    }
}

void RowWriter::remove_rowless() {
    size_t kept = first_row_;
    for (uint32_t i = 0; i < count_; ++i) {
        if ((scopes_[i].flags & (ScopeRecord::part | ScopeRecord::hidden)) == 0)
            batch_->move_row(first_row_ + i, kept++);
    }
    batch_->truncate(kept);
}

} // namespace gpum
