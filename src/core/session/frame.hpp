#pragma once

#include "core/results/batch.hpp"
#include "core/session/clock_map.hpp"

namespace gpum {

// A scope that any recorder can use. Number 0 is the frame; a parent's number is below its children's.
struct ReservedScope {
    const char* name = "";
    uint32_t path = 0;
    uint32_t parent = GPUM_NO_INDEX;
    uint32_t depth = 0;
};

struct Interval {
    int64_t start = INT64_MAX;
    int64_t end = INT64_MIN;

    [[nodiscard]] bool is_empty() const { return start > end; }
    void cover(Interval other) {
        start = std::min(start, other.start);
        end = std::max(end, other.end);
    }
};

// The stretch of time that several rows cover.
class TimeSpan {
public:
    void add(Interval host, Interval device, const Placement& placement);
    void add(const TimeSpan& other);
    void add_missing(gpum_status status);

    [[nodiscard]] bool is_empty() const { return host_.is_empty() && missing_ == GPUM_STATUS_VALID; }
    [[nodiscard]] Value duration() const;
    [[nodiscard]] Interval host() const { return host_; }
    [[nodiscard]] bool is_estimated() const { return is_estimated_; }

private:
    Interval host_;
    Interval device_;
    uint32_t epoch_ = 0;
    bool is_estimated_ = false;
    gpum_status missing_ = GPUM_STATUS_VALID; // Why some row had no time.
};

// One column's values from several rows, as one.
class Total {
public:
    void add(Value value, const gpum_column& column) {
        if (!has_own_time_) combine(value, column);
    }
    // The time of a row's own scopes already covers its children's, which then count for nothing.
    void add_own_time(Value value, const gpum_column& column) {
        is_empty_ = is_empty_ || !has_own_time_;
        has_own_time_ = true;
        combine(value, column);
    }
    void add(const Total& other, const gpum_column& column) {
        if (!other.is_empty_)
            add(other.value_, column);
        else if (other.value_.status == GPUM_STATUS_UNSUPPORTED)
            add_impossible();
    }
    // From a queue that runs no such work: it takes nothing away from what other queues count.
    void add_impossible() {
        if (is_empty_) value_ = Value::missing(GPUM_STATUS_UNSUPPORTED);
    }
    [[nodiscard]] Value value() const { return value_; }

private:
    void combine(Value value, const gpum_column& column);

    Value value_;
    bool is_empty_ = true;
    bool has_own_time_ = false;
};

// What is known of a sum that misses some work.
inline Value partial_sum(uint64_t bits, const gpum_column& column) {
    const bool is_lower_bound = column.aggregation == GPUM_AGGREGATION_SUM && column.storage != GPUM_STORAGE_I64;
    // What was taken away for others' children may exceed what is left.
    return Value::partial(is_lower_bound && bits >> 63U == 0 ? bits : 0);
}

// A row that is gathered from many submits: the frame's own, or a reserved scope's.
struct GatheredRow {
    uint32_t reserved = 0;
    uint64_t id = 0;
    uint64_t tag = 0;
    std::optional<uint32_t> queue;
    TimeSpan parts;
    TimeSpan children;
    std::vector<Total> totals; // By column.

    void add_queue(uint32_t other) { queue = queue.value_or(other) == other ? other : GPUM_NO_INDEX; }
    // Its own timestamps if it was recorded, else its children's.
    [[nodiscard]] const TimeSpan& time() const { return parts.is_empty() ? children : parts; }
};

// The row ids and reserved scopes of a session. The collector's.
struct RowRegistry {
    std::vector<ReservedScope> reserved{{.name = "frame"}};
    uint64_t next_id = 1;
};

// Adds up one frame's rows until the frame is complete. The collector's.
class FrameTotals {
public:
    void reset(size_t column_count);

    // Adds it, and its ancestors, on first use. The reference lasts until the next call.
    GatheredRow& row_for(uint32_t reserved, RowRegistry& registry);

    void add_outermost(Interval device) {
        sum_ns_ += static_cast<uint64_t>(device.end - device.start);
        if (intervals_.size() == max_intervals) fold_intervals(max_intervals / 2);
        intervals_.push_back(device);
    }

    // Appends the reserved scopes' rows, the frame's row and its record. `region_count` regions came before.
    void complete(uint64_t frame, uint32_t pass, uint32_t region_count, RowRegistry& registry, Batch& batch);

    TimeSpan outermost;
    uint64_t row_count = 0;
    uint64_t dropped_scopes = 0;
    uint64_t skipped_scopes = 0;
    bool lacked_slots = false;
    std::vector<gpum_boundary> in_pass; // By column: the boundaries that every submit's pass measured it for.

private:
    static constexpr size_t max_intervals = 1U << 17U;

    void fold_intervals(size_t kept);
    void roll_up(const RowRegistry& registry, const Selection& selection);
    void write_row(const GatheredRow& gathered, const RowRegistry& registry, Batch& batch, size_t row) const;
    [[nodiscard]] Value allow_for_missing_scopes(Value value, const gpum_column& column) const;

    size_t column_count_ = 0;
    std::vector<GatheredRow> rows_; // The first `used_rows_`; the rest keep their memory for later frames.
    size_t used_rows_ = 0;
    std::vector<uint32_t> positions_; // By reserved number.

    uint64_t sum_ns_ = 0;
    uint64_t folded_busy_ns_ = 0;
    int64_t folded_until_ = INT64_MIN;
    bool busy_is_partial_ = false;
    std::vector<Interval> intervals_;
};

// A frame that is not complete yet.
struct Frame {
    // Guarded by the session's lock.
    uint64_t number = 0;
    std::shared_ptr<const Selection> selection;
    uint32_t pass = 0;
    std::shared_ptr<Batch> own_batch; // A pass of a replay keeps its rows from the readers.
    uint32_t pending_submits = 0;
    std::array<uint32_t, 4> rows_per_boundary{};

    FrameTotals totals;
};

} // namespace gpum
