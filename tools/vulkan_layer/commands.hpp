// The device functions that the layer takes part in, and the next layer's of each.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string_view>

// Newer than some systems' headers. Each takes a command buffer and one structure.
using PFN_gpumCmdWithInfo = void(VKAPI_PTR*)(VkCommandBuffer, const void*);

// clang-format off
#define GPUM_DRAWS(X) X(vkCmdDraw) X(vkCmdDrawIndexed) X(vkCmdDrawIndirect) X(vkCmdDrawIndexedIndirect) \
    X(vkCmdDrawIndirectCount) X(vkCmdDrawIndirectCountKHR) X(vkCmdDrawIndirectCountAMD) \
    X(vkCmdDrawIndexedIndirectCount) X(vkCmdDrawIndexedIndirectCountKHR) X(vkCmdDrawIndexedIndirectCountAMD) \
    X(vkCmdDrawIndirectByteCountEXT) X(vkCmdDrawMultiEXT) X(vkCmdDrawMultiIndexedEXT)

#define GPUM_MESH_DRAWS(X) X(vkCmdDrawMeshTasksEXT) X(vkCmdDrawMeshTasksIndirectEXT) \
    X(vkCmdDrawMeshTasksIndirectCountEXT) X(vkCmdDrawMeshTasksNV) X(vkCmdDrawMeshTasksIndirectNV) \
    X(vkCmdDrawMeshTasksIndirectCountNV)

#define GPUM_DISPATCHES(X) X(vkCmdDispatch) X(vkCmdDispatchIndirect) X(vkCmdDispatchBase) X(vkCmdDispatchBaseKHR) \
    X(vkCmdTraceRaysKHR) X(vkCmdTraceRaysIndirectKHR) X(vkCmdTraceRaysIndirect2KHR) X(vkCmdTraceRaysNV) \
    X(vkCmdExecuteGeneratedCommandsNV) X(vkCmdCuLaunchKernelNVX)

#define GPUM_TRANSFERS(X) X(vkCmdCopyBuffer) X(vkCmdCopyBuffer2) X(vkCmdCopyBuffer2KHR) X(vkCmdCopyImage) \
    X(vkCmdCopyImage2) X(vkCmdCopyImage2KHR) X(vkCmdCopyBufferToImage) X(vkCmdCopyBufferToImage2) \
    X(vkCmdCopyBufferToImage2KHR) X(vkCmdCopyImageToBuffer) X(vkCmdCopyImageToBuffer2) X(vkCmdCopyImageToBuffer2KHR) \
    X(vkCmdBlitImage) X(vkCmdBlitImage2) X(vkCmdBlitImage2KHR) X(vkCmdResolveImage) X(vkCmdResolveImage2) \
    X(vkCmdResolveImage2KHR) X(vkCmdClearColorImage) X(vkCmdClearDepthStencilImage) X(vkCmdFillBuffer) \
    X(vkCmdUpdateBuffer) X(vkCmdBuildAccelerationStructuresKHR) X(vkCmdBuildAccelerationStructuresIndirectKHR) \
    X(vkCmdBuildAccelerationStructureNV) X(vkCmdCopyAccelerationStructureKHR) \
    X(vkCmdCopyAccelerationStructureToMemoryKHR) X(vkCmdCopyMemoryToAccelerationStructureKHR)

// They take time, but are no reason to measure a command buffer.
#define GPUM_BARRIERS(X) X(vkCmdPipelineBarrier) X(vkCmdPipelineBarrier2) X(vkCmdPipelineBarrier2KHR) X(vkCmdWaitEvents) \
    X(vkCmdWaitEvents2) X(vkCmdWaitEvents2KHR) X(vkCmdSetEvent) X(vkCmdSetEvent2) X(vkCmdSetEvent2KHR) \
    X(vkCmdResetQueryPool) X(vkCmdCopyQueryPoolResults) X(vkCmdWriteAccelerationStructuresPropertiesKHR)

#define GPUM_OTHER_FUNCTIONS(X) X(vkDestroyDevice) X(vkGetDeviceQueue) X(vkGetDeviceQueue2) X(vkCreateCommandPool) \
    X(vkDestroyCommandPool) X(vkResetCommandPool) X(vkAllocateCommandBuffers) X(vkFreeCommandBuffers) \
    X(vkBeginCommandBuffer) X(vkEndCommandBuffer) X(vkResetCommandBuffer) X(vkCreateRenderPass) \
    X(vkCreateRenderPass2) X(vkCreateRenderPass2KHR) X(vkDestroyRenderPass) X(vkCreateQueryPool) \
    X(vkDestroyQueryPool) X(vkCreateSwapchainKHR) X(vkSetDebugUtilsObjectNameEXT) X(vkQueueSubmit) X(vkQueueSubmit2) \
    X(vkQueueSubmit2KHR) X(vkQueuePresentKHR) X(vkQueueBeginDebugUtilsLabelEXT) X(vkQueueEndDebugUtilsLabelEXT) \
    X(vkCmdBeginDebugUtilsLabelEXT) X(vkCmdEndDebugUtilsLabelEXT) X(vkCmdDebugMarkerBeginEXT) \
    X(vkCmdDebugMarkerEndEXT) X(vkCmdBeginRenderPass) X(vkCmdBeginRenderPass2) X(vkCmdBeginRenderPass2KHR) \
    X(vkCmdNextSubpass) X(vkCmdNextSubpass2) X(vkCmdNextSubpass2KHR) X(vkCmdEndRenderPass) X(vkCmdEndRenderPass2) \
    X(vkCmdEndRenderPass2KHR) X(vkCmdBeginRendering) X(vkCmdBeginRenderingKHR) X(vkCmdEndRendering) \
    X(vkCmdEndRenderingKHR) X(vkCmdExecuteCommands) X(vkCmdBindPipeline) X(vkCmdBeginQuery) X(vkCmdEndQuery) \
    X(vkCmdBeginQueryIndexedEXT) X(vkCmdEndQueryIndexedEXT)

#define GPUM_NEWER_FUNCTIONS(X) X(vkCmdEndRendering2EXT) X(vkCmdEndRendering2KHR)
// clang-format on

#define GPUM_KNOWN_FUNCTIONS(X) \
    GPUM_DRAWS(X) GPUM_MESH_DRAWS(X) GPUM_DISPATCHES(X) GPUM_TRANSFERS(X) GPUM_BARRIERS(X) GPUM_OTHER_FUNCTIONS(X)

namespace layer {

struct Next {
    Next(PFN_vkGetDeviceProcAddr get, VkDevice device) : vkGetDeviceProcAddr(get) {
#define GPUM_FIND(name) name = reinterpret_cast<decltype(name)>(get(device, #name));
        GPUM_KNOWN_FUNCTIONS(GPUM_FIND)
        GPUM_NEWER_FUNCTIONS(GPUM_FIND)
#undef GPUM_FIND
    }

    PFN_vkGetDeviceProcAddr vkGetDeviceProcAddr;
#define GPUM_MEMBER(name) PFN_##name name;
    GPUM_KNOWN_FUNCTIONS(GPUM_MEMBER)
#undef GPUM_MEMBER
#define GPUM_MEMBER(name) PFN_gpumCmdWithInfo name;
    GPUM_NEWER_FUNCTIONS(GPUM_MEMBER)
#undef GPUM_MEMBER
};

// The first structure of that type in a chain, or null.
template <class Struct> const Struct* find_in_chain(const void* chain, VkStructureType type) {
    const auto* link = static_cast<const VkBaseInStructure*>(chain);
    while (link != nullptr && link->sType != type) link = link->pNext;
    return reinterpret_cast<const Struct*>(link);
}

// The loader's table, which a dispatchable object shares with its instance or device.
inline void* dispatch_key(const void* handle) { return *static_cast<void* const*>(handle); }

} // namespace layer
