#include "matching.hpp"

#include <algorithm>

namespace cli {
namespace {

// Gives the same number to the same chain of names, in any stream.
class PathNumbers {
public:
    std::vector<uint32_t> of(const StreamStats& stream) {
        std::vector<uint32_t> paths{0};
        for (uint32_t entry = 1; entry < stream.snapshot.entry_count; ++entry) {
            const Key key{paths[stream.parents[entry]], stream.snapshot.names[entry]};
            paths.push_back(numbers_.try_emplace(key, numbers_.size() + 1).first->second);
        }
        return paths;
    }
    [[nodiscard]] size_t count() const { return numbers_.size() + 1; }

private:
    using Key = std::pair<uint32_t, std::string_view>;
    std::map<Key, uint32_t> numbers_;
};

// By path and queue, and then by path alone, since a scope may have moved to another queue.
std::vector<uint32_t> match_entries(const StreamStats& base, const StreamStats& candidate) {
    PathNumbers numbers;
    const std::vector<uint32_t> base_paths = numbers.of(base);
    const std::vector<uint32_t> candidate_paths = numbers.of(candidate);
    std::vector<std::vector<uint32_t>> unmatched(numbers.count());
    for (uint32_t entry = 0; entry < candidate_paths.size(); ++entry)
        unmatched[candidate_paths[entry]].push_back(entry);

    std::vector<uint32_t> partners(base_paths.size(), GPUM_NO_INDEX);
    for (const bool needs_same_queue : {true, false}) {
        for (uint32_t entry = 0; entry < base_paths.size(); ++entry) {
            std::vector<uint32_t>& others = unmatched[base_paths[entry]];
            const std::string_view queue = base.snapshot.queue_names[entry];
            const auto found = std::ranges::find_if(others, [&](uint32_t other) {
                return !needs_same_queue || queue == candidate.snapshot.queue_names[other];
            });
            if (partners[entry] != GPUM_NO_INDEX || found == others.end()) continue;
            partners[entry] = *found;
            others.erase(found);
        }
    }
    return partners;
}

double closeness(double a, double b) { return a == b ? 1 : std::min(a, b) / std::max(a, b); }

// 0 if they cannot be the same. Scopes and length decide, and cost only breaks a tie.
double likeness(const StreamStats& base, const StreamStats& candidate, const std::vector<uint32_t>& partners) {
    double common_columns = 0;
    for (uint32_t column = 0; column < base.snapshot.column_count; ++column)
        common_columns +=
            gpumetrics::find_column(candidate.snapshot, base.column(column).name) != GPUM_NO_INDEX ? 1 : 0;
    if (base.is_sampler) return common_columns;
    const auto common = static_cast<double>(std::ssize(partners) - std::ranges::count(partners, GPUM_NO_INDEX));
    return (common / std::max(base.snapshot.entry_count, candidate.snapshot.entry_count)) +
           closeness(base.snapshot.frame_count, candidate.snapshot.frame_count) +
           (0.01 * closeness(base.mean_time(0), candidate.mean_time(0)));
}

} // namespace

std::vector<StreamPair> match_streams(const CaptureStats& base, const CaptureStats& candidate) {
    std::vector<const StreamStats*> unmatched;
    unmatched.reserve(candidate.streams.size());
    for (const StreamStats& stream : candidate.streams) unmatched.push_back(&stream);
    std::vector<StreamPair> pairs;
    for (const StreamStats& stream : base.streams) {
        StreamPair best{&stream, nullptr, {}};
        double best_likeness = 0;
        for (const StreamStats* other : unmatched) {
            if (other->is_sampler != stream.is_sampler || other->title() != stream.title()) continue;
            std::vector<uint32_t> partners = match_entries(stream, *other);
            const double own_likeness = likeness(stream, *other, partners);
            if (own_likeness <= best_likeness) continue;
            best_likeness = own_likeness;
            best = {&stream, other, std::move(partners)};
        }
        std::erase(unmatched, best.candidate);
        pairs.push_back(std::move(best));
    }
    for (const StreamStats* other : unmatched) pairs.push_back({nullptr, other, {}});
    return pairs;
}

} // namespace cli
