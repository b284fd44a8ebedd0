#include "core/catalog/options.hpp"

#include "core/base/enum_names.hpp"
#include "core/base/error.hpp"

#include <algorithm>
#include <optional>

namespace gpum {
namespace {

const gpum_option_range* range_holding(const Option& option, uint64_t value) {
    const auto range = std::ranges::find_if(
        option.ranges, [value](const gpum_option_range& legal) { return legal.min <= value && value <= legal.max; });
    return range == option.ranges.end() ? nullptr : &*range;
}

std::string spell(const Option& option, uint64_t value) {
    const gpum_option_range* range = range_holding(option, value);
    return concat(option.symbol, "=", range != nullptr && *range->name != '\0' ? range->name : concat(value));
}

[[noreturn]] void refuse(const Metric& prototype, std::string_view given) {
    std::vector<std::string> legal;
    for (const Option& option : prototype.options) {
        for (const gpum_option_range& range : option.ranges) {
            legal.push_back(concat(spell(option, range.min), range.max > range.min ? concat("..", range.max) : ""));
        }
    }
    fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(prototype.uri), " does not take the option ", in_quotes(given),
         ". It takes ", legal.empty() ? "none" : join(legal, ", "), ".");
}

std::optional<uint64_t> parse_value(const Option& option, const std::string& text) {
    for (const gpum_option_range& range : option.ranges) {
        if (!text.empty() && lower(range.name) == text) return range.min;
    }
    const std::optional<uint64_t> number = to_number<uint64_t>(text);
    const gpum_option_range* range = number ? range_holding(option, *number) : nullptr;
    return range != nullptr && *range->name == '\0' ? number : std::nullopt;
}

OptionValue parse_option(const Metric& prototype, std::string_view assignment) {
    const size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) refuse(prototype, assignment);
    const std::string key = lower(trim(assignment.substr(0, equals)));
    const std::string text = lower(trim(assignment.substr(equals + 1)));
    for (uint32_t i = 0; i < prototype.options.size(); ++i) {
        if (lower(prototype.options[i].symbol) != key) continue;
        if (const auto value = parse_value(prototype.options[i], text)) return {i, *value};
    }
    refuse(prototype, assignment);
}

OptionValue resolve_option(const Metric& prototype, const gpum_option_value& given) {
    const bool is_vendor = given.type == GPUM_OPTION_VENDOR;
    const std::string symbol =
        is_vendor ? lower(or_empty(given.symbol)) : names::of_value(names::option_types, given.type);
    for (uint32_t i = 0; i < prototype.options.size(); ++i) {
        const Option& option = prototype.options[i];
        if (option.type != given.type || (is_vendor && lower(option.symbol) != symbol)) continue;
        if (range_holding(option, given.value) != nullptr) return {i, given.value};
    }
    refuse(prototype, concat(symbol, "=", given.value));
}

std::vector<OptionValue> in_declared_order(const Metric& prototype, std::vector<OptionValue> values) {
    std::ranges::sort(values, {}, &OptionValue::option);
    for (size_t a = 0; a < values.size(); ++a) {
        for (size_t b = a + 1; b < values.size(); ++b) {
            const Option& first = prototype.options[values[a].option];
            const Option& second = prototype.options[values[b].option];
            if (first.symbol != second.symbol) continue;
            fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(prototype.uri), " cannot take both ",
                 spell(first, values[a].value), " and ", spell(second, values[b].value), ". Select it once for each.");
        }
    }
    return values;
}

} // namespace

Option disaggregation_option(uint32_t instance_count) {
    return {GPUM_OPTION_DISAGGREGATION, "disaggregation", GPUM_STORAGE_U32, {{0, instance_count - 1, ""}}};
}

Option latency_option() { return {GPUM_OPTION_LATENCY, "latency", GPUM_STORAGE_U32, {{1, 1, ""}}}; }

Option normalization_option(gpum_option_type type) {
    return {type, "normalize", GPUM_STORAGE_U32, {{1, 1, names::of_value(names::option_types, type)}}};
}

std::vector<OptionValue> parse_options(const Metric& prototype, std::string_view query) {
    std::vector<OptionValue> values;
    for (const std::string_view assignment : split(query, "&")) values.push_back(parse_option(prototype, assignment));
    return in_declared_order(prototype, std::move(values));
}

std::vector<OptionValue> resolve_options(const Metric& prototype, std::span<const gpum_option_value> values) {
    std::vector<OptionValue> resolved;
    for (const gpum_option_value& given : values) resolved.push_back(resolve_option(prototype, given));
    return in_declared_order(prototype, std::move(resolved));
}

std::string format_options(const Metric& prototype, std::span<const OptionValue> values) {
    std::string query;
    for (const OptionValue& value : values) {
        query += concat(query.empty() ? "?" : "&", spell(prototype.options[value.option], value.value));
    }
    return query;
}

} // namespace gpum
