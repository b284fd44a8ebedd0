#pragma once

#include <gpumetrics/vulkan.h>

#include <string_view>
#include <vector>

namespace gpum::vulkan {

// clang-format off
#define GPUM_VK_INSTANCE_FUNCTIONS(X) \
    X(vkEnumerateDeviceExtensionProperties) X(vkGetDeviceProcAddr) X(vkGetPhysicalDeviceFeatures) \
    X(vkGetPhysicalDeviceMemoryProperties) X(vkGetPhysicalDeviceProperties) X(vkGetPhysicalDeviceQueueFamilyProperties)

#define GPUM_VK_DEVICE_FUNCTIONS(X) \
    X(vkAllocateCommandBuffers) X(vkAllocateMemory) X(vkBeginCommandBuffer) X(vkBindBufferMemory) X(vkCmdBeginQuery) \
    X(vkCmdCopyQueryPoolResults) X(vkCmdEndQuery) X(vkCmdPipelineBarrier) X(vkCmdResetQueryPool) X(vkCmdWriteTimestamp) \
    X(vkCreateBuffer) X(vkCreateCommandPool) X(vkCreateFence) X(vkCreateQueryPool) X(vkDestroyBuffer) \
    X(vkDestroyCommandPool) X(vkDestroyFence) X(vkDestroyQueryPool) X(vkEndCommandBuffer) X(vkFreeMemory) \
    X(vkGetBufferMemoryRequirements) X(vkGetFenceStatus) X(vkGetQueryPoolResults) X(vkMapMemory) X(vkQueueSubmit) \
    X(vkResetCommandPool) X(vkResetFences) X(vkWaitForFences) \
    X(vkCmdBindPipeline) X(vkCreateComputePipelines) X(vkCreateGraphicsPipelines) X(vkCreatePipelineLayout) \
    X(vkCreateRenderPass) X(vkCreateShaderModule) X(vkDestroyPipeline) X(vkDestroyPipelineLayout) \
    X(vkDestroyRenderPass) X(vkDestroyShaderModule)

#define GPUM_VK_INTEL_FUNCTIONS(X) \
    X(vkAcquirePerformanceConfigurationINTEL) X(vkInitializePerformanceApiINTEL) \
    X(vkQueueSetPerformanceConfigurationINTEL) X(vkReleasePerformanceConfigurationINTEL) \
    X(vkUninitializePerformanceApiINTEL)
// clang-format on

#define GPUM_VK_DECLARE(name) PFN_##name name = nullptr;

struct InstanceFunctions {
    // Fails if a Vulkan 1.0 function is missing.
    InstanceFunctions(PFN_vkGetInstanceProcAddr get, VkInstance instance);

    GPUM_VK_INSTANCE_FUNCTIONS(GPUM_VK_DECLARE)
    // Null if the instance lacks them.
    GPUM_VK_DECLARE(vkGetPhysicalDeviceFeatures2)
    GPUM_VK_DECLARE(vkGetPhysicalDeviceProperties2)
    // Callable only for a GPU that has their extension.
    GPUM_VK_DECLARE(vkEnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR)
    GPUM_VK_DECLARE(vkGetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR)
};

struct DeviceFunctions {
    DeviceFunctions(PFN_vkGetDeviceProcAddr get, VkDevice device);

    GPUM_VK_DEVICE_FUNCTIONS(GPUM_VK_DECLARE)
    // Under whichever of their names the device has, or null.
    GPUM_VK_DECLARE(vkQueueSubmit2)
    GPUM_VK_DECLARE(vkResetQueryPool)
    GPUM_VK_DECLARE(vkGetCalibratedTimestampsEXT)
    GPUM_VK_DECLARE(vkAcquireProfilingLockKHR)
    GPUM_VK_DECLARE(vkReleaseProfilingLockKHR)
    GPUM_VK_INTEL_FUNCTIONS(GPUM_VK_DECLARE)
    bool has_intel_reports = true;
    bool has_khr_calibration = false;
};

#undef GPUM_VK_DECLARE

// Fails, with the matching code, unless `result` is a success.
void check(VkResult result, std::string_view call);

// Vulkan's two-call idiom. `call(count, items)` returns a VkResult.
template <class T, class Call> std::vector<T> enumerate(Call call) {
    uint32_t count = 0;
    if (call(&count, nullptr) < 0) return {};
    std::vector<T> items(count);
    if (count == 0 || call(&count, items.data()) < 0) return {};
    items.resize(count);
    return items;
}

} // namespace gpum::vulkan
