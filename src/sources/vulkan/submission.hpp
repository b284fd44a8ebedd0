#pragma once

#include "core/session/submission.hpp"
#include "sources/vulkan/readback_buffer.hpp"

namespace gpum::vulkan {

// One submit's own fence, command buffers and result memory. Nothing is shared, so no lock guards them.
class VulkanSubmission final : public Submission {
public:
    // What the queue holds of it.
    enum class InFlight : uint8_t { nothing, with_fence, without_fence };

    VulkanSubmission(const LogicalDevice& device, uint32_t family);
    ~VulkanSubmission() override;

    // Resets the slots, or records `before` to do so, and records `after` if results are copied.
    void record();

    Progress poll() override;
    Readout read() override;

    // Null if there is nothing to submit.
    VkCommandBuffer before = nullptr;
    VkCommandBuffer after = nullptr;
    VkFence fence = VK_NULL_HANDLE;
    InFlight in_flight = InFlight::nothing;

private:
    void reset_fence();
    void reset_commands();
    VkCommandBuffer begin(size_t which);
    void record_resets();
    void record_copies();
    Readout read_on_host();

    const LogicalDevice& device_;
    const uint32_t family_;
    VkCommandPool command_pool_ = VK_NULL_HANDLE;
    std::array<VkCommandBuffer, 2> command_buffers_{};
    bool copies_results_ = false;
    ReadbackBuffer readback_;
};

} // namespace gpum::vulkan
