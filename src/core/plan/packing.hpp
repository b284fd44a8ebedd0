#pragma once

#include "core/catalog/metrics_source.hpp"

// Putting metrics into as few passes as the hardware allows.
namespace gpum::packing {

// One way of collecting an item.
struct Candidate {
    const Metric* metric = nullptr;
    uint32_t index = 0; // In the catalogue.
    uint32_t group = 0;
    uint32_t group_limit = 0;
    uint32_t exclusive_set = 0;
};

// One metric, for some boundaries.
struct Item {
    Adapter* adapter = nullptr;
    bool asks_driver = false;
    std::vector<Candidate> candidates;
    // As boundary numbers: the finest scopes that it has measured, and the finest that it lets others have measured.
    uint32_t finest = 0;
    uint32_t finest_allowed = 0;
};

// Items that must share a pass.
using Bundle = std::vector<uint32_t>;

struct Placed {
    uint32_t item = 0;
    const Candidate* candidate = nullptr;
};

using Pass = std::vector<Placed>;

// Why an item cannot join a pass.
struct Obstacle {
    enum class Kind : uint8_t { none, group_is_full, groups_exclude, boundaries_nest, driver_refuses };

    Kind kind = Kind::none;
    Placed other;
};

class Packer {
public:
    explicit Packer(std::span<const Item> items);

    [[nodiscard]] Obstacle obstacle(const Pass& pass, Placed wanted);
    // Adds the whole bundle, or nothing.
    bool try_add(Pass& pass, const Bundle& bundle);

    // Each bundle must fit an empty pass. The effort is bounded, and the same input gives the same passes.
    std::vector<Pass> pack(std::vector<Bundle> bundles);

private:
    template <class Then> bool place(Pass& pass, std::span<const uint32_t> rest, int64_t stop_at, const Then& then);
    std::vector<Pass> pack_limited(std::vector<Bundle> bundles);
    std::vector<Pass> first_fit(std::span<const Bundle> bundles, std::vector<uint32_t>& pass_of);
    std::vector<Pass> reshuffle(std::vector<Bundle>& bundles, size_t good_enough);
    bool search(std::span<const Bundle> bundles, std::vector<Pass>& passes, size_t used, int64_t stop_at);
    [[nodiscard]] size_t lower_bound(std::span<const Bundle> bundles) const;
    [[nodiscard]] size_t drivers_own_count(std::span<const Bundle> bundles) const;
    void add_what_fits_everywhere(std::span<const Bundle> bundles, std::vector<Pass>& passes);

    std::span<const Item> items_;
    uint32_t group_count_ = 0;
    bool limits_boundaries_ = false;
    int64_t effort_ = 0; // Comparisons so far.
    std::vector<const Metric*> asked_;
};

} // namespace gpum::packing
