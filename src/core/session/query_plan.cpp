#include "core/session/query_plan.hpp"

namespace gpum {
namespace {

using Extent = SlotTraits::Extent;

struct Verdict {
    gpum_status status = GPUM_STATUS_VALID;
    const char* advice = nullptr;
};

Verdict judge(const SlotTraits& slots, const RecorderTraits& recorder) {
    // Only a backend can make slots fit for another run.
    if (recorder.is_reusable && !slots.is_reset_by_backend)
        return {GPUM_STATUS_UNSUPPORTED, "It is reusable, and that source's queries run only once."};
    if (slots.extent == Extent::on_host) return {};
    if (recorder.has_no_queries) return {GPUM_STATUS_UNSUPPORTED};
    if (!recorder.counts) return {GPUM_STATUS_NOT_COLLECTED, QueryPlan::does_not_count};
    if (slots.passes > 1 && !recorder.is_reusable)
        return {GPUM_STATUS_UNSUPPORTED, "It must run in each pass. Set GPUM_VK_RECORDER_REUSABLE."};
    if (slots.extent != Extent::whole_recording) return {};
    if (recorder.is_secondary || recorder.resumes_pass) return {GPUM_STATUS_UNSUPPORTED};
    if (recorder.spans_commands) return {};
    return {GPUM_STATUS_UNSUPPORTED, "The driver counts whole command buffers. Set GPUM_VK_RECORDER_WHOLE_BUFFER."};
}

} // namespace

void LaneBuilder::add_lane(std::shared_ptr<SlotPool> pool, std::span<const Plan::Entry> entries) {
    const SlotTraits& slots = pool->traits();
    const auto lane = static_cast<uint32_t>(plan.lanes.size());
    const auto [status, advice] = lane < QueryPlan::max_lanes ? judge(slots, traits) : Verdict{GPUM_STATUS_DROPPED};
    if (advice != nullptr && plan.advice == nullptr) {
        plan.advice = advice;
        plan.unmeasured = entries.front().metric;
    }
    gpum_boundary boundaries = 0;
    for (uint32_t i = 0; i < entries.size(); ++i) {
        plan.coverage[entries[i].key] = {status, false, entries[i].boundaries, lane, i};
        boundaries |= entries[i].boundaries;
    }
    if (status != GPUM_STATUS_VALID) return;

    const auto add_if = [lane](bool condition, Lanes& lanes) { lanes |= condition ? lane_bit(lane) : Lanes{0}; };
    const bool is_whole = slots.extent == Extent::whole_recording;
    for (uint32_t i = 0; i < plan.by_boundary.size(); ++i)
        add_if(!is_whole && (boundaries >> i & 1U) != 0, plan.by_boundary[i]);
    add_if(slots.nests, plan.nesting);
    add_if(slots.extent == Extent::on_host, plan.on_host);
    add_if(is_whole, plan.whole);
    add_if(slots.extent != Extent::on_host && !is_whole, plan.on_gpu);
    add_if(slots.extent == Extent::outside_passes, plan.outside_passes);
    add_if(!slots.is_read_by_backend, plan.single_view);
    plan.lanes.push_back(std::move(pool));
}

void LaneBuilder::refuse(const Plan::Entry& entry, bool cannot_occur) {
    plan.coverage[entry.key] = {GPUM_STATUS_UNSUPPORTED, cannot_occur};
}

std::vector<uint32_t> ordinals_of(std::span<const Plan::Entry> entries) {
    std::vector<uint32_t> ordinals;
    ordinals.reserve(entries.size());
    for (const Plan::Entry& entry : entries) ordinals.push_back(entry.metric->ordinal);
    return ordinals;
}

} // namespace gpum
