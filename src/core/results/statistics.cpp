#include "core/results/statistics.hpp"

#include "core/base/error.hpp"
#include "core/base/text.hpp"

#include <cmath>
#include <numeric>

namespace gpum {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr size_t max_pending_frames = 2048;

// Reorders the values, which is faster than sorting them.
double percentile(std::span<double> values, double fraction) {
    const double rank = fraction * static_cast<double>(values.size() - 1);
    const auto below = values.begin() + static_cast<ptrdiff_t>(rank);
    std::ranges::nth_element(values, below);
    const double above = below + 1 != values.end() ? *std::min_element(below + 1, values.end()) : *below;
    return std::lerp(*below, above, rank - std::floor(rank));
}

// A capture's reader makes a new selection each time that the rows return to one.
bool have_same_columns(const Selection& a, const Selection& b) {
    const auto meaning = [](const gpum_column& column) {
        return std::tuple(std::string_view(column.name), std::string_view(column.uri), column.storage);
    };
    return &a == &b || std::ranges::equal(a.columns(), b.columns(), {}, meaning, meaning);
}

} // namespace

Statistics::Statistics(const gpum_stats_desc& desc)
    : window_(desc.window_frames != 0 ? desc.window_frames : default_window), desc_(desc) {
    if (window_ > max_window) fail(GPUM_ERROR_INVALID_PARAMETER, "`window_frames` is above ", max_window, ".");
    if ((desc_.flags & ~uint32_t{GPUM_STATS_BY_QUEUE | GPUM_STATS_PAST_COLUMNS}) != 0)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`flags` has a bit that is not a GPUM_STATS_ flag.");
    if (desc.reserved != 0) fail(GPUM_ERROR_INVALID_PARAMETER, "`reserved` must be zero.");
}

void Statistics::add_paths() {
    for (auto path = static_cast<uint32_t>(paths_.size()); path < path_view_.count; ++path) {
        KnownPath known{path, path == 0 ? 0 : GPUM_NO_INDEX, path_view_.names[path]};
        if (desc_.rename != nullptr && path != 0) {
            const char* const given = desc_.rename(desc_.rename_user_data, known.name);
            const uint32_t parent = paths_[path_view_.parents[path]].listed_as;
            const auto found =
                renamed_paths_.try_emplace({parent, given != nullptr ? to_valid_utf8(given) : known.name}, path).first;
            known.listed_as = found->second;
            known.name = found->first.second.c_str();
        }
        paths_.push_back(known);
    }
}

uint32_t Statistics::find_node(uint32_t path, uint32_t queue) const {
    uint32_t node = paths_[path].first_node;
    while (node != GPUM_NO_INDEX && nodes_[node].queue != queue) node = nodes_[node].next;
    return node;
}

uint32_t Statistics::node_of(const Batch& batch, size_t row) {
    const uint32_t path = paths_[batch.paths[row]].listed_as;
    // A frame and a reserved scope have one row, however many queues had a part in it.
    const bool is_by_queue =
        (desc_.flags & GPUM_STATS_BY_QUEUE) != 0 && path != 0 && batch.submits[row] != GPUM_NO_VALUE;
    const uint32_t queue = is_by_queue ? batch.queues[row] : GPUM_NO_INDEX;
    if (const uint32_t known = find_node(path, queue); known != GPUM_NO_INDEX) return known;
    nodes_.push_back({path, queue, paths_[path].first_node});
    return paths_[path].first_node = static_cast<uint32_t>(nodes_.size() - 1);
}

void Statistics::index_nodes(const FrameRows& rows) {
    for (uint32_t i = 0; i < rows.nodes.size(); ++i) nodes_[rows.nodes[i].node].position = i;
}

bool Statistics::has_node(const FrameRows& rows, uint32_t node) const {
    const uint32_t position = nodes_[node].position;
    return position < rows.nodes.size() && rows.nodes[position].node == node;
}

void Statistics::add_rows(FrameRows& rows, const Batch& batch, size_t first, size_t end) {
    const std::span<const gpum_column> columns = batch.selection->columns();
    // Only a file could change a frame's selection. The frame then lacks rows, and is left out.
    if (rows.selection && !have_same_columns(*rows.selection, *batch.selection)) return;
    rows.selection = batch.selection;
    index_nodes(rows);
    row_positions_.resize(batch.row_count());
    for (size_t row = first; row < end; ++row) {
        const uint32_t node = node_of(batch, row);
        const char* const queue_name = batch.queues[row] != GPUM_NO_INDEX ? batch.queue_names[batch.queues[row]] : "";
        if (!has_node(rows, node)) {
            nodes_[node].position = static_cast<uint32_t>(rows.nodes.size());
            rows.nodes.push_back({node, 0, queue_name});
        }
        if (node == 0) rows.start_ns = batch.start_ns[row];
        NodeTotals& totals = rows.nodes[row_positions_[row] = nodes_[node].position];
        if (totals.queue_name != queue_name) totals.queue_name = "";
        ++totals.calls;
    }

    rows.cells.resize(rows.nodes.size() * columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
        const gpum_column column = columns[i];
        for (size_t row = first; row < end; ++row) {
            Cell& cell = rows.cells[(row_positions_[row] * columns.size()) + i];
            const Value value = batch.value(i, row);
            if (value.status != cell.status &&
                (cell.count == 0 || value.is_valid() || cell.status == GPUM_STATUS_VALID)) {
                cell.status = cell.count == 0 ? value.status : gpum_status{GPUM_STATUS_PARTIAL};
            }
            ++cell.count;
            const double number = to_double(value, column.storage);
            switch (column.aggregation) {
            case GPUM_AGGREGATION_SUM: cell.value += number; break;
            case GPUM_AGGREGATION_MEAN: cell.value += (number - cell.value) / cell.count; break;
            default: cell.value = number;
            }
        }
    }
    rows.row_count += end - first;
}

// Only a submit's rows say which frame it is in.
void Statistics::note_submits(const Batch& batch) {
    std::vector<gpum_submit_record> records = batch.submit_records;
    std::ranges::sort(records, {}, &gpum_submit_record::submit);
    for (size_t row = 0; row < batch.row_count(); ++row) {
        if (row != 0 && batch.submits[row] == batch.submits[row - 1]) continue;
        const auto record = std::ranges::lower_bound(records, batch.submits[row], {}, &gpum_submit_record::submit);
        if (record == records.end() || record->submit != batch.submits[row]) continue;
        int64_t& first_ns = pending_[batch.frames[row]].submit_ns;
        if (first_ns == GPUM_NO_TIME || record->time_ns < first_ns) first_ns = record->time_ns;
    }
}

void Statistics::add(const Batch& batch) {
    const std::scoped_lock lock(mutex_);
    if (batch.row_count() == 0) return;
    if (stream_ && stream_ != batch.stream) {
        fail(GPUM_ERROR_INVALID_PARAMETER,
             "The batch comes from another session or sampler than earlier ones. Create statistics for each.");
    }
    stream_ = batch.stream;
    if (batch.path_view.count > path_view_.count) path_view_ = batch.path_view;
    add_paths();

    for (size_t first = 0, end = 0; first < batch.row_count(); first = end) {
        while (end < batch.row_count() && batch.frames[end] == batch.frames[first]) ++end;
        add_rows(pending_[batch.frames[first]], batch, first, end);
    }
    note_submits(batch);
    const auto is_measured = [](const Cell& cell) {
        return cell.status == GPUM_STATUS_VALID || cell.status == GPUM_STATUS_PARTIAL;
    };
    for (const gpum_frame& frame : batch.completed_frames) {
        auto node = pending_.extract(frame.frame);
        // With rows missing its totals would be wrong, and with nothing measured it has nothing to show.
        if (node.empty() || node.mapped().row_count != frame.row_count) continue;
        if (frame.row_count == 1 && frame.dropped_scopes == 0 && frame.time_status == GPUM_STATUS_NOT_COLLECTED &&
            (batch.flags[0] & GPUM_ROW_SAMPLE) == 0 && std::ranges::none_of(node.mapped().cells, is_measured))
            continue;
        node.mapped().record = frame;
        complete(std::move(node.mapped()));
    }
    // Their records went with batches that the reader dropped.
    while (pending_.size() > max_pending_frames) pending_.erase(pending_.begin());
}

const std::vector<size_t>& Statistics::keys_of(const std::shared_ptr<const Selection>& selection) {
    if (selection == keyed_selection_) return keys_;
    keyed_selection_.reset();
    keys_.clear();
    for (size_t column = 0; column < selection->visible_columns().size(); ++column) {
        keys_.push_back(
            column_keys_.try_emplace(selection->recipe(column).identity, column_keys_.size()).first->second);
        if ((desc_.flags & GPUM_STATS_PAST_COLUMNS) != 0 && keys_.back() == past_columns_.size())
            past_columns_.emplace_back(selection->columns()[column], selection);
    }
    keyed_selection_ = selection;
    return keys_;
}

// From the path's totals, since a mean of ratios is not the ratio of the sums.
void Statistics::derive(FrameRows& rows) {
    const Selection& selection = *rows.selection;
    for (size_t first = 0; first < rows.cells.size(); first += selection.columns().size()) {
        Cell* const cells = &rows.cells[first];
        for (const uint32_t column : selection.derived_columns()) {
            if (cells[column].count == 1 || cells[column].status == GPUM_STATUS_NOT_COLLECTED ||
                !selection.is_supported(column))
                continue;
            const Value value = selection.recipe(column).formula.evaluate(
                [cells](uint32_t input) { return Formula::Operand{cells[input].value, cells[input].status}; });
            cells[column] = {to_double(value, GPUM_STORAGE_F64), cells[column].count, value.status};
        }
    }
}

void Statistics::complete(FrameRows rows) {
    derive(rows);
    // Any path may have had a call among the missing scopes.
    if (rows.record.dropped_scopes != 0 || rows.record.skipped_scopes != 0) {
        for (Cell& cell : rows.cells) {
            if (cell.status == GPUM_STATUS_VALID) cell.status = GPUM_STATUS_PARTIAL;
        }
    }
    const std::vector<size_t>& keys = keys_of(rows.selection);
    const gpum_frame& record = rows.record;
    frame_times_.push_back(
        {record.frame, rows.submit_ns, rows.start_ns, record.busy_ns, record.span_ns, record.time_status});
    ++frame_count_;
    for (size_t i = 0; i < rows.nodes.size(); ++i) {
        History& history = histories_[rows.nodes[i].node];
        history.queue_name = rows.nodes[i].queue_name;
        history.calls.emplace_back(frame_count_, GPUM_STATUS_VALID, rows.nodes[i].calls);
        history.series.resize(column_keys_.size());
        for (size_t column = 0; column < keys.size(); ++column) {
            Cell& cell = rows.cells[(i * rows.selection->columns().size()) + column];
            if (cell.status == GPUM_STATUS_VALID && !std::isfinite(cell.value)) cell.status = GPUM_STATUS_UNDEFINED;
            history.series[keys[column]].emplace_back(frame_count_, cell.status, cell.value);
        }
    }
    if (frame_count_ % window_ == 0) forget_old();
    if (!last_ || record.frame > last_->record.frame) last_ = std::move(rows);
}

bool Statistics::is_in_window(const History& history) const {
    return !history.calls.empty() && is_in_window(history.calls.back().frame_count);
}

const Statistics::FrameTimes& Statistics::times_of(uint64_t frame_count) const {
    return frame_times_[frame_times_.size() - 1 - (frame_count_ - frame_count)];
}

void Statistics::forget_old() {
    const auto is_old = [this](const Sample& sample) { return !is_in_window(sample.frame_count); };
    std::erase_if(histories_, [this](const auto& entry) { return !is_in_window(entry.second); });
    for (auto& [node, history] : histories_) {
        std::erase_if(history.calls, is_old);
        for (std::vector<Sample>& samples : history.series) std::erase_if(samples, is_old);
    }
    frame_times_.erase(frame_times_.begin(), frame_times_.end() - window_);
}

// Siblings come in the order in which they were first seen, so an overlay's rows keep their places.
void Statistics::list_in_tree_order() {
    std::unordered_map<uint32_t, std::vector<uint32_t>> children;
    for (const auto& [node, history] : histories_) {
        if (node == 0 || !is_in_window(history)) continue;
        const uint32_t parent_path = paths_[path_view_.parents[nodes_[node].path]].listed_as;
        const uint32_t on_same_queue = find_node(parent_path, nodes_[node].queue);
        children[on_same_queue != GPUM_NO_INDEX ? on_same_queue : find_node(parent_path, GPUM_NO_INDEX)].push_back(
            node);
    }
    for (auto& [parent, nodes] : children)
        std::ranges::sort(nodes, {}, [this](uint32_t node) { return std::pair(nodes_[node].path, node); });
    snapshot_.nodes.clear();
    snapshot_.depths.clear();
    std::vector<std::pair<uint32_t, uint32_t>> stack{{0, 0}};
    while (!stack.empty()) {
        const auto [node, depth] = stack.back();
        stack.pop_back();
        snapshot_.nodes.push_back(node);
        snapshot_.depths.push_back(depth);
        const auto below = children.find(node);
        if (below == children.end()) continue;
        for (auto child = below->second.rbegin(); child != below->second.rend(); ++child)
            stack.emplace_back(*child, depth + 1);
    }
}

// Those of the snapshot's frame come first.
void Statistics::list_columns() {
    Snapshot& out = snapshot_;
    out.keys = keys_of(out.selection);
    out.columns.assign(out.selection->visible_columns().begin(), out.selection->visible_columns().end());
    for (size_t key = 0; key < past_columns_.size(); ++key) {
        if (std::ranges::contains(keys_, key)) continue;
        out.keys.push_back(key);
        out.columns.push_back(past_columns_[key].first);
    }
}

std::span<const Statistics::Sample> Statistics::window_of(std::span<const Sample> samples) const {
    const auto is_old = [this](const Sample& sample) { return !is_in_window(sample.frame_count); };
    return {std::ranges::partition_point(samples, is_old), samples.end()};
}

std::span<const Statistics::Sample> Statistics::window_of(const History& history, size_t key) const {
    return key < history.series.size() ? window_of(history.series[key]) : std::span<const Sample>();
}

gpum_summary Statistics::summarize(std::span<const Sample> samples) {
    std::vector<double>& values = valid_values_;
    values.clear();
    for (const Sample& sample : samples) {
        if (sample.status == GPUM_STATUS_VALID) values.push_back(sample.value);
    }
    const auto count = static_cast<uint32_t>(values.size());
    if (values.empty()) values.push_back(not_a_number);
    const auto [min, max] = std::ranges::minmax(values);
    return {.last = not_a_number,
            .mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()),
            .min = min,
            .max = max,
            .median = percentile(values, 0.5),
            .p95 = percentile(values, 0.95),
            .p99 = percentile(values, 0.99),
            .count = count,
            .last_status = GPUM_STATUS_NOT_COLLECTED};
}

std::optional<gpum_snapshot> Statistics::snapshot() {
    const std::scoped_lock lock(mutex_);
    if (!last_) return std::nullopt;
    const FrameRows& last = *last_;
    Snapshot& out = snapshot_;
    out.selection = last.selection;
    out.frame = last.record;
    index_nodes(last);
    list_in_tree_order();
    list_columns();
    const size_t entries = out.nodes.size();
    out.names.resize(entries);
    out.paths.resize(entries);
    out.calls.resize(entries);
    out.queue_names.resize(entries);
    out.summaries.resize(entries * out.keys.size());

    for (size_t entry = 0; entry < entries; ++entry) {
        const History& history = histories_[out.nodes[entry]];
        const Node& node = nodes_[out.nodes[entry]];
        const bool is_in_frame = has_node(last, out.nodes[entry]);
        out.names[entry] = paths_[node.path].name;
        out.paths[entry] = node.path;
        out.calls[entry] = is_in_frame ? last.nodes[node.position].calls : 0;
        out.queue_names[entry] = history.queue_name;
        for (size_t column = 0; column < out.keys.size(); ++column) {
            gpum_summary& summary = out.summaries[(column * entries) + entry];
            summary = summarize(window_of(history, out.keys[column]));
            if (!is_in_frame || column >= last.selection->visible_columns().size()) continue;
            const Cell& cell = last.cells[(node.position * last.selection->columns().size()) + column];
            summary.last_status = cell.status;
            if (cell.status == GPUM_STATUS_VALID) summary.last = cell.value;
        }
    }
    return gpum_snapshot{.entry_count = static_cast<uint32_t>(entries),
                         .frame = &out.frame,
                         .names = out.names.data(),
                         .paths = out.paths.data(),
                         .depths = out.depths.data(),
                         .calls = out.calls.data(),
                         .queue_names = out.queue_names.data(),
                         .column_count = static_cast<uint32_t>(out.columns.size()),
                         .column_stride = sizeof(gpum_column),
                         .columns = out.columns.data(),
                         .summaries = out.summaries.data(),
                         .summary_stride = sizeof(gpum_summary),
                         .frame_count = static_cast<uint32_t>(std::min<uint64_t>(frame_count_, window_))};
}

// Frames may complete out of order.
void Statistics::sort_by_frame(std::vector<Sample>& samples) const {
    const auto frame_of = [this](const Sample& sample) { return times_of(sample.frame_count).frame; };
    if (!std::ranges::is_sorted(samples, {}, frame_of)) std::ranges::sort(samples, {}, frame_of);
}

std::vector<Statistics::Sample> Statistics::frame_time_samples(uint32_t kind) const {
    std::vector<Sample> samples;
    for (uint64_t count = frame_count_ - std::min<uint64_t>(frame_count_, window_) + 1; count <= frame_count_;
         ++count) {
        const FrameTimes& times = times_of(count);
        samples.emplace_back(count, times.status,
                             static_cast<double>(kind == GPUM_SERIES_BUSY ? times.busy_ns : times.span_ns));
    }
    sort_by_frame(samples);
    if (kind != GPUM_SERIES_INTERVAL) return samples;

    std::vector<Sample> intervals;
    for (size_t i = 0; i + 1 < samples.size(); ++i) {
        const FrameTimes& own = times_of(samples[i].frame_count);
        const FrameTimes& next = times_of(samples[i + 1].frame_count);
        const bool has_submits = own.submit_ns != GPUM_NO_TIME && next.submit_ns != GPUM_NO_TIME;
        const int64_t from = has_submits ? own.submit_ns : own.start_ns;
        const int64_t to = has_submits ? next.submit_ns : next.start_ns;
        // Across a frame that is missing, it would look like a hitch.
        if (next.frame != own.frame + 1 || from == GPUM_NO_TIME || to < from) continue;
        intervals.emplace_back(uint64_t{samples[i].frame_count}, GPUM_STATUS_VALID,
                               static_cast<double>(static_cast<uint64_t>(to) - static_cast<uint64_t>(from)));
    }
    return intervals;
}

std::optional<gpum_series> Statistics::series(uint32_t entry, uint32_t column) {
    const std::scoped_lock lock(mutex_);
    if (snapshot_.nodes.empty()) return std::nullopt;
    check_index("Entry", entry, snapshot_.nodes.size());
    std::vector<Sample> samples;
    if (column >= GPUM_SERIES_BUSY && column <= GPUM_SERIES_INTERVAL) {
        if (entry != 0) fail(GPUM_ERROR_INVALID_PARAMETER, "Only entry 0, the frame, has that series.");
        samples = frame_time_samples(column);
    } else {
        if (column != GPUM_SERIES_CALLS) check_index("Column", column, snapshot_.keys.size());
        const History& history = histories_[snapshot_.nodes[entry]];
        const std::span<const Sample> window =
            column == GPUM_SERIES_CALLS ? window_of(history.calls) : window_of(history, snapshot_.keys[column]);
        samples.assign(window.begin(), window.end());
        sort_by_frame(samples);
    }

    Series& out = series_;
    out.frames.resize(samples.size());
    out.values.resize(samples.size());
    out.statuses.resize(samples.size());
    out.summary = summarize(samples);
    for (size_t i = 0; i < samples.size(); ++i) {
        out.frames[i] = times_of(samples[i].frame_count).frame;
        out.summary.last_status = out.statuses[i] = samples[i].status;
        out.summary.last = out.values[i] = samples[i].status == GPUM_STATUS_VALID ? samples[i].value : not_a_number;
    }
    return gpum_series{.count = static_cast<uint32_t>(samples.size()),
                       .frames = out.frames.data(),
                       .values = out.values.data(),
                       .statuses = out.statuses.data(),
                       .summary = &out.summary};
}

} // namespace gpum
