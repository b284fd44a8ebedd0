#pragma once

#include "core/catalog/provider.hpp"
#include "sources/opengl/driver.hpp"

#include <functional>
#include <optional>

namespace gpum::opengl {

// The GPUs that EGL has, reached with no window.
struct HeadlessGpu {
    uint32_t index;       // Among EGL's devices.
    std::string drm_file; // Empty for a software renderer.
    std::shared_ptr<const Driver> driver;
};

// Visits each GPU, or the one with that index, while a context on it is current. That happens on a thread of its own,
// so that the caller's context is not disturbed. The probe says why there was none to visit.
Probe visit_headless(std::optional<uint32_t> index, const std::function<void(const HeadlessGpu&)>& visit);

} // namespace gpum::opengl
