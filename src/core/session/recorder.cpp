// Scopes: their stack, their parents, and the ones that cannot be recorded. Segments are in recorder_segments.cpp.
#include "core/session/recorder.hpp"

#include "core/base/error.hpp"
#include "core/platform/platform.hpp"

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
    return (record.flags & ScopeRecord::part) == 0 ? in_quotes(names_[record.name].text) : "a reserved scope";
}

uint32_t RecorderSupplies::reserved_number(uint64_t id) const {
    if (!id_in_range(id, first_reserved_id, reserved_count.load(std::memory_order_acquire))) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The scope does not come from gpum_scope_reserve on this session.");
    }
    return id_index(id);
}

void Recorder::reset(const RecorderTraits& declared) {
    traits = declared;
    scope_count = dropped_scopes = skipped_scopes = optional_slots = rowless_count_ = muted_depth_ = passes_run = 0;
    rows_per_boundary = {};
    is_ended = is_unreadable = lost_outermost_scopes = has_orphans_ = is_pinned_ = pass_suspends_ = has_counters_ =
        stays_paused_ = false;
    irregular_lanes = lost_lanes = skipped_lanes = lent_lanes_ = 0;
    own_queries_ = 0;
    pinned_queue = GPUM_NO_INDEX;
    next_record_ = block_end_ = nullptr;
    is_in_pass_ = traits.continues_pass;
    secondaries_before_ = 0;
    restrictions_ = idle;

    first_scope_id_ = make_id(IdType::scope, next_stamp(), 0);
    innermost_ = open_.data();
    // No scope has the id of this entry, so the fast path of end_scope needs no test for an empty stack.
    *innermost_ = {first_scope_id_ + muted_index - 1, nullptr, ScopeRecord::no_parent, 0, 0};
}

void Recorder::start(std::shared_ptr<const QueryPlan> query_plan, bool start_paused) {
    lanes.resize(query_plan->lanes.size());
    active_slots_.resize(open_.size() * lanes.size());
    whole_queries_.reserve(lanes.size());
    plan = std::move(query_plan);
    timestamps.start(plan->timestamps);
    for (size_t i = 0; i < lanes.size(); ++i) {
        lanes[i].start(plan->lanes[i].get());
        if (!lanes[i].try_enter()) skipped_lanes |= lane_bit(i);
    }
    if (traits.runs_at_once) {
        started_ns = platform::monotonic_ns();
        disjoint_events = backend_.poll_disjoint();
    }
    has_counters_ = !lanes.empty();
    lent_lanes_ = lanes_of(own_queries_);
    open_[0].counted = traits.is_secondary ? without(plan->on_gpu, skipped_lanes) : Lanes{0};
    restrictions_ &= static_cast<uint8_t>(~idle);
    if (start_paused) restrictions_ |= paused;
    if (start_paused) lost_lanes = plan->on_gpu;
    if (!start_paused) begin_whole_queries();
    move_to(traits.views, false, traits.resumes_pass);
}

std::string Recorder::hand_over(Recorder& empty) {
    std::string problem = finish();
    const bool was_paused = stays_paused_;
    const gpum_queries own_queries = own_queries_;
    std::swap<Recording>(*this, empty);
    reset(empty.traits);
    own_queries_ = own_queries;
    stays_paused_ = was_paused;
    if (was_paused) restrictions_ |= paused;
    return problem;
}

void Recorder::release_storage() {
    scope_blocks.return_all(supplies_.scope_blocks);
    next_record_ = block_end_ = nullptr;
    timestamps.release();
    for (SlotLane& lane : lanes) lane.release();
    lanes.clear();
    secondaries.clear();
    outliving_.clear();
    whole_queries_.clear();
    plan.reset();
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
        const Begun begun = open_adopted({0, desc.tag, whole, boundary, ScopeRecord::part | ScopeRecord::adopted});
        rowless_count_ += scope_count - count_before;
        return begun;
    }
    // The child of a scope that was not recorded has no place in the tree.
    if (desc.parent.id == first_scope_id_ + muted_index) {
        if (muted_depth_ == 0) spoil_counts(UINT16_MAX, innermost_);
        has_orphans_ = true;
        return is_muted_by_drop_ ? Begun{abandon_scope(), true} : skip_scope();
    }
    const uint32_t parent = parent_from(desc.parent.id);
    if (parent == innermost_->index) return open_scope({name_of(desc), desc.tag, parent, boundary});
    try {
        return open_adopted({name_of(desc), desc.tag, parent, boundary, ScopeRecord::adopted});
    } catch (...) {
        lose_child_of(parent);
        throw;
    }
}

Recorder::Begun Recorder::open_adopted(Opening opening) {
    const Begun begun = open_scope(opening);
    if (id_index(begun.id) == muted_index) lose_child_of(opening.parent);
    return begun;
}

// A parent that does not enclose its child has none of that child's work, and the scopes that do have too much.
void Recorder::lose_child_of(uint32_t parent) {
    spoil_counts(UINT16_MAX, innermost_);
    if (parent >= ScopeRecord::reserved_parent) return;
    record_at(parent).lost = irregular_lanes = UINT16_MAX;
}

ScopeRecord& Recorder::record_at(uint32_t index) const {
    ScopeBlock* block = scope_blocks.first();
    for (; index >= ScopeBlock::size; index -= ScopeBlock::size) block = block->next;
    return block->records[index];
}

void Recorder::hide_scope(uint64_t id) {
    require_recording();
    if (id == first_scope_id_ + muted_index) return;
    ScopeRecord* const record = innermost_->record;
    if (record == nullptr || id != innermost_->id)
        fail(GPUM_ERROR_INVALID_PARAMETER, "Only the innermost open scope of the recorder can be hidden.");
    if ((record->flags & (ScopeRecord::hidden | ScopeRecord::part)) != 0) return;
    record->flags |= ScopeRecord::hidden;
    if (record->boundary != GPUM_BOUNDARY_REGION) --rows_per_boundary[boundary_number(record->boundary)];
    ++rowless_count_;
}

void Recorder::share_timestamp() {
    require_recording();
    // The caller's last scope may be one that was not recorded, and so has none.
    if (scope_count == 0 || dropped_scopes + skipped_scopes != 0 || (restrictions_ & ~elaborate) != 0) return;
    // The entry above the innermost is still that of the last scope that ended.
    const bool has_just_begun = innermost_->index + 1 == scope_count;
    const uint32_t last = has_just_begun ? innermost_->record->begin : innermost_[1].record->end;
    if (last >= ScopeRecord::slot_dropped) return;
    shared_timestamp_ = last;
    restrictions_ |= elaborate;
}

std::optional<uint32_t> Recorder::find_hidden(uint64_t id) const {
    if (id == first_scope_id_ + muted_index) return GPUM_NO_INDEX;
    if (!id_in_range(id, first_scope_id_, scope_count)) return std::nullopt;
    if ((record_at(id_index(id)).flags & ScopeRecord::hidden) == 0)
        fail(GPUM_ERROR_INVALID_PARAMETER, "One of `parts` is not hidden. Call gpum_scope_hide before it ends.");
    return id_index(id);
}

// The children of unrecorded scopes may have run anywhere, and descend from any scope that lost a child.
void Recorder::lose_orphans() {
    irregular_lanes = UINT16_MAX;
    for (ScopeBlock* block = scope_blocks.first(); block != nullptr; block = block->next) {
        for (ScopeRecord& record : block->records) {
            if ((record.flags & ScopeRecord::lost_children) != 0) record.lost = UINT16_MAX;
        }
    }
}

Recorder::Begun Recorder::open_scope_with_care(uint32_t name, uint64_t tag, uint32_t parent, gpum_boundary boundary,
                                               uint8_t flags) {
    if (restrictions_ == idle) supplies_.wake(*this);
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
    shared_timestamp_.reset();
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
        fail(GPUM_ERROR_INVALID_PARAMETER, "The scope was not begun on this recorder, or its frame has ended.");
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

// Gives what was wrong with the recording, if anything.
std::string Recorder::finish() {
    const bool is_inside_own_pass = is_in_pass_ && !traits.continues_pass;
    const ScopeRecord* left_open = innermost_->record;
    if ((restrictions_ & after_cut) != 0) timestamp_width_ = 0;
    // Whatever the declarations say, a command buffer ends outside its own passes.
    is_pinned_ = false;
    end_deferred_queries(outliving_);
    while (innermost_ != open_.data()) {
        innermost_->record->flags |= ScopeRecord::left_open;
        innermost_->record->lost = irregular_lanes = UINT16_MAX;
        close_scope<false>();
    }
    end_segment();
    end_deferred_queries(whole_queries_);
    scope_blocks.return_unused(supplies_.scope_blocks);
    if (has_orphans_) lose_orphans();
    timestamps.finish();
    for (SlotLane& lane : lanes) lane.finish();
    rows_per_boundary[boundary_number(GPUM_BOUNDARY_REGION)] =
        scope_count - rowless_count_ - std::reduce(rows_per_boundary.begin(), rows_per_boundary.end());
    restrictions_ = ended;
    is_ended = true;
    is_unreadable = is_inside_own_pass;

    if (is_inside_own_pass) return "inside a pass that was entered and not left. Its values will be dropped.";
    if (left_open == nullptr) return {};
    return concat("while ", describe(*left_open), " was open. That scope's values will be partial.");
}

void Recorder::end() {
    require_recording();
    if (const std::string problem = finish(); !problem.empty()) {
        fail(GPUM_ERROR_INVALID_OPERATION, "The recorder ended ", problem, " It can be submitted.");
    }
}

} // namespace gpum
