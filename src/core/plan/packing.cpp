#include "core/plan/packing.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <set>

namespace gpum::packing {
namespace {

// In comparisons, of which a processor makes some hundred million a second.
constexpr int64_t effort_for_one_bundle = 200'000;
constexpr int64_t effort_for_reshuffling = 500'000;
constexpr int64_t effort_to_match_the_driver = 200'000'000;
constexpr int64_t effort_for_search = 1'000'000;
constexpr int64_t effort_of_asking_the_driver = 200;
constexpr int64_t effort_of_asking_a_slow_driver = 50'000;

// Past this the search would only use up its effort, and the stack.
constexpr size_t max_items_searched = 64;

constexpr size_t few_passes = 8;

bool holds(const Pass& pass, uint32_t item) { return std::ranges::contains(pass, item, &Placed::item); }

} // namespace

Obstacle Packer::obstacle(const Pass& pass, Placed wanted) {
    const Item& item = items_[wanted.item];
    const Candidate& candidate = *wanted.candidate;
    Obstacle full{Obstacle::Kind::group_is_full};
    Placed neighbour;
    bool is_collected = false;
    asked_.clear();
    ++effort_;
    for (const Placed& placed : pass) {
        ++effort_;
        const Item& other = items_[placed.item];
        if (other.adapter != item.adapter) continue;
        if (other.finest > item.finest_allowed || item.finest > other.finest_allowed)
            return {Obstacle::Kind::boundaries_nest, placed};
        const bool is_same_group = placed.candidate->group == candidate.group;
        if (!is_same_group && candidate.exclusive_set != 0 &&
            placed.candidate->exclusive_set == candidate.exclusive_set)
            return {Obstacle::Kind::groups_exclude, placed};

        is_collected = is_collected || placed.candidate->metric == candidate.metric;
        if (is_same_group) full.other = placed;
        if (neighbour.candidate == nullptr) neighbour = placed;
        if (item.asks_driver || (is_same_group && candidate.group_limit != 0))
            asked_.push_back(placed.candidate->metric);
    }
    if (is_collected) return {};

    // Two items may share a metric, which takes one counter.
    std::ranges::sort(asked_);
    asked_.erase(std::unique(asked_.begin(), asked_.end()), asked_.end());
    const auto in_group = std::ranges::count(asked_, candidate.metric->group, &Metric::group);
    if (candidate.group_limit != 0 && in_group >= candidate.group_limit) return full;
    if (!item.asks_driver) return {};
    asked_.push_back(candidate.metric);
    effort_ +=
        item.adapter->pass_rules().is_slow_to_answer ? effort_of_asking_a_slow_driver : effort_of_asking_the_driver;
    return item.adapter->passes_for(asked_) == 1 ? Obstacle{} : Obstacle{Obstacle::Kind::driver_refuses, neighbour};
}

// Tries each way of adding the items to the pass until `then` accepts one. Otherwise the pass is left as it was.
template <class Then>
bool Packer::place(Pass& pass, std::span<const uint32_t> rest, int64_t stop_at, const Then& then) {
    if (rest.empty()) return then();
    if (holds(pass, rest.front())) return place(pass, rest.subspan(1), stop_at, then);
    const std::vector<Candidate>& candidates = items_[rest.front()].candidates;
    for (const Candidate& candidate : candidates) {
        // The first way is always tried, so a bundle that fitted an empty pass once will again.
        if (effort_ > stop_at && &candidate != candidates.data()) return false;
        if (obstacle(pass, {rest.front(), &candidate}).kind != Obstacle::Kind::none) continue;
        pass.push_back({rest.front(), &candidate});
        if (place(pass, rest.subspan(1), stop_at, then)) return true;
        pass.pop_back();
    }
    return false;
}

bool Packer::try_add(Pass& pass, const Bundle& bundle) {
    return place(pass, bundle, effort_ + effort_for_one_bundle, [] { return true; });
}

std::vector<Pass> Packer::first_fit(std::span<const Bundle> bundles, std::vector<uint32_t>& pass_of) {
    std::vector<Pass> passes;
    pass_of.clear();
    // Passes only fill up, so one that has no room for a group never will. Not asking again keeps this linear.
    std::vector<size_t> full_before(group_count_);
    const auto first_with_room = [&](uint32_t item) {
        size_t first = SIZE_MAX;
        for (const Candidate& candidate : items_[item].candidates) {
            size_t& pass = full_before[candidate.group];
            const auto is_full = [&] {
                const Obstacle::Kind kind = obstacle(passes[pass], {item, &candidate}).kind;
                return kind == Obstacle::Kind::group_is_full || kind == Obstacle::Kind::groups_exclude;
            };
            while (pass < passes.size() && !items_[item].asks_driver && is_full()) ++pass;
            first = std::min(first, pass);
        }
        return first;
    };
    for (const Bundle& bundle : bundles) {
        // A few passes are cheap to ask, and a bundle may find some of its items in one that is full.
        size_t first = 0;
        for (const uint32_t item : passes.size() > few_passes ? bundle : std::span<const uint32_t>())
            first = std::max(first, first_with_room(item));
        const auto found = std::find_if(passes.begin() + static_cast<ptrdiff_t>(first), passes.end(),
                                        [&](Pass& pass) { return try_add(pass, bundle); });
        pass_of.push_back(static_cast<uint32_t>(found - passes.begin()));
        if (found == passes.end()) try_add(passes.emplace_back(), bundle);
    }
    return passes;
}

// First fit again and again, with the bundles of one pass kept together, which seldom loses and often wins.
std::vector<Pass> Packer::reshuffle(std::vector<Bundle>& bundles, size_t good_enough) {
    const size_t drivers_own = drivers_own_count(bundles);
    std::vector<uint32_t> pass_of;
    std::vector<Pass> best = first_fit(bundles, pass_of);
    std::vector<Bundle> order = bundles;
    size_t latest_count = best.size();
    std::minstd_rand random; // NOLINT(bugprone-random-generator-seed): a plan must be the same each time
    for (const int64_t start = effort_; best.size() > good_enough;) {
        const bool trails_driver = drivers_own != 0 && best.size() > drivers_own;
        if (effort_ - start > (trails_driver ? effort_to_match_the_driver : effort_for_reshuffling)) break;

        std::vector<uint64_t> pass_ranks(latest_count);
        std::ranges::generate(pass_ranks, std::ref(random));
        std::vector<std::pair<uint64_t, Bundle>> ranked;
        ranked.reserve(order.size());
        for (size_t i = 0; i < order.size(); ++i)
            ranked.emplace_back(pass_ranks[pass_of[i]] << 32U | i, std::move(order[i]));
        std::ranges::sort(ranked, {}, [](const auto& entry) { return entry.first; });
        std::ranges::transform(ranked, order.begin(), [](auto& entry) { return std::move(entry.second); });

        std::vector<Pass> passes = first_fit(order, pass_of);
        latest_count = passes.size();
        if (passes.size() < best.size()) best = std::move(passes);
    }
    return best;
}

// Every way of putting the bundles into `passes`, of which the first `used` are not empty.
bool Packer::search(std::span<const Bundle> bundles, std::vector<Pass>& passes, size_t used, int64_t stop_at) {
    if (bundles.empty()) return true;
    for (size_t i = 0; i < std::min(used + 1, passes.size()) && effort_ <= stop_at; ++i) {
        const auto then = [&] { return search(bundles.subspan(1), passes, std::max(used, i + 1), stop_at); };
        if (place(passes[i], bundles.front(), stop_at, then)) return true;
    }
    return false;
}

size_t Packer::lower_bound(std::span<const Bundle> bundles) const {
    struct Load {
        const Adapter* adapter;
        const Candidate* candidate;
        std::set<const Metric*> metrics;
    };
    std::map<uint32_t, Load> by_group;
    for (const Bundle& bundle : bundles) {
        for (const uint32_t index : bundle) {
            const Item& item = items_[index];
            if (item.candidates.size() > 1) continue;
            const Candidate& only = item.candidates.front();
            by_group.try_emplace(only.group, Load{item.adapter, &only}).first->second.metrics.insert(only.metric);
        }
    }
    std::map<std::pair<const Adapter*, uint32_t>, size_t> by_set;
    size_t bound = 1;
    for (const auto& [group, load] : by_group) {
        const size_t limit = load.candidate->group_limit;
        size_t passes = limit == 0 ? 1 : (load.metrics.size() + limit - 1) / limit;
        if (load.candidate->exclusive_set != 0)
            passes = by_set[{load.adapter, load.candidate->exclusive_set}] += passes;
        bound = std::max(bound, passes);
    }
    return bound;
}

// What a driver says that it needs for everything at once, or 0 if the packing has more to allow for than that.
size_t Packer::drivers_own_count(std::span<const Bundle> bundles) const {
    const Item& first = items_[bundles.front().front()];
    std::vector<const Metric*> metrics;
    for (const Bundle& bundle : bundles) {
        const Item& item = items_[bundle.front()];
        if (bundle.size() > 1 || !item.asks_driver || item.finest > first.finest_allowed ||
            first.finest > item.finest_allowed)
            return 0;
        metrics.push_back(item.candidates.front().metric);
    }
    return first.adapter->passes_for(metrics);
}

// So that a rotating session has those metrics in every frame.
void Packer::add_what_fits_everywhere(std::span<const Bundle> bundles, std::vector<Pass>& passes) {
    std::vector<size_t> sizes;
    for (const Bundle& bundle : bundles) {
        sizes.clear();
        const bool fits = std::ranges::all_of(passes, [&](Pass& pass) {
            sizes.push_back(pass.size());
            return try_add(pass, bundle);
        });
        for (size_t i = 0; !fits && i < sizes.size(); ++i) passes[i].resize(sizes[i]);
    }
}

Packer::Packer(std::span<const Item> items) : items_(items) {
    for (const Item& item : items) {
        limits_boundaries_ = limits_boundaries_ || item.finest_allowed != UINT32_MAX;
        for (const Candidate& candidate : item.candidates) group_count_ = std::max(group_count_, candidate.group + 1);
    }
}

std::vector<Pass> Packer::pack(std::vector<Bundle> bundles) {
    // What nothing limits goes into every pass, and would only slow the search.
    Pass unlimited;
    std::erase_if(bundles, [&](const Bundle& bundle) {
        const Item& item = items_[bundle.front()];
        const auto free = std::ranges::find_if(item.candidates, [](const Candidate& candidate) {
            return candidate.group_limit == 0 && candidate.exclusive_set == 0;
        });
        if (bundle.size() > 1 || item.asks_driver || limits_boundaries_ || free == item.candidates.end()) return false;
        unlimited.push_back({bundle.front(), &*free});
        return true;
    });
    std::vector<Pass> passes = bundles.empty() ? std::vector<Pass>(1) : pack_limited(std::move(bundles));
    for (Pass& pass : passes) pass.insert(pass.end(), unlimited.begin(), unlimited.end());
    return passes;
}

std::vector<Pass> Packer::pack_limited(std::vector<Bundle> bundles) {
    // The hardest to place go first: large bundles, then those with few ways to be collected.
    std::ranges::stable_sort(bundles, {}, [this](const Bundle& bundle) {
        return std::pair(SIZE_MAX - bundle.size(), items_[bundle.front()].candidates.size());
    });
    const size_t bound = lower_bound(bundles);
    std::vector<Pass> best = reshuffle(bundles, bound);

    const size_t item_count =
        std::transform_reduce(bundles.begin(), bundles.end(), size_t{0}, std::plus(), std::mem_fn(&Bundle::size));
    const int64_t stop_at = effort_ + effort_for_search;
    while (best.size() > bound && item_count <= max_items_searched) {
        std::vector<Pass> fewer(best.size() - 1);
        if (!search(bundles, fewer, 0, stop_at)) break;
        std::erase_if(fewer, std::mem_fn(&Pass::empty));
        best = std::move(fewer);
    }
    if (best.size() > 1) add_what_fits_everywhere(bundles, best);
    return best;
}

} // namespace gpum::packing
