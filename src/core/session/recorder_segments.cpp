// Segments: keeping counting queries legal across nested scopes, passes and secondaries.
//
// Errors here depend on what the application declared, never on the selection, so that a program that is correct
// under one selection is correct under all.
#include "core/base/error.hpp"
#include "core/session/recorder.hpp"

#include <utility>

namespace gpum {
namespace {

[[noreturn]] void refuse_uncut(std::string_view command) {
    fail(GPUM_ERROR_INVALID_OPERATION, "A counting recorder with an open scope must be cut before ", command,
         ", or its queries make the command buffer invalid.");
}

} // namespace

// Those that can have no query here, however long the recorder waits.
inline Lanes Recorder::barred_lanes() const {
    if (is_pinned_) return plan->on_gpu;
    return static_cast<Lanes>(((is_in_pass_ ? plan->outside_passes : 0) | (views_ > 1 ? plan->single_view : 0)) &
                              plan->on_gpu);
}

inline Lanes Recorder::runnable_lanes() const {
    const bool is_stopped = is_sealed_ || (restrictions_ & (paused | after_cut)) != 0;
    return is_stopped ? plan->on_host
                      : static_cast<Lanes>(plan->on_host | without(plan->on_gpu, barred_lanes() | lent_lanes_));
}

// The innermost scope, from `from` outwards, that counts in that lane. Null if there is none.
inline Recorder::OpenScope* Recorder::owner_of(uint32_t lane, OpenScope* from) {
    while ((from->counted & lane_bit(lane)) == 0) {
        if (from == open_.data()) return nullptr;
        --from;
    }
    return from;
}

inline Slot& Recorder::active_slot(const OpenScope& owner, uint32_t lane) {
    return active_slots_[(static_cast<size_t>(&owner - open_.data()) * lanes.size()) + lane];
}

[[gnu::always_inline]] inline std::optional<Slot> Recorder::take_slot(uint32_t lane, uint32_t owner,
                                                                      uint32_t encloser) {
    const uint32_t width = (plan->single_view & lane_bit(lane)) != 0 ? 1 : views_;
    if (!lanes[lane].make_room(width)) {
        lose_counts(lane_bit(lane), ScopeRecord::dropped_counts);
        return std::nullopt;
    }
    const Slot slot = lanes[lane].take(width);
    SlotBlock& block = lanes[lane].last_block();
    const uint32_t first = slot.index - block.first.index;
    for (uint32_t i = 0; i < width; ++i) block.owners[first + i] = i == 0 ? owner : owner | SlotBlock::extra_view;
    block.enclosers[first] = encloser;
    optional_slots += width - 1;
    return slot;
}

[[gnu::always_inline]] inline void Recorder::begin_query(OpenScope& owner, uint32_t lane) {
    if ((owner.active & lane_bit(lane)) != 0) return;
    const bool may_be_enclosed = (plan->nesting & lane_bit(lane)) != 0 && &owner != open_.data();
    const OpenScope* const encloser = may_be_enclosed ? owner_of(lane, &owner - 1) : nullptr;
    const std::optional<Slot> slot =
        take_slot(lane, owner.index, encloser != nullptr ? encloser->index : ScopeRecord::nobody);
    if (!slot) return;
    active_slot(owner, lane) = *slot;
    owner.active |= lane_bit(lane);
    lanes[lane].pool()->begin(traits.commands, *slot);
}

// In reverse order, so that a later lane's query never sees an earlier lane's begin or end.
[[gnu::always_inline]] inline void Recorder::end_queries(OpenScope& owner, Lanes which) {
    for (auto rest = static_cast<Lanes>(owner.active & which); rest != 0;) {
        const auto lane = static_cast<uint32_t>(std::bit_width(rest)) - 1;
        lanes[lane].pool()->end(traits.commands, active_slot(owner, lane));
        rest = without(rest, lane_bit(lane));
    }
    owner.active = without(owner.active, which);
}

void Recorder::begin_segment() {
    if (!has_counters_) return;
    for_each_lane(runnable_lanes() & plan->on_gpu, [this](uint32_t lane) {
        OpenScope* const innermost = owner_of(lane, innermost_);
        if (innermost == nullptr) return;
        for (OpenScope* open = (plan->nesting & lane_bit(lane)) != 0 ? open_.data() : innermost; open <= innermost;
             ++open) {
            if ((open->counted & lane_bit(lane)) != 0) begin_query(*open, lane);
        }
    });
}

void Recorder::end_segment() {
    if (!has_counters_) return;
    for (OpenScope* open = innermost_ + 1; open != open_.data();) end_queries(*--open, plan->on_gpu);
}

void Recorder::begin_whole_queries() {
    for_each_lane(without(plan->whole, skipped_lanes), [this](uint32_t lane) {
        const std::optional<Slot> slot = take_slot(lane, ScopeRecord::whole_recording, ScopeRecord::nobody);
        if (!slot) return;
        whole_queries_.push_back({lane, *slot});
        lanes[lane].pool()->begin(traits.commands, *slot);
    });
}

void Recorder::end_deferred_queries(std::vector<Query>& queries) {
    for (const Query& query : queries) lanes[query.lane].pool()->end(traits.commands, query.slot);
    queries.clear();
}

void Recorder::lose_counts(Lanes which, uint8_t flags) {
    lost_lanes |= which;
    irregular_lanes |= which;
    for (OpenScope* open = innermost_; open != open_.data(); --open) {
        open->record->lost |= which;
        open->record->flags |= flags;
    }
}

// For open scopes whose queries take in the work of another's child, and so give not even a lower bound.
void Recorder::spoil_counts(Lanes which, OpenScope* from) {
    lost_lanes |= static_cast<Lanes>(which & open_[0].counted);
    for (OpenScope* open = from; open != open_.data(); --open) {
        open->record->refused |= which & open->counted;
        open->record->lost |= which & open->counted;
        irregular_lanes |= which;
    }
}

void Recorder::start_counting() {
    ScopeRecord& record = *innermost_->record;
    // Frames and reserved scopes need the counts of their children, whatever boundary those have.
    Lanes for_totals = 0;
    if ((record.flags & ScopeRecord::outermost) != 0) for_totals = plan->by_boundary[0] | plan->by_boundary[1];
    if ((record.flags & ScopeRecord::adopted) != 0) for_totals = plan->on_gpu | plan->on_host;
    const Lanes wanted = without(plan->by_boundary[boundary_number(record.boundary)] | for_totals, skipped_lanes);
    record.refused = wanted & barred_lanes();
    record.lost = (record.refused & for_totals) | lent_lanes_;
    irregular_lanes |= lent_lanes_;
    record.counted = innermost_->counted = without(wanted, record.refused);
    irregular_lanes |= without(UINT16_MAX, record.counted);

    for_each_lane(without(record.counted, plan->nesting), [this](uint32_t lane) {
        if (OpenScope* const outer = owner_of(lane, innermost_ - 1)) end_queries(*outer, lane_bit(lane));
    });
    for_each_lane(record.counted & runnable_lanes(), [this](uint32_t lane) { begin_query(*innermost_, lane); });
    if ((record.flags & ScopeRecord::adopted) == 0) return;
    Lanes around = 0;
    for (const OpenScope* open = open_.data(); open != innermost_; ++open) around |= open->active;
    spoil_counts(without(around, innermost_->active), innermost_ - 1);
}

void Recorder::stop_counting(ScopeRecord& record) {
    OpenScope& closed = innermost_[1];
    // Nothing can run while a pass is suspended, so a scope that lies wholly there surrounds a resume that was not
    // declared, and work that was not counted.
    if (is_suspended && closed.index >= first_scope_here_) record.lost |= plan->on_gpu;
    irregular_lanes |= record.lost;
    if (const auto pinned = static_cast<Lanes>(is_pinned_ ? record.counted & plan->on_gpu : 0); pinned != 0) {
        // Its queries run on to the end of the pass, and take in work that is not its own.
        for_each_lane(closed.active & pinned,
                      [&](uint32_t lane) { outliving_.push_back({lane, active_slot(closed, lane)}); });
        closed.active = without(closed.active, pinned);
        record.refused |= pinned;
        record.lost |= pinned;
        lose_counts(pinned);
    }
    end_queries(closed, closed.active);
    for_each_lane(without(record.counted, plan->nesting) & runnable_lanes(), [this](uint32_t lane) {
        if (OpenScope* const outer = owner_of(lane, innermost_)) begin_query(*outer, lane);
    });
}

bool Recorder::may_have_active_query() const {
    const bool has_owner = innermost_ != open_.data() || traits.is_secondary;
    return is_pinned_ || (traits.counts && has_owner && !is_sealed_ && (restrictions_ & (paused | after_cut)) == 0);
}

void Recorder::move_to(uint32_t views, bool holds_only_secondaries, bool suspended) {
    views_ = views;
    is_suspended = suspended;
    is_sealed_ = holds_only_secondaries || suspended;
    first_scope_here_ = scope_count;
    timestamp_width_ = is_outside_passes() ? 1 : views * plan->slots_per_timestamp;
    if (is_sealed_ || plan->timestamps == nullptr) timestamp_width_ = 0;
    restrictions_ &= static_cast<uint8_t>(~after_cut);
    choose_path();
    if (!is_pinned_) lose_counts(barred_lanes());
    begin_segment();
}

void Recorder::cut() {
    require_recording();
    if (!is_pinned_) end_segment();
    restrictions_ |= after_cut;
}

void Recorder::enter_pass(PassDeclaration pass) {
    require_recording();
    const bool was_active = may_have_active_query();
    const bool crosses_subpass = was_active && is_in_pass_ && !is_pinned_;
    // Without a cut the segment simply spans the pass, and scopes inside get times only.
    is_pinned_ = was_active;
    is_in_pass_ = true;
    pass_suspends_ = pass.suspends;
    move_to(pass.views, pass.holds_only_secondaries, false);
    if (crosses_subpass) refuse_uncut("the next subpass");
    if (is_pinned_ && pass.holds_only_secondaries) refuse_uncut("a pass that holds secondaries");
    if (is_pinned_ && pass.suspends) refuse_uncut("a pass that suspends");
}

void Recorder::leave_pass() {
    require_recording();
    if (!is_in_pass_ || traits.continues_pass) fail(GPUM_ERROR_INVALID_OPERATION, "The recorder has entered no pass.");
    const bool crosses_pass_end = may_have_active_query() && !is_pinned_;
    is_in_pass_ = is_pinned_ = false;
    if (crosses_pass_end) lose_counts(plan->on_gpu);
    // A segment that spanned the pass may have outlived its scope.
    end_deferred_queries(outliving_);
    end_segment();
    move_to(1, false, pass_suspends_);
    if (crosses_pass_end) refuse_uncut("its pass ends");
}

void Recorder::executed(bool all_recorded) {
    const bool was_active = may_have_active_query();
    if (!all_recorded || was_active) lose_counts(plan->on_gpu);
    // Outside a pass, secondaries may suspend one or finish one that was suspended.
    const bool has_new = std::exchange(secondaries_before_, secondaries.size()) != secondaries.size();
    const bool suspended = has_new && !is_in_pass_ ? secondaries.back().recording->is_suspended : is_suspended;
    move_to(views_, is_in_pass_ && is_sealed_, suspended);
    if (was_active) refuse_uncut("it executes secondaries");
}

Lanes Recorder::lanes_of(gpum_queries kinds) const {
    Lanes found = 0;
    for_each_lane(plan->on_gpu, [&](uint32_t lane) {
        if ((plan->lanes[lane]->traits().kind & kinds) != 0) found |= lane_bit(lane);
    });
    return found;
}

void Recorder::set_own_queries(gpum_queries kinds) {
    require_recording();
    check_flags("`kinds`", kinds, (GPUM_QUERIES_COUNTERS << 1U) - 1);
    if (is_pinned_) {
        fail(GPUM_ERROR_INVALID_OPERATION,
             "A counting recorder can make way for your queries in a pass only if it was cut before it.");
    }
    require_usable(backend_);
    own_queries_ = kinds;
    if (is_idle()) return;
    lent_lanes_ = lanes_of(kinds);
    for (OpenScope* open = innermost_ + 1; open != open_.data();) end_queries(*--open, lent_lanes_);
    lose_counts(lent_lanes_);
    begin_segment();
}

void Recorder::pause() {
    require_recording();
    if (is_pinned_)
        fail(GPUM_ERROR_INVALID_OPERATION, "A counting recorder can pause in a pass only if it was cut before it.");
    if (!is_idle() && (restrictions_ & paused) == 0) {
        require_usable(backend_);
        end_segment();
        lose_counts(plan->on_gpu);
    }
    restrictions_ |= paused;
    stays_paused_ = true;
}

void Recorder::resume() {
    require_recording();
    require_usable(backend_);
    restrictions_ &= static_cast<uint8_t>(~paused);
    stays_paused_ = false;
    begin_segment();
}

} // namespace gpum
