#pragma once

#include "core/base/value.hpp"
#include "core/catalog/metric.hpp"

#include <span>

namespace gpum {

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

    // The present value of a time-based metric. `instance` is null unless it came from a prototype.
    virtual Value read(const Metric& /*metric*/, const Instance* /*instance*/) {
        return Value::missing(GPUM_STATUS_UNSUPPORTED);
    }
};

} // namespace gpum
