#pragma once

#include "core/session/submission.hpp"
#include "sources/intel/queries.hpp"
#include "sources/vulkan/counters.hpp"
#include "sources/vulkan/device.hpp"

// The raw reports of the `intel.md` source, through VK_INTEL_performance_query.
namespace gpum::vulkan {

// Fails with the reason and the remedy. `features` are the GPU's, or those that the application chose.
std::shared_ptr<intel::Unit> find_intel_unit(Context& context, const GpuHandle& gpu, gpum_vk_features features);

class IntelReports final : public intel::ReportCollector {
public:
    IntelReports(std::shared_ptr<Context> context, std::shared_ptr<intel::Unit> unit, const LogicalDevice& device);
    ~IntelReports() override;
    IntelReports(const IntelReports&) = delete;
    IntelReports& operator=(const IntelReports&) = delete;

    // Gives the queue the present set, and says whether it took it. Call it while a recorder has that set.
    bool configure(VkQueue queue);

private:
    std::shared_ptr<SlotPool> make_pool(intel::PassDecoder decoder, const LaneBuilder& builder) override;
    void check(const intel::PassDecoder& decoder) const override;
    bool before_switch(const intel::PassDecoder& next) override;
    void after_switch() override;
    void release_configuration();

    const LogicalDevice& device_;
    std::mutex mutex_;
    bool is_initialized_ = false;
    VkPerformanceConfigurationINTEL configuration_ = VK_NULL_HANDLE;
    std::vector<VkQueue> configured_;
};

// Before a submit, if it has such queries.
void configure_queue(VkQueue queue, Submission& submission);

} // namespace gpum::vulkan
