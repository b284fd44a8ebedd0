#pragma once

#include <gpumetrics/vulkan.h>

// A Vulkan driver that does nothing, takes no lock and finishes at once. Each timestamp that is read is one tick after
// the one before, and each count is 1. It has no memory, so results that need a copy are dropped.
namespace null_driver {

PFN_vkVoidFunction get_proc_addr(VkInstance instance, const char* name);

// A handle of any type that is not null.
template <class Handle> Handle handle(uintptr_t number = 1) { return reinterpret_cast<Handle>(number * 16); }

template <class Function> Function function(const char* name) {
    return reinterpret_cast<Function>(get_proc_addr(nullptr, name));
}

inline gpum_vk_session_desc session_desc(const char* metrics = nullptr) {
    return {.struct_size = sizeof(gpum_vk_session_desc),
            .enabled_features = GPUM_VK_FEATURE_PIPELINE_STATISTICS | GPUM_VK_FEATURE_PRECISE_OCCLUSION |
                                GPUM_VK_FEATURE_HOST_QUERY_RESET,
            .instance = handle<VkInstance>(),
            .physical_device = handle<VkPhysicalDevice>(),
            .device = handle<VkDevice>(),
            .get_instance_proc_addr = get_proc_addr,
            .metrics = metrics};
}

} // namespace null_driver
