#include "sources/nvidia/counter_catalog.hpp"

#include "core/catalog/options.hpp"
#include "core/catalog/portable.hpp"

namespace gpum::nvidia {
namespace {

constexpr std::array rollups{"sum", "avg", "min", "max"};
constexpr std::array bases{"elapsed", "active"};

Option choice(const char* symbol, std::span<const char* const> names) {
    Option option{GPUM_OPTION_VENDOR, symbol, GPUM_STORAGE_U32};
    for (uint64_t i = 0; i < names.size(); ++i) option.ranges.push_back({i, i, names[i]});
    return option;
}

// Each sample has its own busiest unit, so theirs do not make a window's: only sums and averages are sampled.
std::span<const char* const> rollups_for(bool is_sampled) { return std::span(rollups).first(is_sampled ? 2 : 4); }

std::vector<Option> options_of(uint32_t type, bool is_sampled) {
    if (type == cupti::ratio_type) return {choice("scale", std::array{"ratio", "percent"})};
    std::vector options{normalization_option(GPUM_OPTION_NORMALIZE_UTILIZATION),
                        choice("rollup", rollups_for(is_sampled)), choice("basis", bases)};
    if (type == cupti::throughput_type) return options;
    options.insert(options.begin(), {normalization_option(GPUM_OPTION_NORMALIZE_AVERAGE),
                                     normalization_option(GPUM_OPTION_NORMALIZE_RATE)});
    options.push_back(choice("per", std::array{"cycle"}));
    return options;
}

std::vector<Suffix> suffixes_of(uint32_t type, bool is_sampled) {
    if (type == cupti::ratio_type) return {{".ratio", ""}, {".pct", "scale=percent"}};
    std::vector<Suffix> suffixes;
    for (const char* rollup : rollups_for(is_sampled)) {
        const auto add = [&](const std::string& form, const std::string& options) {
            suffixes.push_back({concat(".", rollup, form), concat("rollup=", rollup, options)});
        };
        for (const char* basis : bases)
            add(concat(".pct_of_peak_sustained_", basis), concat("&normalize=utilization&basis=", basis));
        if (type == cupti::throughput_type) continue;
        for (const char* basis : bases) add(concat(".per_cycle_", basis), concat("&per=cycle&basis=", basis));
        add(".per_second", "&normalize=rate");
        add("", "");
    }
    return suffixes;
}

// What the options ask for.
struct Form {
    std::string_view normalize;
    std::string_view rollup;
    std::string_view basis;
    std::string_view per;
    std::string_view scale;
};

Form form_of(const Metric& prototype, std::span<const OptionValue> values) {
    const auto value_of = [&](std::string_view symbol) -> std::string_view {
        for (const OptionValue& given : values) {
            const Option& option = prototype.options[given.option];
            if (option.symbol == symbol)
                return std::ranges::find(option.ranges, given.value, &gpum_option_range::min)->name;
        }
        return {};
    };
    return {value_of("normalize"), value_of("rollup"), value_of("basis"), value_of("per"), value_of("scale")};
}

std::string suffix_for(const Metric& prototype, Form form) {
    if (prototype.ordinal == cupti::ratio_type) return form.scale == "percent" ? ".pct" : ".ratio";
    const bool is_share = form.normalize == "utilization" || prototype.ordinal == cupti::throughput_type;
    const auto refuse = [&](const char* why) { fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(prototype.uri), why); };
    if (form.normalize == "average" && !form.rollup.empty())
        refuse(" takes no rollup with normalize=average, which is rollup=avg.");
    if (!form.per.empty() && (is_share || form.normalize == "rate"))
        refuse(" cannot be per cycle as well as a rate or a utilization.");
    if (!form.basis.empty() && !is_share && form.per.empty())
        refuse(" takes a basis only with normalize=utilization or per=cycle.");

    if (form.rollup.empty()) form.rollup = is_share || form.normalize == "average" ? "avg" : "sum";
    if (form.basis.empty()) form.basis = bases.front();
    if (is_share) return concat(".", form.rollup, ".pct_of_peak_sustained_", form.basis);
    if (!form.per.empty()) return concat(".", form.rollup, ".per_cycle_", form.basis);
    return concat(".", form.rollup, form.normalize == "rate" ? ".per_second" : "");
}

// In the spelling of the other sources.
std::string unit_from(std::string_view given) {
    std::vector<std::string> parts;
    for (const std::string_view part : split(given, "/")) {
        constexpr auto known = std::to_array<std::pair<std::string_view, const char*>>(
            {{"byte", "bytes"}, {"nsecond", "ns"}, {"nanosecond", "ns"}, {"unitless", ""}});
        const auto* const found = std::ranges::find(known, part, [](const auto& entry) { return entry.first; });
        parts.emplace_back(found != known.end() ? found->second : part);
        // CUPTI joins a product's factors with nothing between them.
        for (const std::string_view factor : {"gpc_cycle", "l2_request"}) {
            std::string& text = parts.back();
            if (text != factor && text.starts_with(factor)) text.insert(factor.size(), "*");
            if (text != factor && text.ends_with(factor)) text.insert(text.size() - factor.size(), "*");
        }
    }
    return join(parts, "/");
}

} // namespace

CounterCatalog::CounterCatalog(Chip chip) : chip_(std::move(chip)), host_(chip_) {
    for (uint32_t type = 0; type < suffixes_.size(); ++type) suffixes_[type] = suffixes_of(type, is_sampled());
}

PassRules CounterCatalog::pass_rules() const {
    return {.asks_driver = true, .spreads_passes = !is_sampled(), .is_slow_to_answer = true};
}

std::vector<GroupSpec> CounterCatalog::groups() const {
    if (is_sampled()) return {};
    MetricSpec duration = portable_metric(gpu_duration);
    duration.is_from_timestamps = false;
    duration.symbol = duration.request = "gpu__time_duration.sum";
    return {{.name = "Time", .symbol = "time", .metrics = {duration}}};
}

// A prototype's `ordinal` is its type.
std::vector<PrototypeSpec> CounterCatalog::prototypes() const {
    const Cupti& call = *chip_.cupti;
    std::vector<PrototypeSpec> prototypes;
    for (uint32_t type = 0; type < suffixes_.size(); ++type) {
        const std::vector<Option> options = options_of(type, is_sampled());
        const cupti::GetBaseMetrics listed = call(cupti::GetBaseMetrics{.host = host_.handle, .type = type});
        for (const std::string& name : std::vector<std::string>(listed.names, listed.names + listed.count)) {
            MetricSpec metric{.key = name,
                              .name = name,
                              .symbol = name,
                              .request = name,
                              .suffixes = suffixes_[type],
                              .id = static_cast<uint32_t>(prototypes.size()),
                              .ordinal = type,
                              .categories =
                                  GPUM_CATEGORY_COMPUTE | (is_sampled() ? gpum_category{GPUM_CATEGORY_GRAPHICS} : 0U),
                              .storage = GPUM_STORAGE_F64,
                              .reach = is_sampled() ? GPUM_REACH_DEVICE : GPUM_REACH_SCOPE,
                              .needs_window = is_sampled()};
            const Metric base{std::move(metric)};
            Instance plain{.metric = base};
            specialize(base, plain);
            plain.metric.symbol = plain.metric.request = name;
            prototypes.push_back({std::move(static_cast<MetricSpec&>(plain.metric)), options});
        }
    }
    return prototypes;
}

void CounterCatalog::specialize(const Metric& prototype, Instance& instance) const {
    const std::string suffix = suffix_for(prototype, form_of(prototype, instance.options));
    Metric& metric = instance.metric;
    metric.symbol = metric.request = prototype.request + suffix;
    // CUPTI 12 wants a suffix here, and 13.1 leaves it out of the unit, so the plainest is asked for.
    const std::string plain = prototype.request + suffix_for(prototype, {});
    cupti::GetProperties properties{.host = host_.handle, .name = plain.c_str()};
    if (chip_.cupti->attempt(properties) != cupti::Result::success) {
        metric.unsupported_reason = concat("CUPTI has no ", in_quotes(metric.request), " on this chip.");
        return;
    }
    metric.description =
        trim(concat(or_empty(properties.description), " (hardware unit: ", or_empty(properties.hardware_unit), ")"));
    metric.unit = unit_from(or_empty(properties.unit));
    if (suffix.contains(".pct")) metric.unit = "percent";
    if (suffix.contains(".per_")) metric.unit += suffix.ends_with("second") ? "/s" : "/cycle";
    const bool adds_up = suffix == ".sum" || suffix == ".avg";
    metric.aggregation = adds_up ? GPUM_AGGREGATION_SUM : GPUM_AGGREGATION_MEAN;
    metric.kind = adds_up ? GPUM_KIND_COUNT : GPUM_KIND_GENERIC;
    if (metric.unit == "ns") metric.kind = GPUM_KIND_DURATION;
    // Only a share of the peak is bounded: a ratio of two counts may pass 100%.
    if (suffix.contains(".pct_of")) metric.kind = GPUM_KIND_PERCENT;
}

uint32_t CounterCatalog::passes_for(std::span<const Metric* const> metrics) {
    constexpr size_t most_remembered = 4096;
    std::vector<std::string> names;
    for (const Metric* metric : metrics) names.push_back(metric->request);
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    if (const auto known = known_passes_.find(names); known != known_passes_.end()) return known->second;
    uint32_t passes = CounterConfig(chip_, names).passes();
    // Samples cannot share out a set's passes, so their number is nothing for the planner to aim at.
    if (is_sampled() && names.size() > 1 && passes > 1) passes = 0;
    if (known_passes_.size() == most_remembered) known_passes_.clear();
    return known_passes_[std::move(names)] = passes;
}

} // namespace gpum::nvidia
