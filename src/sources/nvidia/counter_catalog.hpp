#pragma once

#include "core/catalog/adapter.hpp"
#include "sources/nvidia/counter_config.hpp"

#include <map>

namespace gpum::nvidia {

// A chip's base metrics as prototypes, and CUPTI's suffixes as their options. Not thread-safe.
class CounterCatalog {
public:
    explicit CounterCatalog(Chip chip);

    [[nodiscard]] const Chip& chip() const { return chip_; }
    [[nodiscard]] PassRules pass_rules() const;
    [[nodiscard]] std::vector<GroupSpec> groups() const;
    [[nodiscard]] std::vector<PrototypeSpec> prototypes() const;
    void specialize(const Metric& prototype, Instance& instance) const;
    uint32_t passes_for(std::span<const Metric* const> metrics);

private:
    [[nodiscard]] bool is_sampled() const { return chip_.profiler == cupti::pm_sampling; }

    Chip chip_;
    ChipHost host_;
    std::array<std::vector<Suffix>, 3> suffixes_; // By CUPTI's type of metric.
    std::map<std::vector<std::string>, uint32_t> known_passes_;
};

// Gives an adapter of either kind that catalogue.
template <class Base> class CounterAdapter : public Base {
public:
    explicit CounterAdapter(Chip chip) : catalog_(std::move(chip)) {}

    std::vector<GroupSpec> groups() final { return catalog_.groups(); }
    std::vector<PrototypeSpec> prototypes() final { return catalog_.prototypes(); }
    void specialize(const Metric& prototype, Instance& instance) final { catalog_.specialize(prototype, instance); }
    [[nodiscard]] PassRules pass_rules() const final { return catalog_.pass_rules(); }
    uint32_t passes_for(std::span<const Metric* const> metrics) final { return catalog_.passes_for(metrics); }

protected:
    [[nodiscard]] const Chip& chip() const { return catalog_.chip(); }

private:
    CounterCatalog catalog_;
};

} // namespace gpum::nvidia
