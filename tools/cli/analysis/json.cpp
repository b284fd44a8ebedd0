#include "json.hpp"

#include "plot.hpp"

#include <nlohmann/json.hpp>

namespace cli {
namespace {

constexpr std::array frame_times{std::pair("interval", GPUM_SERIES_INTERVAL), std::pair("span", GPUM_SERIES_SPAN),
                                 std::pair("busy", GPUM_SERIES_BUSY)};

// Whole numbers get no fraction, and NaN is null.
Json number(double value) {
    if (std::isnan(value)) return {};
    return value == std::floor(value) && std::abs(value) < 9e15 ? Json(static_cast<int64_t>(value)) : Json(value);
}

// Where the further digits would only make the page larger.
Json rounded(double value) { return number(std::abs(value) >= 1000 ? std::round(value) : value); }

void add_measure(Json& to, const Measure& measure) {
    const gpum_summary& s = measure.summary;
    to["count"] = s.count;
    for (const auto& [name, value] : {std::pair("median", s.median),
                                      {"mean", s.mean},
                                      {"min", s.min},
                                      {"p95", s.p95},
                                      {"p99", s.p99},
                                      {"max", s.max}})
        to[name] = number(value);
    Json& statuses = to["status"] = Json::object();
    for (const auto& [status, count] : measure.left_out) statuses[gpum_status_string(status)] = count;
}

Json worst_frames_json(const StreamStats& stream, uint32_t column) {
    Json all = Json::array();
    for (const WorstFrame& frame : worst_frames(stream, column, 8)) {
        Json& out = all.emplace_back();
        out["frame"] = frame.frame;
        out["time_ns"] = number(frame.time);
        out["interval_ns"] = number(frame.interval);
        out["scope"] = frame.culprit ? Json(stream.path_of(*frame.culprit)) : Json();
        out["scope_ns"] = frame.culprit ? number(frame.culprit_time) : Json();
    }
    return all;
}

Json scope_json(const StreamStats& stream, uint32_t entry) {
    Json scope;
    scope["name"] = stream.snapshot.names[entry];
    scope["path"] = stream.path_of(entry);
    scope["queue"] = or_null(stream.snapshot.queue_names[entry]);
    scope["frames"] = stream.calls[entry].count;
    scope["calls"] = number(stream.calls[entry].mean);
    Json& values = scope["values"] = Json::object();
    for (uint32_t column = 0; column < stream.snapshot.column_count; ++column) {
        // A formula that was changed has its old columns last.
        if (Json& value = values[stream.column(column).name]; value.is_null())
            add_measure(value, stream.measure(entry, column));
    }
    return scope;
}

Json stream_json(const StreamStats& stream, const std::vector<uint32_t>& entries) {
    Json out;
    out["stream"] = stream.index;
    out["kind"] = stream.is_sampler ? "sampler" : "session";
    out["source"] = or_null(stream.source.c_str());
    out["device"] = or_null(stream.device.c_str());
    out["process_id"] = stream.process_id;
    out["frames"] = stream.snapshot.frame_count;
    out["metrics"] = Json::array();
    for (uint32_t column = 0; column < stream.snapshot.column_count; ++column) {
        Json& metric = out["metrics"].emplace_back();
        metric["name"] = stream.column(column).name;
        metric["unit"] = stream.column(column).unit;
        metric["description"] = stream.column(column).description;
    }
    if (!stream.is_sampler) {
        out["time_metric"] = stream.time_column ? Json(stream.column(*stream.time_column).name) : Json();
        for (const auto& [name, series] : frame_times) add_measure(out["frame_times"][name], stream.measure(0, series));
        out["worst_frames"] = stream.time_column ? worst_frames_json(stream, *stream.time_column) : Json::array();
        out["worst_intervals"] = worst_frames_json(stream, GPUM_SERIES_INTERVAL);
    }
    Json& scopes = out["scopes"] = Json::array();
    for (const uint32_t entry : entries) scopes.push_back(scope_json(stream, entry));
    return out;
}

Json capture_json(const CaptureStats& capture) {
    Json out;
    out["capture"] = capture.path;
    out["cut_short"] = capture.is_cut_short;
    out["warnings"] = capture.warnings();
    if (capture.damage) out["warnings"].push_back(*capture.damage);
    out["properties"] = Json::object();
    for (const auto& [name, value] : capture.properties) out["properties"][name] = value;
    out["streams"] = Json::array();
    return out;
}

Json rows_of(const StreamStats& stream, uint32_t entry, Format format) {
    Json rows = Json::array();
    const std::vector<std::string> path = stream.path_of(entry);
    const auto add = [&](const std::string& metric, const char* unit, uint32_t column) {
        const Measure measure = stream.measure(entry, column);
        Json& row = rows.emplace_back();
        row["stream"] = stream.index;
        row["kind"] = stream.is_sampler ? "sampler" : "session";
        row["device"] = or_null(stream.device.c_str());
        row["name"] = path.back();
        row["path"] = format == Format::csv ? Json(join(path, "/")) : Json(path);
        row["queue"] = or_null(stream.snapshot.queue_names[entry]);
        row["frames"] = stream.calls[entry].count;
        row["calls"] = number(stream.calls[entry].mean);
        row["metric"] = metric;
        row["unit"] = unit;
        add_measure(row, measure);
        if (format == Format::csv) row["status"] = spell(measure.left_out);
    };
    for (uint32_t column = 0; column < stream.snapshot.column_count; ++column)
        add(stream.column(column).name, stream.column(column).unit, column);
    if (entry != 0 || stream.is_sampler) return rows;
    for (const auto& [name, series] : frame_times) add(std::string("frame.") + name, "ns", series);
    return rows;
}

// With one frame in each bucket, `max` alone says it all.
Json plot_json(const FrameAxis& axis, const gpum_series& series) {
    if (series.summary->count == 0) return {};
    Json plot;
    const std::vector<Bucket> buckets = axis.buckets_of(series);
    const auto add = [&](const char* name, Json (*get)(const Bucket&, uint64_t first_frame)) {
        Json& values = plot[name];
        for (size_t i = 0; i < buckets.size(); ++i) values.push_back(get(buckets[i], axis.first_frames[i]));
    };
    add("max", [](const Bucket& bucket, uint64_t) { return rounded(bucket.max); });
    if (axis.frame_counts.front() > 1) {
        add("min", [](const Bucket& bucket, uint64_t) { return rounded(bucket.min); });
        add("mean", [](const Bucket& b, uint64_t) { return b.count != 0 ? rounded(b.sum / b.count) : Json(); });
        add("count", [](const Bucket& bucket, uint64_t) { return Json(bucket.count); });
        add("max_at", [](const Bucket& b, uint64_t first) { return Json(b.count != 0 ? b.max_frame - first : 0); });
    }
    if (series.summary->count != series.count) {
        add("status", [](const Bucket& bucket, uint64_t) {
            return bucket.status != GPUM_STATUS_VALID ? Json(gpum_status_string(bucket.status)) : Json();
        });
    }
    const Histogram histogram(series);
    Json& bars = plot["histogram"];
    bars["min"] = number(histogram.min);
    bars["max"] = number(histogram.max);
    bars["counts"] = histogram.counts;
    bars["above"] = histogram.above;
    return plot;
}

// `sharers` is how many streams share the page's size.
Json page_stream_json(const StreamStats& stream, size_t sharers) {
    const FrameAxis axis(stream, 500);
    const size_t most_scopes = std::max<size_t>(500 / sharers, 20);
    const size_t most_plots = std::clamp<size_t>((axis.frame_counts.front() > 1 ? 40 : 200) / sharers, 1, most_scopes);
    const std::vector<uint32_t> entries = stream.costliest_entries(most_scopes);
    const std::vector<uint32_t> plotted = stream.costliest_entries(most_plots);

    Json out = stream_json(stream, entries);
    out["title"] = stream.title();
    out["scope_count"] = stream.snapshot.entry_count;
    out["first_frames"] = axis.first_frames;
    out["frame_counts"] = axis.frame_counts;
    out["last_frame"] = axis.last_frame;
    if (stream.is_sampler) {
        for (uint32_t column = 0; column < std::min(stream.snapshot.column_count, 40U); ++column)
            out["metrics"][column]["plot"] = plot_json(axis, stream.stats.series(0, column));
    } else {
        out["frame_times"]["interval"]["plot"] = plot_json(axis, stream.stats.series(0, GPUM_SERIES_INTERVAL));
    }
    for (size_t i = 0; i < entries.size(); ++i) {
        Json& scope = out["scopes"][i];
        scope.erase("path");
        scope["depth"] = stream.snapshot.depths[entries[i]];
        scope["mean_time"] = number(stream.mean_time(entries[i]));
        if (stream.time_column && std::ranges::binary_search(plotted, entries[i]))
            scope["plot"] = plot_json(axis, stream.stats.series(entries[i], *stream.time_column));
    }
    return out;
}

} // namespace

void print_report_data(const CaptureStats& capture, Format format) {
    if (format == Format::json) {
        Json out = capture_json(capture);
        for (const StreamStats& stream : capture.streams)
            out["streams"].push_back(stream_json(stream, stream.costliest_entries(SIZE_MAX)));
        return print_json(out);
    }
    const std::vector<std::string> fields{"stream", "kind",  "device", "name", "path",  "queue",
                                          "frames", "calls", "metric", "unit", "count", "median",
                                          "mean",   "min",   "p95",    "p99",  "max",   "status"};
    print_rows(Json::array(), format, {}, fields);
    for (const StreamStats& stream : capture.streams) {
        for (uint32_t entry = 0; entry < stream.snapshot.entry_count; ++entry) {
            const Json rows = rows_of(stream, entry, format);
            format == Format::csv ? print_csv_lines(rows, fields) : print_rows(rows, format, {}, {});
        }
    }
}

std::string page_json(const CaptureStats& capture) {
    Json out = capture_json(capture);
    // A stream with few frames takes little room.
    const auto is_long = [](const StreamStats& stream) {
        return !stream.is_sampler && stream.snapshot.frame_count > 20;
    };
    const auto long_count = static_cast<size_t>(std::ranges::count_if(capture.streams, is_long));
    for (const StreamStats& stream : capture.streams)
        out["streams"].push_back(page_stream_json(stream, is_long(stream) ? long_count : capture.streams.size()));
    return out.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void print_comparison_json(const Comparison& comparison) {
    Json out;
    out["result"] = name_of(comparison.outcome());
    out["reasons"] = comparison.reasons;
    out["warnings"] = comparison.warnings;
    out["base"] = comparison.base;
    out["new"] = comparison.candidate;
    out["relative"] = number(comparison.margins.relative);
    out["absolute_ns"] = number(comparison.margins.absolute_ns);
    Json& findings = out["findings"] = Json::array();
    for (const Finding& finding : comparison.findings) {
        Json& row = findings.emplace_back();
        row["verdict"] = name_of(finding.verdict);
        row["stream"] = finding.stream;
        row["path"] = finding.path;
        row["queue"] = or_null(finding.queue.c_str());
        row["metric"] = or_null(finding.metric.c_str());
        row["unit"] = or_null(finding.unit.c_str());
        row["base"] = number(finding.base);
        row["new"] = number(finding.candidate);
        row["statistic"] = finding.has_means ? "mean" : "median";
        row["base_count"] = finding.base_count;
        row["new_count"] = finding.candidate_count;
        row["exact"] = finding.is_exact;
        row["note"] = or_null(finding.note.c_str());
    }
    print_json(out);
}

} // namespace cli
