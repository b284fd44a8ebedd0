#include "core/results/statistics.hpp"

#include "core/base/error.hpp"

#include <cmath>
#include <numeric>

namespace gpum {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr size_t max_pending_frames = 2048;

double percentile(std::span<const double> sorted, double fraction) {
    const double rank = fraction * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<size_t>(rank);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], rank - static_cast<double>(below));
}

} // namespace

Statistics::Statistics(uint32_t window_frames) : window_(window_frames != 0 ? window_frames : default_window) {
    if (window_ > max_window) fail(GPUM_ERROR_INVALID_PARAMETER, "`window_frames` is above ", max_window, ".");
}

void Statistics::index_paths(const FrameRows& rows) {
    for (uint32_t i = 0; i < rows.paths.size(); ++i) positions_[rows.paths[i].path] = i;
}

bool Statistics::has_path(const FrameRows& rows, uint32_t path) const {
    return positions_[path] < rows.paths.size() && rows.paths[positions_[path]].path == path;
}

void Statistics::add_rows(FrameRows& rows, const Batch& batch, size_t first, size_t end) {
    const std::span<const gpum_column> columns = batch.selection->columns();
    // Only a file could change a frame's selection. The frame then lacks rows, and is left out.
    if (rows.selection && rows.selection != batch.selection) return;
    rows.selection = batch.selection;
    index_paths(rows);
    row_positions_.resize(batch.row_count());
    for (size_t row = first; row < end; ++row) {
        const uint32_t path = batch.paths[row];
        const char* const queue_name = batch.queues[row] != GPUM_NO_INDEX ? batch.queue_names[batch.queues[row]] : "";
        if (!has_path(rows, path)) {
            positions_[path] = static_cast<uint32_t>(rows.paths.size());
            rows.paths.push_back({path, 0, queue_name});
        }
        PathTotals& totals = rows.paths[row_positions_[row] = positions_[path]];
        if (totals.queue_name != queue_name) totals.queue_name = "";
        ++totals.calls;
    }

    rows.cells.resize(rows.paths.size() * columns.size());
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

void Statistics::add(const Batch& batch) {
    const std::scoped_lock lock(mutex_);
    if (batch.row_count() == 0) return;
    if (stream_ && stream_ != batch.stream) {
        fail(GPUM_ERROR_INVALID_PARAMETER,
             "The batch comes from another session or sampler than earlier ones. Create statistics for each.");
    }
    stream_ = batch.stream;
    if (batch.path_view.count > path_view_.count) path_view_ = batch.path_view;
    positions_.resize(path_view_.count);

    for (size_t first = 0, end = 0; first < batch.row_count(); first = end) {
        while (end < batch.row_count() && batch.frames[end] == batch.frames[first]) ++end;
        add_rows(pending_[batch.frames[first]], batch, first, end);
    }
    for (const gpum_frame& frame : batch.completed_frames) {
        auto node = pending_.extract(frame.frame);
        // With rows missing its totals would be wrong, and with no scope it has nothing to show.
        const bool is_empty =
            frame.row_count == 1 && frame.dropped_scopes == 0 && (batch.flags[0] & GPUM_ROW_SAMPLE) == 0;
        if (node.empty() || node.mapped().row_count != frame.row_count || is_empty) continue;
        node.mapped().record = frame;
        complete(std::move(node.mapped()));
    }
    // Their records went with batches that the reader dropped.
    while (pending_.size() > max_pending_frames) pending_.erase(pending_.begin());
}

std::vector<size_t> Statistics::keys_of(const Selection& selection) {
    std::vector<size_t> keys;
    for (size_t column = 0; column < selection.visible_columns().size(); ++column) {
        keys.push_back(column_keys_.try_emplace(selection.recipe(column).identity, column_keys_.size()).first->second);
    }
    return keys;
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
    const std::vector<size_t> keys = keys_of(*rows.selection);
    ++frame_count_;
    for (size_t i = 0; i < rows.paths.size(); ++i) {
        History& history = histories_[rows.paths[i].path];
        history.last_seen = frame_count_;
        history.queue_name = rows.paths[i].queue_name;
        history.series.resize(column_keys_.size());
        for (size_t column = 0; column < keys.size(); ++column) {
            const Cell& cell = rows.cells[(i * rows.selection->columns().size()) + column];
            if (cell.status == GPUM_STATUS_VALID) history.series[keys[column]].push_back({frame_count_, cell.value});
        }
    }
    if (frame_count_ % window_ == 0) forget_old();
    if (!last_ || rows.record.frame > last_->record.frame) last_ = std::move(rows);
}

void Statistics::forget_old() {
    std::erase_if(histories_, [this](const auto& entry) { return !is_in_window(entry.second.last_seen); });
    for (auto& [path, history] : histories_) {
        for (std::vector<Sample>& samples : history.series) {
            std::erase_if(samples, [this](const Sample& sample) { return !is_in_window(sample.frame_count); });
        }
    }
}

// Siblings come in the order in which they were first seen, so an overlay's rows keep their places.
void Statistics::list_in_tree_order() {
    std::unordered_map<uint32_t, std::vector<uint32_t>> children;
    for (const auto& [path, history] : histories_) {
        if (path != 0 && is_in_window(history.last_seen)) children[path_view_.parents[path]].push_back(path);
    }
    for (auto& [parent, paths] : children) std::ranges::sort(paths);
    snapshot_.paths.clear();
    snapshot_.depths.clear();
    std::vector<std::pair<uint32_t, uint32_t>> stack{{0, 0}};
    while (!stack.empty()) {
        const auto [path, depth] = stack.back();
        stack.pop_back();
        snapshot_.paths.push_back(path);
        snapshot_.depths.push_back(depth);
        const auto below = children.find(path);
        if (below == children.end()) continue;
        for (auto child = below->second.rbegin(); child != below->second.rend(); ++child)
            stack.emplace_back(*child, depth + 1);
    }
}

gpum_summary Statistics::summarize(const History& history, size_t key) {
    sorted_.clear();
    for (const Sample& sample :
         key < history.series.size() ? std::span(history.series[key]) : std::span<const Sample>()) {
        if (is_in_window(sample.frame_count)) sorted_.push_back(sample.value);
    }
    const auto count = static_cast<uint32_t>(sorted_.size());
    if (sorted_.empty()) sorted_.push_back(not_a_number);
    std::ranges::sort(sorted_);
    return {.last = not_a_number,
            .mean = std::accumulate(sorted_.begin(), sorted_.end(), 0.0) / static_cast<double>(sorted_.size()),
            .min = sorted_.front(),
            .max = sorted_.back(),
            .median = percentile(sorted_, 0.5),
            .p95 = percentile(sorted_, 0.95),
            .p99 = percentile(sorted_, 0.99),
            .count = count,
            .last_status = GPUM_STATUS_NOT_COLLECTED};
}

std::optional<gpum_snapshot> Statistics::snapshot() {
    const std::scoped_lock lock(mutex_);
    if (!last_) return std::nullopt;
    const FrameRows& last = *last_;
    index_paths(last);
    list_in_tree_order();
    Snapshot& out = snapshot_;
    const std::vector<size_t> keys = keys_of(*last.selection);
    const size_t entries = out.paths.size();
    out.selection = last.selection;
    out.frame = last.record;
    out.names.resize(entries);
    out.calls.resize(entries);
    out.queue_names.resize(entries);
    out.summaries.resize(entries * keys.size());

    for (size_t entry = 0; entry < entries; ++entry) {
        const History& history = histories_[out.paths[entry]];
        const uint32_t position = positions_[out.paths[entry]];
        const bool is_in_frame = has_path(last, out.paths[entry]);
        out.names[entry] = path_view_.names[out.paths[entry]];
        out.calls[entry] = is_in_frame ? last.paths[position].calls : 0;
        out.queue_names[entry] = history.queue_name;
        for (size_t column = 0; column < keys.size(); ++column) {
            gpum_summary& summary = out.summaries[(column * entries) + entry] = summarize(history, keys[column]);
            if (!is_in_frame) continue;
            const Cell& cell = last.cells[(position * last.selection->columns().size()) + column];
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
                         .column_count = static_cast<uint32_t>(keys.size()),
                         .column_stride = sizeof(gpum_column),
                         .columns = out.selection->columns().data(),
                         .summaries = out.summaries.data(),
                         .summary_stride = sizeof(gpum_summary),
                         .frame_count = static_cast<uint32_t>(std::min<uint64_t>(frame_count_, window_))};
}

} // namespace gpum
