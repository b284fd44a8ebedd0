#pragma once

#include "core/catalog/provider.hpp"
#include "sources/vulkan/functions.hpp"

#include <optional>

// Hardware counters through VK_KHR_performance_query.
namespace gpum::vulkan {

class VulkanBackend;

inline constexpr const char* counters_name = "vulkan.counters";

struct GpuHandle {
    InstanceFunctions vk;
    VkPhysicalDevice handle;
    std::shared_ptr<void> instance; // Keeps it alive, if it is the library's own.
};

// `features` are the GPU's, or those that the application chose.
Probe probe_counters(const GpuHandle& gpu, gpum_vk_features features, bool features_were_chosen);

// Lists one family's counters: by default, the first that has any. Without a backend it does not collect.
std::unique_ptr<Adapter> make_counters_adapter(const GpuHandle& gpu, std::optional<uint32_t> family = {},
                                               VulkanBackend* backend = nullptr);

} // namespace gpum::vulkan
