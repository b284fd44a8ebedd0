#include "sources/vulkan/device.hpp"

#include "core/base/error.hpp"
#include "sources/vulkan/features.hpp"

#include <algorithm>

namespace gpum::vulkan {
namespace {

std::vector<VkTimeDomainEXT> time_domains(const gpum_vk_session_desc& desc, bool is_khr) {
    const auto list = reinterpret_cast<PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT>(
        desc.get_instance_proc_addr(desc.instance, is_khr ? "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR"
                                                          : "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT"));
    if (list == nullptr) return {};
    return enumerate<VkTimeDomainEXT>(
        [&](uint32_t* count, VkTimeDomainEXT* out) { return list(desc.physical_device, count, out); });
}

} // namespace

LogicalDevice::LogicalDevice(const gpum_vk_session_desc& desc)
    : instance_vk(desc.get_instance_proc_addr, desc.instance),
      vk(desc.get_device_proc_addr != nullptr ? desc.get_device_proc_addr : instance_vk.vkGetDeviceProcAddr,
         desc.device),
      physical_device(desc.physical_device), handle(desc.device), features(desc.enabled_features),
      families(queue_families(instance_vk, desc.physical_device)) {
    check_flags("`enabled_features`", features, (GPUM_VK_FEATURE_INTEL_REPORTS << 1U) - 1);
    if (has(GPUM_VK_FEATURE_DEVICE_GROUP)) {
        fail(GPUM_ERROR_UNSUPPORTED, "A device made of several physical devices cannot be measured.");
    }
    if (has(GPUM_VK_FEATURE_HOST_QUERY_RESET) && vk.vkResetQueryPool == nullptr) {
        fail(GPUM_ERROR_INVALID_PARAMETER,
             "`enabled_features` has host query reset, but the device has no vkResetQueryPool.");
    }
    if (has(GPUM_VK_FEATURE_COUNTERS) &&
        (vk.vkAcquireProfilingLockKHR == nullptr || vk.vkReleaseProfilingLockKHR == nullptr)) {
        fail(GPUM_ERROR_INVALID_PARAMETER,
             "`enabled_features` has counters, but the device has not enabled VK_KHR_performance_query.");
    }
    if (has(GPUM_VK_FEATURE_INTEL_REPORTS) && !vk.has_intel_reports) {
        fail(GPUM_ERROR_INVALID_PARAMETER,
             "`enabled_features` has Intel's reports, but the device has not enabled VK_INTEL_performance_query.");
    }
    if (has(GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS)) {
        if (vk.vkGetCalibratedTimestampsEXT == nullptr) {
            fail(GPUM_ERROR_INVALID_PARAMETER,
                 "`enabled_features` has calibrated timestamps, but the device has neither extension enabled.");
        }
        const std::vector<VkTimeDomainEXT> domains = time_domains(desc, vk.has_khr_calibration);
        can_read_device_clock = std::ranges::count(domains, VK_TIME_DOMAIN_DEVICE_EXT) > 0;
        can_read_monotonic_clock = std::ranges::count(domains, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT) > 0;
    }
    if (desc.allocator != nullptr) allocation_callbacks = *desc.allocator;

    VkPhysicalDeviceProperties properties{};
    instance_vk.vkGetPhysicalDeviceProperties(desc.physical_device, &properties);
    instance_vk.vkGetPhysicalDeviceMemoryProperties(desc.physical_device, &memory);
    name = text_of(properties.deviceName);
    allocations_left = properties.limits.maxMemoryAllocationCount / 4;
    // Driver ids need Vulkan 1.2, which the application's instance may not have asked for.
    is_lavapipe = properties.vendorID == VK_VENDOR_ID_MESA && properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    // Its driver version is no guide: it was 1 for years.
    needs_placeholder_pipelines = is_lavapipe && properties.apiVersion < VK_MAKE_API_VERSION(0, 1, 3, 255);
    if (properties.limits.timestampPeriod > 0) {
        timestamp_period_ns = properties.limits.timestampPeriod;
    } else {
        for (VkQueueFamilyProperties& untimed : families) untimed.timestampValidBits = 0;
    }
}

void LogicalDevice::check_family(uint32_t index) const { check_index("Queue family", index, families.size()); }

const VkQueueFamilyProperties& LogicalDevice::family(uint32_t index) const {
    check_family(index);
    return families[index];
}

} // namespace gpum::vulkan
