#pragma once

#include "doubles/null_driver.hpp"

#include <gpumetrics/vulkan.hpp>

#include <array>
#include <span>

// A session on the null driver. Command buffer i of a submit must be the one that `begin(i)` recorded.
struct NullSession {
    explicit NullSession(const gpum_vk_session_desc& desc = null_driver::session_desc(),
                         const gpum_context_desc& context_desc = {})
        : context(context_desc), session(gpumetrics::vulkan::create_session(context, desc)), reader(session) {
        for (size_t i = 0; i < commands.size(); ++i) commands[i] = null_driver::handle<VkCommandBuffer>(i + 1);
    }

    gpum_recorder begin(size_t command_buffer = 0, uint32_t flags = 0) {
        return gpumetrics::vulkan::begin_recorder(session, commands.at(command_buffer), {.flags = flags}).release();
    }

    gpum_result submit(std::span<const gpum_recorder> recorders, uint64_t frame = 0, uintptr_t queue = 1) {
        const VkSubmitInfo batch{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                 .commandBufferCount = static_cast<uint32_t>(recorders.size()),
                                 .pCommandBuffers = commands.data()};
        const gpum_vk_submit_desc desc = gpumetrics::vulkan::submit_desc(recorders, frame);
        return gpum_vk_queue_submit(session, null_driver::handle<VkQueue>(queue), 1, &batch, VK_NULL_HANDLE, &desc);
    }

    // Ends the recorder, submits it and ends the frame.
    void finish_frame(gpum_recorder recorder, uint64_t frame) {
        gpumetrics::check(gpum_recorder_end(recorder));
        gpumetrics::check(submit({&recorder, 1}, frame));
        session.end_frame(frame);
    }

    gpumetrics::Context context;
    gpumetrics::Session session;
    gpumetrics::Reader reader;
    std::array<VkCommandBuffer, 64> commands{};
};
