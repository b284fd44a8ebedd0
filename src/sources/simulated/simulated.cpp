// A made-up GPU for users' own tests. It is always in the same steady state, which docs/sources.md describes.
#include "sources/simulated/simulated.hpp"

#include "core/base/error.hpp"
#include "core/catalog/options.hpp"
#include "core/session/query_plan.hpp"

#include <array>

namespace gpum::simulated {
namespace {

// Counts are those of a window of one millisecond.
constexpr double window_seconds = 1e-3;
constexpr uint64_t window_cycles = 1'500'000;
constexpr uint32_t max_instances_per_group = 4;

struct Gauge {
    const char* group;
    const char* key;
    const char* name;
    const char* unit;
    gpum_category categories;
    gpum_kind kind;
    gpum_storage storage;
    gpum_aggregation aggregation;
    double value;
};

constexpr gpum_category undefined = GPUM_CATEGORY_UNDEFINED;
constexpr gpum_category graphics = GPUM_CATEGORY_GRAPHICS;
constexpr gpum_category compute = GPUM_CATEGORY_COMPUTE;
constexpr gpum_aggregation sum = GPUM_AGGREGATION_SUM;
constexpr gpum_aggregation mean = GPUM_AGGREGATION_MEAN;
constexpr gpum_aggregation last = GPUM_AGGREGATION_LAST;

// clang-format off
constexpr std::array<Gauge, 18> gauges{{
    {"device", "device.utilization", "utilization", "percent", undefined, GPUM_KIND_PERCENT, GPUM_STORAGE_F64, mean, 75},
    {"device", "device.memory_used", "memory used", "bytes", undefined, GPUM_KIND_GENERIC, GPUM_STORAGE_U64, last, 0x1p31},
    {"device", "device.memory_total", "memory size", "bytes", undefined, GPUM_KIND_GENERIC, GPUM_STORAGE_U64, last, 0x1p33},
    {"device", "device.power", "power", "W", undefined, GPUM_KIND_GENERIC, GPUM_STORAGE_F32, mean, 120.5},
    {"device", "device.temperature", "temperature", "°C", undefined, GPUM_KIND_GENERIC, GPUM_STORAGE_F32, mean, 65},
    {"device", "device.clock", "core clock", "Hz", undefined, GPUM_KIND_GENERIC, GPUM_STORAGE_U64, mean, 1.5e9},
    {"device", "device.memory_clock", "memory clock", "Hz", undefined, GPUM_KIND_GENERIC, GPUM_STORAGE_U64, mean, 7e9},
    {"device", "throttled", "throttling", "", undefined, GPUM_KIND_OTHER, GPUM_STORAGE_BOOL, last, 0},
    {"device", "window", "counting window", "ns", GPUM_CATEGORY_TIMESTAMP, GPUM_KIND_DURATION, GPUM_STORAGE_U64, sum, 1e6},
    {"render", "cycles", "render cycles", "cycles", graphics, GPUM_KIND_COUNT, GPUM_STORAGE_U64, sum, 900'000},
    {"render", "triangles", "triangles", "primitives", graphics, GPUM_KIND_COUNT, GPUM_STORAGE_U32, sum, 20'000},
    {"render", "pixels", "pixels", "pixels", graphics, GPUM_KIND_COUNT, GPUM_STORAGE_U64, sum, 2'073'600},
    {"render", "texels", "texel fetches", "texels", graphics, GPUM_KIND_COUNT, GPUM_STORAGE_U64, sum, 8'294'400},
    {"compute", "cycles", "compute cycles", "cycles", compute, GPUM_KIND_COUNT, GPUM_STORAGE_U64, sum, 225'000},
    {"compute", "threads", "compute threads", "invocations", compute, GPUM_KIND_COUNT, GPUM_STORAGE_U64, sum, 65'536},
    {"compute", "occupancy", "occupancy", "percent", compute, GPUM_KIND_PERCENT, GPUM_STORAGE_F64, mean, 62.5},
    {"debug", "context_id", "hardware context", "", undefined, GPUM_KIND_IDENTIFIER, GPUM_STORAGE_U32, GPUM_AGGREGATION_NONE, 7},
    {"debug", "voltage_offset", "voltage offset", "mV", undefined, GPUM_KIND_GENERIC, GPUM_STORAGE_I64, last, -25},
}};
// clang-format on

// Unit u of a counter counts (u + 1) * per_unit.
struct Counter {
    const char* key;
    const char* name;
    const char* unit;
    gpum_category categories;
    uint32_t units;
    uint64_t per_unit;
};

enum CounterId : uint8_t { shader_cycles, memory_reads, cache_hits };
constexpr std::array<Counter, 3> counters{{
    {"shader.active_cycles", "active shader cycles", "cycles", graphics | compute, 4, 300'000},
    {"memory.reads", "memory reads", "requests", graphics | compute, 2, 10'000},
    {"cache.hits", "cache hits", "requests", graphics, 8, 1'000},
}};
constexpr double read_latency_cycles = 200;

MetricSpec labelled(const char* key, const char* name, const char* unit, gpum_category categories, size_t id) {
    return {.key = key,
            .name = concat("Simulated ", name),
            .symbol = key,
            .description = concat("Made-up ", name, ", for tests. No GPU is measured."),
            .unit = unit,
            .id = static_cast<uint32_t>(id),
            .categories = categories,
            .reach = GPUM_REACH_DEVICE,
            .is_on_host = true};
}

Value encode(double value, gpum_storage storage) { return Value::valid(to_bits(value, storage)); }

std::vector<Option> options_of(CounterId id) {
    std::vector options{disaggregation_option(counters[id].units), normalization_option(GPUM_OPTION_NORMALIZE_AVERAGE),
                        normalization_option(GPUM_OPTION_NORMALIZE_RATE)};
    switch (id) {
    case shader_cycles: options.push_back(normalization_option(GPUM_OPTION_NORMALIZE_UTILIZATION)); break;
    case memory_reads: options.push_back(latency_option()); break;
    case cache_hits:
        options.push_back({GPUM_OPTION_VENDOR, "level", GPUM_STORAGE_U32, {{1, 1, "l1"}, {2, 2, "l2"}}});
        options.push_back(
            {GPUM_OPTION_VENDOR, "address", GPUM_STORAGE_U64, {{0, 0xFFFF, ""}, {1ULL << 32U, 1ULL << 48U, ""}}});
    }
    return options;
}

// Each query sees one window.
class WindowPool final : public HostPool {
public:
    WindowPool(std::vector<uint64_t> values, uint32_t max_blocks)
        : HostPool(static_cast<uint32_t>(values.size()), false, max_blocks), values_(std::move(values)) {}

    void end(void* /*commands*/, Slot slot) override { *std::ranges::copy(values_, elements(slot)).out = 1; }

private:
    std::vector<uint64_t> values_;
};

class SimulatedAdapter final : public ScopeAdapter {
public:
    [[nodiscard]] PassRules pass_rules() const override { return {.prepared_set = 1}; }

    [[nodiscard]] bool measures_time(const Metric& /*metric*/) const override { return true; }

    void add_queries(LaneBuilder& builder) override {
        std::vector<uint32_t> keys;
        std::vector<uint64_t> values;
        for (const Plan::Entry& entry : builder.wanted) {
            keys.push_back(entry.key);
            values.push_back(read(*entry.metric, entry.supplier.instance).bits);
        }
        builder.add_lane(builder.pool(keys, [&] { return std::make_shared<WindowPool>(values, builder.max_blocks); }),
                         builder.wanted);
    }

    std::vector<GroupSpec> groups() override {
        std::vector<GroupSpec> groups{{"Simulated device", "device"},
                                      {"Simulated render engine", "render", 2},
                                      {"Simulated compute engine", "compute", 2},
                                      {"Simulated debug registers", "debug", 1, true}};
        for (size_t id = 0; id < gauges.size(); ++id) {
            const Gauge& gauge = gauges[id];
            MetricSpec metric = labelled(gauge.key, gauge.name, gauge.unit, gauge.categories, id);
            if (metric.key.starts_with("device.")) metric.portable_name = metric.key;
            metric.kind = gauge.kind;
            metric.storage = gauge.storage;
            metric.aggregation = gauge.aggregation;
            std::ranges::find(groups, gauge.group, &GroupSpec::symbol)->metrics.push_back(std::move(metric));
        }
        return groups;
    }

    std::vector<PrototypeSpec> prototypes() override {
        std::vector<PrototypeSpec> prototypes;
        for (const CounterId id : {shader_cycles, memory_reads, cache_hits}) {
            const Counter& counter = counters[id];
            prototypes.push_back(
                {labelled(counter.key, counter.name, counter.unit, counter.categories, id), options_of(id)});
        }
        return prototypes;
    }

    void specialize(const Metric& prototype, Instance& instance) override {
        Metric& metric = instance.metric;
        for (const OptionValue& given : instance.options) {
            const gpum_option_type type = prototype.options[given.option].type;
            if (type == GPUM_OPTION_DISAGGREGATION) metric.name += concat(", unit ", given.value);
            if (type == GPUM_OPTION_DISAGGREGATION || type == GPUM_OPTION_VENDOR) continue;
            if (metric.storage == GPUM_STORAGE_F64) {
                fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(prototype.uri), " cannot normalize a latency.");
            }
            metric.storage = GPUM_STORAGE_F64;
            metric.kind = type == GPUM_OPTION_NORMALIZE_UTILIZATION ? GPUM_KIND_PERCENT : GPUM_KIND_GENERIC;
            if (type != GPUM_OPTION_NORMALIZE_AVERAGE) metric.aggregation = mean;
            if (type == GPUM_OPTION_NORMALIZE_UTILIZATION) metric.unit = "percent";
            if (type == GPUM_OPTION_NORMALIZE_RATE) metric.unit += "/s";
            if (type == GPUM_OPTION_LATENCY) metric.unit = "cycles";
        }
    }

    bool fits(std::span<const Instance* const> members, const Instance& /*candidate*/) override {
        return members.size() < max_instances_per_group;
    }

    Value read(const Metric& metric, const Instance* instance) override {
        if (instance == nullptr) return encode(gauges[metric.id].value, metric.storage);
        const auto id = static_cast<CounterId>(instance->metric.id);
        const std::vector<Option> options = options_of(id);
        double units = counters[id].units;
        const auto per_unit = static_cast<double>(counters[id].per_unit);
        double value = per_unit * units * (units + 1) / 2;
        // Disaggregation is declared first, so it is applied first.
        for (const OptionValue& given : instance->options) {
            switch (options[given.option].type) {
            case GPUM_OPTION_DISAGGREGATION:
                value = per_unit * static_cast<double>(given.value + 1);
                units = 1;
                break;
            case GPUM_OPTION_NORMALIZE_AVERAGE: value /= units; break;
            case GPUM_OPTION_NORMALIZE_RATE: value /= window_seconds; break;
            case GPUM_OPTION_NORMALIZE_UTILIZATION: value = 100 * value / window_cycles / units; break;
            case GPUM_OPTION_LATENCY: value = read_latency_cycles; break;
            default: value /= 2; // Each vendor option is a filter that half of the hits pass.
            }
        }
        return encode(value, metric.storage);
    }
};

class SimulatedProvider final : public Provider {
public:
    [[nodiscard]] ProviderInfo info() const override {
        return {.name = "simulated",
                .description = "A made-up GPU for tests",
                .type = GPUM_SOURCE_TIME_BASED,
                .needs_gpu = false,
                .is_simulated = true};
    }
    Probe probe(const Device* /*device*/) override { return {}; }
    std::unique_ptr<Adapter> open(const Target& /*target*/) override { return std::make_unique<SimulatedAdapter>(); }
};

} // namespace

std::unique_ptr<Provider> make_provider() { return std::make_unique<SimulatedProvider>(); }

} // namespace gpum::simulated
