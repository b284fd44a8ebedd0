#pragma once

#include "core/catalog/adapter.hpp"
#include "sources/opengl/driver.hpp"

#include <array>
#include <optional>

namespace gpum::opengl {

// One vendor's counter extension. A monitor is its object that measures some counters from a begin to an end.
// Every call is made inside an ErrorTrap.
class CounterApi {
public:
    // A metric's `ordinal` indexes `counters`.
    struct Counter {
        uint32_t group = 0;
        uint32_t id = 0;
        uint32_t offset = 0;
        uint32_t bytes = 0;
        bool is_integer = true;
        // If set, a value above it spoils the group's other counters.
        std::optional<uint64_t> limit;
    };

    virtual ~CounterApi() = default;

    // 0 if there is no room for another.
    virtual Object create(std::span<const Counter> wanted) = 0;
    virtual void destroy(Object monitor) = 0;
    // Whether it began. `holds_unit` says that a monitor of the same set has a result still to be read.
    virtual bool begin(Object monitor, std::span<const Counter> wanted, bool holds_unit, const ErrorTrap& trap) = 0;
    virtual void end(Object monitor) = 0;
    // False if the values are not ready.
    virtual bool read(Object monitor, std::span<const Counter> wanted, uint64_t* values) = 0;

    std::vector<GroupSpec> groups;
    std::vector<Counter> counters;
    PassRules rules;

protected:
    void add(GroupSpec& group, MetricSpec metric, Counter counter);
    static uint64_t bits_at(const std::byte* data, const Counter& counter);
};

struct Vendor {
    const char* source;
    const char* extension;
    const char* description;
    std::unique_ptr<CounterApi> (*make)(const Driver& driver);

    [[nodiscard]] std::unique_ptr<CounterApi> open(const Driver& driver) const {
        std::unique_ptr<CounterApi> api = make(driver);
        if (driver.is_mesa_intel) api->rules.shared_unit = "Intel's counter unit";
        return api;
    }
};

std::unique_ptr<CounterApi> open_intel(const Driver& driver);
std::unique_ptr<CounterApi> open_amd(const Driver& driver);

inline constexpr std::array<Vendor, 2> vendors{{
    {"opengl.intel", "GL_INTEL_performance_query", "Hardware counters per scope, through GL_INTEL_performance_query",
     open_intel},
    {"opengl.amd", "GL_AMD_performance_monitor", "Hardware counters per scope, through GL_AMD_performance_monitor",
     open_amd},
}};

} // namespace gpum::opengl
