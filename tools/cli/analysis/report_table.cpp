#include "report_table.hpp"

#include "output.hpp"
#include "plot.hpp"
#include "quantity.hpp"

#include <algorithm>
#include <iostream>

namespace cli {
namespace {

using Line = std::vector<std::string>;

constexpr size_t most_scopes = 100;
constexpr size_t page_width = 120;

void print_text(const std::string& text) { std::cout << printable(text) << '\n'; }

std::string commonest(const StatusCounts& counts) {
    if (counts.empty()) return "-";
    return gpum_status_string(std::ranges::max_element(counts, {}, &StatusCounts::value_type::second)->first);
}

std::string name_of(const StreamStats& stream, uint32_t entry) {
    constexpr size_t longest = 72;
    std::string name = printable(stream.snapshot.names[entry]);
    if (width_of(name) > longest) {
        while (width_of(name) >= longest) name.resize(name.size() - std::max<size_t>(1, width_of(name) - longest));
        while (name != printable(name)) name.pop_back();
        name += "…";
    }
    return std::string(size_t{2} * std::min(stream.snapshot.depths[entry], 24U), ' ') + name;
}

void add_summary(Line& line, const Measure& measure, std::string_view unit) {
    const gpum_summary& s = measure.summary;
    line.push_back(s.count != 0 ? quantity(s.median, unit) : commonest(measure.left_out));
    for (const double value : {s.mean, s.min, s.p95, s.p99, s.max})
        line.push_back(s.count != 0 ? quantity(value, unit) : "-");
}

Line with_summary_titles(Line line) {
    line.insert(line.end(), {"median", "mean", "min", "p95", "p99", "max"});
    return line;
}

std::string remark_on(const Measure& measure) {
    const bool is_told = measure.left_out.empty() || (measure.summary.count == 0 && measure.left_out.size() == 1);
    return is_told ? "" : "left out: " + spell(measure.left_out);
}

void print_frame_times(const StreamStats& stream) {
    std::vector<Line> lines{with_summary_titles({""})};
    for (const auto& [name, series] :
         {std::pair("frame interval", GPUM_SERIES_INTERVAL), std::pair("GPU span", GPUM_SERIES_SPAN),
          std::pair("GPU busy", GPUM_SERIES_BUSY)}) {
        const Measure measure = stream.measure(0, series);
        if (measure.summary.count == 0) continue;
        Line& line = lines.emplace_back(1, name);
        add_summary(line, measure, "ns");
        const bool has_rate = series == GPUM_SERIES_INTERVAL && measure.summary.mean > 0;
        line.push_back(has_rate ? quantity(1e9 / measure.summary.mean, "frames/s") : remark_on(measure));
    }
    if (lines.size() == 1) return;
    std::cout << '\n';
    print_table(lines, "lrrrrrr");
}

void print_scope_times(const StreamStats& stream, uint32_t column, const std::vector<uint32_t>& entries) {
    const bool shows_queues = stream.has_several_queues();
    std::vector<Line> lines{with_summary_titles({stream.column(column).name, "frames", "calls"})};
    lines[0].emplace_back("share");
    if (shows_queues) lines[0].emplace_back("queue");
    for (const uint32_t entry : entries) {
        const Measure measure = stream.measure(entry, column);
        Line& line = lines.emplace_back(
            Line{name_of(stream, entry), quantity(stream.calls[entry].count), quantity(stream.calls[entry].mean)});
        add_summary(line, measure, "ns");
        const bool has_share = measure.summary.count != 0 && stream.mean_time(0) > 0;
        line.push_back(has_share ? quantity(100 * stream.mean_time(entry) / stream.mean_time(0), "percent") : "-");
        if (shows_queues) line.emplace_back(stream.snapshot.queue_names[entry]);
        line.push_back(remark_on(measure));
    }
    std::cout << '\n';
    print_table(lines, "lrrrrrrrrr");
}

// A column of medians for the metric, unless one remark says it all.
std::optional<Line> medians_of(const StreamStats& stream, uint32_t column, const std::vector<uint32_t>& entries,
                               std::map<std::string, Line>& remarks) {
    const std::string name = stream.column(column).name;
    Line cells{name.starts_with("pipeline.") ? name.substr(name.find('.') + 1) : name};
    StatusCounts left_out;
    bool is_all_zero = true;
    for (const uint32_t entry : entries) {
        const auto [summary, statuses] = stream.measure(entry, column);
        is_all_zero = is_all_zero && statuses.empty() && summary.min == 0 && summary.max == 0;
        cells.push_back(summary.count != 0 ? quantity(summary.median, stream.column(column).unit)
                                           : commonest(statuses));
        if (summary.count == 0 || statuses.empty()) continue;
        cells.back().insert(0, "*");
        for (const auto& [status, count] : statuses) left_out[status] += count;
    }
    const bool is_one_status = gpumetrics::summary_of(stream.snapshot, column, 0).count == 0 &&
                               std::ranges::count(cells, cells[1]) == std::ssize(entries);
    if (entries.size() == stream.snapshot.entry_count && (is_all_zero || is_one_status)) {
        remarks["Always " + cells[1]].push_back(name);
        return std::nullopt;
    }
    if (!left_out.empty()) remarks["* Values left out, " + spell(left_out)].push_back(name);
    return cells;
}

// As many tables as it takes to keep to the page's width.
void print_other_metrics(const StreamStats& stream, const std::vector<uint32_t>& entries) {
    Line names{"median per frame"};
    for (const uint32_t entry : entries) names.push_back(name_of(stream, entry));
    const auto widest = [](const Line& cells) { return width_of(*std::ranges::max_element(cells, {}, width_of)); };
    std::vector<std::vector<Line>> tables;
    std::map<std::string, Line> remarks;
    size_t width = page_width;
    for (uint32_t column = 0; column < stream.snapshot.column_count; ++column) {
        if (column == stream.time_column) continue;
        const std::optional<Line> cells = medians_of(stream, column, entries, remarks);
        if (!cells) continue;
        if (width + 2 + widest(*cells) > page_width) {
            tables.emplace_back();
            for (const std::string& name : names) tables.back().emplace_back(1, name);
            width = widest(names);
        }
        width += 2 + widest(*cells);
        for (size_t i = 0; i < names.size(); ++i) tables.back()[i].push_back((*cells)[i]);
    }
    for (const std::vector<Line>& table : tables) {
        std::cout << '\n';
        print_table(table, "l" + std::string(table[0].size(), 'r'));
    }
    if (!remarks.empty()) std::cout << '\n';
    for (const auto& [remark, metrics] : remarks) print_text(remark + ": " + join(metrics, ", "));
}

void print_worst_frames(const StreamStats& stream, uint32_t column) {
    std::vector<Line> lines{{"worst frames", stream.column(column).name, "interval", "furthest over its usual time"}};
    for (const WorstFrame& frame : worst_frames(stream, column, 3)) {
        Line& line = lines.emplace_back(Line{std::to_string(frame.frame), quantity(frame.time, "ns"),
                                             std::isnan(frame.interval) ? "-" : quantity(frame.interval, "ns")});
        if (frame.culprit)
            line.push_back(join(stream.path_of(*frame.culprit), " / ") + ": " + quantity(frame.culprit_time, "ns"));
    }
    if (lines.size() <= 2) return;
    if (stream.snapshot.entry_count == 1) lines[0].pop_back();
    std::cout << '\n';
    print_table(lines, "lrr");
}

void print_session(const StreamStats& stream) {
    const std::vector<uint32_t> entries = stream.costliest_entries(most_scopes);
    print_frame_times(stream);
    if (stream.time_column) print_scope_times(stream, *stream.time_column, entries);
    print_other_metrics(stream, entries);
    if (entries.size() < stream.snapshot.entry_count) {
        std::cout << "\nThese are the costliest " << entries.size() << " of "
                  << counted(stream.snapshot.entry_count, "scope") << ". --format csv has them all.\n";
    }
    if (stream.time_column) print_worst_frames(stream, *stream.time_column);
}

void print_sampler(const StreamStats& stream) {
    std::vector<Line> lines{with_summary_titles({"metric"})};
    for (uint32_t column = 0; column < stream.snapshot.column_count; ++column) {
        const Measure measure = stream.measure(0, column);
        Line& line = lines.emplace_back(1, stream.column(column).name);
        add_summary(line, measure, stream.column(column).unit);
        line.push_back(remark_on(measure));
    }
    std::cout << '\n';
    print_table(lines, "lrrrrrr");
}

} // namespace

void print_report_table(const CaptureStats& capture) {
    for (const StreamStats& stream : capture.streams) {
        if (&stream != capture.streams.data()) std::cout << "\n\n";
        print_text(stream.title() + ", process " + std::to_string(stream.process_id) + ": " +
                   counted(stream.snapshot.frame_count, stream.is_sampler ? "sample" : "frame"));
        (stream.is_sampler ? print_sampler : print_session)(stream);
    }
}

} // namespace cli
