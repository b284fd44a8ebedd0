#pragma once

#include "core/catalog/metric.hpp"

#include <span>

namespace gpum {

class Log;

struct MeterRequest {
    struct Entry {
        const Metric* metric = nullptr;
        const Instance* instance = nullptr; // Null unless it came from a prototype.

        bool operator==(const Entry&) const = default;
    };

    std::vector<Entry> entries;
    uint64_t period_ns = 0;
    Log* log = nullptr;            // A sampler's. It outlives the meter.
    const void* sampler = nullptr; // The same for meters that take turns.
};

// Measures some of one adapter's metrics over one window after another. One thread at a time, without the context's
// lock. It keeps its own window, so that no other meter disturbs it.
class Meter {
public:
    virtual ~Meter() = default;

    // Opens a window, in place of any that is open.
    virtual void start() {}
    // Closes the window, gives a value for each entry, and opens the next.
    virtual void measure(std::span<Value> values) = 0;
    // Gives up any hardware until the next start.
    virtual void stop() noexcept {}

    // If not 0, a running sampler calls `drain` this often between samples.
    [[nodiscard]] virtual uint64_t drain_period_ns() const { return 0; }
    virtual void drain() {}
};

} // namespace gpum
