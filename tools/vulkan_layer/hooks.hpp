#pragma once

#include "vulkan_layer/device.hpp"

#include <vulkan/vk_layer.h>

// For a lookup function with a parameter `name`. The hook may be a template that the signature completes.
#define GPUM_HOOK(function, ...) \
    if (name == #function)       \
        return reinterpret_cast<PFN_vkVoidFunction>(static_cast<decltype(Next::function)>(__VA_ARGS__));

namespace layer {

// Null where the layer has no hook, or needs none on that device.
PFN_vkVoidFunction find_command_hook(std::string_view name, const Device& device);
// For a function that has no hook: whether it may be a command that does work outside a pass.
bool may_take_time(std::string_view name);
// Those that a loader may look up on the instance.
PFN_vkVoidFunction find_label_hook(std::string_view name);
PFN_vkVoidFunction find_debug_hook(std::string_view name);

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice device, const char* name);

} // namespace layer
