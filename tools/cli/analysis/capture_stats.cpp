#include "capture_stats.hpp"

#include "output.hpp"
#include "progress.hpp"
#include "quantity.hpp"

#include <algorithm>
#include <numeric>

namespace cli {
namespace {

constexpr uint32_t longest_window = 1U << 24U;

// The GPU's time if any was measured, else another.
std::optional<uint32_t> find_time_column(const gpum_snapshot& snapshot) {
    std::optional<uint32_t> best;
    int best_rank = -1;
    for (uint32_t i = 0; i < snapshot.column_count; ++i) {
        const gpum_column& column = gpumetrics::column_of(snapshot, i);
        if (column.kind != GPUM_KIND_DURATION || column.is_exclusive != 0 || nanoseconds_in(column.unit) != 1) continue;
        bool is_measured = false;
        for (uint32_t entry = 0; entry < snapshot.entry_count && !is_measured; ++entry)
            is_measured = gpumetrics::summary_of(snapshot, i, entry).count != 0;
        const int rank = (is_measured ? 2 : 0) + (column.name == std::string_view("gpu.duration") ? 1 : 0);
        if (rank <= best_rank) continue;
        best = i;
        best_rank = rank;
    }
    return best;
}

void summarize(StreamStats& stream) {
    stream.snapshot = stream.stats.snapshot();
    if (!stream.is_sampler) stream.time_column = find_time_column(stream.snapshot);
    std::vector<uint32_t> ancestors;
    for (uint32_t entry = 0; entry < stream.snapshot.entry_count; ++entry) {
        ancestors.resize(stream.snapshot.depths[entry]);
        stream.parents.push_back(ancestors.empty() ? GPUM_NO_INDEX : ancestors.back());
        ancestors.push_back(entry);
        stream.calls.push_back(*stream.stats.series(entry, GPUM_SERIES_CALLS).summary);
    }
}

} // namespace

StreamStats::StreamStats(gpum_context context, const gpum_stream& about, NumberedNames* numbered)
    : index(about.index), process_id(about.process_id), is_sampler(about.kind == GPUM_STREAM_SAMPLER),
      source(about.source), device(about.device_name),
      stats(context, {.window_frames = longest_window,
                      .flags = GPUM_STATS_BY_QUEUE | GPUM_STATS_PAST_COLUMNS,
                      .rename = numbered != nullptr ? NumberedNames::rename : nullptr,
                      .rename_user_data = numbered}) {}

Measure StreamStats::measure(uint32_t entry, uint32_t column) const {
    if (column < snapshot.column_count) {
        const gpum_summary& summary = gpumetrics::summary_of(snapshot, column, entry);
        if (summary.count == calls[entry].count) return {summary, {}};
    }
    const gpum_series series = stats.series(entry, column);
    Measure found{*series.summary, {}};
    for (const gpum_status status : std::span(series.statuses, series.count)) {
        if (status != GPUM_STATUS_VALID) ++found.left_out[status];
    }
    // It ran only while another selection was in force.
    if (series.count == 0 && column < snapshot.column_count)
        found.left_out[GPUM_STATUS_NOT_COLLECTED] = calls[entry].count;
    return found;
}

double StreamStats::mean_time(uint32_t entry) const {
    if (!time_column) return 0;
    const gpum_summary& time = gpumetrics::summary_of(snapshot, *time_column, entry);
    return time.count != 0 ? time.mean * calls[entry].count / snapshot.frame_count : 0;
}

std::vector<std::string> StreamStats::path_of(uint32_t entry) const {
    // Or a file with one long chain of scopes would take the square of its size.
    constexpr size_t most_names = 1024;
    std::vector<std::string> names;
    for (; entry != GPUM_NO_INDEX && names.size() < most_names; entry = parents[entry])
        names.emplace_back(snapshot.names[entry]);
    std::ranges::reverse(names);
    return names;
}

std::vector<uint32_t> StreamStats::costliest_entries(size_t limit) const {
    std::vector<uint32_t> ranked(snapshot.entry_count);
    std::iota(ranked.begin(), ranked.end(), 0);
    if (ranked.size() <= limit) return ranked;
    std::vector<std::pair<double, uint32_t>> costs;
    costs.reserve(ranked.size());
    for (const uint32_t entry : ranked) costs.emplace_back(mean_time(entry), calls[entry].count);
    std::ranges::stable_sort(ranked, std::greater(), [&](uint32_t entry) { return costs[entry]; });

    std::vector<uint32_t> chosen;
    std::vector<bool> is_chosen(ranked.size());
    for (size_t i = 0; chosen.size() < limit; ++i) {
        for (uint32_t entry = ranked[i]; entry != GPUM_NO_INDEX && !is_chosen[entry]; entry = parents[entry]) {
            is_chosen[entry] = true;
            chosen.push_back(entry);
        }
    }
    std::ranges::sort(chosen);
    chosen.resize(limit);
    return chosen;
}

bool StreamStats::has_several_queues() const {
    std::string_view first;
    return std::ranges::any_of(std::span(snapshot.queue_names, snapshot.entry_count), [&](std::string_view name) {
        if (first.empty()) first = name;
        return !name.empty() && name != first;
    });
}

std::string StreamStats::title() const {
    const std::string what = is_sampler ? "Sampler" : source.empty() ? "Session" : source;
    return device.empty() ? what : what + " on " + device;
}

CaptureStats::CaptureStats(gpum_context context, std::string file_path) : path(std::move(file_path)) {
    std::map<uint32_t, NumberedNames> numbered;
    read(context, numbered);
    for (const StreamStats& stream : streams) {
        if (NumberedNames names; names.learn_from(stream)) numbered.emplace(stream.index, std::move(names));
    }
    if (!numbered.empty()) read(context, numbered);

    std::map<std::string, std::vector<StreamStats*>> namesakes;
    for (StreamStats& stream : streams) {
        if (!stream.is_sampler) namesakes[stream.title()].push_back(&stream);
    }
    for (const auto& [title, sessions] : namesakes) {
        for (uint32_t i = 0; sessions.size() > 1 && i < sessions.size(); ++i) sessions[i]->ordinal = i + 1;
    }
}

void CaptureStats::read(gpum_context context, std::map<uint32_t, NumberedNames>& numbered) {
    streams.clear();
    properties.clear();
    lost_scopes = 0;
    gpumetrics::File file(context, path.c_str());
    std::map<uint32_t, StreamStats> by_index;
    Progress progress("Reading");
    try {
        while (const gpumetrics::Batch batch = file.poll()) {
            const gpum_file_info info = file.info();
            progress.show(static_cast<double>(info.bytes_read) / static_cast<double>(info.size));
            if (batch->stream->kind == GPUM_STREAM_TIMELINE) continue;
            const auto found = numbered.find(batch->stream->index);
            NumberedNames* const names = found != numbered.end() ? &found->second : nullptr;
            StreamStats& stream =
                by_index.try_emplace(batch->stream->index, context, *batch->stream, names).first->second;
            stream.stats.add(batch);
            lost_rows = std::max(lost_rows, batch->dropped_rows);
            for (uint32_t i = 0; i < batch->completed_frame_count; ++i)
                lost_scopes += batch.completed_frame(i).dropped_scopes;
        }
    } catch (const gpumetrics::Error& error) {
        if (error.code() != GPUM_ERROR_BAD_FILE) throw;
        damage = without_function(error.what());
    }

    const gpum_file_info info = file.info();
    is_cut_short = info.is_cut_short != 0;
    for (uint32_t i = 0; i < info.property_count; ++i) {
        const gpum_property& property = *GPUM_AT(gpum_property, info.properties, info.property_stride, i);
        properties.emplace_back(property.name, property.value);
    }
    for (auto& [index, stream] : by_index) {
        summarize(stream);
        if (stream.snapshot.entry_count != 0) streams.push_back(std::move(stream));
    }
    std::ranges::stable_sort(streams, std::greater(), [](const StreamStats& stream) {
        return stream.is_sampler ? 0 : stream.snapshot.frame_count;
    });
}

std::vector<std::string> CaptureStats::warnings() const {
    std::vector<std::string> all;
    if (is_cut_short) all.emplace_back("The capture is cut short, as if its program was killed or is still running.");
    if (lost_rows != 0)
        all.push_back("The capture lost " + counted(lost_rows, "row") + ". Frames that lack any are left out.");
    if (lost_scopes != 0)
        all.push_back("Recording dropped " + counted(lost_scopes, "scope") + ". Their frames' values are partial.");
    if (std::ranges::any_of(streams, [](const auto& stream) { return stream.snapshot.frame_count == longest_window; }))
        all.push_back("Only the last " + counted(longest_window, "frame") + " are covered.");
    return all;
}

std::string spell(const StatusCounts& counts) {
    std::vector<std::string> parts;
    for (const auto& [status, count] : counts) parts.push_back(quantity(count) + " " + gpum_status_string(status));
    return join(parts, ", ");
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
    std::string text;
    for (const std::string& part : parts) text.append(&part != parts.data() ? separator : "").append(part);
    return text;
}

} // namespace cli
