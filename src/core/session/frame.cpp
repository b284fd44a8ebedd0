#include "core/session/frame.hpp"

#include <utility>

namespace gpum {

void TimeSpan::add(Interval host, Interval device, const Placement& placement) {
    TimeSpan other;
    other.host_ = host;
    other.device_ = device;
    other.epoch_ = placement.epoch;
    other.is_estimated_ = placement.is_estimated;
    add(other);
}

void TimeSpan::add(const TimeSpan& other) {
    if (other.missing_ != GPUM_STATUS_VALID) add_missing(other.missing_);
    if (other.host_.is_empty()) return;
    if (!host_.is_empty() && epoch_ != other.epoch_) add_missing(GPUM_STATUS_DISJOINT);
    host_.cover(other.host_);
    device_.cover(other.device_);
    epoch_ = other.epoch_;
    is_estimated_ = is_estimated_ || other.is_estimated_;
}

void TimeSpan::add_missing(gpum_status status) {
    const bool spoils_all = missing_ == GPUM_STATUS_DISJOINT || missing_ == GPUM_STATUS_DEVICE_LOST;
    if (!spoils_all || status == GPUM_STATUS_DEVICE_LOST) missing_ = status;
}

Value TimeSpan::duration() const {
    if (is_empty()) return Value::missing(GPUM_STATUS_NOT_COLLECTED);
    if (host_.is_empty() || missing_ == GPUM_STATUS_DISJOINT || missing_ == GPUM_STATUS_DEVICE_LOST) {
        return Value::missing(missing_);
    }
    const auto ns = static_cast<uint64_t>(device_.end - device_.start);
    return missing_ == GPUM_STATUS_VALID ? Value::valid(ns) : Value::partial(ns);
}

void Total::combine(Value value, const gpum_column& column) {
    const Value before = std::exchange(value_, value);
    if (std::exchange(is_empty_, false)) return;
    for (const gpum_status spoiling : {GPUM_STATUS_DEVICE_LOST, GPUM_STATUS_DISJOINT, GPUM_STATUS_UNDEFINED}) {
        if (before.status != spoiling && value.status != spoiling) continue;
        value_ = Value::missing(spoiling);
        return;
    }
    if (!before.is_measured() && !value.is_measured()) {
        // Work that could have been counted was not.
        if (value.status == GPUM_STATUS_UNSUPPORTED) value_ = before;
    } else if (column.aggregation != GPUM_AGGREGATION_SUM) {
        value_ = Value::missing(GPUM_STATUS_UNSUPPORTED);
    } else if (before.is_valid() && value.is_valid()) {
        value_ = Value::valid(add_bits(before.bits, value.bits, column.storage));
    } else {
        value_ = partial_sum(add_bits(before.lower_bound(), value.lower_bound(), column.storage), column);
    }
}

void FrameTotals::reset(size_t column_count) {
    in_pass.assign(column_count, all_boundaries);
    for (size_t i = 0; i < used_rows_; ++i) positions_[rows_[i].reserved] = GPUM_NO_INDEX;
    column_count_ = column_count;
    used_rows_ = 0;
    outermost = {};
    row_count = dropped_scopes = skipped_scopes = sum_ns_ = folded_busy_ns_ = 0;
    folded_until_ = INT64_MIN;
    busy_is_partial_ = lacked_slots = false;
    intervals_.clear();
}

GatheredRow& FrameTotals::row_for(uint32_t reserved, RowRegistry& registry) {
    if (reserved >= positions_.size()) positions_.resize(registry.reserved.size(), GPUM_NO_INDEX);
    if (positions_[reserved] != GPUM_NO_INDEX) return rows_[positions_[reserved]];

    if (reserved != 0) row_for(registry.reserved[reserved].parent, registry);
    if (used_rows_ == rows_.size()) rows_.emplace_back();
    GatheredRow& row = rows_[used_rows_];
    row.totals.assign(column_count_, {});
    row = {.reserved = reserved, .id = registry.next_id++, .totals = std::move(row.totals)};
    positions_[reserved] = static_cast<uint32_t>(used_rows_++);
    return row;
}

// Adds the earliest intervals' union to the busy time, so that a frame that never ends stays bounded.
void FrameTotals::fold_intervals(size_t kept) {
    if (!std::ranges::is_sorted(intervals_, {}, &Interval::start)) std::ranges::sort(intervals_, {}, &Interval::start);
    const size_t folded = intervals_.size() - kept;
    if (folded == 0) return;
    // Work that turns up this late may have filled gaps that are no longer known.
    busy_is_partial_ = busy_is_partial_ || intervals_.front().start < folded_until_;
    for (const Interval& interval : std::span(intervals_).first(folded)) {
        const int64_t end = std::max(interval.end, folded_until_);
        folded_busy_ns_ += static_cast<uint64_t>(end - std::max(interval.start, folded_until_));
        folded_until_ = end;
    }
    intervals_.erase(intervals_.begin(), intervals_.begin() + static_cast<ptrdiff_t>(folded));
}

void FrameTotals::roll_up(const RowRegistry& registry, const Selection& selection) {
    // The order of first use depends on which queue finished first; the order of reservation does not.
    std::ranges::sort(std::span(rows_).first(used_rows_), {}, &GatheredRow::reserved);
    for (uint32_t i = 0; i < used_rows_; ++i) positions_[rows_[i].reserved] = i;

    for (size_t i = used_rows_ - 1; i > 0; --i) {
        const GatheredRow& child = rows_[i];
        GatheredRow& parent = rows_[positions_[registry.reserved[child.reserved].parent]];
        parent.children.add(child.time());
        if (child.queue) parent.add_queue(*child.queue);
        for (size_t column = 0; column < column_count_; ++column) {
            const gpum_column& selected = selection.columns()[column];
            if (selected.is_exclusive == 0) parent.totals[column].add(child.totals[column], selected);
        }
    }
    rows_[0].children = outermost;
}

Value FrameTotals::allow_for_missing_scopes(Value value, const gpum_column& column) const {
    if (dropped_scopes == 0 && skipped_scopes == 0) return value;
    if (value.status == GPUM_STATUS_NOT_COLLECTED && dropped_scopes != 0) return Value::missing(GPUM_STATUS_DROPPED);
    return value.is_valid() ? partial_sum(value.bits, column) : value;
}

void FrameTotals::write_row(const GatheredRow& gathered, const RowRegistry& registry, Batch& batch, size_t row) const {
    const ReservedScope& scope = registry.reserved[gathered.reserved];
    const bool is_frame = gathered.reserved == 0;
    const Value duration = gathered.time().duration();
    const bool has_time = duration.is_measured() && !gathered.time().host().is_empty();
    batch.names[row] = scope.name;
    batch.submits[row] = GPUM_NO_VALUE;
    batch.queues[row] = gathered.queue.value_or(GPUM_NO_INDEX);
    batch.ids[row] = gathered.id;
    batch.parents[row] = is_frame ? 0 : rows_[positions_[scope.parent]].id;
    batch.paths[row] = scope.path;
    batch.boundaries[row] = is_frame ? GPUM_BOUNDARY_FRAME : GPUM_BOUNDARY_REGION;
    batch.tags[row] = gathered.tag;
    batch.start_ns[row] = has_time ? gathered.time().host().start : GPUM_NO_TIME;
    batch.end_ns[row] = has_time ? gathered.time().host().end : GPUM_NO_TIME;
    batch.flags[row] = gathered.time().is_estimated() ? GPUM_ROW_TIME_ESTIMATED : 0;
    for (size_t i = 0; i < column_count_; ++i) {
        const gpum_column& column = batch.selection->columns()[i];
        const bool is_span = batch.selection->metric(i).is_from_timestamps && column.is_exclusive == 0;
        Value value = allow_for_missing_scopes(is_span ? duration : gathered.totals[i].value(), column);
        if ((in_pass[i] & batch.boundaries[row]) == 0) value = Value::missing(GPUM_STATUS_NOT_IN_THIS_PASS);
        if (!batch.selection->is_supported(i) && value.status != GPUM_STATUS_DEVICE_LOST)
            value = Value::missing(GPUM_STATUS_UNSUPPORTED);
        batch.set_value(i, row, (column.boundaries & batch.boundaries[row]) != 0 ? value : Value{});
    }
}

void FrameTotals::complete(uint64_t frame, uint32_t pass, uint32_t region_count, RowRegistry& registry, Batch& batch) {
    // Everything that can fail comes before anything is changed.
    row_for(0, registry);
    if (batch.completed_frames.size() == batch.completed_frames.capacity()) {
        batch.completed_frames.reserve((2 * batch.completed_frames.size()) + 4);
    }
    const size_t first_row = batch.add_rows(used_rows_);

    roll_up(registry, *batch.selection);
    for (size_t i = 0; i < used_rows_; ++i) {
        const bool is_frame = i + 1 == used_rows_;
        write_row(rows_[is_frame ? 0 : i + 1], registry, batch, first_row + i);
        batch.frames[first_row + i] = frame;
        batch.indices[first_row + i] = is_frame ? 0 : region_count + static_cast<uint32_t>(i);
    }

    fold_intervals(0);
    const Value span = allow_for_missing_scopes(outermost.duration(), {.aggregation = GPUM_AGGREGATION_SUM});
    const gpum_status status = span.is_valid() && busy_is_partial_ ? gpum_status{GPUM_STATUS_PARTIAL} : span.status;
    const auto if_measured = [&](uint64_t ns) { return span.bits != GPUM_NO_VALUE ? ns : GPUM_NO_VALUE; };
    batch.completed_frames.push_back({.frame = frame,
                                      .sum_ns = if_measured(sum_ns_),
                                      .busy_ns = if_measured(folded_busy_ns_),
                                      .span_ns = span.bits,
                                      .row_count = row_count + used_rows_,
                                      .dropped_scopes = dropped_scopes,
                                      .skipped_scopes = skipped_scopes,
                                      .pass = pass,
                                      .time_status = status});
}

} // namespace gpum
