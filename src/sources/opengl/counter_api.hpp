#pragma once

#include "core/catalog/adapter.hpp"
#include "sources/opengl/driver.hpp"
#include "sources/shared/counters.hpp"

#include <array>
#include <optional>

namespace gpum::opengl {

// Far above a frame, and far below what a wrap gives.
inline constexpr uint64_t longest_intel_query_ns = 60'000'000'000;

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
    // Of the values that were read last.
    [[nodiscard]] virtual gpum_status status() const { return GPUM_STATUS_VALID; }
    // As a pool's.
    virtual bool try_enter() { return true; }
    virtual void leave() noexcept {}

    std::vector<GroupSpec> groups;
    std::vector<Counter> counters;
    PassRules rules;

protected:
    void add(GroupSpec& group, MetricSpec metric, Counter counter);
    static uint64_t bits_at(const std::byte* data, const Counter& counter);
};

// The calls of GL_INTEL_performance_query that take a monitor.
class IntelMonitors : public CounterApi {
public:
    explicit IntelMonitors(const Driver& driver);

    Object create(std::span<const Counter> wanted) final;
    void destroy(Object monitor) final { destroy_(monitor); }
    bool begin(Object monitor, std::span<const Counter> wanted, bool holds_unit, const ErrorTrap& trap) final;
    void end(Object monitor) final { end_(monitor); }

protected:
    struct SetInfo {
        std::array<char, 256> name{};
        uint32_t data_bytes = 0;
        uint32_t counter_count = 0;
        uint32_t capabilities = 0;
    };

    [[nodiscard]] SetInfo describe_set(uint32_t set) const;
    // Empty if it is not ready. It lasts until the next call.
    std::span<const std::byte> fetch(Object monitor, uint32_t data_bytes);

private:
    void (*get_set_)(uint32_t, uint32_t, char*, uint32_t*, uint32_t*, uint32_t*, uint32_t*) = nullptr;
    void (*create_)(uint32_t, Object*) = nullptr;
    void (*destroy_)(Object) = nullptr;
    void (*begin_)(Object) = nullptr;
    void (*end_)(Object) = nullptr;
    void (*get_data_)(Object, uint32_t, int32_t, void*, uint32_t*) = nullptr;
    std::vector<std::byte> data_;
};

struct Vendor {
    const char* source;
    const char* extension;
    const char* description;
    std::unique_ptr<CounterApi> (*make)(const Driver& driver);

    [[nodiscard]] std::unique_ptr<CounterApi> open(const Driver& driver) const {
        std::unique_ptr<CounterApi> api = make(driver);
        if (driver.is_mesa_intel) api->rules.shared_unit = counters::intel_unit;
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
