#pragma once

#include "core/base/value.hpp"
#include "core/catalog/meter.hpp"

#include <memory>
#include <span>

namespace gpum {

// What a planner must know beyond the groups' limits.
struct PassRules {
    bool nests = false;                // Several of its queries can be active at once.
    bool asks_driver = false;          // Only `passes_for` knows what fits in a pass.
    bool picks_pass_at_submit = false; // The same commands can run each of the driver's passes.
    bool spreads_passes = false;       // The driver takes all its metrics at once, and gives them after its last pass.
    bool is_slow_to_answer = false;    // `passes_for` takes milliseconds.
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

    // How many passes the driver needs for these together. Adding a metric may lower the answer. 0 if no number will
    // do.
    virtual uint32_t passes_for(std::span<const Metric* const> /*metrics*/) { return 1; }

    // The present value of a time-based metric. `instance` is null unless it came from a prototype.
    virtual Value read(const Metric& /*metric*/, const Instance* /*instance*/) {
        return Value::missing(GPUM_STATUS_UNSUPPORTED);
    }

    [[nodiscard]] virtual bool measures_time(const Metric& /*metric*/) const { return false; }
    // By default it calls `read` for each.
    virtual std::unique_ptr<Meter> make_meter(const MeterRequest& request);
};

// An adapter whose values all come from its meters.
class MeteredAdapter : public Adapter {
public:
    [[nodiscard]] bool measures_time(const Metric& /*metric*/) const final { return true; }
    Value read(const Metric& metric, const Instance* instance) final;
    std::unique_ptr<Meter> make_meter(const MeterRequest& request) override = 0;
};

} // namespace gpum
