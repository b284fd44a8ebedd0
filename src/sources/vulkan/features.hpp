#pragma once

#include "core/context.hpp"
#include "sources/vulkan/functions.hpp"

// What a GPU offers, what a selection needs of it, and what a device has enabled.
namespace gpum::vulkan {

class PhysicalDevice {
public:
    // `instance_version` bounds the Vulkan version that may be used.
    PhysicalDevice(const InstanceFunctions& vk, VkPhysicalDevice handle, uint32_t instance_version);

    [[nodiscard]] bool has_extension(std::string_view name) const;
    [[nodiscard]] std::vector<const char*> extensions_for(gpum_vk_features wanted) const;

    VkPhysicalDeviceProperties properties{};
    uint32_t api_version = 0;
    std::vector<VkQueueFamilyProperties> families;
    gpum_vk_features features = 0;

private:
    std::vector<VkExtensionProperties> extensions_;
};

std::vector<VkQueueFamilyProperties> queue_families(const InstanceFunctions& vk, VkPhysicalDevice handle);

gpum_vk_requirements requirements_for(const std::shared_ptr<Context>& context, const gpum_vk_requirements_desc& desc);
gpum_vk_features enabled_features(const VkDeviceCreateInfo& info);

} // namespace gpum::vulkan
