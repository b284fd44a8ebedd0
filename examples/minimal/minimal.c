/* Measures one render pass that draws one triangle. */
#include "headless.h"
#include "resources.h"

#include <stdlib.h>

#include "triangle.frag.h"
#include "triangle.vert.h"

typedef struct triangle_pass {
    square_image image;
    render_target target;
    VkPipeline pipeline;
} triangle_pass;

static triangle_pass make_triangle_pass(resources* owner) {
    triangle_pass pass = {.image =
                              make_image(owner, VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, 64, 1)};
    pass.target = make_target(owner, &pass.image, NULL, 1, 0);
    const VkPipelineShaderStageCreateInfo stages[] = {MAKE_STAGE(owner, VERTEX_BIT, triangle_vert),
                                                      MAKE_STAGE(owner, FRAGMENT_BIT, triangle_frag)};
    const pipeline_desc desc = {.layout = make_bindings(owner, NULL, NULL, 0).layout,
                                .stages = stages,
                                .stage_count = 2,
                                .target = &pass.target};
    pass.pipeline = make_graphics_pipeline(owner, &desc);
    return pass;
}

static void draw(VkCommandBuffer cmd, const triangle_pass* pass) {
    record_first_use(cmd, &pass->image);
    record_begin_pass(cmd, &pass->target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, pass->pipeline);
    vkCmdDraw(cmd, 3, 1, 0, 0);
    vkCmdEndRenderPass(cmd);
}

int main(void) {
    gpum_context context = {0};
    check_gpum(gpum_context_create(NULL, &context));
    const headless_gpu gpu = headless_open(context, "gpu.duration,pipeline.*");
    resources* owner = resources_create(gpu.physical_device, gpu.device);
    const triangle_pass pass = make_triangle_pass(owner);
    VkCommandBuffer cmd = make_command_buffer(owner, gpu.queue_family, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    const VkCommandBufferBeginInfo begin_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    const VkSubmitInfo submit_info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &cmd};
    const uint64_t frame = 0;
    gpum_session session = {0};
    gpum_reader reader = {0};
    gpum_recorder recorder = {0};

    /* clang-format off */
    gpum_vk_session_desc desc = {.struct_size = sizeof desc, .instance = gpu.instance, .device = gpu.device,
        .physical_device = gpu.physical_device, .get_instance_proc_addr = vkGetInstanceProcAddr,
        .enabled_features = gpu.features, .metrics = "gpu.duration,pipeline.*"};
    /* clang-format on */
    check_gpum(gpum_vk_session_create(context, &desc, &session));
    check_gpum(gpum_session_create_reader(session, NULL, &reader));

    CHECK_VK(vkBeginCommandBuffer(cmd, &begin_info));
    gpum_vk_recorder_desc counting = {sizeof counting, GPUM_VK_RECORDER_COUNT, gpu.queue_family};
    check_gpum(gpum_vk_recorder_begin(session, cmd, &counting, &recorder));
    gpum_scope scope = gpum_scope_begin(recorder, "triangle");
    draw(cmd, &pass);
    gpum_scope_end(recorder, scope);
    check_gpum(gpum_recorder_end(recorder));
    CHECK_VK(vkEndCommandBuffer(cmd));

    gpum_vk_submit_desc submit = {sizeof submit, 1, &recorder, frame};
    check_gpum(gpum_vk_queue_submit(session, gpu.queue, 1, &submit_info, VK_NULL_HANDLE, &submit));
    check_gpum(gpum_session_end_frame(session, frame));

    /* A game would not wait: it would find these rows in a later frame's poll. */
    CHECK_VK(vkQueueWaitIdle(gpu.queue));
    print_results(reader);

    gpum_reader_destroy(reader);
    check_gpum(gpum_session_destroy(session, GPUM_WAIT_FOREVER));
    gpum_context_destroy(context);
    resources_destroy(owner);
    headless_close(&gpu);
    return EXIT_SUCCESS;
}
