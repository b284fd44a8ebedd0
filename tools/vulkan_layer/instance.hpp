#pragma once

#include "vulkan_layer/commands.hpp"
#include "vulkan_layer/registry.hpp"

#include <atomic>

namespace layer {

class Instance {
public:
    // Once the instance exists, the loader's own lookup leads back to the top layer. So what the layer and the library
    // call is looked up now.
    Instance(VkInstance created, uint32_t version, PFN_vkGetInstanceProcAddr get, bool measured)
        : handle(created), api_version(version), is_measured(measured), get_(get) {
        for (const char* name :
             {"vkDestroyInstance", "vkEnumerateDeviceExtensionProperties", "vkGetPhysicalDeviceFeatures",
              "vkGetPhysicalDeviceFeatures2", "vkGetPhysicalDeviceProperties", "vkGetPhysicalDeviceProperties2",
              "vkGetPhysicalDeviceMemoryProperties", "vkGetPhysicalDeviceQueueFamilyProperties",
              "vkGetPhysicalDeviceSurfaceSupportKHR", "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT",
              "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR",
              "vkGetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR",
              "vkEnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR"})
            next_[name] = get(created, name);
    }

    // Null for an instance that is still being created.
    static Instance* of(const void* dispatchable) {
        return registry_of<void*, Instance>().find(dispatch_key(dispatchable));
    }

    static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL next_proc_addr(VkInstance instance, const char* name) {
        return of(instance)->next<PFN_vkVoidFunction>(name);
    }

    template <class Function> Function next(const char* name) const {
        const auto known = next_.find(name);
        return reinterpret_cast<Function>(known != next_.end() ? known->second : get_(handle, name));
    }

    VkInstance handle;
    const uint32_t api_version;
    const bool is_measured;
    std::atomic<bool> has_surface{false};

private:
    const PFN_vkGetInstanceProcAddr get_;
    std::unordered_map<std::string_view, PFN_vkVoidFunction> next_;
};

} // namespace layer
