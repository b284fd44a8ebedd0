#include "core/session/query_plan.hpp"

namespace gpum {
namespace {

using Extent = SlotTraits::Extent;

gpum_status status_for(const SlotTraits& slots, const RecorderTraits& recorder) {
    // Only a backend can make slots fit for another run.
    if (recorder.is_reusable && !slots.is_reset_by_backend) return GPUM_STATUS_UNSUPPORTED;
    if (slots.extent == Extent::on_host) return GPUM_STATUS_VALID;
    if (recorder.is_protected) return GPUM_STATUS_UNSUPPORTED;
    if (!recorder.counts) return GPUM_STATUS_NOT_COLLECTED;
    if (slots.passes > 1 && !recorder.is_reusable) return GPUM_STATUS_UNSUPPORTED;
    const bool is_whole = recorder.spans_commands && !recorder.is_secondary && !recorder.resumes_pass;
    return slots.extent != Extent::whole_recording || is_whole ? GPUM_STATUS_VALID : GPUM_STATUS_UNSUPPORTED;
}

} // namespace

void LaneBuilder::add_lane(std::shared_ptr<SlotPool> pool, std::span<const Plan::Entry> entries) {
    const SlotTraits& slots = pool->traits();
    const auto lane = static_cast<uint32_t>(plan.lanes.size());
    const gpum_status status =
        lane < QueryPlan::max_lanes ? status_for(slots, traits) : gpum_status{GPUM_STATUS_DROPPED};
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
