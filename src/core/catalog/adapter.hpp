#pragma once

#include "core/base/value.hpp"
#include "core/catalog/metric.hpp"

#include <span>

namespace gpum {

// What a planner must know beyond the groups' limits.
struct PassRules {
    bool nests = false;                // Several of its queries can be active at once.
    bool asks_driver = false;          // Only `passes_for` knows what fits in a pass.
    bool picks_pass_at_submit = false; // The same commands can run each of the driver's passes.
    bool reruns = false;               // Its recorded queries can run again.
    std::string_view shared_unit;      // Names hardware that other sources use too, one source at a time.
    uint32_t prepared_set = 0;         // The exclusive set of prepared groups.
};

// What is particular to one driver's catalogue. The core stores, filters, checks and names everything that it says.
class Adapter {
public:
    virtual ~Adapter() = default;

    virtual std::vector<GroupSpec> groups() = 0;
    virtual std::vector<PrototypeSpec> prototypes() { return {}; }

    // Gives the instance's metric the name, unit and type that its options imply. Fails for a forbidden combination.
    virtual void specialize(const Metric& /*prototype*/, Instance& /*instance*/) {}
    // Whether the hardware can collect `candidate` in one group with `members`.
    virtual bool fits(std::span<const Instance* const> /*members*/, const Instance& /*candidate*/) { return true; }

    [[nodiscard]] virtual PassRules pass_rules() const { return {}; }

    // How many passes the driver needs for these together. Adding a metric may lower the answer.
    virtual uint32_t passes_for(std::span<const Metric* const> /*metrics*/) { return 1; }

    // The present value of a time-based metric. `instance` is null unless it came from a prototype.
    virtual Value read(const Metric& /*metric*/, const Instance* /*instance*/) {
        return Value::missing(GPUM_STATUS_UNSUPPORTED);
    }
};

} // namespace gpum
