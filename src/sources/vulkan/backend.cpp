#include "sources/vulkan/backend.hpp"

#include "sources/shared/counters.hpp"
#include "sources/vulkan/counters.hpp"
#include "sources/vulkan/metrics.hpp"
#include "sources/vulkan/submission.hpp"

#include <utility>

namespace gpum::vulkan {
namespace {

bool recorder_allows(const MetricDefinition& metric, uint32_t flags) {
    const uint32_t own_query =
        metric.query == VK_QUERY_TYPE_OCCLUSION ? GPUM_VK_RECORDER_OWN_OCCLUSION : GPUM_VK_RECORDER_OWN_STATISTICS;
    return (flags & own_query) == 0 && (metric.allows_mesh_draws || (flags & GPUM_VK_RECORDER_MESH_DRAWS) == 0);
}

// At the bottom for a begin too: one at the top would charge the scope for earlier work that is still running.
void write_one_timestamp(const DeviceFunctions& vk, void* commands, Slot slot) {
    vk.vkCmdWriteTimestamp(static_cast<VkCommandBuffer>(commands), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                           query_pool_of(slot), slot.index);
}

// lavapipe takes a timestamp when it next flushes, along with the work recorded after it. It flushes before each
// timestamp, so a second one, whose value is ignored, makes it take the first on its own. So does an empty barrier,
// for far less, but only outside a pass.
[[gnu::noinline]] void write_flushed_timestamp(const DeviceFunctions& vk, void* commands, Slot slot, uint32_t views) {
    write_one_timestamp(vk, commands, slot);
    if (views != 0) return write_one_timestamp(vk, commands, {slot.pool, slot.index + views});
    vk.vkCmdPipelineBarrier(static_cast<VkCommandBuffer>(commands), VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                            VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, nullptr, 0, nullptr, 0, nullptr);
}

} // namespace

VulkanBackend::VulkanBackend(std::shared_ptr<Context> context, const gpum_vk_session_desc& desc, SessionLimits limits)
    : context_(std::move(context)), device_(desc), limits_(limits),
      is_switched_off_(context_->is_disabled(source_name)) {}

void VulkanBackend::prepare_to_count(VkCommandBuffer commands, uint32_t family) {
    if (device_.needs_placeholder_pipelines && !is_switched_off_)
        placeholders_.bind(commands, device_.family(family).queueFlags);
}

void VulkanBackend::write_timestamp(void* commands, Slot slot, uint32_t views) {
    if (device_.is_lavapipe) [[unlikely]]
        return write_flushed_timestamp(device_.vk, commands, slot, views);
    write_one_timestamp(device_.vk, commands, slot);
}

const std::shared_ptr<QueryPool>& VulkanBackend::pool(uint32_t family, VkQueryType type,
                                                      VkQueryPipelineStatisticFlags statistics) {
    std::shared_ptr<QueryPool>& known = pools_[{family, type, statistics}];
    const SlotTraits traits{.values_per_slot = static_cast<uint32_t>(std::max(std::popcount(statistics), 1)),
                            .kind = type == VK_QUERY_TYPE_OCCLUSION ? GPUM_QUERIES_OCCLUSION : GPUM_QUERIES_STATISTICS,
                            .is_reset_by_backend = true,
                            .is_read_by_backend = true};
    const VkQueryPoolCreateInfo info{.queryType = type, .pipelineStatistics = statistics};
    if (!known) known = std::make_shared<QueryPool>(device_, info, traits, limits_.slot_blocks);
    return known;
}

void VulkanBackend::add_timestamps(const RecorderTraits& traits, QueryPlan& plan) {
    const VkQueueFamilyProperties& family = device_.family(traits.family);
    // The host cannot reset the slots of a reusable recorder, whose last submit may still be running.
    const bool can_reset = manages_queries(family.queueFlags) || !traits.is_reusable;
    plan.slots_per_timestamp = device_.is_lavapipe ? 2U : 1U;
    if (!is_switched_off_ && !traits.has_no_queries && can_reset &&
        capabilities_of({&family, 1}, device_.features, true).has_timestamps) {
        plan.timestamps = pool(traits.family, VK_QUERY_TYPE_TIMESTAMP, 0).get();
    }
}

void VulkanBackend::add_counts(LaneBuilder& builder) {
    const RecorderTraits& traits = builder.traits;
    // Vulkan writes statistics in the order of their bits, which is that of the catalogue.
    std::vector<Plan::Entry> statistics;
    std::vector<Plan::Entry> samples;
    VkQueryPipelineStatisticFlags bits = 0;
    for (const Plan::Entry& entry : builder.wanted) {
        const MetricDefinition& metric = metric_definitions()[entry.metric->ordinal];
        const bool cannot_occur = (device_.family(traits.family).queueFlags & metric.queue) == 0;
        if (is_switched_off_ || cannot_occur || !recorder_allows(metric, traits.api_flags)) {
            builder.refuse(entry, cannot_occur);
        } else {
            (metric.query == VK_QUERY_TYPE_OCCLUSION ? samples : statistics).push_back(entry);
            bits |= metric.statistic;
        }
    }
    if (!statistics.empty()) builder.add_lane(pool(traits.family, VK_QUERY_TYPE_PIPELINE_STATISTICS, bits), statistics);
    if (!samples.empty()) builder.add_lane(pool(traits.family, VK_QUERY_TYPE_OCCLUSION, 0), samples);
}

void VulkanBackend::take_profiling_lock() {
    constexpr uint64_t timeout_ns = 100'000'000;
    if (has_profiling_lock_) return;
    const VkAcquireProfilingLockInfoKHR info{VK_STRUCTURE_TYPE_ACQUIRE_PROFILING_LOCK_INFO_KHR, nullptr, 0, timeout_ns};
    const VkResult result = device_.vk.vkAcquireProfilingLockKHR(device_.handle, &info);
    // Not an error code, but a submit after it would lose the device.
    if (result == VK_TIMEOUT)
        fail(GPUM_ERROR_BUSY, "The driver did not give the profiling lock. ", counters::busy_remedy);
    check(result, "vkAcquireProfilingLockKHR");
    has_profiling_lock_ = true;
}

IntelReports& VulkanBackend::intel_reports(std::shared_ptr<intel::Unit> unit) {
    return intel_reports_ ? *intel_reports_ : intel_reports_.emplace(context_, std::move(unit), device_);
}

std::vector<SourceFactory> VulkanBackend::sources() {
    return source_factories(context_, capabilities_of(device_.families, device_.features, true),
                            {device_.instance_vk, device_.physical_device}, std::nullopt, this);
}

uint32_t VulkanBackend::slot_count() const {
    uint32_t count = 0;
    for (const auto& [key, known] : pools_) count += known ? known->slot_count() : 0;
    return count;
}

std::unique_ptr<Submission> VulkanBackend::make_submission(uint32_t family) {
    return std::make_unique<VulkanSubmission>(device_, family);
}

void VulkanBackend::close() {
    placeholders_.destroy();
    pools_.clear();
    intel_reports_.reset();
    if (std::exchange(has_profiling_lock_, false)) device_.vk.vkReleaseProfilingLockKHR(device_.handle);
}

std::optional<Calibration> VulkanBackend::read_clocks() {
    if (is_switched_off_ || !device_.can_read_device_clock) return std::nullopt;
    constexpr VkStructureType type = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT;
    constexpr std::array<VkCalibratedTimestampInfoEXT, 2> domains{
        {{type, nullptr, VK_TIME_DOMAIN_DEVICE_EXT}, {type, nullptr, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT}}};
    std::array<uint64_t, 2> times{};
    uint64_t deviation_ns = 0;
    std::optional<Calibration> pair = calibrate_around([&](uint64_t& ticks) {
        const VkResult result = device_.vk.vkGetCalibratedTimestampsEXT(
            device_.handle, device_.can_read_monotonic_clock ? 2 : 1, domains.data(), times.data(), &deviation_ns);
        ticks = times[0];
        return result == VK_SUCCESS;
    });
    // The driver's other host clocks have other origins.
    if (pair && device_.can_read_monotonic_clock) *pair = {times[0], static_cast<int64_t>(times[1]), 0};
    if (pair) pair->deviation_ns += deviation_ns;
    return pair;
}

ClockSpec VulkanBackend::clock() const {
    // The bits that all families share are one clock.
    ClockSpec spec{.period_ns = device_.timestamp_period_ns};
    for (const VkQueueFamilyProperties& family : device_.families) {
        if (family.timestampValidBits != 0) spec.valid_bits = std::min(spec.valid_bits, family.timestampValidBits);
    }
    return spec;
}

} // namespace gpum::vulkan
