#include "sources/vulkan/backend.hpp"

#include "core/platform/platform.hpp"
#include "sources/vulkan/metrics.hpp"
#include "sources/vulkan/submission.hpp"

namespace gpum::vulkan {
namespace {

constexpr uint32_t flags_that_shape_plans = GPUM_VK_RECORDER_COUNT | GPUM_VK_RECORDER_MESH_DRAWS |
                                            GPUM_VK_RECORDER_OWN_STATISTICS | GPUM_VK_RECORDER_OWN_OCCLUSION |
                                            GPUM_VK_RECORDER_REUSABLE | GPUM_VK_RECORDER_PROTECTED;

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
// timestamp, so a second one, whose value is ignored, makes it take the first on its own.
[[gnu::noinline]] void write_flushed_timestamp(const DeviceFunctions& vk, void* commands, Slot slot, uint32_t views) {
    write_one_timestamp(vk, commands, slot);
    write_one_timestamp(vk, commands, {slot.pool, slot.index + views});
}

} // namespace

VulkanBackend::VulkanBackend(const gpum_vk_session_desc& desc, SessionLimits limits, bool is_switched_off)
    : device_(desc), limits_(limits), is_switched_off_(is_switched_off) {}

void VulkanBackend::prepare_to_count(VkCommandBuffer commands, uint32_t family) {
    if (device_.needs_placeholder_pipelines && !is_switched_off_)
        placeholders_.bind(commands, device_.family(family).queueFlags);
}

void VulkanBackend::write_timestamp(void* commands, Slot slot, uint32_t views) {
    if (device_.is_lavapipe) [[unlikely]]
        return write_flushed_timestamp(device_.vk, commands, slot, views);
    write_one_timestamp(device_.vk, commands, slot);
}

void VulkanBackend::begin_query(void* commands, Slot slot, uint32_t kind) {
    device_.vk.vkCmdBeginQuery(static_cast<VkCommandBuffer>(commands), query_pool_of(slot), slot.index,
                               kind == VK_QUERY_TYPE_OCCLUSION ? VK_QUERY_CONTROL_PRECISE_BIT : 0);
}

void VulkanBackend::end_query(void* commands, Slot slot, uint32_t /*kind*/) {
    device_.vk.vkCmdEndQuery(static_cast<VkCommandBuffer>(commands), query_pool_of(slot), slot.index);
}

uint64_t VulkanBackend::create_query_pool(const VkQueryPoolCreateInfo& info) {
    const std::scoped_lock lock(query_pools_mutex_);
    VkQueryPool& pool = query_pools_.emplace_back();
    if (device_.vk.vkCreateQueryPool(device_.handle, &info, device_.allocator(), &pool) != VK_SUCCESS) {
        query_pools_.pop_back();
        return 0;
    }
    slot_count_ += info.queryCount;
    return std::bit_cast<uint64_t>(pool);
}

SlotPool& VulkanBackend::slot_pool(uint32_t family, VkQueryType type, VkQueryPipelineStatisticFlags statistics) {
    const auto create = [=, this](uint32_t slots) {
        return create_query_pool({.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = type,
                                  .queryCount = slots,
                                  .pipelineStatistics = statistics});
    };
    const auto values = static_cast<uint32_t>(std::max(std::popcount(statistics), 1));
    return slot_pools_.try_emplace({family, type, statistics}, type, values, limits_.slot_blocks, create).first->second;
}

QueryPlan VulkanBackend::make_plan(PlanKey key) {
    const VkQueueFamilyProperties& family = device_.family(key.family);
    const bool may_query = !is_switched_off_ && (key.flags & GPUM_VK_RECORDER_PROTECTED) == 0;
    // The host cannot reset the slots of a reusable recorder, whose last submit may still be running.
    const bool can_reset = manages_queries(family.queueFlags) || (key.flags & GPUM_VK_RECORDER_REUSABLE) == 0;

    QueryPlan plan{.slots_per_timestamp = device_.is_lavapipe ? 2U : 1U, .counted_boundaries = key.boundaries};
    if (may_query && can_reset && capabilities_of({&family, 1}, device_.features, true).has_timestamps) {
        plan.timestamps = &slot_pool(key.family, VK_QUERY_TYPE_TIMESTAMP, 0);
    }

    VkQueryPipelineStatisticFlags statistics = 0;
    bool counts_samples = false;
    for (const MetricDefinition& metric : metric_definitions()) {
        const bool is_selected = (key.selected >> plan.coverage.size() & 1U) != 0;
        QueryPlan::Coverage& coverage = plan.coverage.emplace_back();
        if (metric.query == VK_QUERY_TYPE_TIMESTAMP) continue;
        coverage.cannot_occur = (family.queueFlags & metric.queue) == 0;
        if (!may_query || coverage.cannot_occur || (metric.features & ~device_.features) != 0 ||
            !recorder_allows(metric, key.flags)) {
            coverage.status = GPUM_STATUS_UNSUPPORTED;
        } else if (is_selected && (key.flags & GPUM_VK_RECORDER_COUNT) != 0) {
            // Vulkan writes statistics in the order of their bits, as they are defined, and samples are defined last.
            const bool is_samples = metric.query == VK_QUERY_TYPE_OCCLUSION;
            coverage = {.status = GPUM_STATUS_VALID,
                        .counter = is_samples && statistics != 0 ? 1U : 0U,
                        .position = is_samples ? 0 : static_cast<uint32_t>(std::popcount(statistics))};
            statistics |= metric.statistic;
            counts_samples = counts_samples || is_samples;
        }
    }
    if (statistics != 0) plan.counters.push_back(&slot_pool(key.family, VK_QUERY_TYPE_PIPELINE_STATISTICS, statistics));
    if (counts_samples) plan.counters.push_back(&slot_pool(key.family, VK_QUERY_TYPE_OCCLUSION, 0));
    return plan;
}

const QueryPlan& VulkanBackend::plan(const Selection& selection, const RecorderTraits& traits) {
    PlanKey key{traits.family, traits.api_flags & flags_that_shape_plans};
    for (const gpum_column& column : selection.columns()) {
        if (metric_definitions()[column.metric].query == VK_QUERY_TYPE_TIMESTAMP) continue;
        key.selected |= 1U << column.metric;
        // An exclusive count needs its children's, whatever their boundary.
        key.boundaries |= column.is_exclusive != 0 ? all_boundaries : column.boundaries;
    }
    const auto known = plans_.find(key);
    return known != plans_.end() ? known->second : plans_.emplace(key, make_plan(key)).first->second;
}

std::unique_ptr<Submission> VulkanBackend::make_submission(uint32_t family) {
    return std::make_unique<VulkanSubmission>(device_, family);
}

void VulkanBackend::close() {
    placeholders_.destroy();
    const std::scoped_lock lock(query_pools_mutex_);
    for (VkQueryPool pool : query_pools_) device_.vk.vkDestroyQueryPool(device_.handle, pool, device_.allocator());
    query_pools_.clear();
}

std::optional<Calibration> VulkanBackend::read_clocks() {
    if (is_switched_off_ || !device_.can_read_device_clock) return std::nullopt;
    constexpr VkStructureType type = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT;
    constexpr std::array<VkCalibratedTimestampInfoEXT, 2> domains{
        {{type, nullptr, VK_TIME_DOMAIN_DEVICE_EXT}, {type, nullptr, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT}}};
    std::array<uint64_t, 2> times{};
    uint64_t deviation_ns = 0;
    const int64_t before_ns = platform::monotonic_ns();
    if (device_.vk.vkGetCalibratedTimestampsEXT(device_.handle, device_.can_read_monotonic_clock ? 2 : 1,
                                                domains.data(), times.data(), &deviation_ns) != VK_SUCCESS) {
        return std::nullopt;
    }
    if (device_.can_read_monotonic_clock) return Calibration{times[0], static_cast<int64_t>(times[1]), deviation_ns};
    // The driver's other host clocks have other origins, so ours is read on both sides instead.
    const int64_t half_ns = (platform::monotonic_ns() - before_ns) / 2;
    return Calibration{times[0], before_ns + half_ns, deviation_ns + static_cast<uint64_t>(half_ns)};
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
