#include "core/session/program.hpp"

namespace gpum {

Program::Program(std::shared_ptr<const Plan> plan, Backend& backend, uint32_t max_blocks)
    : plan_(std::move(plan)), selection_(plan_, &plan_->selection()), backend_(backend), max_blocks_(max_blocks),
      shares_(plan_->pass_count()) {
    if (plan_->needs_replay() && plan_->mode() == GPUM_PASSES_ROTATE) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The selection needs ", plan_->pass_count(),
             " passes over the same work. Set `pass_mode` to GPUM_PASSES_REPLAY, or select less.");
    }
    std::vector<const ScopeAdapter*> claimed;
    for (uint32_t pass = 0; pass < shares_.size(); ++pass) {
        std::vector<Share>& shares = shares_[pass];
        for (const Plan::Entry& entry : plan_->entries(pass)) {
            if (entry.metric->is_from_timestamps) continue;
            auto* const adapter = static_cast<ScopeAdapter*>(entry.supplier.adapter);
            const auto known = std::ranges::find(shares, adapter, &Share::adapter);
            (known != shares.end() ? *known : shares.emplace_back(Share{adapter})).entries.push_back(entry);
        }
        for (const Share& share : shares) {
            if (std::ranges::contains(claimed, share.adapter)) continue;
            share.adapter->claim(share.entries);
            claimed.push_back(share.adapter);
        }
    }
}

std::shared_ptr<const QueryPlan> Program::make_queries(uint32_t pass, const RecorderTraits& traits) {
    const auto queries = std::make_shared<QueryPlan>();
    backend_.add_timestamps(traits, *queries);
    for (uint32_t other = 0; other < shares_.size(); ++other) {
        for (const Plan::Entry& entry : plan_->entries(other))
            queries->coverage[entry.key].status = GPUM_STATUS_NOT_IN_THIS_PASS;
    }
    for (const Share& share : shares_[pass]) {
        for (const Plan::Entry& entry : share.entries) queries->coverage[entry.key] = {};
        LaneBuilder builder{share.entries, traits, plan_->mode(), pass, max_blocks_, *queries, pools_};
        share.adapter->add_queries(builder);
    }
    // Vulkan's validation layer crashes on any other query in a later counter pass, so none is made unasked.
    const auto takes_passes = [](const auto& pool) { return pool->traits().passes > 1; };
    const auto is_time = [](const Plan::Entry& entry) { return entry.metric->is_from_timestamps; };
    if (std::ranges::any_of(queries->lanes, takes_passes) && std::ranges::none_of(plan_->entries(pass), is_time))
        queries->timestamps = nullptr;
    return queries;
}

const std::shared_ptr<const QueryPlan>& Program::queries(uint32_t pass, const RecorderTraits& traits) {
    std::shared_ptr<const QueryPlan>& known = queries_[{pass, traits.family, traits.api_flags}];
    if (!known) known = make_queries(pass, traits);
    return known;
}

uint32_t Program::slot_count() const {
    uint32_t count = 0;
    for (const auto& [key, pool] : pools_) count += pool ? pool->slot_count() : 0;
    return count;
}

} // namespace gpum
