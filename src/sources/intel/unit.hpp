#pragma once

#include "core/catalog/provider.hpp"

#include <atomic>
#include <map>
#include <mutex>

// Intel's counter unit, as both Metrics Discovery and Level Zero present it.
namespace gpum::intel {

inline constexpr const char* md_name = "intel.md";
inline constexpr const char* ze_name = "intel.ze";
// In every set.
inline constexpr const char* time_symbol = "GpuTime";
inline constexpr const char* clocks_symbol = "GpuCoreClocks";

// A set of the ways in which counters are collected.
using Uses = uint32_t;
namespace use {
inline constexpr Uses stream = 1;
inline constexpr Uses opengl = 2;
inline constexpr Uses vulkan = 4;
inline constexpr Uses level_zero = 8;
inline constexpr Uses queries = opengl | vulkan | level_zero;
} // namespace use

// Both libraries number these two alike.
enum class CounterType : uint32_t { duration, event, event_with_range, throughput, timestamp, flag, ratio, raw };
enum class ParameterType : uint32_t { disaggregation, latency, utilization, average, rate, bytes };

struct Counter {
    std::string symbol;
    std::string name;
    std::string description;
    std::string unit;
    CounterType type = CounterType::event;
    bool is_float = false;
    Uses uses = 0;
};

struct ListedSet {
    // Adds the uses to a counter of that symbol, if there is one.
    void add(Counter counter);

    std::string symbol;
    std::string name;
    gpum_category categories = 0;
    std::vector<Counter> counters;
};

struct Parameter {
    ParameterType type{};
    std::string name;
    uint32_t index = 0; // Among the library's.
    bool is_wide = false;
    std::vector<gpum_option_range> ranges;
};

struct Prototype {
    Counter counter;
    std::vector<Parameter> parameters;
};

// A prototype, and values for some of its `parameters`.
struct Recipe {
    uint32_t prototype = 0;
    std::vector<std::pair<uint32_t, uint64_t>> values;

    auto operator<=>(const Recipe&) const = default;
};

// Decoded reports. A GPU of several tiles gives rows for each.
struct Rows {
    std::vector<double> values;
    uint32_t tiles = 1;
};

class Stream {
public:
    enum class Loss : uint8_t { none, some_reports, buffer };
    struct Progress {
        Loss loss = Loss::none;
        bool may_have_more = false;
    };

    virtual ~Stream() = default;
    // Replaces the rows with the next that are ready. It does not wait.
    virtual Progress read(Rows& rows) = 0;

    uint64_t interval_ns = 0; // As the driver rounded it.
};

// Counters that are collected together, for one use. Every call needs the unit's lock, and fails with the cause.
class Set {
public:
    virtual ~Set() = default;

    // Its place in a row.
    [[nodiscard]] std::optional<size_t> find(std::string_view symbol) const;

    virtual std::unique_ptr<Stream> open_stream(uint64_t interval_ns) = 0;
    // Makes it the set that queries count. `context` is the application's, for Level Zero.
    virtual void activate(void* context) = 0;
    virtual void deactivate(void* context) noexcept = 0;
    // Replaces the rows.
    virtual void decode(std::span<const std::byte> reports, Rows& rows) = 0;

    std::vector<std::string> symbols; // Of a row's values: the counters, then what is known about the report.
    void* handle = nullptr;
    size_t query_bytes = 0; // If the library says.
    std::string gl_query_name;
};

// One GPU, through one library. The process has one of each, and its lists do not change.
class Unit {
public:
    virtual ~Unit() = default;

    // These need `mutex`. Sets last as long as the unit.
    Set& listed_set(uint32_t index, Uses use);
    Set& built_set(const std::vector<Recipe>& recipes, Uses use);
    // Empty if the library refuses those values together.
    virtual std::optional<Counter> specialize(const Recipe& recipe) = 0;
    virtual bool fits(std::span<const Recipe> recipes) = 0;

    std::mutex mutex;
    const char* source = "";
    gpum_device_id device{};
    uint32_t tile = 0;
    std::vector<ListedSet> sets;
    std::vector<Prototype> prototypes;

protected:
    virtual std::unique_ptr<Set> open_listed(uint32_t index, Uses use) = 0;
    virtual std::unique_ptr<Set> build(std::span<const Recipe> recipes, Uses use) = 0;
    void close_sets();

private:
    std::map<std::pair<uint32_t, Uses>, std::unique_ptr<Set>> listed_;
    std::map<std::pair<std::vector<Recipe>, Uses>, std::unique_ptr<Set>> built_;
};

// The right to program a GPU's unit, which one user in the process has at a time, through whichever library.
class Lease {
public:
    // `user` is static, and names the holder to the next who asks.
    Lease(const Unit& unit, const char* user);
    ~Lease() { holder_->store(nullptr); }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

private:
    std::shared_ptr<std::atomic<const char*>> holder_;
};

// Neither library says why a stream did not open.
[[noreturn]] void refuse_stream(std::string_view detail);

} // namespace gpum::intel
