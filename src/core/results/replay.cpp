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
    const auto boundaries_of = [&](size_t column) {
        const uint32_t key = selection.recipe(column).key();
        const auto entry = std::ranges::lower_bound(entries, key, {}, &Plan::Entry::key);
        return entry != entries.end() && entry->key == key ? entry->boundaries : gpum_boundary{0};
    };
    for (size_t column = 0; column < selection.columns().size(); ++column) {
        const bool is_formula = !selection.recipe(column).formula.is_empty();
        // A formula takes the value of the pass that has all its inputs, since another's work may differ.
        gpum_boundary boundaries = is_formula ? all_boundaries : boundaries_of(column);
        for (const uint32_t input : selection.recipe(column).formula.inputs()) boundaries &= boundaries_of(input);
        for (size_t row = 0; boundaries != 0 && row < matches.size(); ++row) {
            const bool is_awaited = merged_->value(column, row).status == GPUM_STATUS_NOT_IN_THIS_PASS;
            if (!is_awaited || (boundaries & merged_->boundaries[row]) == 0) continue;
            merged_->set_value(column, row,
                               matches[row] != GPUM_NO_INDEX ? rows.value(column, matches[row])
                                                             : Value::missing(GPUM_STATUS_MISMATCH));
        }
    }
}

std::string ReplayMerger::add(std::shared_ptr<Batch> rows) {
    rows->derive();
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
    const auto report = [&](uint32_t scope_path, size_t count, const std::string& what) {
        merged_->completed_frames.front().mismatched_scopes += static_cast<uint32_t>(count);
        const uint32_t* const parents = rows->path_view.parents;
        for (uint32_t path = parents[scope_path]; path != GPUM_NO_INDEX; path = parents[path])
            has_other_work[path] = true;
        if (!difference.empty()) return;
        difference = concat("The scope ", in_quotes(path_text(rows->path_view, scope_path)), what,
                            ". Replay the same work in every pass.");
    };
    for (const auto& [key, ours] : first) {
        const std::vector<uint32_t>& theirs = later[key];
        if (ours.size() == theirs.size()) {
            for (size_t i = 0; i < ours.size(); ++i) matches[ours[i]] = theirs[i];
            continue;
        }
        report(
            key.first, std::max(ours.size(), theirs.size()) - std::min(ours.size(), theirs.size()),
            concat(" has ", theirs.size(), " rows in pass ", passes_added_ - 1, ", and ", ours.size(), " in pass 0"));
    }
    std::unordered_map<uint64_t, uint64_t> their_ids;
    for (size_t row = 0; row < matches.size(); ++row) {
        if (matches[row] != GPUM_NO_INDEX) their_ids[merged_->ids[row]] = rows->ids[matches[row]];
    }
    for (size_t row = 0; row < matches.size(); ++row) {
        const auto parent = their_ids.find(merged_->parents[row]);
        if (matches[row] == GPUM_NO_INDEX || parent == their_ids.end()) continue;
        if (parent->second != rows->parents[matches[row]])
            report(merged_->paths[row], 1,
                   concat(" has another parent in pass ", passes_added_ - 1, " than in pass 0"));
    }
    for (size_t row = 0; row < matches.size(); ++row) {
        if (has_other_work[merged_->paths[row]]) matches[row] = GPUM_NO_INDEX;
    }
    fill(*rows, matches);
    return difference;
}

} // namespace gpum
