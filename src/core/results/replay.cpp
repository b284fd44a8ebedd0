#include "core/results/replay.hpp"

#include "core/base/text.hpp"

#include <map>

namespace gpum {
namespace {

// A scope is known by its path, its boundary and its place among the scopes that share those.
using Namesakes = std::map<std::pair<uint32_t, gpum_boundary>, std::vector<uint32_t>>;

Namesakes namesakes_in(const Batch& batch) {
    Namesakes namesakes;
    for (uint32_t row = 0; row < batch.row_count(); ++row)
        namesakes[{batch.paths[row], batch.boundaries[row]}].push_back(row);
    // Rows come in the order in which their queues finished; indices are in the order of submission.
    for (auto& [key, rows] : namesakes) std::ranges::sort(rows, {}, [&](uint32_t row) { return batch.indices[row]; });
    return namesakes;
}

std::string path_text(const PathTable::View& paths, uint32_t path) {
    std::string text = paths.names[path];
    while ((path = paths.parents[path]) != GPUM_NO_INDEX) text = concat(paths.names[path], "/", text);
    return text;
}

} // namespace

void ReplayMerger::fill(const Batch& rows, std::span<const uint32_t> matches) {
    const Selection& selection = plan_->selection();
    const std::span<const Plan::Entry> entries = plan_->entries(passes_added_ - 1);
    for (size_t column = 0; column < selection.columns().size(); ++column) {
        if (!selection.recipe(column).formula.is_empty()) continue;
        const uint32_t key = selection.recipe(column).key();
        const auto entry = std::ranges::lower_bound(entries, key, {}, &Plan::Entry::key);
        if (entry == entries.end() || entry->key != key) continue;
        for (size_t row = 0; row < matches.size(); ++row) {
            const bool is_awaited = merged_->value(column, row).status == GPUM_STATUS_NOT_IN_THIS_PASS;
            if (!is_awaited || (entry->boundaries & merged_->boundaries[row]) == 0) continue;
            merged_->set_value(column, row,
                               matches[row] != GPUM_NO_INDEX ? rows.value(column, matches[row])
                                                             : Value::missing(GPUM_STATUS_MISMATCH));
        }
    }
}

std::string ReplayMerger::add(std::shared_ptr<Batch> rows) {
    if (passes_added_++ == 0) {
        merged_ = std::move(rows);
        merged_->completed_frames.front().pass = GPUM_NO_INDEX;
        return {};
    }
    Namesakes first = namesakes_in(*merged_);
    Namesakes later = namesakes_in(*rows);
    for (const auto& [key, unused] : later) first.try_emplace(key);

    std::string difference;
    std::vector<uint32_t> matches(merged_->row_count(), GPUM_NO_INDEX);
    std::vector<bool> has_other_work(rows->path_view.count); // By path.
    for (const auto& [key, ours] : first) {
        const std::vector<uint32_t>& theirs = later[key];
        if (ours.size() == theirs.size()) {
            for (size_t i = 0; i < ours.size(); ++i) matches[ours[i]] = theirs[i];
            continue;
        }
        merged_->completed_frames.front().mismatched_scopes +=
            static_cast<uint32_t>(std::max(ours.size(), theirs.size()) - std::min(ours.size(), theirs.size()));
        for (uint32_t path = rows->path_view.parents[key.first]; path != GPUM_NO_INDEX;
             path = rows->path_view.parents[path])
            has_other_work[path] = true;
        if (!difference.empty()) continue;
        difference = concat("Pass ", passes_added_ - 1, " has ", theirs.size(), " of the scope ",
                            quoted(path_text(rows->path_view, key.first)), ", and pass 0 has ", ours.size(),
                            ". Replay the same work in every pass.");
    }
    for (size_t row = 0; row < matches.size(); ++row) {
        if (has_other_work[merged_->paths[row]]) matches[row] = GPUM_NO_INDEX;
    }
    fill(*rows, matches);
    return difference;
}

} // namespace gpum
