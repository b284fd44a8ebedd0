#pragma once

#include "vulkan_layer/device.hpp"

#include <span>

namespace layer {

// The program's submit, through the session. `next` is the function that it called.
VkResult submit(Device& device, PFN_vkQueueSubmit next, VkQueue queue, std::span<const VkSubmitInfo> batches,
                VkFence fence);
VkResult submit(Device& device, PFN_vkQueueSubmit2 next, VkQueue queue, std::span<const VkSubmitInfo2> batches,
                VkFence fence);

} // namespace layer
