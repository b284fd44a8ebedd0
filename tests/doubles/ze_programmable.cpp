// The test driver's programmable metrics. They are newer than some systems' headers, so their types are declared here.
#include "doubles/ze_driver.hpp"

#include <span>
#include <utility>

using intel_double::Counter;
using intel_double::gpu;
using namespace ze_double;

namespace {

struct Properties {
    uint32_t stype;
    void* pNext; // NOLINT(readability-identifier-naming): as in every struct of the API
    char name[128], description[128], component[128];
    uint32_t tier, domain, parameter_count, sampling, source;
};

struct Parameter {
    uint32_t stype;
    void* pNext; // NOLINT(readability-identifier-naming)
    uint32_t type;
    char name[128];
    uint32_t value_type;
    uint64_t default_value;
    uint32_t value_count;
};

struct Value {
    uint32_t stype;
    void* pNext; // NOLINT(readability-identifier-naming)
    uint32_t words[4];
    char description[128];
};

static_assert(sizeof(Properties) == 424 && sizeof(Parameter) == 168 && sizeof(Value) == 160);

struct Programmable : Object {
    Counter counter;
};

uint64_t default_of(intel_double::Option option) { return option == intel_double::disaggregation ? UINT64_MAX : 0; }

ze_result_t get_programmables(void* /*device*/, uint32_t* count, void** out) {
    static std::deque<Programmable> all;
    for (size_t i = all.size(); i < intel_double::prototypes().size(); ++i)
        all.emplace_back().counter = intel_double::prototypes()[i];
    return list(all, count, out);
}

ze_result_t get_properties(void* handle, Properties* out) {
    const Counter& counter = as<Programmable>(handle).counter;
    require_type(out, 0x10003);
    *out = {.stype = out->stype,
            .description = "A prototype.",
            .parameter_count = static_cast<uint32_t>(counter.options.size()),
            .sampling = 3};
    counter.symbol.copy(out->name, sizeof out->name - 1);
    return ZE_RESULT_SUCCESS;
}

// These two have no call that only counts.
ze_result_t get_parameters(void* handle, uint32_t* count, Parameter* out) {
    const std::vector<intel_double::Option>& options = as<Programmable>(handle).counter.options;
    *count = std::min(*count, static_cast<uint32_t>(options.size()));
    for (uint32_t i = 0; i < *count; ++i) {
        require_type(&out[i], 0x10004);
        out[i] = {out[i].stype,
                  nullptr,
                  options[i],
                  "Option",
                  0,
                  default_of(options[i]),
                  options[i] == intel_double::disaggregation ? 8U : 1U};
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t get_values(void* handle, uint32_t parameter, uint32_t* count, Value* out) {
    const bool takes_instance = as<Programmable>(handle).counter.options.at(parameter) == intel_double::disaggregation;
    *count = std::min(*count, takes_instance ? 8U : 1U);
    for (uint32_t i = 0; i < *count; ++i) {
        require_type(&out[i], 0x10005);
        out[i] = {out[i].stype, nullptr, {takes_instance ? i : 1, 99}};
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t create_metric(void* handle, uint32_t value_count, const uint64_t* values, const char* name,
                          const char* /*description*/, uint32_t* count, void** out) {
    const Counter& original = as<Programmable>(handle).counter;
    Counter counter = original;
    counter.symbol = name;
    if (value_count > original.options.size()) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < value_count; ++i) {
        const intel_double::Option option = original.options[i];
        if (values[i] != default_of(option) && !counter.apply(option, values[i]))
            return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    }
    if (std::exchange(*count, 1) != 0) create<Metric>(out).counter = counter;
    return ZE_RESULT_SUCCESS;
}

ze_result_t destroy_metric(void* metric) {
    gpu().require(as<Metric>(metric).groups == 0, "A metric was destroyed before its groups");
    return destroy<Metric>(metric);
}

// Its count is only a bound. It makes groups for streams and for queries, as many as each needs.
ze_result_t create_groups(void* /*device*/, uint32_t metric_count, void** metrics, const char* prefix,
                          const char* /*description*/, uint32_t* count, void** out) {
    const uint32_t room = std::exchange(*count, 2 * metric_count);
    if (room == 0) return ZE_RESULT_SUCCESS;
    *count = 0;
    for (const bool streams : {false, true}) {
        for (size_t first = 0; first < metric_count && *count < room; first += intel_double::room_in_a_set) {
            auto& group = create<Group>(&out[(*count)++]);
            intel_double::Set set{prefix + std::to_string(*count), 3, 50, intel_double::leading_counters()};
            for (void* const handle :
                 std::span(metrics + first, std::min(intel_double::room_in_a_set, metric_count - first))) {
                Metric* const metric = group.built_from.emplace_back(&as<Metric>(handle));
                ++metric->groups;
                set.counters.push_back(metric->counter);
            }
            group.fill(set, streams);
        }
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t destroy_group(void* handle) {
    const auto& group = as<Group>(handle);
    gpu().require(group.users == 0 && active_group() != &group, "A group was destroyed while it was in use");
    for (Metric* metric : group.built_from) --metric->groups;
    return destroy<Group>(handle);
}

template <class Function> void put(void* table, size_t slot, Function function) {
    static_cast<void**>(table)[slot] = reinterpret_cast<void*>(function);
}

} // namespace

void ze_double::add_group_destruction(ze_api_version_t version, void* table) {
    if (version >= ZE_MAKE_VERSION(1, 9)) put(table, 8, destroy_group);
}

GPUM_ZE_TABLE(zetGetMetricProgrammableExp, void*) {
    put(&table, 0, get_programmables);
    put(&table, 1, get_properties);
    put(&table, 2, get_parameters);
    put(&table, 3, get_values);
}

GPUM_ZE_TABLE(zetGetMetricExp, void*) {
    put(&table, 1, destroy_metric);
    if (version >= ZE_MAKE_VERSION(1, 11)) put(&table, 2, create_metric);
}

GPUM_ZE_TABLE(zetGetDeviceExp, void*) { put(&table, 1, create_groups); }
