// Scopes: their stack, their parents, and the ones that cannot be recorded. Segments are in recorder_segments.cpp.
#include "core/session/recorder.hpp"

#include "core/base/error.hpp"

#include <numeric>

namespace gpum {
namespace {

constexpr uint32_t muted_index = max_id_index;

[[noreturn]] void refuse_after_cut() {
    fail(GPUM_ERROR_INVALID_OPERATION,
         "The recorder was cut. Declare the command that followed (enter_pass, leave_pass or executed) first.");
}

} // namespace

std::string Recorder::describe(const ScopeRecord& record) const {
    return (record.flags & ScopeRecord::part) == 0 ? quoted(names_[record.name].text) : "a reserved scope";
}

uint32_t RecorderSupplies::reserved_number(uint64_t id) const {
    if (!id_in_range(id, first_reserved_id, reserved_count.load(std::memory_order_acquire))) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The scope does not come from gpum_scope_reserve on this session.");
    }
    return id_index(id);
}

void Recorder::start(const QueryPlan& query_plan, const RecorderTraits& declared, bool start_paused) {
    counters.resize(query_plan.counters.size());
    active_queries_.assign(counters.size(), std::nullopt);
    for (size_t i = 0; i < counters.size(); ++i) counters[i].start(query_plan.counters[i]);
    timestamps.start(query_plan.timestamps);
    traits = declared;
    plan = &query_plan;
    scope_count = dropped_scopes = skipped_scopes = optional_slots = part_count_ = muted_depth_ = 0;
    rows_per_boundary = {};
    is_ended = is_unreadable = lost_outermost_scopes = is_pinned_ = pass_suspends_ = false;
    pinned_queue = GPUM_NO_INDEX;

    first_scope_id_ = make_id(IdType::scope, next_stamp(), 0);
    innermost_ = open_.data();
    // No scope has the id of this entry, so the fast path of end_scope needs no test for an empty stack.
    *innermost_ = {first_scope_id_ + muted_index - 1, nullptr, ScopeRecord::no_parent,
                   traits.is_secondary ? executing_scope : nobody};
    restrictions_ = start_paused ? paused : 0;
    lost_counts = start_paused;
    has_counters_ = !counters.empty();
    is_in_pass_ = traits.continues_pass;
    secondaries_before_ = 0;
    move_to(traits.views, false, traits.resumes_pass);
}

void Recorder::release_storage() {
    scope_blocks.return_all(supplies_.scope_blocks);
    next_record_ = block_end_ = nullptr;
    timestamps.release();
    for (SlotLane& lane : counters) lane.release();
    secondaries.clear();
    restrictions_ = ended;
}

void Recorder::require_recording() const {
    if ((restrictions_ & ended) != 0) fail(GPUM_ERROR_INVALID_OPERATION, "The recorder has ended. Begin a new one.");
}

uint32_t Recorder::parent_from(uint64_t id) const {
    if (id_type(id) == IdType::reserved_scope) {
        const uint32_t whole = ScopeRecord::reserved_parent + supplies_.reserved_number(id);
        const ScopeRecord* const open = innermost_->record;
        const bool is_in_its_part = open != nullptr && (open->flags & ScopeRecord::part) != 0 && open->parent == whole;
        return is_in_its_part ? innermost_->index : whole;
    }
    if (id_in_range(id, first_scope_id_, scope_count)) return id_index(id);
    fail(GPUM_ERROR_INVALID_PARAMETER, "`parent` is neither a recorded scope of this recorder nor a reserved scope. "
                                       "A parent in another recorder must come from gpum_scope_reserve.");
}

Recorder::Begun Recorder::begin_linked_scope(const gpum_scope_desc& desc, gpum_boundary boundary,
                                             bool is_known_boundary) {
    if (!is_known_boundary)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`boundary` must be region, draw or call, not ", boundary, ".");
    if (int{desc.name != nullptr} + int{desc.interned_name.id != 0} + int{desc.reserved_scope.id != 0} != 1) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "Set exactly one of `name`, `interned_name` and `reserved_scope`.");
    }
    require_recording();
    if (desc.reserved_scope.id != 0) {
        if (desc.parent.id != 0 || boundary != GPUM_BOUNDARY_REGION) {
            fail(GPUM_ERROR_INVALID_PARAMETER,
                 "A reserved scope is a region, and has the `parent` it was reserved with.");
        }
        const uint32_t whole = ScopeRecord::reserved_parent + supplies_.reserved_number(desc.reserved_scope.id);
        const uint32_t count_before = scope_count;
        const Begun begun = open_scope({0, desc.tag, whole, boundary, ScopeRecord::part | ScopeRecord::adopted});
        part_count_ += scope_count - count_before;
        return begun;
    }
    // The child of a scope that was not recorded has no place in the tree.
    if (desc.parent.id == first_scope_id_ + muted_index)
        return is_muted_by_drop_ ? Begun{abandon_scope(), true} : skip_scope();

    const uint32_t parent = parent_from(desc.parent.id);
    if (parent == innermost_->index) return open_scope({name_of(desc), desc.tag, parent, boundary});
    try {
        const Begun begun = open_scope({name_of(desc), desc.tag, parent, boundary, ScopeRecord::adopted});
        if (id_index(begun.id) == muted_index) lose_child_of(parent);
        return begun;
    } catch (...) {
        lose_child_of(parent);
        throw;
    }
}

// A parent that does not enclose its child has none of that child's work in its own segments.
void Recorder::lose_child_of(uint32_t parent) {
    if (parent >= ScopeRecord::reserved_parent) return;
    ScopeBlock* block = scope_blocks.first();
    for (; parent >= ScopeBlock::size; parent -= ScopeBlock::size) block = block->next;
    block->records[parent].flags |= ScopeRecord::lost_counts;
}

Recorder::Begun Recorder::open_scope_with_care(uint32_t name, uint64_t tag, uint32_t parent, gpum_boundary boundary,
                                               uint8_t flags) {
    if ((restrictions_ & ~elaborate) != 0) return begin_restricted();
    if (innermost_ == &open_.back()) fail(GPUM_ERROR_INVALID_OPERATION, "Scopes nest at most ", max_depth, " deep.");
    if (next_record_ == block_end_ && !make_room()) return {abandon_scope(), true};
    return {push_scope<false>({name, tag, parent, boundary, flags}), false};
}

void Recorder::end_scope_with_care(uint64_t id) {
    if (((restrictions_ & ~elaborate) == 0 && id == innermost_->id) || may_end(id)) close_scope<false>();
}

// Only a timestamp's first slot is needed. Drivers disagree on whether the rest are written, and the validation layer
// takes a copy of them for a wait that never ends.
void Recorder::skip_extra_views(Slot first) {
    for (uint32_t i = 1; i < timestamp_width_; ++i)
        timestamps.last_block().unread.set((first.index + i) % SlotBlock::size);
}

Recorder::Begun Recorder::begin_restricted() {
    require_recording();
    if ((restrictions_ & after_cut) != 0) refuse_after_cut();
    // A scope shares the fate of the unrecorded one that encloses it.
    if (muted_depth_ > 0 && is_muted_by_drop_) return {abandon_scope(), true};
    return skip_scope();
}

Recorder::Begun Recorder::skip_scope() {
    if (muted_depth_ == 0) is_muted_by_drop_ = false;
    ++skipped_scopes;
    return {mute(), false};
}

bool Recorder::make_room() {
    constexpr uint32_t growth = 16;
    ScopeBlock* const block = scope_blocks.advance(
        [this] { return supplies_.scope_blocks.acquire_chain(growth, [](ScopeBlock*, uint32_t) { return true; }); });
    if (block == nullptr) return false;
    next_record_ = block->records.data();
    block_end_ = next_record_ + ScopeBlock::size;
    return true;
}

uint64_t Recorder::mute() {
    if (innermost_->record != nullptr) innermost_->record->flags |= ScopeRecord::lost_children;
    lost_outermost_scopes = lost_outermost_scopes || innermost_->record == nullptr;
    ++muted_depth_;
    restrictions_ |= muted;
    return first_scope_id_ + muted_index;
}

uint64_t Recorder::abandon_scope() {
    if ((restrictions_ & ended) != 0) return 0;
    ++dropped_scopes;
    if (muted_depth_ == 0) is_muted_by_drop_ = true;
    return mute();
}

// Whether a recorded scope is to be closed.
bool Recorder::may_end(uint64_t id) {
    require_recording();
    if (id == first_scope_id_ + muted_index && muted_depth_ > 0) {
        if (--muted_depth_ == 0) restrictions_ &= static_cast<uint8_t>(~muted);
        return false;
    }
    if (id == 0) fail(GPUM_ERROR_INVALID_PARAMETER, "The scope is null.");
    if (id_type(id) != IdType::scope || id_stamp(id) != id_stamp(first_scope_id_)) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The scope was not begun on this recorder.");
    }
    if (std::none_of(open_.data() + 1, innermost_ + 1, [id](const OpenScope& open) { return open.id == id; })) {
        fail(GPUM_ERROR_INVALID_OPERATION, "The scope has already ended.");
    }
    if (id != innermost_->id || muted_depth_ > 0) {
        fail(GPUM_ERROR_INVALID_OPERATION, "Scopes end in reverse order, and ",
             muted_depth_ > 0 ? "a scope that was not recorded" : describe(*innermost_->record), " is still open.");
    }
    if ((restrictions_ & after_cut) != 0) refuse_after_cut();
    return true;
}

void Recorder::end() {
    require_recording();
    const bool is_inside_own_pass = is_in_pass_ && !traits.continues_pass;
    const ScopeRecord* left_open = innermost_->record;
    if ((restrictions_ & after_cut) != 0) timestamp_width_ = 0;
    // Whatever the declarations say, a command buffer ends outside its own passes.
    is_pinned_ = false;
    while (innermost_ != open_.data()) {
        innermost_->record->flags |= ScopeRecord::left_open | ScopeRecord::lost_counts;
        close_scope<false>();
    }
    end_segment();
    scope_blocks.return_unused(supplies_.scope_blocks);
    timestamps.finish();
    for (SlotLane& lane : counters) lane.finish();
    rows_per_boundary[boundary_number(GPUM_BOUNDARY_REGION)] =
        scope_count - part_count_ - std::reduce(rows_per_boundary.begin(), rows_per_boundary.end());
    restrictions_ = ended;
    is_ended = true;

    if (is_inside_own_pass) {
        is_unreadable = true;
        fail(GPUM_ERROR_INVALID_OPERATION, "The recorder ended inside a pass that was entered and not left. It can be "
                                           "submitted, but its values will be dropped.");
    }
    if (left_open != nullptr) {
        fail(GPUM_ERROR_INVALID_OPERATION, "The recorder ended while ", describe(*left_open),
             " was open. It can be submitted, and that scope's values will be partial.");
    }
}

} // namespace gpum
