/* Plain Vulkan set-up, with nothing of gpumetrics in it. Any failure ends the program. */
#ifndef EXAMPLES_RESOURCES_H
#define EXAMPLES_RESOURCES_H

#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CHECK_VK(call) check_vk(call, #call)
void check_vk(VkResult result, const char* call);

/* Makes Vulkan objects, and destroys them all at the end. For one thread at a time. */
typedef struct resources resources;
resources* resources_create(VkPhysicalDevice physical_device, VkDevice device);
void resources_destroy(resources* owner);
/* Takes over an object of a type that the functions below make, a sampler or a semaphore. */
void resources_adopt(resources* owner, VkObjectType type, uint64_t handle);

/* Square, and always in the general layout once record_first_use has run. */
typedef struct square_image {
    VkImage image;
    VkImageView view;
    VkFormat format;
    VkImageAspectFlags aspect;
    uint32_t size;
} square_image;

square_image make_image(resources* owner, VkFormat format, VkImageUsageFlags usage, uint32_t size, uint32_t layers);
void record_first_use(VkCommandBuffer commands, const square_image* image);

/* Makes all earlier commands' writes visible to all later ones. */
void record_full_barrier(VkCommandBuffer commands);

/* A render pass that clears a colour image, a depth image or both, with its framebuffer. */
typedef struct render_target {
    VkRenderPass pass;
    VkFramebuffer framebuffer;
    uint32_t size;
    uint32_t has_color;
    uint32_t has_depth;
} render_target;

render_target make_target(resources* owner, const square_image* color, const square_image* depth, uint32_t subpasses,
                          uint32_t view_mask);
void record_begin_pass(VkCommandBuffer commands, const render_target* target, VkSubpassContents contents);

/* One descriptor set, whose binding i holds images[i], and 16 bytes of push constants for every stage. */
typedef struct bindings {
    VkPipelineLayout layout;
    VkDescriptorSet set;
} bindings;

bindings make_bindings(resources* owner, const VkDescriptorType* types, const VkDescriptorImageInfo* images,
                       uint32_t count);

VkPipelineShaderStageCreateInfo make_stage(resources* owner, VkShaderStageFlagBits stage, const uint32_t* code,
                                           size_t bytes);
#define MAKE_STAGE(owner, stage, code) make_stage(owner, VK_SHADER_STAGE_##stage, code, sizeof(code))

typedef struct pipeline_desc {
    VkPipelineLayout layout;
    const VkPipelineShaderStageCreateInfo* stages;
    uint32_t stage_count;
    uint32_t subpass;
    const render_target* target; /* With no pass in it, `next` describes dynamic rendering. */
    const void* next;
} pipeline_desc;

VkPipeline make_graphics_pipeline(resources* owner, const pipeline_desc* desc);
VkPipeline make_compute_pipeline(resources* owner, VkPipelineLayout layout, VkPipelineShaderStageCreateInfo stage);

/* In a pool of its own, so that any one thread may record it. Beginning it again resets it. */
VkCommandBuffer make_command_buffer(resources* owner, uint32_t queue_family, VkCommandBufferLevel level);
VkFence make_fence(resources* owner, VkFenceCreateFlags flags);

#ifdef __cplusplus
}
#endif

#endif
