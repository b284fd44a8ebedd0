#pragma once

#include "core/context.hpp"
#include "sources/opengl/counter_api.hpp"

// The sources of vendors' counters, on either extension.
namespace gpum::opengl {

// What one session's counter sources share.
struct CounterUnit {
    std::shared_ptr<Context> context;
    // Mesa's Intel driver cannot change its set of counters while results of the last are unread.
    uint32_t unread_monitors = 0;
    std::pair<const CounterApi*, uint32_t> set_in_use;
    int64_t last_used_ns = 0;
    bool has_warned = false;
};

Probe probe_counters(const Vendor& vendor, const Driver& driver);

std::unique_ptr<Adapter> make_counters_adapter(const Vendor& vendor, const std::shared_ptr<const Driver>& driver,
                                               std::shared_ptr<CounterUnit> unit);

} // namespace gpum::opengl
