// Puts the library's resets, copies and fence around the application's batches.
#include "core/base/error.hpp"
#include "core/base/scratch_vector.hpp"
#include "sources/vulkan/backend.hpp"
#include "sources/vulkan/session.hpp"
#include "sources/vulkan/submission.hpp"

#include <utility>

namespace gpum::vulkan {
namespace {

using InFlight = VulkanSubmission::InFlight;

// One of the library's command buffers in a batch of its own, so that it delays none of the application's semaphores.
template <class Batch> struct OwnBatch;

template <> struct OwnBatch<VkSubmitInfo> {
    VkCommandBuffer commands;
    [[nodiscard]] VkSubmitInfo batch() const {
        return {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    }
};

template <> struct OwnBatch<VkSubmitInfo2> {
    explicit OwnBatch(VkCommandBuffer commands)
        : info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, commands} {}
    VkCommandBufferSubmitInfo info;
    [[nodiscard]] VkSubmitInfo2 batch() const {
        return {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1, .pCommandBufferInfos = &info};
    }
};

void append_commands(const VkSubmitInfo& batch, std::pmr::vector<void*>& out) {
    out.insert(out.end(), batch.pCommandBuffers, batch.pCommandBuffers + batch.commandBufferCount);
}

void append_commands(const VkSubmitInfo2& batch, std::pmr::vector<void*>& out) {
    for (const auto& info : std::span(batch.pCommandBufferInfos, batch.commandBufferInfoCount))
        out.push_back(info.commandBuffer);
}

// A copy of slots that nothing writes would hang the queue, and a second run would overwrite the first.
template <class Batch>
void check_each_runs_once(std::span<Recording* const> primaries, std::span<const Batch> batches) {
    ScratchVector<void*, 128> commands;
    for (const Batch& batch : batches) append_commands(batch, commands.items);
    std::ranges::sort(commands.items);
    for (size_t i = 0; i < primaries.size(); ++i) {
        const size_t runs = std::ranges::equal_range(commands.items, primaries[i]->traits.commands).size();
        if (runs == 1 || primaries[i]->traits.is_secondary) continue;
        fail(GPUM_ERROR_INVALID_PARAMETER, "The command buffer of recorder ", i,
             runs == 0 ? " is not in the submit."
                       : " is in the submit more than once. Submit each run in a call of its own.");
    }
}

VkResult submit_own(const LogicalDevice& device, VkQueue queue, VkCommandBuffer commands, VkFence fence) {
    const OwnBatch<VkSubmitInfo> own{commands};
    const VkSubmitInfo batch = own.batch();
    return device.vk.vkQueueSubmit(queue, commands != nullptr ? 1 : 0, &batch, fence);
}

// Submits the copy and the fence after the application's own call. The application's work stands whatever happens.
VkResult submit_tail(const LogicalDevice& device, VkQueue queue, VulkanSubmission& submission) {
    VkResult result = submit_own(device, queue, submission.after, submission.fence);
    if (result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST) {
        submission.after = nullptr;
        result = submit_own(device, queue, nullptr, submission.fence);
    }
    submission.in_flight = result == VK_SUCCESS ? InFlight::with_fence : InFlight::without_fence;
    return result == VK_ERROR_DEVICE_LOST ? result : VK_SUCCESS;
}

// On a lost device the work counts as run, so that its rows say what became of it.
void commit(Session& session, Submission& submission, VkResult result) {
    if (result == VK_ERROR_DEVICE_LOST) session.report_device_lost();
    session.commit(submission, result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST);
}

// For a submit with no recorders.
void check_unmeasured(Session& session, VkResult result) {
    if (result == VK_ERROR_DEVICE_LOST) session.report_device_lost();
    check(result, "The submit");
}

VulkanSubmission& prepare(const SubmitRequest& request) {
    auto& submission = static_cast<VulkanSubmission&>(
        request.session.prepare(request.queue, request.primaries, request.frame, request.late));
    if (request.session.is_device_lost()) {
        commit(request.session, submission, VK_ERROR_DEVICE_LOST);
        check(VK_ERROR_DEVICE_LOST, "An earlier call");
    }
    try {
        submission.record();
        configure_queue(request.queue, submission);
    } catch (...) {
        request.session.commit(submission, false);
        throw;
    }
    return submission;
}

void send_resets(const SubmitRequest& request, VulkanSubmission& submission) {
    if (submission.before == nullptr) return;
    const VkResult result = submit_own(device_of(request.session), request.queue,
                                       std::exchange(submission.before, nullptr), VK_NULL_HANDLE);
    if (result != VK_SUCCESS) commit(request.session, submission, result);
    check(result, "Submitting the query resets");
    submission.has_sent_resets = true;
}

template <class Batch, class Function>
void submit_with(Function queue_submit, const SubmitRequest& request, std::span<const Batch> batches, VkFence fence) {
    if (request.primaries.empty()) {
        return check_unmeasured(
            request.session, queue_submit(request.queue, static_cast<uint32_t>(batches.size()), batches.data(), fence));
    }
    check_each_runs_once(request.primaries, batches);
    ScratchVector<Batch, 16> all;
    all.items.reserve(batches.size() + 2);
    ScratchVector<VkPerformanceQuerySubmitInfoKHR, 16> pass_indices;
    pass_indices.items.reserve(batches.size());

    VulkanSubmission& submission = prepare(request);
    // The validation layer takes a counter's reset in the same call for one in the same command buffer.
    const auto is_of_counters = [](const SlotRange& range) { return range.pool->traits().passes != 0; };
    if (std::ranges::any_of(submission.resets, is_of_counters)) send_resets(request, submission);
    const OwnBatch<Batch> before{submission.before};
    const OwnBatch<Batch> after{submission.after};
    if (submission.before != nullptr) all.items.push_back(before.batch());
    for (const Batch& batch : batches) {
        Batch& copy = all.items.emplace_back(batch);
        if (submission.counter_pass == 0) continue;
        pass_indices.items.push_back(
            {VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR, batch.pNext, submission.counter_pass});
        copy.pNext = &pass_indices.items.back();
    }
    // One call takes one fence, so the application's pushes ours into a second.
    const bool has_own_fence = fence == VK_NULL_HANDLE && !submission.has_sent_resets;
    if (has_own_fence && submission.after != nullptr) all.items.push_back(after.batch());

    const VkResult result = queue_submit(request.queue, static_cast<uint32_t>(all.items.size()), all.items.data(),
                                         has_own_fence ? submission.fence : fence);
    if (result == VK_SUCCESS && has_own_fence) {
        submission.in_flight = InFlight::with_fence;
        return commit(request.session, submission, result);
    }
    if (result == VK_SUCCESS || submission.has_sent_resets) {
        commit_submit(request.session, request.queue, &submission, result);
    } else {
        commit(request.session, submission, result);
    }
    check(result, "The submit");
}

} // namespace

void submit(const SubmitRequest& request, std::span<const VkSubmitInfo> batches, VkFence fence) {
    submit_with(device_of(request.session).vk.vkQueueSubmit, request, batches, fence);
}

void submit(const SubmitRequest& request, std::span<const VkSubmitInfo2> batches, VkFence fence) {
    const PFN_vkQueueSubmit2 queue_submit = device_of(request.session).vk.vkQueueSubmit2;
    if (queue_submit == nullptr)
        fail(GPUM_ERROR_UNSUPPORTED, "The device has no vkQueueSubmit2. Enable synchronization2.");
    submit_with(queue_submit, request, batches, fence);
}

Submission* prepare_submit(const SubmitRequest& request) {
    backend_of(request.session);
    if (request.primaries.empty()) return nullptr;
    VulkanSubmission& submission = prepare(request);
    send_resets(request, submission);
    return &submission;
}

void commit_submit(Session& session, VkQueue queue, Submission* prepared, VkResult result) {
    if (prepared == nullptr) {
        if (result == VK_ERROR_DEVICE_LOST) check_unmeasured(session, result);
        return;
    }
    auto& submission = static_cast<VulkanSubmission&>(*prepared);
    // If the application's submit failed, the resets may still be running, and there is nothing to copy.
    if (result != VK_SUCCESS) submission.after = nullptr;
    if (result != VK_ERROR_DEVICE_LOST && submit_tail(device_of(session), queue, submission) == VK_ERROR_DEVICE_LOST) {
        result = VK_ERROR_DEVICE_LOST;
    }
    commit(session, submission, result);
    if (result == VK_ERROR_DEVICE_LOST) check(result, "The submit");
}

} // namespace gpum::vulkan
