#include "plot.hpp"

#include <algorithm>

namespace cli {
namespace {

double value_in(const gpum_series& series, uint64_t frame) {
    const uint64_t* const end = series.frames + series.count;
    const uint64_t* const found = std::lower_bound(series.frames, end, frame);
    return found != end && *found == frame ? series.values[found - series.frames] : NAN;
}

void find_culprits(const StreamStats& stream, uint32_t time_column, std::vector<WorstFrame>& frames) {
    // By entry and frame. Children come later, so going backwards each is finished before its parent.
    std::vector<double> children_excess(size_t{stream.snapshot.entry_count} * frames.size());
    for (uint32_t entry = stream.snapshot.entry_count - 1; entry > 0; --entry) {
        const gpum_series series = stream.stats.series(entry, time_column);
        const bool is_usual = stream.calls[entry].count > stream.snapshot.frame_count / 2;
        for (size_t i = 0; i < frames.size(); ++i) {
            const double time = value_in(series, frames[i].frame);
            if (std::isnan(time)) continue;
            const double excess = time - (is_usual ? series.summary->median : 0);
            children_excess[(stream.parents[entry] * frames.size()) + i] += excess;
            const double own_excess = excess - children_excess[(entry * frames.size()) + i];
            // Some scope is always a little over.
            if (own_excess <= frames[i].culprit_excess || excess <= 0 ||
                excess < std::fmax(frames[i].time, frames[i].interval) / 25)
                continue;
            frames[i].culprit = entry;
            frames[i].culprit_time = time;
            frames[i].culprit_excess = own_excess;
        }
    }
}

} // namespace

FrameAxis::FrameAxis(const StreamStats& stream, size_t most_buckets) {
    const gpum_series all = stream.stats.series(0, GPUM_SERIES_SPAN);
    const size_t width = (all.count + most_buckets - 1) / most_buckets;
    for (size_t first = 0; first < all.count; first += width) {
        first_frames.push_back(all.frames[first]);
        frame_counts.push_back(static_cast<uint32_t>(std::min(width, all.count - first)));
    }
    last_frame = all.frames[all.count - 1];
}

std::vector<Bucket> FrameAxis::buckets_of(const gpum_series& series) const {
    std::vector<Bucket> buckets(first_frames.size());
    for (size_t i = 0, at = 0; i < series.count; ++i) {
        while (at + 1 < buckets.size() && series.frames[i] >= first_frames[at + 1]) ++at;
        Bucket& bucket = buckets[at];
        const double value = series.values[i];
        if (series.statuses[i] != GPUM_STATUS_VALID) {
            bucket.status = series.statuses[i];
            continue;
        }
        if (bucket.count++ == 0 || value > bucket.max) bucket.max_frame = series.frames[i];
        bucket.min = std::fmin(bucket.min, value);
        bucket.max = std::fmax(bucket.max, value);
        bucket.sum += value;
    }
    return buckets;
}

Histogram::Histogram(const gpum_series& series) : min(series.summary->min), max(series.summary->max), counts(40) {
    const gpum_summary& summary = *series.summary;
    max = std::min(max, summary.median + std::max(3 * (summary.p95 - summary.median), std::abs(summary.median) / 4));
    for (const double value : std::span(series.values, series.count)) {
        if (value > max) {
            ++above;
        } else if (!std::isnan(value)) {
            const double position = (value - min) / (max - min);
            const auto bin =
                std::isnan(position) ? 0 : static_cast<size_t>(position * static_cast<double>(counts.size()));
            ++counts[std::min(bin, counts.size() - 1)];
        }
    }
}

std::vector<WorstFrame> worst_frames(const StreamStats& stream, uint32_t column, size_t limit) {
    const gpum_series ranked = stream.stats.series(0, column);
    std::vector<uint32_t> order;
    for (uint32_t i = 0; i < ranked.count; ++i) {
        if (ranked.statuses[i] == GPUM_STATUS_VALID) order.push_back(i);
    }
    std::vector<WorstFrame> frames(std::min(limit, order.size()));
    std::ranges::partial_sort(order, order.begin() + std::ssize(frames), {},
                              [&](uint32_t i) { return std::pair(-ranked.values[i], i); });
    for (size_t i = 0; i < frames.size(); ++i) frames[i].frame = ranked.frames[order[i]];

    const gpum_series intervals = stream.stats.series(0, GPUM_SERIES_INTERVAL);
    for (WorstFrame& frame : frames) frame.interval = value_in(intervals, frame.frame);
    if (!stream.time_column) return frames;
    const gpum_series times = stream.stats.series(0, *stream.time_column);
    for (WorstFrame& frame : frames) frame.time = value_in(times, frame.frame);
    find_culprits(stream, *stream.time_column, frames);
    return frames;
}

} // namespace cli
