#pragma once

#include "core/catalog/adapter_source.hpp"

#include <gpumetrics/vulkan.h>

namespace gpum::vulkan {

struct MetricDefinition {
    const char* key; // Also its portable name.
    const char* name;
    const char* symbol;
    const char* unit;
    const char* description;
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

std::unique_ptr<Adapter> make_adapter(Capabilities capabilities);
std::shared_ptr<IMetricsSource> make_source(Capabilities capabilities);

inline constexpr const char* source_name = "vulkan";
inline constexpr const char* default_metrics = "gpu.duration";

} // namespace gpum::vulkan
