// Scopes: their stack, their parents, and the ones that cannot be recorded. Segments are in recorder_segments.cpp.
#include "core/session/recorder.hpp"

#include "core/base/error.hpp"

namespace gpum {
namespace {

constexpr uint32_t muted_index = max_id_index;

[[noreturn]] void refuse_after_cut() {
    fail(GPUM_ERROR_INVALID_OPERATION,
         "The recorder was cut. Declare the command that followed (enter_pass, leave_pass or executed) first.");
}

std::string describe(const ScopeRecord& record) {
    return record.name != nullptr ? quoted(record.name->text) : "a reserved scope";
}

} // namespace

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
    scope_count = dropped_scopes = skipped_scopes = optional_slots = muted_depth_ = 0;
    rows_per_boundary = {};
    is_ended = is_unreadable = is_pinned_ = pass_suspends_ = false;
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
    move_to(traits.views, traits.resumes_pass);
}

void Recorder::release_storage() {
    supplies_.scope_blocks.release_chain(first_block);
    first_block = last_block_ = nullptr;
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
    if (id_type(id) == IdType::reserved_scope) return ScopeRecord::reserved_parent + supplies_.reserved_number(id);
    if (id_in_range(id, first_scope_id_, scope_count)) return id_index(id);
    fail(GPUM_ERROR_INVALID_PARAMETER, "`parent` is neither a recorded scope of this recorder nor a reserved scope. "
                                       "A parent in another recorder must come from gpum_scope_reserve.");
}

Recorder::Begun Recorder::begin_scope(const gpum_scope_desc& desc) {
    const gpum_boundary boundary = desc.boundary != 0 ? desc.boundary : gpum_boundary{GPUM_BOUNDARY_REGION};
    if (boundary != GPUM_BOUNDARY_REGION && boundary != GPUM_BOUNDARY_DRAW && boundary != GPUM_BOUNDARY_CALL) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "`boundary` must be region, draw or call, not ", boundary, ".");
    }
    if (int{desc.name != nullptr} + int{desc.interned_name.id != 0} + int{desc.reserved_scope.id != 0} != 1) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "Set exactly one of `name`, `interned_name` and `reserved_scope`.");
    }
    if (restrictions_ != 0) return begin_restricted();

    if (desc.reserved_scope.id != 0) {
        if (desc.parent.id != 0 || boundary != GPUM_BOUNDARY_REGION) {
            fail(GPUM_ERROR_INVALID_PARAMETER,
                 "A reserved scope is a region, and has the `parent` it was reserved with.");
        }
        const uint32_t whole = ScopeRecord::reserved_parent + supplies_.reserved_number(desc.reserved_scope.id);
        return open_scope(nullptr, desc.tag, boundary, whole, ScopeRecord::part | ScopeRecord::adopted);
    }
    // The child of a scope that was not recorded has no place in the tree.
    if (desc.parent.id == first_scope_id_ + muted_index) return {abandon_scope(), true};
    const Name& name =
        desc.name != nullptr ? supplies_.names.intern(desc.name) : supplies_.names.by_id(desc.interned_name.id);
    const uint32_t parent = desc.parent.id != 0 ? parent_from(desc.parent.id) : innermost_->index;
    return open_scope(&name, desc.tag, boundary, parent, parent != innermost_->index ? ScopeRecord::adopted : 0);
}

// Only a timestamp's first slot is needed. Drivers disagree on whether the rest are written, and the validation layer
// takes a copy of them for a wait that never ends.
void Recorder::skip_extra_views(SlotBlock& block) const {
    for (uint32_t slot = block.used - timestamp_width_ + 1; slot < block.used; ++slot) block.unread.set(slot);
}

Recorder::Begun Recorder::begin_restricted() {
    require_recording();
    if ((restrictions_ & after_cut) != 0) refuse_after_cut();
    // A scope shares the fate of the unrecorded one that encloses it.
    if (muted_depth_ > 0 && is_muted_by_drop_) return {abandon_scope(), true};
    is_muted_by_drop_ = false;
    ++skipped_scopes;
    return {mute(), false};
}

bool Recorder::make_room() {
    if (innermost_ == &open_.back()) fail(GPUM_ERROR_INVALID_OPERATION, "Scopes nest at most ", max_depth, " deep.");
    ScopeBlock* block = supplies_.scope_blocks.acquire(4, [](ScopeBlock*, uint32_t) { return true; });
    if (block == nullptr) return false;
    (last_block_ != nullptr ? last_block_->next : first_block) = block;
    last_block_ = block;
    next_record_ = block->records.data();
    block_end_ = next_record_ + ScopeBlock::size;
    return true;
}

uint64_t Recorder::mute() {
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

// The slow half of end_scope: whether a recorded scope is to be closed.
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
        close_scope();
    }
    end_segment();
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
