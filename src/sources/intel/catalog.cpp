#include "sources/intel/catalog.hpp"

#include "core/catalog/options.hpp"
#include "core/catalog/portable.hpp"

namespace gpum::intel {
namespace {

// A metric's `ordinal` holds this flag, its uses, and the index of its set or prototype.
constexpr uint32_t per_ns_flag = 1U << 31U;
constexpr uint32_t uses_shift = 24;
constexpr uint32_t in_every_set = (1U << uses_shift) - 1;

uint32_t index_of(const MetricSpec& metric) { return metric.ordinal & in_every_set; }
Uses uses_of(const MetricSpec& metric) { return (metric.ordinal & ~per_ns_flag) >> uses_shift; }

void set_meaning(MetricSpec& metric, const Counter& counter) {
    metric.name = counter.name;
    metric.symbol = metric.request = counter.symbol;
    metric.description = counter.description;
    metric.unit = counter.unit == "number" ? "" : counter.unit;
    // A rate is per nanosecond, which "GBpS" says rightly and "eventspS" does not.
    if (counter.unit.ends_with("pS")) {
        metric.unit = counter.unit == "GBpS" ? "bytes/s" : counter.unit.substr(0, counter.unit.size() - 2) + "/s";
        metric.ordinal |= per_ns_flag;
    }
    const bool adds_up = counter.type <= CounterType::throughput && !metric.unit.empty() &&
                         !metric.unit.contains('/') && metric.unit != "percent" && metric.unit != "MHz";
    metric.aggregation = adds_up ? GPUM_AGGREGATION_SUM : GPUM_AGGREGATION_MEAN;
    metric.storage = adds_up && !counter.is_float ? GPUM_STORAGE_U64 : GPUM_STORAGE_F64;
    metric.kind = adds_up ? GPUM_KIND_COUNT : GPUM_KIND_GENERIC;
    if (metric.unit == "percent") metric.kind = GPUM_KIND_PERCENT;
    if (metric.unit == "ns") metric.kind = GPUM_KIND_DURATION;
    if (metric.unit == "ns") metric.categories |= GPUM_CATEGORY_TIMESTAMP;
}

// The libraries number the normalizations in another order than the ABI does.
Option option_for(const Parameter& parameter) {
    const gpum_storage storage = parameter.is_wide ? GPUM_STORAGE_U64 : GPUM_STORAGE_U32;
    Option option{GPUM_OPTION_VENDOR, snake_case(parameter.name), storage};
    switch (parameter.type) {
    case ParameterType::utilization: return normalization_option(GPUM_OPTION_NORMALIZE_UTILIZATION);
    case ParameterType::average: return normalization_option(GPUM_OPTION_NORMALIZE_AVERAGE);
    case ParameterType::rate: return normalization_option(GPUM_OPTION_NORMALIZE_RATE);
    case ParameterType::latency: return latency_option();
    case ParameterType::disaggregation: option = disaggregation_option(1); break;
    case ParameterType::bytes: option.symbol = "bytes"; break;
    }
    option.storage = storage;
    option.ranges.clear();
    for (const gpum_option_range& range : parameter.ranges) {
        if (!option.ranges.empty() && range.min != 0 && option.ranges.back().max == range.min - 1) {
            option.ranges.back().max = range.max;
        } else {
            option.ranges.push_back(range);
        }
    }
    return option;
}

Recipe recipe_of(const Instance& instance) {
    Recipe recipe{index_of(instance.metric)};
    for (const OptionValue& given : instance.options) recipe.values.emplace_back(given.option, given.value);
    return recipe;
}

bool has(const Unit& unit, const Instance& instance, ParameterType type) {
    const Prototype& prototype = unit.prototypes[index_of(instance.metric)];
    return std::ranges::any_of(
        instance.options, [&](const OptionValue& given) { return prototype.parameters[given.option].type == type; });
}

// Intel's own test, and the hundreds of sets that hold one raw signal each.
bool is_extra(const std::string& symbol) {
    return symbol == "TestOa" || (symbol.starts_with("Ext") && to_number<uint32_t>(symbol.substr(3)));
}

} // namespace

MetricSpec UnitCatalog::describe(const Counter& counter, gpum_category categories) const {
    MetricSpec metric{.key = counter.symbol, .categories = categories};
    set_meaning(metric, counter);
    const Uses uses = counter.uses & uses_;
    const bool is_streamed = (uses & use::stream) != 0;
    if ((uses_ & use::stream) != 0 && (uses_ & use::queries) != 0 && (!is_streamed || uses == use::stream))
        metric.description += is_streamed ? " It is measured only over time." : " It is measured only per scope.";
    metric.ordinal |= uses << uses_shift;
    metric.reach = is_streamed ? GPUM_REACH_DEVICE : GPUM_REACH_SCOPE;
    metric.needs_window = true;
    return metric;
}

// Whichever set is active has these, so they cost no pass. Built sets have them too.
GroupSpec UnitCatalog::common_group(std::span<const GroupSpec> groups) const {
    GroupSpec common{"In every set", "every_set"};
    for (const char* const symbol : {time_symbol, clocks_symbol, "AvgGpuCoreFrequencyMHz"}) {
        const auto find_in = [symbol](const GroupSpec& group) {
            return std::ranges::find(group.metrics, symbol, &MetricSpec::key);
        };
        if (!std::ranges::all_of(groups, [&](const GroupSpec& group) { return find_in(group) != group.metrics.end(); }))
            continue;
        MetricSpec& metric = common.metrics.emplace_back(*find_in(groups.front()));
        metric.ordinal |= in_every_set;
        metric.categories |= GPUM_CATEGORY_GRAPHICS | GPUM_CATEGORY_COMPUTE;
    }
    // Only Level Zero's sessions have no timestamps of their own.
    if (!common.metrics.empty() && common.metrics.front().key == time_symbol && (uses_ & use::level_zero) != 0 &&
        (uses_of(common.metrics.front()) & use::level_zero) != 0) {
        MetricSpec& duration = common.metrics.emplace_back(portable_metric(gpu_duration));
        duration.is_from_timestamps = false;
        duration.needs_window = true;
        duration.symbol = duration.request = time_symbol;
        duration.ordinal = use::level_zero << uses_shift | in_every_set;
    }
    for (uint32_t id = 0; id < common.metrics.size(); ++id) common.metrics[id].id = id;
    return common;
}

std::vector<GroupSpec> UnitCatalog::groups() const {
    std::vector<GroupSpec> groups;
    for (uint32_t index = 0; index < unit_->sets.size(); ++index) {
        const ListedSet& set = unit_->sets[index];
        GroupSpec group{.name = set.name, .symbol = set.symbol, .is_extra = is_extra(set.symbol), .exclusive_set = 1};
        for (uint32_t id = 0; id < set.counters.size(); ++id) {
            if ((set.counters[id].uses & uses_) == 0) continue;
            MetricSpec& metric = group.metrics.emplace_back(describe(set.counters[id], set.categories));
            metric.id = id;
            metric.ordinal |= index;
        }
        if (!group.metrics.empty()) groups.push_back(std::move(group));
    }
    if (!groups.empty()) groups.insert(groups.begin(), common_group(groups));
    return groups;
}

std::vector<PrototypeSpec> UnitCatalog::prototypes() const {
    std::vector<PrototypeSpec> prototypes;
    for (uint32_t index = 0; index < unit_->prototypes.size(); ++index) {
        const Prototype& prototype = unit_->prototypes[index];
        if ((prototype.counter.uses & uses_) == 0) continue;
        PrototypeSpec& spec = prototypes.emplace_back(
            PrototypeSpec{describe(prototype.counter, GPUM_CATEGORY_GRAPHICS | GPUM_CATEGORY_COMPUTE)});
        spec.metric.id = index;
        spec.metric.ordinal |= index;
        for (const Parameter& parameter : prototype.parameters) spec.options.push_back(option_for(parameter));
    }
    return prototypes;
}

void UnitCatalog::specialize(const Metric& prototype, Instance& instance) const {
    // The library takes these together, and then labels as bytes what it has not turned into bytes.
    if (has(*unit_, instance, ParameterType::bytes) &&
        (has(*unit_, instance, ParameterType::rate) || has(*unit_, instance, ParameterType::utilization))) {
        fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(prototype.uri),
             " cannot take bytes=1 with that normalization. Divide by GpuTime in a formula.");
    }
    const std::scoped_lock lock(unit_->mutex);
    const std::optional<Counter> counter = unit_->specialize(recipe_of(instance));
    if (!counter) fail(GPUM_ERROR_INVALID_PARAMETER, "Intel's library refuses ", in_quotes(instance.metric.uri), ".");
    set_meaning(instance.metric, *counter);
}

bool UnitCatalog::fits(std::span<const Instance* const> members, const Instance& candidate) const {
    std::vector<Recipe> recipes;
    for (const Instance* member : members) {
        // Columns are found by symbol.
        if (member->metric.request == candidate.metric.request) return false;
        recipes.push_back(recipe_of(*member));
    }
    recipes.push_back(recipe_of(candidate));
    const std::scoped_lock lock(unit_->mutex);
    return unit_->fits(recipes);
}

bool UnitCatalog::can_stream(const Metric& metric) const { return (uses_of(metric) & uses_ & use::stream) != 0; }

Set& UnitCatalog::set_for(std::span<const MeterRequest::Entry> entries, Uses use) const {
    std::vector<Recipe> recipes;
    std::optional<uint32_t> index = any_set(*unit_, use);
    for (const MeterRequest::Entry& entry : entries) {
        if (entry.instance != nullptr) {
            recipes.push_back(recipe_of(*entry.instance));
        } else if (index_of(*entry.metric) != in_every_set) {
            index = index_of(*entry.metric);
        }
    }
    if (!recipes.empty()) return unit_->built_set(recipes, use);
    if (!index) fail(GPUM_ERROR_UNSUPPORTED, "Intel's library has no set of counters for that.");
    return unit_->listed_set(*index, use);
}

std::optional<uint32_t> any_set(const Unit& unit, Uses use) {
    for (uint32_t index = 0; index < unit.sets.size(); ++index) {
        if (std::ranges::any_of(unit.sets[index].counters, [use](const Counter& c) { return (c.uses & use) != 0; }))
            return index;
    }
    return std::nullopt;
}

// Rows are summed, or averaged, whichever tile they are of. That is wrong for time, which passes once for all tiles,
// and for a rate, which is their total.
Column::Column(const Set& set, const MeterRequest::Entry& entry, const Unit& unit)
    : metric(entry.metric), place_(set.find(metric->request)) {
    is_average_ = entry.instance != nullptr && has(unit, *entry.instance, ParameterType::average);
    is_same_on_each_tile_ = metric->request == time_symbol || metric->request == clocks_symbol || is_average_;
}

double Column::value_in(const double* row, uint32_t tiles) const {
    const double value = row[place_.value_or(0)];
    if ((metric->ordinal & per_ns_flag) != 0) return value * 1e9 * tiles;
    return is_same_on_each_tile_ ? value / tiles : value;
}

} // namespace gpum::intel
