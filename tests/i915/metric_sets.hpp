#pragma once

#include <i915_drm.h>

#include <cstdint>
#include <optional>
#include <string>

// The metric sets that drivers have loaded. Only their GUIDs are kept.
namespace i915 {

// Returns the set's id.
int add_metric_set(const drm_i915_perf_oa_config& config);
int remove_metric_set(uint64_t id);
std::optional<std::string> metric_set_guid(uint64_t id);

} // namespace i915
