// The objects that the layer follows, and queues.
#include "vulkan_layer/command_buffer.hpp"
#include "vulkan_layer/hooks.hpp"
#include "vulkan_layer/submit.hpp"

namespace layer {
namespace {

VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice handle, const VkAllocationCallbacks* allocator) {
    if (handle == nullptr) return;
    Device::of(handle).pools.for_each(
        [](VkCommandPool, const CommandPool& pool) { std::ranges::for_each(pool.buffers, CommandBuffer::remove); });
    Device::of(handle).finish();
    registry_of<void*, Device>().take(dispatch_key(handle))->next.vkDestroyDevice(handle, allocator);
}

VKAPI_ATTR void VKAPI_CALL get_queue(VkDevice handle, uint32_t family, uint32_t index, VkQueue* queue) {
    const Device& device = Device::of(handle);
    device.next.vkGetDeviceQueue(handle, family, index, queue);
    device.name_queue(*queue, family, index);
}

VKAPI_ATTR void VKAPI_CALL get_queue2(VkDevice handle, const VkDeviceQueueInfo2* info, VkQueue* queue) {
    const Device& device = Device::of(handle);
    device.next.vkGetDeviceQueue2(handle, info, queue);
    device.name_queue(*queue, info->queueFamilyIndex, info->queueIndex);
}

VKAPI_ATTR VkResult VKAPI_CALL create_pool(VkDevice handle, const VkCommandPoolCreateInfo* info,
                                           const VkAllocationCallbacks* allocator, VkCommandPool* pool) {
    Device& device = Device::of(handle);
    const VkResult result = device.next.vkCreateCommandPool(handle, info, allocator, pool);
    const bool is_protected = (info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT) != 0;
    if (is_protected && device.is_measured())
        device.process->say("Work on protected memory cannot be measured, and is left out.");
    if (result == VK_SUCCESS) {
        device.pools.add(*pool,
                         std::make_unique<CommandPool>(info->queueFamilyIndex,
                                                       !is_protected && device.is_measured(info->queueFamilyIndex)));
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL destroy_pool(VkDevice handle, VkCommandPool pool, const VkAllocationCallbacks* allocator) {
    Device& device = Device::of(handle);
    if (const auto known = device.pools.take(pool)) std::ranges::for_each(known->buffers, CommandBuffer::remove);
    device.next.vkDestroyCommandPool(handle, pool, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL reset_pool(VkDevice handle, VkCommandPool pool, VkCommandPoolResetFlags flags) {
    const Device& device = Device::of(handle);
    for (VkCommandBuffer buffer : device.pools.find(pool)->buffers) CommandBuffer::of(buffer).reset();
    return device.next.vkResetCommandPool(handle, pool, flags);
}

VKAPI_ATTR VkResult VKAPI_CALL allocate_buffers(VkDevice handle, const VkCommandBufferAllocateInfo* info,
                                                VkCommandBuffer* buffers) {
    Device& device = Device::of(handle);
    const VkResult result = device.next.vkAllocateCommandBuffers(handle, info, buffers);
    CommandPool& pool = *device.pools.find(info->commandPool);
    for (VkCommandBuffer buffer : std::span(buffers, result == VK_SUCCESS ? info->commandBufferCount : 0)) {
        pool.buffers.insert(buffer);
        CommandBuffer::add(device, pool, buffer, info->level);
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL free_buffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                                        const VkCommandBuffer* buffers) {
    const Device& device = Device::of(handle);
    for (VkCommandBuffer buffer : std::span(buffers, count)) {
        if (device.pools.find(pool)->buffers.erase(buffer) != 0) CommandBuffer::remove(buffer);
    }
    device.next.vkFreeCommandBuffers(handle, pool, count, buffers);
}

std::vector<uint32_t> view_masks_of(const VkRenderPassCreateInfo& info) {
    const auto* const views =
        find_in_chain<VkRenderPassMultiviewCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    return views != nullptr ? std::vector(views->pViewMasks, views->pViewMasks + views->subpassCount)
                            : std::vector<uint32_t>();
}

std::vector<uint32_t> view_masks_of(const VkRenderPassCreateInfo2& info) {
    std::vector<uint32_t> masks(info.subpassCount);
    std::ranges::transform(std::span(info.pSubpasses, info.subpassCount), masks.begin(),
                           &VkSubpassDescription2::viewMask);
    return masks;
}

template <auto Function, class Info>
VKAPI_ATTR VkResult VKAPI_CALL create_pass(VkDevice handle, const Info* info, const VkAllocationCallbacks* allocator,
                                           VkRenderPass* pass) {
    Device& device = Device::of(handle);
    const VkResult result = (device.next.*Function)(handle, info, allocator, pass);
    if (result == VK_SUCCESS) device.passes.add(*pass, std::make_unique<RenderPass>(view_masks_of(*info)));
    return result;
}

VKAPI_ATTR void VKAPI_CALL destroy_pass(VkDevice handle, VkRenderPass pass, const VkAllocationCallbacks* allocator) {
    Device& device = Device::of(handle);
    device.passes.take(pass);
    device.next.vkDestroyRenderPass(handle, pass, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL create_query_pool(VkDevice handle, const VkQueryPoolCreateInfo* info,
                                                 const VkAllocationCallbacks* allocator, VkQueryPool* pool) {
    Device& device = Device::of(handle);
    const VkResult result = device.next.vkCreateQueryPool(handle, info, allocator, pool);
    gpum_queries kind = 0;
    if (info->queryType == VK_QUERY_TYPE_OCCLUSION) kind = GPUM_QUERIES_OCCLUSION;
    if (info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS) kind = GPUM_QUERIES_STATISTICS;
    if (info->queryType == VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR ||
        info->queryType == VK_QUERY_TYPE_PERFORMANCE_QUERY_INTEL)
        kind = GPUM_QUERIES_COUNTERS;
    if (result == VK_SUCCESS && kind != 0) device.query_kinds.add(*pool, std::make_unique<gpum_queries>(kind));
    return result;
}

VKAPI_ATTR void VKAPI_CALL destroy_query_pool(VkDevice handle, VkQueryPool pool,
                                              const VkAllocationCallbacks* allocator) {
    Device& device = Device::of(handle);
    device.query_kinds.take(pool);
    device.next.vkDestroyQueryPool(handle, pool, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR* info,
                                                const VkAllocationCallbacks* allocator, VkSwapchainKHR* swapchain) {
    Device& device = Device::of(handle);
    device.note_window();
    return device.next.vkCreateSwapchainKHR(handle, info, allocator, swapchain);
}

VKAPI_ATTR VkResult VKAPI_CALL name_object(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT* info) {
    const Device& device = Device::of(handle);
    if (info->objectType == VK_OBJECT_TYPE_RENDER_PASS) {
        if (RenderPass* const pass = device.passes.find(std::bit_cast<VkRenderPass>(info->objectHandle)))
            pass->name = guest::fit_name(info->pObjectName != nullptr ? info->pObjectName : "");
    }
    return device.next.vkSetDebugUtilsObjectNameEXT != nullptr ? device.next.vkSetDebugUtilsObjectNameEXT(handle, info)
                                                               : VK_SUCCESS;
}

template <auto Function, class Batch>
VKAPI_ATTR VkResult VKAPI_CALL queue_submit(VkQueue queue, uint32_t count, const Batch* batches, VkFence fence) {
    Device& device = Device::of(queue);
    return submit(device, device.next.*Function, queue, std::span(batches, count), fence);
}

VKAPI_ATTR VkResult VKAPI_CALL present(VkQueue queue, const VkPresentInfoKHR* info) {
    Device& device = Device::of(queue);
    const VkResult result = device.next.vkQueuePresentKHR(queue, info);
    device.reach(guest::Frames::Cue::present);
    return result;
}

VKAPI_ATTR void VKAPI_CALL begin_queue_label(VkQueue queue, const VkDebugUtilsLabelEXT* label) {
    Device& device = Device::of(queue);
    if (device.is_per(GPUM_BOUNDARY_REGION))
        device.queue_of(queue).labels.push(queue_label, label_text(label->pLabelName), device.frames_ended());
    if (device.next.vkQueueBeginDebugUtilsLabelEXT != nullptr) device.next.vkQueueBeginDebugUtilsLabelEXT(queue, label);
}

VKAPI_ATTR void VKAPI_CALL end_queue_label(VkQueue queue) {
    Device& device = Device::of(queue);
    device.queue_of(queue).labels.pop(queue_label);
    if (device.next.vkQueueEndDebugUtilsLabelEXT != nullptr) device.next.vkQueueEndDebugUtilsLabelEXT(queue);
}

PFN_vkVoidFunction find_device_hook(std::string_view name) {
    GPUM_HOOK(vkGetDeviceProcAddr, get_device_proc_addr)
    GPUM_HOOK(vkDestroyDevice, destroy_device)
    GPUM_HOOK(vkGetDeviceQueue, get_queue)
    GPUM_HOOK(vkGetDeviceQueue2, get_queue2)
    GPUM_HOOK(vkCreateCommandPool, create_pool)
    GPUM_HOOK(vkDestroyCommandPool, destroy_pool)
    GPUM_HOOK(vkResetCommandPool, reset_pool)
    GPUM_HOOK(vkAllocateCommandBuffers, allocate_buffers)
    GPUM_HOOK(vkFreeCommandBuffers, free_buffers)
    GPUM_HOOK(vkCreateRenderPass, create_pass<&Next::vkCreateRenderPass>)
    GPUM_HOOK(vkCreateRenderPass2, create_pass<&Next::vkCreateRenderPass2>)
    GPUM_HOOK(vkCreateRenderPass2KHR, create_pass<&Next::vkCreateRenderPass2KHR>)
    GPUM_HOOK(vkDestroyRenderPass, destroy_pass)
    GPUM_HOOK(vkCreateQueryPool, create_query_pool)
    GPUM_HOOK(vkDestroyQueryPool, destroy_query_pool)
    GPUM_HOOK(vkCreateSwapchainKHR, create_swapchain)
    GPUM_HOOK(vkQueueSubmit, queue_submit<&Next::vkQueueSubmit>)
    GPUM_HOOK(vkQueueSubmit2, queue_submit<&Next::vkQueueSubmit2>)
    GPUM_HOOK(vkQueueSubmit2KHR, queue_submit<&Next::vkQueueSubmit2KHR>)
    GPUM_HOOK(vkQueuePresentKHR, present)
    return find_debug_hook(name);
}

} // namespace

PFN_vkVoidFunction find_debug_hook(std::string_view name) {
    GPUM_HOOK(vkSetDebugUtilsObjectNameEXT, name_object)
    GPUM_HOOK(vkQueueBeginDebugUtilsLabelEXT, begin_queue_label)
    GPUM_HOOK(vkQueueEndDebugUtilsLabelEXT, end_queue_label)
    return find_label_hook(name);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice device, const char* name) {
    Device& known = Device::of(device);
    const PFN_vkVoidFunction next = known.next.vkGetDeviceProcAddr(device, name);
    if (next == nullptr) return nullptr;
    PFN_vkVoidFunction hook = find_device_hook(name);
    if (hook == nullptr) hook = find_command_hook(name, known);
    if (hook == nullptr && may_take_time(name)) known.has_unseen_commands = true;
    return hook != nullptr ? hook : next;
}

} // namespace layer
