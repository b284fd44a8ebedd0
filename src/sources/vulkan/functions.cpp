#include "sources/vulkan/functions.hpp"

#include "core/base/error.hpp"

namespace gpum::vulkan {
namespace {

template <class Get, class Handle, class Function>
bool load(Get get, Handle handle, Function& function, const char* name) {
    function = reinterpret_cast<Function>(get(handle, name));
    return function != nullptr;
}

template <class Get, class Handle, class Function>
void require(Get get, Handle handle, Function& function, const char* name) {
    if (!load(get, handle, function, name))
        fail(GPUM_ERROR_INVALID_PARAMETER, "The proc-address function has no ", name, ".");
}

} // namespace

InstanceFunctions::InstanceFunctions(PFN_vkGetInstanceProcAddr get, VkInstance instance) {
#define GPUM_VK_REQUIRE(name) require(get, instance, name, #name);
    GPUM_VK_INSTANCE_FUNCTIONS(GPUM_VK_REQUIRE)
#undef GPUM_VK_REQUIRE
    load(get, instance, vkGetPhysicalDeviceFeatures2, "vkGetPhysicalDeviceFeatures2");
    load(get, instance, vkGetPhysicalDeviceProperties2, "vkGetPhysicalDeviceProperties2");
    load(get, instance, vkEnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR,
         "vkEnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR");
    load(get, instance, vkGetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR,
         "vkGetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR");
}

DeviceFunctions::DeviceFunctions(PFN_vkGetDeviceProcAddr get, VkDevice device)
    : has_khr_calibration(load(get, device, vkGetCalibratedTimestampsEXT, "vkGetCalibratedTimestampsKHR")) {
#define GPUM_VK_REQUIRE(name) require(get, device, name, #name);
    GPUM_VK_DEVICE_FUNCTIONS(GPUM_VK_REQUIRE)
#undef GPUM_VK_REQUIRE
    // An extension's name is there only if it is enabled. Some drivers give a core name whatever the API version.
    if (!load(get, device, vkQueueSubmit2, "vkQueueSubmit2KHR")) load(get, device, vkQueueSubmit2, "vkQueueSubmit2");
    if (!load(get, device, vkResetQueryPool, "vkResetQueryPoolEXT"))
        load(get, device, vkResetQueryPool, "vkResetQueryPool");
    if (!has_khr_calibration) load(get, device, vkGetCalibratedTimestampsEXT, "vkGetCalibratedTimestampsEXT");
    load(get, device, vkAcquireProfilingLockKHR, "vkAcquireProfilingLockKHR");
    load(get, device, vkReleaseProfilingLockKHR, "vkReleaseProfilingLockKHR");
#define GPUM_VK_LOAD(name) has_intel_reports = has_intel_reports && load(get, device, name, #name);
    GPUM_VK_INTEL_FUNCTIONS(GPUM_VK_LOAD)
#undef GPUM_VK_LOAD
}

void check(VkResult result, std::string_view call) {
    if (result >= 0) return;
    switch (result) {
    case VK_ERROR_DEVICE_LOST:
        fail(GPUM_ERROR_DEVICE_LOST, call, " found the device lost. Destroy the session, then the device.");
    case VK_ERROR_OUT_OF_HOST_MEMORY: fail(GPUM_ERROR_OUT_OF_MEMORY, call, " ran out of host memory.");
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: fail(GPUM_ERROR_OUT_OF_MEMORY, call, " ran out of device memory.");
    default: fail(GPUM_ERROR_FAILED, call, " failed with VkResult ", int32_t{result}, ".");
    }
}

} // namespace gpum::vulkan
