#include "sources/vulkan/submission.hpp"

#include "sources/vulkan/backend.hpp"
#include "sources/vulkan/metrics.hpp"

namespace gpum::vulkan {
namespace {

constexpr VkQueryResultFlags result_flags = VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;
constexpr VkDeviceSize word_bytes = sizeof(uint64_t);

} // namespace

VulkanSubmission::VulkanSubmission(const LogicalDevice& device, uint32_t family)
    : device_(device), family_(family), readback_(device) {}

VulkanSubmission::~VulkanSubmission() {
    // Only a lost device leaves a fence unsignalled here. Its work still counts as pending until a wait has returned,
    // which it does in finite time.
    constexpr uint64_t lost_device_timeout_ns = 1'000'000'000;
    if (in_flight == InFlight::with_fence && outcome == GPUM_STATUS_DEVICE_LOST) {
        device_.vk.vkWaitForFences(device_.handle, 1, &fence, VK_TRUE, lost_device_timeout_ns);
    }
    if (fence != VK_NULL_HANDLE) device_.vk.vkDestroyFence(device_.handle, fence, device_.allocator());
    if (command_pool_ != VK_NULL_HANDLE)
        device_.vk.vkDestroyCommandPool(device_.handle, command_pool_, device_.allocator());
}

void VulkanSubmission::reset_fence() {
    if (fence != VK_NULL_HANDLE) return check(device_.vk.vkResetFences(device_.handle, 1, &fence), "vkResetFences");
    const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence created = VK_NULL_HANDLE;
    check(device_.vk.vkCreateFence(device_.handle, &info, device_.allocator(), &created), "vkCreateFence");
    fence = created;
}

void VulkanSubmission::reset_commands() {
    const DeviceFunctions& vk = device_.vk;
    if (command_pool_ == VK_NULL_HANDLE) {
        const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                           VK_COMMAND_POOL_CREATE_TRANSIENT_BIT, family_};
        VkCommandPool created = VK_NULL_HANDLE;
        check(vk.vkCreateCommandPool(device_.handle, &info, device_.allocator(), &created), "vkCreateCommandPool");
        command_pool_ = created;
    }
    if (command_buffers_[0] != nullptr)
        return check(vk.vkResetCommandPool(device_.handle, command_pool_, 0), "vkResetCommandPool");
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, command_pool_,
                                           VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                           static_cast<uint32_t>(command_buffers_.size())};
    check(vk.vkAllocateCommandBuffers(device_.handle, &info, command_buffers_.data()), "vkAllocateCommandBuffers");
}

VkCommandBuffer VulkanSubmission::begin(size_t which) {
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                        VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(device_.vk.vkBeginCommandBuffer(command_buffers_[which], &info), "vkBeginCommandBuffer");
    return command_buffers_[which];
}

void VulkanSubmission::record_resets() {
    before = begin(0);
    for (const SlotRange& range : resets) {
        device_.vk.vkCmdResetQueryPool(before, query_pool_of(range.first), range.first.index, range.count);
    }
    check(device_.vk.vkEndCommandBuffer(before), "vkEndCommandBuffer");
}

void VulkanSubmission::record_copies() {
    // Without the memory the work still runs, and its values are dropped.
    words = readback_.clear(word_count);
    if (words.empty()) return;
    after = begin(1);
    for (const SlotRange& range : reads) {
        // Without WAIT some drivers copy nothing. With it, one unwritten slot hangs the queue.
        device_.vk.vkCmdCopyQueryPoolResults(
            after, query_pool_of(range.first), range.first.index, range.count, readback_.handle(),
            range.first_word * word_bytes, range.words_per_slot * word_bytes, result_flags | VK_QUERY_RESULT_WAIT_BIT);
    }
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                  VK_ACCESS_HOST_READ_BIT};
    device_.vk.vkCmdPipelineBarrier(after, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host,
                                    0, nullptr, 0, nullptr);
    check(device_.vk.vkEndCommandBuffer(after), "vkEndCommandBuffer");
}

void VulkanSubmission::record() {
    in_flight = InFlight::nothing;
    before = after = nullptr;
    reset_fence();

    // A reusable recorder's slots may be in use by its last submit and wanted by its next, so only the queue may
    // touch them.
    const bool queue_can = !resets.empty() && manages_queries(device_.families[family_].queueFlags);
    const bool resets_on_queue = queue_can && (has_reusable || !device_.has(GPUM_VK_FEATURE_HOST_QUERY_RESET));
    copies_results_ = queue_can && (has_reusable || device_.is_lavapipe);
    if (resets_on_queue || copies_results_) reset_commands();

    if (resets_on_queue) {
        record_resets();
    } else {
        for (const SlotRange& range : resets) {
            device_.vk.vkResetQueryPool(device_.handle, query_pool_of(range.first), range.first.index, range.count);
        }
    }
    if (copies_results_) record_copies();
}

Submission::Progress VulkanSubmission::poll() {
    if (in_flight != InFlight::with_fence)
        return in_flight == InFlight::nothing ? Progress::finished : Progress::unknown;
    switch (device_.vk.vkGetFenceStatus(device_.handle, fence)) {
    case VK_SUCCESS: return Progress::finished;
    case VK_ERROR_DEVICE_LOST: return Progress::lost;
    default: return Progress::running;
    }
}

Readout VulkanSubmission::read_on_host() {
    use_host_words();
    Readout readout = Readout::complete;
    for (const SlotRange& range : reads) {
        const std::span<uint64_t> results = words.subspan(range.first_word, size_t{range.count} * range.words_per_slot);
        // Some drivers put an unavailable query's 0 in the wrong word, and leave the right one as it was.
        if (read_attempts > 1) std::ranges::fill(results, 0);
        switch (device_.vk.vkGetQueryPoolResults(device_.handle, query_pool_of(range.first), range.first.index,
                                                 range.count, results.size_bytes(), results.data(),
                                                 range.words_per_slot * word_bytes, result_flags)) {
        case VK_SUCCESS: break;
        case VK_NOT_READY: readout = Readout::some_unavailable; break;
        case VK_ERROR_DEVICE_LOST: return Readout::lost;
        default: return Readout::failed;
        }
    }
    const size_t missing = readout == Readout::complete ? 0 : unavailable_slots();
    return missing > 0 && missing <= optional_slots ? Readout::complete : readout;
}

Readout VulkanSubmission::read() {
    if (copies_results_ && after == nullptr) return Readout::failed;
    const Readout readout = copies_results_ ? Readout::complete : read_on_host();
    return readout == Readout::complete ? read_own() : readout;
}

} // namespace gpum::vulkan
