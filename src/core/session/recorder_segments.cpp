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

void Recorder::begin_segment() {
    const uint32_t owner = innermost_->segment_owner;
    if (owner == nobody || is_sealed_ || is_pinned_ || (restrictions_ & (paused | after_cut)) != 0) return;
    for (size_t i = 0; i < counters.size(); ++i) {
        if (active_queries_[i]) continue;
        if (!counters[i].make_room(views_)) {
            lose_counts(ScopeRecord::dropped_counts);
            continue;
        }
        const Slot slot = counters[i].take(views_);
        uint32_t* const owners = &counters[i].last_block().owners[slot.index % SlotBlock::size];
        owners[0] = owner;
        std::fill_n(owners + 1, views_ - 1, owner | SlotBlock::extra_view);
        optional_slots += views_ - 1;
        active_queries_[i] = slot;
        backend_.begin_query(traits.commands, slot, counters[i].pool()->kind());
    }
}

void Recorder::end_segment() {
    for (size_t i = 0; i < counters.size(); ++i) {
        if (const auto slot = std::exchange(active_queries_[i], std::nullopt)) {
            backend_.end_query(traits.commands, *slot, counters[i].pool()->kind());
        }
    }
}

void Recorder::lose_counts(uint8_t flags) {
    lost_counts = true;
    for (OpenScope* open = innermost_; open != open_.data(); --open) open->record->flags |= flags;
}

void Recorder::start_counting() {
    ScopeRecord& record = *innermost_->record;
    innermost_->segment_owner = (innermost_ - 1)->segment_owner;
    // Frames and reserved scopes need the counts of their children, whatever boundary those have.
    const bool feeds_a_total = (record.flags & (ScopeRecord::outermost | ScopeRecord::adopted)) != 0;
    if (!feeds_a_total && (plan->counted_boundaries & record.boundary) == 0) return;
    if (is_pinned_) {
        record.count_status = GPUM_STATUS_UNSUPPORTED;
        if (feeds_a_total) record.flags |= ScopeRecord::lost_counts;
        return;
    }
    record.count_status = GPUM_STATUS_VALID;
    innermost_->segment_owner = innermost_->index;
    end_segment();
    begin_segment();
}

void Recorder::stop_counting(ScopeRecord& record) {
    // Nothing can run while a pass is suspended, so a scope that lies wholly there surrounds a resume that was not
    // declared, and work that was not counted.
    if (is_suspended && (innermost_ + 1)->index >= first_scope_here_) record.flags |= ScopeRecord::lost_counts;
    if (record.count_status != GPUM_STATUS_VALID) return;
    if (is_pinned_) {
        // Its query runs on to the end of the pass, and takes in work that is not its own.
        record.count_status = GPUM_STATUS_DROPPED;
        record.flags |= ScopeRecord::lost_counts;
        lose_counts();
        return;
    }
    end_segment();
    begin_segment();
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
    timestamp_width_ = is_sealed_ || plan->timestamps == nullptr ? 0 : views * plan->slots_per_timestamp;
    restrictions_ &= static_cast<uint8_t>(~(after_cut | elaborate));
    if (has_counters_ || timestamp_width_ != 1) restrictions_ |= elaborate;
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
    if (crosses_pass_end) lose_counts();
    // A segment that spanned the pass may have outlived its scope.
    end_segment();
    move_to(1, false, pass_suspends_);
    if (crosses_pass_end) refuse_uncut("its pass ends");
}

void Recorder::executed(bool all_recorded) {
    const bool was_active = may_have_active_query();
    if (!all_recorded || was_active) lose_counts();
    // Outside a pass, secondaries may suspend one or finish one that was suspended.
    const bool has_new = std::exchange(secondaries_before_, secondaries.size()) != secondaries.size();
    const bool suspended = has_new && !is_in_pass_ ? secondaries.back().recording->is_suspended : is_suspended;
    move_to(views_, is_in_pass_ && is_sealed_, suspended);
    if (was_active) refuse_uncut("it executes secondaries");
}

void Recorder::pause() {
    require_recording();
    if (is_pinned_)
        fail(GPUM_ERROR_INVALID_OPERATION, "A counting recorder can pause in a pass only if it was cut before it.");
    end_segment();
    lose_counts();
    restrictions_ |= paused;
}

void Recorder::resume() {
    require_recording();
    restrictions_ &= static_cast<uint8_t>(~paused);
    begin_segment();
}

} // namespace gpum
