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

void Statistics::add_row(FrameRows& rows, const Batch& batch, size_t row) {
    const std::span<const gpum_column> columns = batch.selection->columns();
    const char* const queue_name = batch.queues[row] != GPUM_NO_INDEX ? batch.queue_names[batch.queues[row]] : "";
    auto known = rows.positions.find(batch.paths[row]);
    if (known == rows.positions.end()) {
        rows.cells.resize((rows.paths.size() + 1) * columns.size());
        rows.paths.push_back({batch.paths[row], 0, queue_name});
        known = rows.positions.emplace(batch.paths[row], rows.paths.size() - 1).first;
    }
    PathTotals& totals = rows.paths[known->second];
    if (totals.queue_name != queue_name) totals.queue_name = "";
    ++totals.calls;
    ++rows.row_count;

    for (size_t i = 0; i < columns.size(); ++i) {
        Cell& cell = rows.cells[(known->second * columns.size()) + i];
        const Value value = batch.value(i, row);
        if (totals.calls == 1) {
            cell.status = value.status;
        } else if (value.is_valid() != (cell.status == GPUM_STATUS_VALID)) {
            cell.status = GPUM_STATUS_PARTIAL;
        }
        const double number = to_double(value, columns[i].storage);
        switch (columns[i].aggregation) {
        case GPUM_AGGREGATION_SUM: cell.value += number; break;
        case GPUM_AGGREGATION_MEAN: cell.value += (number - cell.value) / totals.calls; break;
        default: cell.value = number;
        }
    }
}

void Statistics::add(const Batch& batch) {
    const std::scoped_lock lock(mutex_);
    if (path_table_ && path_table_ != batch.path_table) {
        fail(GPUM_ERROR_INVALID_PARAMETER,
             "The batch comes from another session than earlier ones. Create statistics for each.");
    }
    path_table_ = batch.path_table;
    if (batch.path_view.count > path_view_.count) path_view_ = batch.path_view;

    FrameRows* rows = nullptr;
    for (size_t row = 0; row < batch.row_count(); ++row) {
        if (row == 0 || batch.frames[row] != batch.frames[row - 1]) {
            rows = &pending_[batch.frames[row]];
            rows->selection = batch.selection;
        }
        add_row(*rows, batch, row);
    }
    for (const gpum_frame& frame : batch.completed_frames) {
        auto node = pending_.extract(frame.frame);
        // With rows missing its totals would be wrong, and with no scope it has nothing to show.
        if (node.mapped().row_count != frame.row_count || (frame.row_count == 1 && frame.dropped_scopes == 0)) continue;
        node.mapped().record = frame;
        complete(std::move(node.mapped()));
    }
    // Their records went with batches that the reader dropped.
    while (pending_.size() > max_pending_frames) pending_.erase(pending_.begin());
}

std::vector<size_t> Statistics::keys_of(const Selection& selection) {
    std::vector<size_t> keys;
    for (const gpum_column& column : selection.columns()) {
        keys.push_back(column_keys_.try_emplace(column.name, column_keys_.size()).first->second);
    }
    return keys;
}

void Statistics::complete(FrameRows rows) {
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
            const Cell& cell = rows.cells[(i * keys.size()) + column];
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
        const History& history = histories_.at(out.paths[entry]);
        const auto position = last.positions.find(out.paths[entry]);
        const bool is_in_frame = position != last.positions.end();
        out.names[entry] = path_view_.names[out.paths[entry]];
        out.calls[entry] = is_in_frame ? last.paths[position->second].calls : 0;
        out.queue_names[entry] = history.queue_name;
        for (size_t column = 0; column < keys.size(); ++column) {
            gpum_summary& summary = out.summaries[(column * entries) + entry] = summarize(history, keys[column]);
            if (!is_in_frame) continue;
            const Cell& cell = last.cells[(position->second * keys.size()) + column];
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
