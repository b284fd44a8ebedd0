#include "sources/intel/ze_unit.hpp"

namespace gpum::intel {
namespace {

constexpr std::array ze_uses{use::stream, use::level_zero};

Uses uses_of(uint32_t sampling) {
    return ((sampling & ze::time_based) != 0 ? use::stream : 0) |
           ((sampling & ze::event_based) != 0 ? use::level_zero : 0);
}

// A group's metrics end with what is known about each report.
bool is_about_the_report(const Counter& counter) {
    return counter.type == CounterType::timestamp || counter.type == CounterType::flag ||
           counter.type >= CounterType::raw || counter.symbol == "ReportReason";
}

std::optional<gpum_option_range> range_of(ze::ValueInfoType type, const ze::ValueInfo& value) {
    const auto only = [](uint64_t number) { return gpum_option_range{number, number, ""}; };
    switch (type) {
    case ze::ValueInfoType::boolean:
    case ze::ValueInfoType::u8: return only(static_cast<uint8_t>(value.bits));
    case ze::ValueInfoType::u16: return only(static_cast<uint16_t>(value.bits));
    case ze::ValueInfoType::u32: return only(static_cast<uint32_t>(value.bits));
    case ze::ValueInfoType::u64: return only(value.bits);
    case ze::ValueInfoType::u64_range: return gpum_option_range{value.bits, value.end, ""};
    default: return std::nullopt;
    }
}

} // namespace

ZeUnit::ZeUnit(std::shared_ptr<const ZeLoader> loader, const ZeLoader::Gpu& gpu)
    : loader_(std::move(loader)), driver_(gpu.driver), handle_(gpu.handle) {
    source = ze_name;
    device = gpu.device.id;
    tile = gpu.tile;
    for (const ze::Handle group : handles_from(call().zetMetricGroupGet, handle_)) list_group(group);
    if (!loader_->has_programmables || sets.empty()) return;
    for (const ze::Handle programmable : handles_from(call().zetMetricProgrammableGetExp, handle_))
        list_programmable(programmable);
}

ZeUnit::~ZeUnit() {
    close_sets();
    for (const ze::Handle group : built_) call().zetMetricGroupDestroyExp(group);
    for (const auto& [recipe, metric] : metrics_) {
        if (metric != nullptr) call().zetMetricDestroyExp(metric);
    }
    if (context_ != nullptr) call().zeContextDestroy(context_);
}

ze::Handle ZeUnit::own_context() {
    const ze::ContextDesc desc;
    if (context_ == nullptr) check(call().zeContextCreate(driver_, &desc, &context_), "zeContextCreate");
    return context_;
}

ze::GroupProperties ZeUnit::properties_of(ze::Handle group) const {
    ze::GroupProperties properties{};
    return call().zetMetricGroupGetProperties(group, &properties) == ze::Result::success ? properties
                                                                                         : ze::GroupProperties{};
}

Counter ZeUnit::describe(ze::Handle metric, Uses uses) const {
    ze::MetricProperties properties{};
    if (call().zetMetricGetProperties(metric, &properties) != ze::Result::success) return {.type = CounterType::raw};
    return {text_of(properties.name),
            text_of(properties.name),
            text_of(properties.description),
            text_of(properties.unit),
            static_cast<CounterType>(properties.type),
            properties.value_type == ze::ValueType::f32 || properties.value_type == ze::ValueType::f64,
            uses};
}

std::vector<Counter> ZeUnit::counters_of(ze::Handle group, Uses use) const {
    std::vector<Counter> counters;
    for (const ze::Handle metric : handles_from(call().zetMetricGet, group)) counters.push_back(describe(metric, use));
    return counters;
}

// A set is listed once for streams and once for queries. One with no time, such as stall sampling, has other rows.
void ZeUnit::list_group(ze::Handle group) {
    const ze::GroupProperties properties = properties_of(group);
    const Uses uses = uses_of(properties.sampling);
    std::vector<Counter> counters = counters_of(group, uses);
    if (uses == 0 || !std::ranges::contains(counters, time_symbol, &Counter::symbol)) return;

    // Each media unit has sets of the same names as the others'.
    const std::string symbol = text_of(properties.name);
    uint32_t index = 0;
    const auto is_taken = [&](Uses use) { return (uses & use) != 0 && groups_.contains({index, use}); };
    while (index < sets.size() && (sets[index].symbol != symbol || std::ranges::any_of(ze_uses, is_taken))) ++index;
    if (index == sets.size()) sets.push_back({symbol, text_of(properties.description), GPUM_CATEGORY_COMPUTE});
    for (const Uses use : ze_uses) {
        if ((uses & use) != 0) groups_[{index, use}] = group;
    }
    for (Counter& counter : counters) {
        if (!is_about_the_report(counter)) sets[index].add(std::move(counter));
    }
}

void ZeUnit::list_programmable(ze::Handle handle) {
    Programmable programmable{handle, {}};
    if (call().zetMetricProgrammableGetPropertiesExp(handle, &programmable.properties) != ze::Result::success) return;
    uint32_t count = programmable.properties.parameter_count;
    std::vector<ze::ParameterInfo> parameters(count);
    if (count > 0 &&
        call().zetMetricProgrammableGetParamInfoExp(handle, &count, parameters.data()) != ze::Result::success)
        return;

    Prototype prototype;
    for (uint32_t index = 0; index < std::min<size_t>(count, parameters.size()); ++index) {
        const ze::ParameterInfo& info = parameters[index];
        programmable.defaults.push_back(info.default_value);
        Parameter parameter{static_cast<ParameterType>(info.type), text_of(info.name), index,
                            info.value_type == ze::ValueInfoType::u64 ||
                                info.value_type == ze::ValueInfoType::u64_range};
        uint32_t value_count = info.value_count;
        std::vector<ze::ValueInfo> values(value_count);
        if (value_count == 0 || call().zetMetricProgrammableGetParamValueInfoExp(handle, index, &value_count,
                                                                                 values.data()) != ze::Result::success)
            continue;
        values.resize(std::min<size_t>(value_count, values.size()));
        for (const ze::ValueInfo& value : values) {
            if (const auto range = range_of(info.value_type, value)) parameter.ranges.push_back(*range);
        }
        if (!parameter.ranges.empty()) prototype.parameters.push_back(std::move(parameter));
    }

    // Only a metric has a unit and a type.
    const Recipe plain{static_cast<uint32_t>(prototypes.size())};
    const Uses uses = uses_of(programmable.properties.sampling);
    programmables_.push_back(std::move(programmable));
    prototypes.push_back(std::move(prototype));
    if (const ze::Handle metric = metric_for(plain)) prototypes.back().counter = describe(metric, uses);
}

// Null if the driver refuses it.
ze::Handle ZeUnit::metric_for(const Recipe& recipe) {
    const auto [known, is_new] = metrics_.try_emplace(recipe);
    if (!is_new) return known->second;
    const Programmable& programmable = programmables_[recipe.prototype];
    std::vector<uint64_t> values = programmable.defaults;
    for (const auto& [parameter, value] : recipe.values)
        values[prototypes[recipe.prototype].parameters[parameter].index] = value;
    const auto value_count = static_cast<uint32_t>(values.size());
    values.push_back(0); // The array may not be null, even if it is empty.
    uint32_t count = 1;
    const ze::Result result = call().zetMetricCreateFromProgrammableExp2(
        programmable.handle, value_count, values.data(), text_of(programmable.properties.name).c_str(),
        text_of(programmable.properties.description).c_str(), &count, &known->second);
    if (result != ze::Result::success || count == 0) known->second = nullptr;
    return known->second;
}

std::optional<Counter> ZeUnit::specialize(const Recipe& recipe) {
    const ze::Handle metric = metric_for(recipe);
    return metric != nullptr ? std::optional(describe(metric, 0)) : std::nullopt;
}

// The driver makes as many as it needs, for each use.
std::vector<ze::Handle> ZeUnit::make_groups(std::span<const Recipe> recipes) {
    std::vector<ze::Handle> metrics;
    metrics.reserve(recipes.size());
    for (const Recipe& recipe : recipes) metrics.push_back(metric_for(recipe));
    const auto create = [&](ze::Handle device_handle, uint32_t* count, ze::Handle* groups) {
        return call().zetDeviceCreateMetricGroupsFromMetricsExp(device_handle, static_cast<uint32_t>(metrics.size()),
                                                                metrics.data(), "gpumetrics", "", count, groups);
    };
    return handles_from(create, handle_);
}

bool ZeUnit::fits(std::span<const Recipe> recipes) {
    const std::vector<ze::Handle> groups = make_groups(recipes);
    Uses seen = 0;
    bool is_split = false;
    for (const ze::Handle group : groups) {
        const Uses uses = uses_of(properties_of(group).sampling);
        is_split = is_split || (seen & uses) != 0;
        seen |= uses;
        call().zetMetricGroupDestroyExp(group);
    }
    return !groups.empty() && !is_split;
}

std::unique_ptr<Set> ZeUnit::open_listed(uint32_t index, Uses use) {
    const auto found = groups_.find({index, use});
    if (found == groups_.end())
        fail(GPUM_ERROR_UNSUPPORTED, "The set ", in_quotes(sets[index].symbol), " cannot be collected that way.");
    return wrap_group(*this, found->second);
}

std::unique_ptr<Set> ZeUnit::build(std::span<const Recipe> recipes, Uses use) {
    built_.reserve(built_.size() + 1);
    ze::Handle kept = nullptr;
    for (const ze::Handle group : make_groups(recipes)) {
        if (kept == nullptr && (uses_of(properties_of(group).sampling) & use) != 0) {
            built_.push_back(kept = group);
        } else {
            call().zetMetricGroupDestroyExp(group);
        }
    }
    if (kept == nullptr) fail(GPUM_ERROR_UNSUPPORTED, "Level Zero made no group of those metrics.");
    return wrap_group(*this, kept);
}

} // namespace gpum::intel
