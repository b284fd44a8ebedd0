#pragma once

#include "core/session/session_catalog.hpp"
#include "sources/vulkan/counters.hpp"

namespace gpum::vulkan {

struct MetricDefinition {
    const char* key; // Also its portable name.
    const char* symbol;
    VkQueryType query;
    VkQueryPipelineStatisticFlags statistic;
    gpum_vk_features features;
    VkQueueFlags queue; // The kind of queue that runs the counted work.
    bool allows_mesh_draws;
};

// In the order of an unfiltered catalogue.
std::span<const MetricDefinition> metric_definitions();

// What a catalogue is made for: a GPU, a device, or one of its queue families.
struct Capabilities {
    gpum_vk_features features = 0;
    bool features_were_chosen = false; // By the application, who could enable more.
    VkQueueFlags queue_flags = 0;
    bool has_timestamps = false;
};

Capabilities capabilities_of(std::span<const VkQueueFamilyProperties> families, gpum_vk_features features,
                             bool features_were_chosen);

// Only these can reset and copy queries.
inline bool manages_queries(VkQueueFlags flags) {
    return (flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) != 0;
}

// Without a backend they list and plan, but do not collect.
std::unique_ptr<Adapter> make_adapter(Capabilities capabilities, VulkanBackend* backend = nullptr);
std::vector<SourceFactory> source_factories(const std::shared_ptr<Context>& context, Capabilities capabilities,
                                            const GpuHandle& gpu, std::optional<uint32_t> family,
                                            VulkanBackend* backend = nullptr);

inline constexpr const char* source_name = "vulkan";

} // namespace gpum::vulkan
