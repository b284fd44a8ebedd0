#pragma once

#include "core/session/session.hpp"
#include "sources/vulkan/placeholder_pipelines.hpp"

#include <map>

namespace gpum::vulkan {

// Records Vulkan's queries and owns their pools.
class VulkanBackend final : public Backend {
public:
    // A backend that is switched off makes no queries, and still submits.
    VulkanBackend(const gpum_vk_session_desc& desc, SessionLimits limits, bool is_switched_off);
    ~VulkanBackend() override { close(); }

    [[nodiscard]] const LogicalDevice& device() const { return device_; }

    // Before the first command of a recorder that counts.
    void prepare_to_count(VkCommandBuffer commands, uint32_t family);

    void write_timestamp(void* commands, Slot slot, uint32_t views) override;
    void begin_query(void* commands, Slot slot, uint32_t kind) override;
    void end_query(void* commands, Slot slot, uint32_t kind) override;
    const QueryPlan& plan(const Selection& selection, const RecorderTraits& traits) override;
    std::unique_ptr<Submission> make_submission(uint32_t family) override;
    void close() override;
    std::optional<Calibration> read_clocks() override;
    [[nodiscard]] ClockSpec clock() const override;
    [[nodiscard]] uint32_t slot_count() const override { return slot_count_.load(); }

private:
    // Everything that a plan depends on.
    struct PlanKey {
        uint32_t family = 0;
        uint32_t flags = 0;
        uint32_t selected = 0; // A bit for each metric.
        gpum_boundary boundaries = 0;
        auto operator<=>(const PlanKey&) const = default;
    };

    QueryPlan make_plan(PlanKey key);
    SlotPool& slot_pool(uint32_t family, VkQueryType type, VkQueryPipelineStatisticFlags statistics);
    uint64_t create_query_pool(const VkQueryPoolCreateInfo& info);

    const LogicalDevice device_;
    const SessionLimits limits_;
    const bool is_switched_off_;
    PlaceholderPipelines placeholders_{device_};
    std::map<PlanKey, QueryPlan> plans_;
    std::map<std::tuple<uint32_t, VkQueryType, VkQueryPipelineStatisticFlags>, SlotPool> slot_pools_;

    std::mutex query_pools_mutex_;
    std::vector<VkQueryPool> query_pools_;
    std::atomic<uint32_t> slot_count_{0};
};

// Fails unless it is a Vulkan session.
VulkanBackend& backend_of(const Session& session);
inline const LogicalDevice& device_of(const Session& session) { return backend_of(session).device(); }

inline VkQueryPool query_pool_of(Slot slot) { return std::bit_cast<VkQueryPool>(slot.pool); }

} // namespace gpum::vulkan
