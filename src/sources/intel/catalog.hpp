#pragma once

#include "sources/intel/unit.hpp"
#include "sources/shared/counters.hpp"

namespace gpum::intel {

// A unit's sets and prototypes as groups and metrics. A metric's `request` is its counter's symbol.
class UnitCatalog {
public:
    // It lists what has any of `uses`.
    UnitCatalog(std::shared_ptr<Unit> unit, Uses uses) : unit_(std::move(unit)), uses_(uses) {}

    [[nodiscard]] const std::shared_ptr<Unit>& unit() const { return unit_; }

    [[nodiscard]] std::vector<GroupSpec> groups() const;
    [[nodiscard]] std::vector<PrototypeSpec> prototypes() const;
    void specialize(const Metric& prototype, Instance& instance) const;
    [[nodiscard]] bool fits(std::span<const Instance* const> members, const Instance& candidate) const;
    [[nodiscard]] bool can_stream(const Metric& metric) const;

    // The set that collects the metrics of one pass. Needs the unit's lock.
    [[nodiscard]] Set& set_for(std::span<const MeterRequest::Entry> entries, Uses use) const;

private:
    [[nodiscard]] MetricSpec describe(const Counter& counter, gpum_category categories) const;
    [[nodiscard]] GroupSpec common_group(std::span<const GroupSpec> groups) const;

    std::shared_ptr<Unit> unit_;
    Uses uses_;
};

// The first set that has that use.
std::optional<uint32_t> any_set(const Unit& unit, Uses use);

// Where a metric is in a set's rows.
class Column {
public:
    Column(const Set& set, const MeterRequest::Entry& entry, const Unit& unit);

    [[nodiscard]] bool is_present() const { return place_.has_value(); }
    // Whether the library has divided each row's value as a whole number.
    [[nodiscard]] bool is_rounded_down() const { return is_average_; }
    // One row's part of the whole GPU's value.
    [[nodiscard]] double value_in(const double* row, uint32_t tiles) const;

    const Metric* metric;

private:
    std::optional<size_t> place_;
    bool is_average_ = false;
    bool is_same_on_each_tile_ = false;
};

// Gives an adapter of either kind that catalogue.
template <class Base> class UnitAdapter : public Base {
public:
    UnitAdapter(std::shared_ptr<Unit> unit, Uses uses) : catalog_(std::move(unit), uses) {}

    std::vector<GroupSpec> groups() final { return catalog_.groups(); }
    std::vector<PrototypeSpec> prototypes() final { return catalog_.prototypes(); }
    void specialize(const Metric& prototype, Instance& instance) final { catalog_.specialize(prototype, instance); }
    bool fits(std::span<const Instance* const> members, const Instance& candidate) final {
        return catalog_.fits(members, candidate);
    }
    [[nodiscard]] PassRules pass_rules() const override {
        return {.shared_unit = counters::intel_unit, .prepared_set = 1};
    }

protected:
    UnitCatalog catalog_;
};

} // namespace gpum::intel
