#pragma once

#include "core/catalog/metric.hpp"

#include <string_view>

namespace gpum {

inline constexpr const char* gpu_duration = "gpu.duration";

// A metric that means the same in every graphics API, with its name as its key. The caller adds the driver's part.
MetricSpec portable_metric(std::string_view name);
// Numbers such metrics in order, and sorts them into the groups of timestamps, statistics and occlusion.
std::vector<GroupSpec> portable_groups(std::vector<MetricSpec> metrics);

// A metric that is read over time. Its kind follows from its unit.
MetricSpec gauge(std::string key, std::string name, std::string unit, std::string description);
// One of those that mean the same for every vendor: `device.*`, `process.gpu_utilization` or `process.gpu_memory`.
// `detail` says how this driver measures it.
MetricSpec portable_gauge(std::string_view name, std::string_view detail);

// Whether a name or a pattern takes in any of those metrics, or of those gauges.
bool matches_portable_metric(std::string_view pattern);
bool matches_portable_gauge(std::string_view pattern);

} // namespace gpum
