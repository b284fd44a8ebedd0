#pragma once

#include "core/catalog/selection.hpp"
#include "core/results/event_log.hpp"
#include "core/results/path_table.hpp"
#include "core/results/stream.hpp"

#include <gpumetrics/results.h>

namespace gpum {

// Rows as columns, or events. One thread fills and seals it; after that any number of threads read it.
class Batch {
public:
    // Sealed. `names` is its stream's.
    static std::shared_ptr<Batch> of_events(std::shared_ptr<const Stream> stream, PathTable::View names,
                                            std::shared_ptr<const EventLog> log);

    void reset(std::shared_ptr<const Selection> new_selection);

    // Adds rows with undefined contents, and returns the first.
    size_t add_rows(size_t count);
    void truncate(size_t count) { row_count_ = count; }
    void move_row(size_t from, size_t to);

    // Works out the formulas. Called again, it fills in only those that were not in this pass.
    void derive();
    // Derives, and closes the gaps between the metrics' columns.
    void seal();
    // For one whose formulas have their values already.
    void skip_formulas() { is_complete_ = true; }

    [[nodiscard]] size_t row_count() const { return row_count_; }
    // Those that users see.
    [[nodiscard]] std::span<const gpum_column> columns() const {
        return selection ? selection->visible_columns() : std::span<const gpum_column>();
    }
    [[nodiscard]] size_t capacity() const { return ids.size(); }

    uint64_t* values(size_t column) { return values_.data() + (column * value_stride_); }
    gpum_status* statuses(size_t column) { return statuses_.data() + (column * value_stride_); }

    [[nodiscard]] Value value(size_t column, size_t row) const {
        return {values_[(column * value_stride_) + row], statuses_[(column * value_stride_) + row]};
    }
    void set_value(size_t column, size_t row, Value value) {
        values(column)[row] = value.bits;
        statuses(column)[row] = value.status;
    }

    // Each reader holds it until it is released or dropped. Then the producer may refill it.
    void hold();
    void let_go();
    [[nodiscard]] bool is_held() const;

    // Of a sealed batch. Fails if there is none.
    uint32_t find_row(uint64_t frame, gpum_boundary boundary, uint32_t index);

    // Of a sealed batch, without its handle.
    [[nodiscard]] gpum_batch view() const;

    std::shared_ptr<const Selection> selection;
    std::shared_ptr<const Stream> stream;
    PathTable::View path_view;
    std::vector<const char*> queue_names;
    std::vector<gpum_frame> completed_frames;
    std::vector<gpum_submit_record> submit_records;
    uint64_t rows_lost_before = 0; // By the capture that it was read from.

    std::shared_ptr<const EventLog> log;
    // Each reader makes these from the log.
    std::vector<gpum_event> events;
    std::vector<gpum_track> tracks;

    std::vector<const char*> names;
    std::vector<uint64_t> frames;
    std::vector<uint64_t> submits;
    std::vector<uint32_t> queues;
    std::vector<uint64_t> ids;
    std::vector<uint64_t> parents;
    std::vector<uint32_t> paths;
    std::vector<gpum_boundary> boundaries;
    std::vector<uint32_t> indices;
    std::vector<uint64_t> tags;
    std::vector<int64_t> start_ns;
    std::vector<int64_t> end_ns;
    std::vector<uint8_t> flags;

private:
    // `ids` comes last, so that a failed allocation leaves capacity() true.
    template <class Visit> void for_each_row_column(Visit visit) {
        std::apply([&](auto&... column) { (visit(column), ...); },
                   std::tie(names, frames, submits, queues, parents, paths, boundaries, indices, tags, start_ns, end_ns,
                            flags, ids));
    }

    void set_value_stride(size_t stride);
    void derive(size_t column);

    std::mutex lookup_mutex_;
    std::vector<uint32_t> lookup_; // The rows by frame, boundary and index. Made when it is first needed.
    std::atomic<uint32_t> holders_{0};
    bool is_derived_ = false;
    bool is_complete_ = false;
    size_t row_count_ = 0;
    size_t value_stride_ = 0;
    std::vector<uint64_t> values_;
    std::vector<gpum_status> statuses_;
};

} // namespace gpum
