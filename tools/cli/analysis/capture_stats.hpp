#pragma once

#include "numbered_names.hpp"

#include <gpumetrics/gpumetrics.hpp>

#include <map>
#include <optional>
#include <span>

namespace cli {

using StatusCounts = std::map<gpum_status, uint32_t>;

// One scope's values of one metric, over a whole capture.
struct Measure {
    gpum_summary summary{};
    StatusCounts left_out; // The frames whose value is not valid.
};

// A session or a sampler of a capture. Entries and columns are those of `snapshot`, and entry 0 is the frame.
struct StreamStats {
    // `numbered` may be null, and is used only while batches are added.
    StreamStats(gpum_context context, const gpum_stream& about, NumberedNames* numbered);

    // Also takes a GPUM_SERIES_ constant for a column.
    [[nodiscard]] Measure measure(uint32_t entry, uint32_t column) const;
    // Per frame of the stream, whether or not the entry ran in it. 0 if it was never timed.
    [[nodiscard]] double mean_time(uint32_t entry) const;
    [[nodiscard]] std::vector<std::string> path_of(uint32_t entry) const;
    // In tree order, each with its ancestors.
    [[nodiscard]] std::vector<uint32_t> costliest_entries(size_t limit) const;
    [[nodiscard]] bool has_several_queues() const;
    [[nodiscard]] std::string title() const;
    [[nodiscard]] const gpum_column& column(uint32_t number) const { return gpumetrics::column_of(snapshot, number); }

    uint32_t index;
    uint32_t process_id;
    bool is_sampler;
    std::string source;
    std::string device;
    uint32_t ordinal = 0; // From 1 among the capture's sessions with its title, or 0 if it is the only one.
    gpumetrics::Stats stats;
    gpum_snapshot snapshot{};
    std::vector<uint32_t> parents;       // By entry.
    std::vector<gpum_summary> calls;     // By entry. Its `count` is the frames that had the entry.
    std::optional<uint32_t> time_column; // What a scope's cost is judged by.
};

struct CaptureStats {
    // Throws if the file cannot be opened. Of a damaged one it reads the intact part.
    CaptureStats(gpum_context context, std::string file_path);

    // What a reader of its figures should know, as sentences.
    [[nodiscard]] std::vector<std::string> warnings() const;

    std::string path;
    std::vector<std::pair<std::string, std::string>> properties;
    std::vector<StreamStats> streams; // Those with a frame or a sample. Sessions come first, the longest first.
    uint64_t lost_rows = 0;
    uint64_t lost_scopes = 0;
    bool is_cut_short = false;
    std::optional<std::string> damage;

private:
    // `numbered` is by the streams' index.
    void read(gpum_context context, std::map<uint32_t, NumberedNames>& numbered);
};

// "12 partial, 3 disjoint"
std::string spell(const StatusCounts& counts);
std::string join(std::span<const std::string> parts, std::string_view separator);

} // namespace cli
