#include "resources.h"

#include <stdio.h>
#include <stdlib.h>

enum { max_objects = 4096, max_bindings = 8, max_subpasses = 4 };

struct resources {
    VkDevice device;
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t count;
    struct {
        VkObjectType type;
        uint64_t handle;
    } objects[max_objects];
};

void check_vk(VkResult result, const char* call) {
    if (result >= 0) return;
    fprintf(stderr, "%s failed with VkResult %d\n", call, result);
    exit(EXIT_FAILURE);
}

resources* resources_create(VkPhysicalDevice physical_device, VkDevice device) {
    resources* owner = calloc(1, sizeof *owner);
    if (owner == NULL) abort();
    owner->device = device;
    vkGetPhysicalDeviceMemoryProperties(physical_device, &owner->memory);
    return owner;
}

void resources_adopt(resources* owner, VkObjectType type, uint64_t handle) {
    if (owner->count == max_objects) abort();
    owner->objects[owner->count].type = type;
    owner->objects[owner->count++].handle = handle;
}

/* Declares `name`, creates it from `info` and adopts it. */
#define CREATE(Type, TYPE, name, info)                               \
    Vk##Type name;                                                   \
    CHECK_VK(vkCreate##Type(owner->device, &(info), NULL, &(name))); \
    resources_adopt(owner, VK_OBJECT_TYPE_##TYPE, (uint64_t)(name))

#define DESTROY(Type, TYPE) \
    case VK_OBJECT_TYPE_##TYPE: vkDestroy##Type(owner->device, (Vk##Type)handle, NULL); break

void resources_destroy(resources* owner) {
    while (owner->count > 0) {
        const uint64_t handle = owner->objects[--owner->count].handle;
        switch (owner->objects[owner->count].type) {
            DESTROY(CommandPool, COMMAND_POOL);
            DESTROY(DescriptorPool, DESCRIPTOR_POOL);
            DESTROY(DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT);
            DESTROY(Fence, FENCE);
            DESTROY(Framebuffer, FRAMEBUFFER);
            DESTROY(Image, IMAGE);
            DESTROY(ImageView, IMAGE_VIEW);
            DESTROY(Pipeline, PIPELINE);
            DESTROY(PipelineLayout, PIPELINE_LAYOUT);
            DESTROY(RenderPass, RENDER_PASS);
            DESTROY(Sampler, SAMPLER);
            DESTROY(Semaphore, SEMAPHORE);
            DESTROY(ShaderModule, SHADER_MODULE);
        case VK_OBJECT_TYPE_DEVICE_MEMORY: vkFreeMemory(owner->device, (VkDeviceMemory)handle, NULL); break;
        default: abort();
        }
    }
    free(owner);
}

static void bind_memory(resources* owner, VkImage image) {
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(owner->device, image, &needs);
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
    /* Every image can have device-local memory. */
    while ((needs.memoryTypeBits >> info.memoryTypeIndex & 1) == 0 ||
           (owner->memory.memoryTypes[info.memoryTypeIndex].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) == 0) {
        ++info.memoryTypeIndex;
    }
    VkDeviceMemory memory;
    CHECK_VK(vkAllocateMemory(owner->device, &info, NULL, &memory));
    resources_adopt(owner, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory);
    CHECK_VK(vkBindImageMemory(owner->device, image, memory, 0));
}

square_image make_image(resources* owner, VkFormat format, VkImageUsageFlags usage, uint32_t size, uint32_t layers) {
    const VkImageCreateInfo image_info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                          .imageType = VK_IMAGE_TYPE_2D,
                                          .format = format,
                                          .extent = {size, size, 1},
                                          .mipLevels = 1,
                                          .arrayLayers = layers,
                                          .samples = VK_SAMPLE_COUNT_1_BIT,
                                          .usage = usage};
    CREATE(Image, IMAGE, image, image_info);
    bind_memory(owner, image);
    const VkImageAspectFlags aspect =
        format == VK_FORMAT_D16_UNORM ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    const VkImageViewCreateInfo view_info = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                             .image = image,
                                             .viewType =
                                                 layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D,
                                             .format = format,
                                             .subresourceRange = {aspect, 0, 1, 0, layers}};
    CREATE(ImageView, IMAGE_VIEW, view, view_info);
    return (square_image){image, view, format, aspect, size};
}

void record_first_use(VkCommandBuffer commands, const square_image* image) {
    const VkImageMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                          .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .image = image->image,
                                          .subresourceRange = {image->aspect, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                         0, NULL, 1, &barrier);
}

void record_full_barrier(VkCommandBuffer commands) {
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
}

render_target make_target(resources* owner, const square_image* color, const square_image* depth, uint32_t subpasses,
                          uint32_t view_mask) {
    const square_image* images[2] = {color != NULL ? color : depth, color != NULL ? depth : NULL};
    VkAttachmentDescription attachments[2];
    VkImageView views[2];
    uint32_t count = 0;
    for (; count < 2 && images[count] != NULL; ++count) {
        views[count] = images[count]->view;
        attachments[count] = (VkAttachmentDescription){.format = images[count]->format,
                                                       .samples = VK_SAMPLE_COUNT_1_BIT,
                                                       .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                       .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                                       .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                                                       .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    }
    if (count == 0 || subpasses > max_subpasses) abort();

    const VkAttachmentReference color_reference = {0, VK_IMAGE_LAYOUT_GENERAL};
    const VkAttachmentReference depth_reference = {count - 1, VK_IMAGE_LAYOUT_GENERAL};
    VkSubpassDescription descriptions[max_subpasses];
    VkSubpassDependency dependencies[max_subpasses];
    uint32_t view_masks[max_subpasses];
    for (uint32_t i = 0; i < subpasses; ++i) {
        descriptions[i] = (VkSubpassDescription){.colorAttachmentCount = color != NULL,
                                                 .pColorAttachments = &color_reference,
                                                 .pDepthStencilAttachment = depth != NULL ? &depth_reference : NULL};
        dependencies[i] = (VkSubpassDependency){i,
                                                i + 1,
                                                VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                                VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                                VK_ACCESS_MEMORY_WRITE_BIT,
                                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                                0};
        view_masks[i] = view_mask;
    }
    const VkRenderPassMultiviewCreateInfo multiview = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
                                                       .subpassCount = subpasses,
                                                       .pViewMasks = view_masks};
    const VkRenderPassCreateInfo pass_info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                              .pNext = view_mask != 0 ? &multiview : NULL,
                                              .attachmentCount = count,
                                              .pAttachments = attachments,
                                              .subpassCount = subpasses,
                                              .pSubpasses = descriptions,
                                              .dependencyCount = subpasses - 1,
                                              .pDependencies = dependencies};
    CREATE(RenderPass, RENDER_PASS, pass, pass_info);

    const uint32_t size = images[0]->size;
    const VkFramebufferCreateInfo framebuffer_info = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                                      .renderPass = pass,
                                                      .attachmentCount = count,
                                                      .pAttachments = views,
                                                      .width = size,
                                                      .height = size,
                                                      .layers = 1};
    CREATE(Framebuffer, FRAMEBUFFER, framebuffer, framebuffer_info);
    return (render_target){pass, framebuffer, size, color != NULL, depth != NULL};
}

void record_begin_pass(VkCommandBuffer commands, const render_target* target, VkSubpassContents contents) {
    const VkClearValue clears[2] = {{.color = {.float32 = {0, 0, 0, 1}}}, {.depthStencil = {1, 0}}};
    const VkRenderPassBeginInfo info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                        .renderPass = target->pass,
                                        .framebuffer = target->framebuffer,
                                        .renderArea = {.extent = {target->size, target->size}},
                                        .clearValueCount = target->has_color + target->has_depth,
                                        .pClearValues = target->has_color ? clears : clears + 1};
    vkCmdBeginRenderPass(commands, &info, contents);
}

bindings make_bindings(resources* owner, const VkDescriptorType* types, const VkDescriptorImageInfo* images,
                       uint32_t count) {
    if (count > max_bindings) abort();
    VkDescriptorSetLayoutBinding slots[max_bindings];
    VkDescriptorPoolSize sizes[max_bindings];
    for (uint32_t i = 0; i < count; ++i) {
        slots[i] = (VkDescriptorSetLayoutBinding){i, types[i], 1, VK_SHADER_STAGE_ALL, NULL};
        sizes[i] = (VkDescriptorPoolSize){types[i], 1};
    }
    const VkDescriptorSetLayoutCreateInfo set_info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                      .bindingCount = count,
                                                      .pBindings = count > 0 ? slots : NULL};
    CREATE(DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, set_layout, set_info);
    const VkPushConstantRange constants = {VK_SHADER_STAGE_ALL, 0, 16};
    const VkPipelineLayoutCreateInfo layout_info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                                    .setLayoutCount = 1,
                                                    .pSetLayouts = &set_layout,
                                                    .pushConstantRangeCount = 1,
                                                    .pPushConstantRanges = &constants};
    CREATE(PipelineLayout, PIPELINE_LAYOUT, layout, layout_info);
    bindings made = {layout, VK_NULL_HANDLE};
    if (count == 0) return made;

    const VkDescriptorPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                                  .maxSets = 1,
                                                  .poolSizeCount = count,
                                                  .pPoolSizes = sizes};
    CREATE(DescriptorPool, DESCRIPTOR_POOL, pool, pool_info);
    const VkDescriptorSetAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                                    .descriptorPool = pool,
                                                    .descriptorSetCount = 1,
                                                    .pSetLayouts = &set_layout};
    CHECK_VK(vkAllocateDescriptorSets(owner->device, &allocation, &made.set));
    for (uint32_t i = 0; i < count; ++i) {
        const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                            .dstSet = made.set,
                                            .dstBinding = i,
                                            .descriptorCount = 1,
                                            .descriptorType = types[i],
                                            .pImageInfo = &images[i]};
        vkUpdateDescriptorSets(owner->device, 1, &write, 0, NULL);
    }
    return made;
}

VkPipelineShaderStageCreateInfo make_stage(resources* owner, VkShaderStageFlagBits stage, const uint32_t* code,
                                           size_t bytes) {
    const VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = bytes, .pCode = code};
    CREATE(ShaderModule, SHADER_MODULE, module, info);
    return (VkPipelineShaderStageCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = stage,
                                             .module = module,
                                             .pName = "main"};
}

VkPipeline make_graphics_pipeline(resources* owner, const pipeline_desc* desc) {
    const render_target* target = desc->target;
    VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    for (uint32_t i = 0; i < desc->stage_count; ++i) {
        if (desc->stages[i].stage == VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT)
            topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    }
    const VkViewport viewport = {.width = (float)target->size, .height = (float)target->size, .maxDepth = 1};
    const VkRect2D scissor = {.extent = {target->size, target->size}};
    const VkPipelineColorBlendAttachmentState opaque = {.colorWriteMask = 0xF};
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = desc->next,
        .stageCount = desc->stage_count,
        .pStages = desc->stages,
        .pVertexInputState =
            &(VkPipelineVertexInputStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO},
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = topology},
        .pTessellationState =
            &(VkPipelineTessellationStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
                                                     .patchControlPoints = 3},
        .pViewportState =
            &(VkPipelineViewportStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                                 .viewportCount = 1,
                                                 .pViewports = &viewport,
                                                 .scissorCount = 1,
                                                 .pScissors = &scissor},
        .pRasterizationState =
            &(VkPipelineRasterizationStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1},
        .pMultisampleState =
            &(VkPipelineMultisampleStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pDepthStencilState = &(
            VkPipelineDepthStencilStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                                   .depthTestEnable = target->has_depth,
                                                   .depthWriteEnable = target->has_depth,
                                                   .depthCompareOp = VK_COMPARE_OP_LESS},
        .pColorBlendState =
            &(VkPipelineColorBlendStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                   .attachmentCount = target->has_color,
                                                   .pAttachments = &opaque},
        .layout = desc->layout,
        .renderPass = target->pass,
        .subpass = desc->subpass};
    VkPipeline pipeline;
    CHECK_VK(vkCreateGraphicsPipelines(owner->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    resources_adopt(owner, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline);
    return pipeline;
}

VkPipeline make_compute_pipeline(resources* owner, VkPipelineLayout layout, VkPipelineShaderStageCreateInfo stage) {
    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout};
    VkPipeline pipeline;
    CHECK_VK(vkCreateComputePipelines(owner->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    resources_adopt(owner, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline);
    return pipeline;
}

VkCommandBuffer make_command_buffer(resources* owner, uint32_t queue_family, VkCommandBufferLevel level) {
    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                               .queueFamilyIndex = queue_family};
    CREATE(CommandPool, COMMAND_POOL, pool, pool_info);
    const VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = pool,
                                              .level = level,
                                              .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK_VK(vkAllocateCommandBuffers(owner->device, &info, &commands));
    return commands;
}

VkFence make_fence(resources* owner, VkFenceCreateFlags flags) {
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, .flags = flags};
    CREATE(Fence, FENCE, fence, info);
    return fence;
}
