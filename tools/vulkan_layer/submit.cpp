#include "vulkan_layer/submit.hpp"

#include "vulkan_layer/command_buffer.hpp"

#include <gpumetrics/vulkan.hpp>

#include <list>

namespace layer {
namespace {

uint32_t size_of(const VkSubmitInfo& batch) { return batch.commandBufferCount; }
uint32_t size_of(const VkSubmitInfo2& batch) { return batch.commandBufferInfoCount; }
VkCommandBuffer buffer_of(const VkSubmitInfo& batch, uint32_t index) { return batch.pCommandBuffers[index]; }
VkCommandBuffer buffer_of(const VkSubmitInfo2& batch, uint32_t index) {
    return batch.pCommandBufferInfos[index].commandBuffer;
}

using Timelines = std::list<VkTimelineSemaphoreSubmitInfo>;

// Gives its waits and its first `count` command buffers, and leaves the rest. A wait holds back later batches too.
VkSubmitInfo take_front(VkSubmitInfo& batch, uint32_t count, Timelines& timelines) {
    // A device group's counts would no longer match, and for one device it says nothing.
    if (find_in_chain<void>(batch.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO) != nullptr) {
        const auto* const timeline =
            find_in_chain<VkTimelineSemaphoreSubmitInfo>(batch.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
        if (timeline != nullptr) timelines.emplace_back(*timeline).pNext = nullptr;
        batch.pNext = timeline != nullptr ? &timelines.back() : nullptr;
    }
    VkSubmitInfo front = batch;
    front.commandBufferCount = count;
    front.signalSemaphoreCount = batch.waitSemaphoreCount = 0;
    batch.commandBufferCount -= count;
    batch.pCommandBuffers += count;
    return front;
}

VkSubmitInfo2 take_front(VkSubmitInfo2& batch, uint32_t count, Timelines& /*timelines*/) {
    VkSubmitInfo2 front = batch;
    front.commandBufferInfoCount = count;
    front.signalSemaphoreInfoCount = batch.waitSemaphoreInfoCount = 0;
    batch.commandBufferInfoCount -= count;
    batch.pCommandBufferInfos += count;
    return front;
}

constexpr auto library_submit(const VkSubmitInfo* /*batches*/) { return gpum_vk_queue_submit; }
constexpr auto library_submit(const VkSubmitInfo2* /*batches*/) { return gpum_vk_queue_submit2; }

// Command buffers that go to the library in one call.
class Submit {
public:
    Submit(Device& device, VkQueue queue) : device_(device), handle_(queue), queue_(device.queue_of(queue)) {}

    [[nodiscard]] bool has(const CommandBuffer& commands) const { return std::ranges::contains(measured_, &commands); }
    [[nodiscard]] bool has_work() const { return has_work_; }
    [[nodiscard]] bool draws() const { return draws_; }

    void add(CommandBuffer& commands) {
        for (const CommandBuffer::Step& step : commands.steps()) {
            if (step.kind == CommandBuffer::Step::push)
                queue_.labels.push(command_label, step.name, device_.frames_ended());
            if (step.kind == CommandBuffer::Step::pop) queue_.labels.pop(command_label);
            const gpum_scope whole = step.part.id != 0 ? innermost_label() : gpum_scope{};
            if (whole.id == 0) continue;
            parts_.push_back(step.part);
            wholes_.push_back(whole);
        }
        if (commands.recorder().id == 0) return;
        measured_.push_back(&commands);
        recorders_.push_back(commands.recorder());
        has_work_ = true;
        draws_ = draws_ || commands.draws();
    }

    template <class Batch, class Function> VkResult send(Function next, std::span<const Batch> batches, VkFence fence) {
        const auto count = static_cast<uint32_t>(batches.size());
        if (recorders_.empty()) return next(handle_, count, batches.data(), fence);

        auto desc = gpumetrics::vulkan::submit_desc(recorders_, device_.begin_submit());
        desc.parts = parts_.data();
        desc.wholes = wholes_.data();
        desc.part_count = static_cast<uint32_t>(parts_.size());
        const auto attempt = [&] {
            return library_submit(batches.data())(device_.session, handle_, count, batches.data(), fence, &desc);
        };
        gpum_result result = attempt();
        // A command buffer has moved to another queue, or thousands of submits are waiting.
        if (result == GPUM_ERROR_BUSY && !device_.has_waited_in_vain) {
            device_.has_waited_in_vain = gpum_session_wait(device_.session, guest::patience_ns) == GPUM_NOT_READY;
            result = attempt();
        }

        const bool was_sent = result >= 0 || result == GPUM_ERROR_DEVICE_LOST;
        if (was_sent) std::ranges::for_each(measured_, &CommandBuffer::note_submitted);
        measured_.clear();
        recorders_.clear();
        parts_.clear();
        wholes_.clear();
        if (was_sent) return result >= 0 ? VK_SUCCESS : VK_ERROR_DEVICE_LOST;
        device_.process->say(std::string(gpum_last_error_message()) + " That submit is left out.");
        return next(handle_, count, batches.data(), fence);
    }

private:
    // Null if none is open.
    gpum_scope innermost_label() {
        const auto& labels = queue_.labels.labels();
        std::vector<gpum_scope>& reserved = queue_.reserved;
        reserved.resize(std::min(reserved.size(), queue_.labels.take_unchanged()));
        while (reserved.size() < labels.size()) {
            const gpum_scope parent = reserved.empty() ? gpum_scope{} : reserved.back();
            gpum_scope scope{};
            const gpum_result result =
                gpum_scope_reserve(device_.session, parent, labels[reserved.size()].name.c_str(), &scope);
            reserved.push_back(device_.process->succeeded(result) ? scope : parent);
        }
        return reserved.empty() ? gpum_scope{} : reserved.back();
    }

    Device& device_;
    VkQueue handle_;
    Queue& queue_;
    std::vector<CommandBuffer*> measured_;
    std::vector<gpum_recorder> recorders_;
    std::vector<gpum_scope> parts_;
    std::vector<gpum_scope> wholes_;
    bool has_work_ = false;
    bool draws_ = false;
};

template <class Batch, class Function>
VkResult submit_batches(Device& device, Function next, VkQueue queue, std::span<const Batch> given, VkFence fence) {
    Submit submit(device, queue);
    std::vector<Batch> batches;
    Timelines timelines;
    for (Batch batch : given) {
        for (uint32_t i = 0; i < size_of(batch); ++i) {
            CommandBuffer& commands = CommandBuffer::of(buffer_of(batch, i));
            // Its queries must be read and reset before it runs again.
            if (commands.is_simultaneous() && submit.has(commands)) {
                if (i > 0) batches.push_back(take_front(batch, std::exchange(i, 0), timelines));
                if (const VkResult result = submit.send<Batch>(next, batches, VK_NULL_HANDLE); result != VK_SUCCESS)
                    return result;
                batches.clear();
            }
            submit.add(commands);
        }
        batches.push_back(batch);
    }
    const VkResult result = submit.send<Batch>(next, batches, fence);
    using Cue = guest::Frames::Cue;
    if (submit.has_work()) device.reach(submit.draws() ? Cue::drawing_submit : Cue::transfer_submit);
    return result;
}

} // namespace

VkResult submit(Device& device, PFN_vkQueueSubmit next, VkQueue queue, std::span<const VkSubmitInfo> batches,
                VkFence fence) {
    return submit_batches(device, next, queue, batches, fence);
}

VkResult submit(Device& device, PFN_vkQueueSubmit2 next, VkQueue queue, std::span<const VkSubmitInfo2> batches,
                VkFence fence) {
    return submit_batches(device, next, queue, batches, fence);
}

} // namespace layer
