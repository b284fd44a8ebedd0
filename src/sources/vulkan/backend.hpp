#pragma once

#include "core/session/session.hpp"
#include "sources/vulkan/intel_reports.hpp"
#include "sources/vulkan/placeholder_pipelines.hpp"
#include "sources/vulkan/query_pool.hpp"

#include <map>

namespace gpum::vulkan {

// Records Vulkan's timestamps and counts, and owns their pools and the profiling lock.
class VulkanBackend final : public Backend {
public:
    // If its source is switched off it makes no queries, and still submits.
    VulkanBackend(std::shared_ptr<Context> context, const gpum_vk_session_desc& desc, SessionLimits limits);
    ~VulkanBackend() override { close(); }

    [[nodiscard]] const LogicalDevice& device() const { return device_; }

    // Before the first command of a recorder that counts.
    void prepare_to_count(VkCommandBuffer commands, uint32_t family);
    void add_counts(LaneBuilder& builder);
    // It is held until `close`, since the application may keep command buffers that need it.
    void take_profiling_lock();
    IntelReports& intel_reports(std::shared_ptr<intel::Unit> unit);

    std::vector<SourceFactory> sources() override;
    void write_timestamp(void* commands, Slot slot, uint32_t views) override;
    void add_timestamps(const RecorderTraits& traits, QueryPlan& plan) override;
    std::unique_ptr<Submission> make_submission(uint32_t family) override;
    void close() override;
    std::optional<Calibration> read_clocks() override;
    [[nodiscard]] Device identity() const override { return {.name = device_.name}; }
    [[nodiscard]] ClockSpec clock() const override;
    [[nodiscard]] uint32_t slot_count() const override;

private:
    const std::shared_ptr<QueryPool>& pool(uint32_t family, VkQueryType type, VkQueryPipelineStatisticFlags statistics);

    const std::shared_ptr<Context> context_;
    const LogicalDevice device_;
    const SessionLimits limits_;
    const bool is_switched_off_;
    bool has_profiling_lock_ = false;
    std::optional<IntelReports> intel_reports_;
    PlaceholderPipelines placeholders_{device_};
    std::map<std::tuple<uint32_t, VkQueryType, VkQueryPipelineStatisticFlags>, std::shared_ptr<QueryPool>> pools_;
};

// Fails unless it is a Vulkan session.
VulkanBackend& backend_of(const Session& session);
inline const LogicalDevice& device_of(const Session& session) { return backend_of(session).device(); }

} // namespace gpum::vulkan
