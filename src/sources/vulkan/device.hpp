#pragma once

#include "sources/vulkan/functions.hpp"

#include <atomic>
#include <optional>
#include <string>

namespace gpum::vulkan {

// The application's device, and what the library may do with it.
struct LogicalDevice {
    explicit LogicalDevice(const gpum_vk_session_desc& desc);

    [[nodiscard]] const VkAllocationCallbacks* allocator() const {
        return allocation_callbacks ? &*allocation_callbacks : nullptr;
    }
    [[nodiscard]] bool has(gpum_vk_features feature) const { return (features & feature) != 0; }
    // Both fail if there is no such family.
    void check_family(uint32_t index) const;
    [[nodiscard]] const VkQueueFamilyProperties& family(uint32_t index) const;

    InstanceFunctions instance_vk;
    DeviceFunctions vk;
    VkPhysicalDevice physical_device;
    VkDevice handle;
    gpum_vk_features features;
    std::optional<VkAllocationCallbacks> allocation_callbacks;
    std::vector<VkQueueFamilyProperties> families;
    VkPhysicalDeviceMemoryProperties memory{};
    // The library takes at most a quarter of the memory allocations that the device allows.
    mutable std::atomic<int64_t> allocations_left{0};
    std::string name;
    float timestamp_period_ns = 1;
    bool can_read_device_clock = false;
    bool can_read_monotonic_clock = false;
    // Its host reads wait for the queue to be idle, and its timestamps wait for the work that follows them.
    bool is_lavapipe = false;
    bool needs_placeholder_pipelines = false;
};

} // namespace gpum::vulkan
