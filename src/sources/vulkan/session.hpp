#pragma once

#include "core/session/session.hpp"

#include <gpumetrics/vulkan.h>

// Sessions, recorders and submits in Vulkan's terms.
namespace gpum::vulkan {

std::shared_ptr<Session> create_session(const std::shared_ptr<Context>& context, const gpum_vk_session_desc& desc);
std::shared_ptr<IMetricsSource> create_family_source(Session& session, uint32_t family);
void name_queue(Session& session, VkQueue queue, uint32_t family, const char* name);

Recorder& begin_recorder(Session& session, VkCommandBuffer commands, const gpum_vk_recorder_desc& desc);
void enter_pass(Recorder& recorder, uint32_t view_mask, uint32_t flags);

struct SubmitRequest {
    Session& session;
    VkQueue queue;
    std::span<Recording* const> primaries;
    uint64_t frame;
    LateParts late;
};

// After any failure but device loss, nothing of the application's was submitted.
void submit(const SubmitRequest& request, std::span<const VkSubmitInfo> batches, VkFence fence);
void submit(const SubmitRequest& request, std::span<const VkSubmitInfo2> batches, VkFence fence);

// Null if there are no primaries.
Submission* prepare_submit(const SubmitRequest& request);
void commit_submit(Session& session, VkQueue queue, Submission* prepared, VkResult result);

} // namespace gpum::vulkan
