#pragma once

#include "core/catalog/metric.hpp"

#include <span>

// Prototype options: declared by adapters, and spelled alike in every source's URIs.
namespace gpum {

Option disaggregation_option(uint32_t instance_count);
Option latency_option();
Option normalization_option(gpum_option_type type);

// These two check the values, and return them in the order in which the prototype declares its options.
std::vector<OptionValue> parse_options(const Metric& prototype, std::string_view query);
std::vector<OptionValue> resolve_options(const Metric& prototype, std::span<const gpum_option_value> values);

// "?key=value&key=value", or nothing.
std::string format_options(const Metric& prototype, std::span<const OptionValue> values);

} // namespace gpum
