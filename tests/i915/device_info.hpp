#pragma once

#include <i915_drm.h>

// The ioctls that describe the device and its kernel driver.
namespace i915 {

int get_version(drm_version& version);
int get_capability(drm_get_cap& capability);
int get_parameter(drm_i915_getparam& parameter);
int get_aperture(drm_i915_gem_get_aperture& aperture);
int get_context_parameter(drm_i915_gem_context_param& parameter);
int query(drm_i915_query& request);
int read_register(drm_i915_reg_read& request);

} // namespace i915
