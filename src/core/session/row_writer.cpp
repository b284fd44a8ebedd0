#include "core/session/row_writer.hpp"

#include <utility>

namespace gpum {
namespace {

constexpr uint32_t reserved_parent = ScopeRecord::reserved_parent;

// Ticks are subtracted as integers first: a double cannot hold an absolute timestamp.
int64_t to_ns(int64_t ticks, double period_ns) {
    return static_cast<int64_t>((static_cast<double>(ticks) * period_ns) +
                                0.5); // NOLINT(bugprone-incorrect-roundings): never negative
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
    grow_to(ticks_, count_);
    grow_to(durations_, count_);
    grow_to(time_statuses_, count_);
    grow_to(lost_counts_, count_);
    links_.clear();
    has_parts_ = false;
    reference_ticks_.reset();
    tick_range_ = {};

    first_row_ = batch.add_rows(count_);
    first_id_ = std::exchange(registry_.next_id, registry_.next_id + count_);
    std::fill_n(batch.frames.data() + first_row_, count_, submission.frame->number);
    std::fill_n(batch.submits.data() + first_row_, count_, submission.number);
    std::fill_n(batch.queues.data() + first_row_, count_, submission.queue);

    std::array<uint32_t, 4> next_indices = submission.first_indices;
    for (const Execution& execution : submission.executions) {
        write_tree(execution, next_indices);
        read_times(execution);
    }
    place_times();
    gather_times();

    for (size_t column = 0; column < batch.selection->columns().size(); ++column) {
        const bool is_count = !is_duration(batch.selection->metric(column));
        is_count ? write_counts(column) : write_durations(column);
        const bool is_exclusive = batch.selection->columns()[column].is_exclusive != 0;
        if (is_exclusive) make_exclusive(column, !is_count);
        if (is_count || is_exclusive) gather_values(column, is_count);
        hide_unselected(column);
    }
    if (has_parts_) remove_parts();

    totals_->row_count += batch.row_count() - first_row_;
}

void RowWriter::write_tree(const Execution& execution, std::array<uint32_t, 4>& next_indices) {
    const bool is_top_level = execution.parent_scope == ScopeRecord::no_parent;
    const uint32_t default_parent = is_top_level ? reserved_parent : execution.parent_scope;
    const auto flag_mask = static_cast<uint8_t>(is_top_level ? 0xFF : ~ScopeRecord::outermost);
    const uint32_t first_scope = execution.first_scope;
    const uint64_t first_id = first_id_;
    // Local pointers, or every byte store would make the compiler reload them all.
    Scope* const scopes = scopes_.data();
    const char** const names = batch_->names.data() + first_row_;
    uint64_t* const ids = batch_->ids.data() + first_row_;
    uint64_t* const parents = batch_->parents.data() + first_row_;
    uint32_t* const paths = batch_->paths.data() + first_row_;
    gpum_boundary* const boundaries = batch_->boundaries.data() + first_row_;
    uint32_t* const indices = batch_->indices.data() + first_row_;
    uint64_t* const tags = batch_->tags.data() + first_row_;

    execution.recording->for_each_scope([&](uint32_t index, const ScopeRecord& record) {
        const uint32_t i = first_scope + index;
        uint32_t parent = record.parent == ScopeRecord::no_parent ? default_parent : record.parent;
        if (record.parent < reserved_parent) parent += first_scope;
        scopes[i] = {parent, static_cast<uint8_t>(record.flags & flag_mask), record.count_status};
        tags[i] = record.tag;
        boundaries[i] = record.boundary;

        uint32_t parent_path = 0;
        if (parent < reserved_parent) {
            parents[i] = ids[parent];
            parent_path = paths[parent];
        } else {
            const uint32_t reserved = parent - reserved_parent;
            const bool is_part = (record.flags & ScopeRecord::part) != 0;
            if (links_.empty() || links_.back().reserved != reserved || links_.back().are_parts != is_part) {
                links_.push_back({i, i, reserved, is_part});
            }
            links_.back().end = i + 1;
            GatheredRow& gathered = totals_->row_for(reserved, registry_);
            parents[i] = gathered.id;
            parent_path = registry_.reserved[reserved].path;
            if (is_part) {
                // Its children are the whole scope's children.
                ids[i] = gathered.id;
                paths[i] = parent_path;
                if (record.tag != 0) gathered.tag = record.tag;
                has_parts_ = true;
                return;
            }
        }
        ids[i] = first_id + i;
        paths[i] = paths_.child(parent_path, *record.name);
        names[i] = record.name->text.c_str();
        indices[i] = next_indices[boundary_number(record.boundary)]++;
    });
}

gpum_status RowWriter::status_of(const Execution& execution) const {
    if (submission_->outcome != GPUM_STATUS_VALID) return submission_->outcome;
    return execution.is_readable ? GPUM_STATUS_VALID : GPUM_STATUS_DROPPED;
}

void RowWriter::read_times(const Execution& execution) {
    Interval* const ticks = ticks_.data() + execution.first_scope;
    gpum_status* const statuses = time_statuses_.data() + execution.first_scope;
    if (const gpum_status status = status_of(execution); status != GPUM_STATUS_VALID) {
        std::fill_n(statuses, execution.recording->scope_count, status);
        return;
    }

    const uint64_t* const words = submission_->words.data() + execution.first_word;
    const ClockMap clock = clock_;
    const int64_t limit = clock.max_ticks(submission_->window);
    std::optional<uint64_t> reference = reference_ticks_;
    Interval range = tick_range_;
    const auto read = [&](const ScopeRecord& record, Interval& out) -> gpum_status {
        if (const uint32_t worst = std::max(record.begin, record.end); worst >= ScopeRecord::slot_dropped) {
            return worst == ScopeRecord::slot_unsupported ? GPUM_STATUS_UNSUPPORTED : GPUM_STATUS_DROPPED;
        }
        const uint64_t* const begin = words + (size_t{2} * record.begin);
        const uint64_t* const end = words + (size_t{2} * record.end);
        if (begin[1] == 0 || end[1] == 0) return GPUM_STATUS_DROPPED;
        // An end before its begin, a zero for "unset" and junk all give times that the submit had no room for.
        const int64_t length = clock.ticks_between(begin[0], end[0]);
        if (length < 0 || length > limit || (begin[0] | end[0]) == 0) return GPUM_STATUS_DISJOINT;
        if (!reference) reference = begin[0];
        const int64_t start = clock.ticks_between(*reference, begin[0]);
        if (start < -limit || start > limit) return GPUM_STATUS_DISJOINT;
        out = {start, start + length};
        range.cover(out);
        return (record.flags & ScopeRecord::left_open) != 0 ? GPUM_STATUS_PARTIAL : GPUM_STATUS_VALID;
    };
    execution.recording->for_each_scope(
        [&](uint32_t i, const ScopeRecord& record) { statuses[i] = read(record, ticks[i]); });
    reference_ticks_ = reference;
    tick_range_ = range;
}

void RowWriter::place_times() {
    placement_ = {};
    if (reference_ticks_) {
        placement_ = clock_.place(*reference_ticks_ + static_cast<uint64_t>(tick_range_.start),
                                  tick_range_.end - tick_range_.start, submission_->window);
    }
    const Placement placement = placement_;
    const double period_ns = clock_.period_ns();
    const int64_t first_tick = tick_range_.start;
    const Interval* const ticks = ticks_.data();
    const gpum_status* const statuses = time_statuses_.data();
    int64_t* const starts = batch_->start_ns.data() + first_row_;
    int64_t* const ends = batch_->end_ns.data() + first_row_;
    uint64_t* const durations = durations_.data();
    for (uint32_t i = 0, count = count_; i < count; ++i) {
        if (!has_time(statuses[i])) [[unlikely]] {
            starts[i] = ends[i] = GPUM_NO_TIME;
            durations[i] = GPUM_NO_VALUE;
            continue;
        }
        starts[i] = placement.host_ns + to_ns(ticks[i].start - first_tick, placement.host_ns_per_tick);
        ends[i] = placement.host_ns + to_ns(ticks[i].end - first_tick, placement.host_ns_per_tick);
        durations[i] = static_cast<uint64_t>(to_ns(ticks[i].end - ticks[i].start, period_ns));
        if (statuses[i] == GPUM_STATUS_PARTIAL) [[unlikely]]
            durations[i] = Value::partial(durations[i]).bits;
    }
    std::fill_n(batch_->flags.data() + first_row_, count_, placement.is_estimated ? GPUM_ROW_TIME_ESTIMATED : 0);
}

Interval RowWriter::device_interval(uint32_t scope) const {
    const int64_t start = placement_.device_ns + to_ns(ticks_[scope].start - tick_range_.start, clock_.period_ns());
    return {start, start + static_cast<int64_t>(Value{durations_[scope]}.lower_bound())};
}

void RowWriter::gather_times() {
    // Adds the times of those scopes in [first, end) that `belongs` picks.
    const auto gather = [&](TimeSpan& span, uint32_t first, uint32_t end, auto belongs, auto on_interval) {
        Interval host;
        Interval device;
        for (uint32_t i = first; i < end; ++i) {
            if (!belongs(scopes_[i])) continue;
            if (time_statuses_[i] != GPUM_STATUS_VALID) span.add_missing(time_statuses_[i]);
            if (!has_time(time_statuses_[i])) continue;
            const Interval interval = device_interval(i);
            host.cover({batch_->start_ns[first_row_ + i], batch_->end_ns[first_row_ + i]});
            device.cover(interval);
            on_interval(interval);
        }
        span.add(host, device, placement_);
    };

    gather(
        totals_->outermost, 0, count_, [](const Scope& scope) { return (scope.flags & ScopeRecord::outermost) != 0; },
        [&](Interval interval) { totals_->add_outermost(interval); });
    for (const Link& link : links_) {
        GatheredRow& gathered = totals_->row_for(link.reserved, registry_);
        gathered.add_queue(submission_->queue);
        if (link.reserved == 0) continue;
        gather(
            link.are_parts ? gathered.parts : gathered.children, link.first, link.end,
            [](const Scope& scope) { return scope.parent >= reserved_parent; }, [](Interval) {});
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

void RowWriter::remove_parts() {
    size_t kept = first_row_;
    for (uint32_t i = 0; i < count_; ++i) {
        if ((scopes_[i].flags & ScopeRecord::part) == 0) batch_->move_row(first_row_ + i, kept++);
    }
    batch_->truncate(kept);
}

} // namespace gpum
