#pragma once

#include <i915_drm.h>

#include <cstdint>
#include <optional>
#include <string>

// The metric sets that drivers have loaded. Only their GUIDs and boolean registers are kept.
namespace i915 {

// Returns the set's id.
int add_metric_set(const drm_i915_perf_oa_config& config);
int remove_metric_set(uint64_t id);
// What the set's B and C counts follow from.
std::optional<uint32_t> metric_set_key(uint64_t id);
// DRM_I915_QUERY_PERF_CONFIG, for the list's size or for one GUID. Returns the reply's length.
int query_metric_sets(const drm_i915_query_item& item);

} // namespace i915
