#pragma once

#include "core/results/batch.hpp"

#include <map>

namespace gpum {

// Rolling statistics per path and metric, over one session's complete frames. Thread-safe.
class Statistics {
public:
    static constexpr uint32_t default_window = 120;
    static constexpr uint32_t max_window = 1U << 24U;

    explicit Statistics(const gpum_stats_desc& desc);

    void add(const Batch& batch);

    // Empty until a frame is complete. Its arrays last until the next call.
    std::optional<gpum_snapshot> snapshot();
    // Of the latest snapshot, if there is one. Its arrays last until the next call.
    std::optional<gpum_series> series(uint32_t entry, uint32_t column);

private:
    // One node's rows within one frame, combined.
    struct Cell {
        double value = 0;
        uint32_t count = 0;
        gpum_status status = GPUM_STATUS_VALID;
    };

    struct NodeTotals {
        uint32_t node = 0;
        uint32_t calls = 0;
        const char* queue_name = "";
    };

    struct FrameRows {
        std::shared_ptr<const Selection> selection;
        uint64_t row_count = 0;
        int64_t submit_ns = GPUM_NO_TIME; // Of its first.
        int64_t start_ns = GPUM_NO_TIME;
        std::vector<NodeTotals> nodes;
        std::vector<Cell> cells; // A run of one per column for each of `nodes`.
        gpum_frame record{};
    };

    struct Sample {
        Sample(uint64_t count, gpum_status its_status, double its_value)
            : frame_count(count & (UINT64_MAX >> 8U)), status(its_status), value(its_value) {}

        uint64_t frame_count : 56; // When it was added.
        uint64_t status : 8;
        double value;
    };

    struct KnownPath {
        uint32_t listed_as; // The first path that was renamed alike.
        uint32_t first_node;
        const char* name;
    };

    // What becomes an entry: a path, on one queue if queues are kept apart.
    struct Node {
        uint32_t path = 0;
        uint32_t queue = GPUM_NO_INDEX;
        uint32_t next = GPUM_NO_INDEX; // Of the same path.
        uint32_t position = 0;         // In the frame that was last indexed. Stale if that lacks it.
    };

    // Its vectors may start with samples that have left the window.
    struct History {
        const char* queue_name = "";
        std::vector<Sample> calls;
        std::vector<std::vector<Sample>> series; // By column key.
    };

    struct FrameTimes {
        uint64_t frame;
        int64_t submit_ns;
        int64_t start_ns;
        uint64_t busy_ns;
        uint64_t span_ns;
        gpum_status status;
    };

    struct Snapshot {
        std::vector<gpum_column> columns;
        std::vector<size_t> keys;
        std::shared_ptr<const Selection> selection;
        gpum_frame frame{};
        std::vector<uint32_t> nodes;
        std::vector<const char*> names;
        std::vector<uint32_t> paths;
        std::vector<uint32_t> depths;
        std::vector<uint32_t> calls;
        std::vector<const char*> queue_names;
        std::vector<gpum_summary> summaries;
    };

    struct Series {
        std::vector<uint64_t> frames;
        std::vector<double> values;
        std::vector<gpum_status> statuses;
        gpum_summary summary{};
    };

    void add_paths();
    [[nodiscard]] uint32_t find_node(uint32_t path, uint32_t queue) const;
    uint32_t node_of(const Batch& batch, size_t row);
    void index_nodes(const FrameRows& rows);
    [[nodiscard]] bool has_node(const FrameRows& rows, uint32_t node) const;
    void add_rows(FrameRows& rows, const Batch& batch, size_t first, size_t end);
    void note_submits(const Batch& batch);
    static void derive(FrameRows& rows);
    void complete(FrameRows rows);
    const std::vector<size_t>& keys_of(const std::shared_ptr<const Selection>& selection);
    [[nodiscard]] bool is_in_window(uint64_t frame_count) const { return frame_count + window_ > frame_count_; }
    [[nodiscard]] bool is_in_window(const History& history) const;
    [[nodiscard]] const FrameTimes& times_of(uint64_t frame_count) const;
    void forget_old();
    void list_in_tree_order();
    void list_columns();
    [[nodiscard]] std::span<const Sample> window_of(std::span<const Sample> samples) const;
    [[nodiscard]] std::span<const Sample> window_of(const History& history, size_t key) const;
    void sort_by_frame(std::vector<Sample>& samples) const;
    [[nodiscard]] std::vector<Sample> frame_time_samples(uint32_t kind) const;
    gpum_summary summarize(std::span<const Sample> samples);

    const uint32_t window_;
    const gpum_stats_desc desc_;
    std::mutex mutex_;
    std::shared_ptr<const Stream> stream_;
    PathTable::View path_view_;
    std::map<uint64_t, FrameRows> pending_;
    std::vector<Node> nodes_{Node{}};
    std::vector<KnownPath> paths_;
    std::map<std::pair<uint32_t, std::string>, uint32_t> renamed_paths_; // By parent and new name.
    std::vector<uint32_t> row_positions_;
    std::optional<FrameRows> last_;
    uint64_t frame_count_ = 0;
    std::vector<FrameTimes> frame_times_; // The last is that of `frame_count_`.

    std::unordered_map<std::string, size_t> column_keys_; // So that history outlives a change of selection.
    std::vector<std::pair<gpum_column, std::shared_ptr<const Selection>>> past_columns_; // By key, with their text.
    std::shared_ptr<const Selection> keyed_selection_;
    std::vector<size_t> keys_;

    std::unordered_map<uint32_t, History> histories_; // By node.
    std::vector<double> valid_values_;
    Snapshot snapshot_;
    Series series_;
};

} // namespace gpum
