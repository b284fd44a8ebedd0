#include "sources/vulkan/placeholder_pipelines.hpp"

#include <array>
#include <utility>

namespace gpum::vulkan {
namespace {

// clang-format off
constexpr auto empty_shaders = std::to_array<uint32_t>({
    0x07230203, 0x00010000, 0, 7, 0,  // SPIR-V 1.0, ids below 7
    0x00020011, 1,                    // OpCapability Shader
    0x0003000E, 0, 1,                 // OpMemoryModel Logical GLSL450
    0x0004000F, 5, 1, 'c',            // OpEntryPoint GLCompute %1 "c"
    0x0004000F, 0, 2, 'v',            // OpEntryPoint Vertex %2 "v"
    0x00060010, 1, 17, 1, 1, 1,       // OpExecutionMode %1 LocalSize 1 1 1
    0x00020013, 3,                    // %3 = OpTypeVoid
    0x00030021, 4, 3,                 // %4 = OpTypeFunction %3
    0x00050036, 3, 1, 0, 4, 0x000200F8, 5, 0x000100FD, 0x00010038, // %1 = a function that returns
    0x00050036, 3, 2, 0, 4, 0x000200F8, 6, 0x000100FD, 0x00010038, // %2 = another
});
// clang-format on

// Keeps what an earlier attempt made, and nothing of a call that fails.
template <class Handle, class Create> void create_once(Handle& handle, const char* call, Create create) {
    if (handle != VK_NULL_HANDLE) return;
    Handle created = VK_NULL_HANDLE;
    check(create(&created), call);
    handle = created;
}

} // namespace

void PlaceholderPipelines::create() {
    const DeviceFunctions& vk = device_.vk;
    VkDevice device = device_.handle;
    const VkAllocationCallbacks* const allocator = device_.allocator();

    const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = sizeof empty_shaders,
                                        .pCode = empty_shaders.data()};
    create_once(shaders_, "vkCreateShaderModule",
                [&](auto* out) { return vk.vkCreateShaderModule(device, &code, allocator, out); });

    // With no range, lavapipe would drop the constants that the application pushes before it binds its own pipeline.
    const VkPushConstantRange constants{VK_SHADER_STAGE_ALL, 0, 128};
    const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .pushConstantRangeCount = 1,
                                            .pPushConstantRanges = &constants};
    create_once(layout_, "vkCreatePipelineLayout",
                [&](auto* out) { return vk.vkCreatePipelineLayout(device, &layout, allocator, out); });

    const VkSubpassDescription subpass{};
    const VkRenderPassCreateInfo pass{
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, .subpassCount = 1, .pSubpasses = &subpass};
    create_once(pass_, "vkCreateRenderPass",
                [&](auto* out) { return vk.vkCreateRenderPass(device, &pass, allocator, out); });

    constexpr VkStructureType stage = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    const VkComputePipelineCreateInfo compute{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                              .stage = {stage, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT, shaders_, "c"},
                                              .layout = layout_};
    create_once(compute_, "vkCreateComputePipelines", [&](auto* out) {
        return vk.vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &compute, allocator, out);
    });

    const VkPipelineShaderStageCreateInfo vertex{stage, nullptr, 0, VK_SHADER_STAGE_VERTEX_BIT, shaders_, "v"};
    const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineRasterizationStateCreateInfo discard{.sType =
                                                             VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                                         .rasterizerDiscardEnable = VK_TRUE,
                                                         .lineWidth = 1};
    const VkGraphicsPipelineCreateInfo graphics{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                                .stageCount = 1,
                                                .pStages = &vertex,
                                                .pVertexInputState = &input,
                                                .pInputAssemblyState = &assembly,
                                                .pRasterizationState = &discard,
                                                .layout = layout_,
                                                .renderPass = pass_};
    create_once(graphics_, "vkCreateGraphicsPipelines", [&](auto* out) {
        return vk.vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &graphics, allocator, out);
    });
}

void PlaceholderPipelines::bind(VkCommandBuffer commands, VkQueueFlags queue_flags) {
    const std::scoped_lock lock(mutex_);
    create();
    if ((queue_flags & VK_QUEUE_COMPUTE_BIT) != 0)
        device_.vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, compute_);
    if ((queue_flags & VK_QUEUE_GRAPHICS_BIT) != 0)
        device_.vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, graphics_);
}

void PlaceholderPipelines::destroy() {
    const std::scoped_lock lock(mutex_);
    const auto destroy_one = [this](auto destroy_function, auto& handle) {
        if (handle != VK_NULL_HANDLE)
            destroy_function(device_.handle, std::exchange(handle, VK_NULL_HANDLE), device_.allocator());
    };
    destroy_one(device_.vk.vkDestroyPipeline, graphics_);
    destroy_one(device_.vk.vkDestroyPipeline, compute_);
    destroy_one(device_.vk.vkDestroyRenderPass, pass_);
    destroy_one(device_.vk.vkDestroyPipelineLayout, layout_);
    destroy_one(device_.vk.vkDestroyShaderModule, shaders_);
}

} // namespace gpum::vulkan
