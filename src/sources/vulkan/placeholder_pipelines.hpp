#pragma once

#include "sources/vulkan/device.hpp"

#include <mutex>

namespace gpum::vulkan {

// Empty pipelines for lavapipe 22, whose vkCmdBeginQuery applies pending push constants and uniform buffers through
// the bound pipeline, and crashes if that bind point has none. They are bound at the start of a command buffer, where
// the application has no state to lose.
class PlaceholderPipelines {
public:
    explicit PlaceholderPipelines(const LogicalDevice& device) : device_(device) {}

    // Any thread.
    void bind(VkCommandBuffer commands, VkQueueFlags queue_flags);
    void destroy();

private:
    void create();

    const LogicalDevice& device_;
    std::mutex mutex_;
    VkShaderModule shaders_ = VK_NULL_HANDLE;
    VkPipelineLayout layout_ = VK_NULL_HANDLE;
    VkRenderPass pass_ = VK_NULL_HANDLE;
    VkPipeline compute_ = VK_NULL_HANDLE;
    VkPipeline graphics_ = VK_NULL_HANDLE;
};

} // namespace gpum::vulkan
