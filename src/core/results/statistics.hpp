#pragma once

#include "core/results/batch.hpp"

#include <map>

namespace gpum {

// Rolling statistics per path and metric, over one session's complete frames. Thread-safe.
class Statistics {
public:
    static constexpr uint32_t default_window = 120;
    static constexpr uint32_t max_window = 1U << 24U;

    explicit Statistics(uint32_t window_frames);

    void add(const Batch& batch);

    // Empty until a frame is complete. Its arrays last until the next call.
    std::optional<gpum_snapshot> snapshot();

private:
    // One path's rows within one frame, combined.
    struct Cell {
        double value = 0;
        uint32_t count = 0;
        gpum_status status = GPUM_STATUS_VALID;
    };

    struct PathTotals {
        uint32_t path = 0;
        uint32_t calls = 0;
        const char* queue_name = "";
    };

    struct FrameRows {
        std::shared_ptr<const Selection> selection;
        uint64_t row_count = 0;
        std::vector<PathTotals> paths;
        std::vector<Cell> cells; // A run of one per column for each of `paths`.
        gpum_frame record{};
    };

    struct Sample {
        uint64_t frame_count; // When it was added.
        double value;
    };

    struct History {
        uint64_t last_seen = 0;
        const char* queue_name = "";
        std::vector<std::vector<Sample>> series; // By column key. May start with samples that have left the window.
    };

    struct Snapshot {
        std::shared_ptr<const Selection> selection;
        gpum_frame frame{};
        std::vector<const char*> names;
        std::vector<uint32_t> paths;
        std::vector<uint32_t> depths;
        std::vector<uint32_t> calls;
        std::vector<const char*> queue_names;
        std::vector<gpum_summary> summaries;
    };

    void index_paths(const FrameRows& rows);
    [[nodiscard]] bool has_path(const FrameRows& rows, uint32_t path) const;
    void add_rows(FrameRows& rows, const Batch& batch, size_t first, size_t end);
    static void derive(FrameRows& rows);
    void complete(FrameRows rows);
    std::vector<size_t> keys_of(const Selection& selection);
    [[nodiscard]] bool is_in_window(uint64_t frame_count) const { return frame_count + window_ > frame_count_; }
    void forget_old();
    void list_in_tree_order();
    gpum_summary summarize(const History& history, size_t key);

    const uint32_t window_;
    std::mutex mutex_;
    std::shared_ptr<const Stream> stream_;
    PathTable::View path_view_;
    std::map<uint64_t, FrameRows> pending_;
    std::vector<uint32_t> positions_; // By path, for the frame that was last indexed. Stale for paths that it lacks.
    std::vector<uint32_t> row_positions_;
    std::optional<FrameRows> last_;
    uint64_t frame_count_ = 0;
    std::unordered_map<std::string, size_t> column_keys_; // So that history outlives a change of selection.
    std::unordered_map<uint32_t, History> histories_;
    std::vector<double> sorted_;
    Snapshot snapshot_;
};

} // namespace gpum
