#include "counters/triangles.hpp"

#include <array>

#include "triangle.frag.h"
#include "triangle.vert.h"

Triangles::Triangles(gpum_vk_features withheld, bool validates)
    : TestDevice(withheld, validates), owner_(resources_create(physical_device, device)) {
    image_ = make_image(owner_, VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, 64, 1);
    target_ = make_target(owner_, &image_, nullptr, 1, 0);
    const std::array stages{MAKE_STAGE(owner_, VERTEX_BIT, triangle_vert),
                            MAKE_STAGE(owner_, FRAGMENT_BIT, triangle_frag)};
    const pipeline_desc desc{make_bindings(owner_, nullptr, nullptr, 0).layout, stages.data(), 2, 0, &target_};
    pipeline_ = make_graphics_pipeline(owner_, &desc);
}

// The command buffers go first, because the session's profiling lock must outlast them.
void Triangles::close() {
    CHECK(vkQueueWaitIdle(queue) == VK_SUCCESS);
    if (owner_ != nullptr) resources_destroy(std::exchange(owner_, nullptr));
    if (session) CHECK(gpum_session_destroy(session, 60'000'000'000) == GPUM_SUCCESS);
}

void Triangles::start(const std::string& metrics, gpum_pass_mode mode) {
    session = gpumetrics::vulkan::create_session(context, {.enabled_features = features,
                                                           .instance = instance,
                                                           .physical_device = physical_device,
                                                           .device = device,
                                                           .get_instance_proc_addr = instance_functions,
                                                           .get_device_proc_addr = device_functions,
                                                           .metrics = metrics.c_str(),
                                                           .pass_mode = mode});
    reader = gpumetrics::Reader(session);
}

Recorded Triangles::record(const std::function<void()>& body, uint32_t flags) {
    commands = make_command_buffer(owner_, 0, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                        VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    CHECK_VK(vkBeginCommandBuffer(commands, &info));
    recorder =
        gpumetrics::vulkan::begin_recorder(session, commands, {.flags = GPUM_VK_RECORDER_COUNT | flags}).release();
    record_full_barrier(commands);
    record_first_use(commands, &image_);
    body();
    gpumetrics::check(gpum_recorder_end(recorder));
    CHECK_VK(vkEndCommandBuffer(commands));
    return {commands, recorder};
}

void Triangles::pass(const std::function<void()>& body, bool is_declared) {
    record_full_barrier(commands);
    if (is_declared) gpumetrics::check(gpum_vk_recorder_cut(recorder));
    record_begin_pass(commands, &target_, VK_SUBPASS_CONTENTS_INLINE);
    if (is_declared) gpumetrics::check(gpum_vk_recorder_enter_pass(recorder, 0, 0));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_);
    body();
    if (is_declared) gpumetrics::check(gpum_vk_recorder_cut(recorder));
    vkCmdEndRenderPass(commands);
    if (is_declared) gpumetrics::check(gpum_vk_recorder_leave_pass(recorder));
}

void Triangles::leaf(const char* name, const std::vector<uint32_t>& draws) {
    const Scope scope(recorder, name);
    pass([&] {
        for (const uint32_t triangles : draws) draw(triangles);
    });
}

void Triangles::run(const Recorded& recorded) {
    const VkSubmitInfo batch{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &recorded.commands};
    const auto desc = gpumetrics::sized<gpum_vk_submit_desc>({.recorder_count = 1, .recorders = &recorded.recorder});
    gpumetrics::check(gpum_vk_queue_submit(session, queue, 1, &batch, VK_NULL_HANDLE, &desc));
}

Rows Triangles::drain() {
    REQUIRE(session.wait(1min));
    Rows rows;
    rows.take_from(reader);
    return rows;
}

Rows Triangles::frame(const std::function<void()>& body, uint32_t flags) {
    run(record(body, flags));
    session.end_frame(next_frame++);
    return drain();
}
