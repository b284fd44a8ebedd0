#pragma once

#include "core/context.hpp"
#include "core/session/slots.hpp"
#include "sources/opengl/counter_api.hpp"

// The sources of vendors' counters, on either extension.
namespace gpum::opengl {

class MonitorPool;

// What one session's counter sources share.
struct CounterUnit {
    // Whether it has no result to give, or has waited too long for one.
    [[nodiscard]] bool is_free() const;
    // Mesa's Intel driver keeps its stream of counters open, on the same set, while there is any monitor.
    void delete_monitors() const;

    std::shared_ptr<Context> context;
    // Mesa's Intel driver cannot change its set of counters while results of the last are unread.
    uint32_t unread_monitors = 0;
    std::pair<const CounterApi*, uint32_t> set_in_use;
    int64_t last_used_ns = 0;
    bool has_warned = false;
    std::vector<MonitorPool*> pools;
};

struct Connection {
    std::shared_ptr<const Driver> driver;
    std::shared_ptr<CounterApi> api;
    std::shared_ptr<CounterUnit> unit;
};

// Its slots give all of the API's counters.
std::shared_ptr<SlotPool> make_monitor_pool(Connection connection, uint32_t max_blocks);

Probe probe_counters(const Vendor& vendor, const Driver& driver);

std::unique_ptr<Adapter> make_counters_adapter(const Vendor& vendor, const std::shared_ptr<const Driver>& driver,
                                               std::shared_ptr<CounterUnit> unit);

} // namespace gpum::opengl
