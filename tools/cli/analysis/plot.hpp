// A stream's series, made small enough to show whatever the capture's length.
#pragma once

#include "capture_stats.hpp"

#include <cmath>

namespace cli {

// Neighbouring frames. It keeps their extremes, so that no spike is averaged away.
struct Bucket {
    uint32_t count = 0; // Of valid values.
    double min = NAN;
    double max = NAN;
    double sum = 0;
    uint64_t max_frame = 0;
    gpum_status status = GPUM_STATUS_VALID; // Of the last value that was not valid.
};

// Divides a stream's frames evenly, so that all its plots line up.
struct FrameAxis {
    FrameAxis(const StreamStats& stream, size_t most_buckets);
    [[nodiscard]] std::vector<Bucket> buckets_of(const gpum_series& series) const;

    std::vector<uint64_t> first_frames; // By bucket.
    std::vector<uint32_t> frame_counts;
    uint64_t last_frame = 0;
};

struct Histogram {
    explicit Histogram(const gpum_series& series);

    double min;
    double max;
    std::vector<uint32_t> counts;
    uint32_t above = 0; // Outliers, which would squeeze the rest into one bar.
};

struct WorstFrame {
    uint64_t frame = 0;
    double time = NAN;
    double interval = NAN;
    std::optional<uint32_t> culprit; // The scope that, apart from its children, ran furthest over its usual time.
    double culprit_time = 0;
    double culprit_excess = 0;
};

// By the time column or GPUM_SERIES_INTERVAL, the worst first.
std::vector<WorstFrame> worst_frames(const StreamStats& stream, uint32_t column, size_t limit);

} // namespace cli
