#pragma once

#include "core/session/recording.hpp"

namespace gpum {

class Recorder;
class Session;

// What a session shares with its recorders.
struct RecorderSupplies {
    Session& session;
    Backend& backend;
    NameTable& names;
    BlockPool<ScopeBlock> scope_blocks;
    uint64_t first_reserved_id;
    void (*wake)(Recorder& idle);            // Starts an immediate recorder for its first scope of a frame.
    std::atomic<uint32_t> reserved_count{1}; // Number 0 is the frame.

    // The number of a reserved scope of this session.
    [[nodiscard]] uint32_t reserved_number(uint64_t id) const;
};

struct PassDeclaration {
    uint32_t views = 1;
    bool holds_only_secondaries = false;
    bool suspends = false;
};

// Records scopes into one command buffer, on one thread at a time and without locks.
//
// In most lanes only one query can be active, so the recorder cuts the commands into segments, each counted for
// the innermost scope. A query must also end where it began, inside one subpass or outside all passes.
class alignas(64) Recorder : public Recording {
public:
    static constexpr uint32_t max_depth = 128;

    struct Begun {
        uint64_t id;
        bool was_dropped;
    };

    explicit Recorder(RecorderSupplies& supplies)
        : supplies_(supplies), backend_(supplies.backend), names_(supplies.names) {
        innermost_ = open_.data();
    }

    [[nodiscard]] Session& session() const { return supplies_.session; }

    // Leaves it empty and idle.
    void reset(const RecorderTraits& declared);
    void start(std::shared_ptr<const QueryPlan> query_plan, bool start_paused);
    // Ends an immediate recorder's frame: `empty` takes what it recorded. Gives what `end` would fail with.
    std::string hand_over(Recorder& empty);
    void release_storage();

    Begun begin_scope(std::string_view name) { return open_scope({names_.intern(name).number, 0, innermost_->index}); }

    Begun begin_scope(const gpum_scope_desc& desc) {
        const gpum_boundary boundary = desc.boundary != 0 ? desc.boundary : gpum_boundary{GPUM_BOUNDARY_REGION};
        const bool is_known =
            boundary == GPUM_BOUNDARY_REGION || boundary == GPUM_BOUNDARY_DRAW || boundary == GPUM_BOUNDARY_CALL;
        const bool has_one_name = (desc.name != nullptr) != (desc.interned_name.id != 0);
        if (!is_known || !has_one_name || (desc.reserved_scope.id | desc.parent.id) != 0)
            return begin_linked_scope(desc, boundary, is_known);
        return open_scope({name_of(desc), desc.tag, innermost_->index, boundary});
    }

    // Stands in for a scope whose begin failed, so that its end and its children stay balanced.
    uint64_t abandon_scope();

    void end_scope(uint64_t id) {
        if (restrictions_ == 0 && id == innermost_->id && timestamps.has_room(1)) [[likely]] {
            close_scope<true>();
        } else {
            end_scope_with_care(id);
        }
    }

    void hide_scope(uint64_t id);
    // The index of a hidden scope, if the id is of this recorder. GPUM_NO_INDEX for one that was not recorded.
    [[nodiscard]] std::optional<uint32_t> find_hidden(uint64_t id) const;

    void share_timestamp();
    void set_own_queries(gpum_queries kinds);
    void pause();
    void resume();
    void cut();
    void enter_pass(PassDeclaration pass);
    void leave_pass();
    // The session has added `secondaries`; `all_recorded` is false if other command buffers ran too.
    void executed(bool all_recorded);
    void end();

    [[nodiscard]] uint32_t innermost_scope() const { return innermost_->index; }
    [[nodiscard]] bool has_open_scope() const { return innermost_ != open_.data() || muted_depth_ > 0; }
    [[nodiscard]] bool is_idle() const { return (restrictions_ & idle) != 0; }
    void require_recording() const;

private:
    // Reasons to leave the plain path, on which a begin or an end is one timestamp in one slot.
    enum Restriction : uint8_t { ended = 1, paused = 2, muted = 4, after_cut = 8, elaborate = 16, idle = 32 };

    struct Opening {
        uint32_t name;
        uint64_t tag;
        uint32_t parent;
        gpum_boundary boundary = GPUM_BOUNDARY_REGION;
        uint8_t flags = 0;
    };

    struct OpenScope {
        uint64_t id;
        ScopeRecord* record;
        uint32_t index;
        Lanes counted;
        Lanes active;
    };

    struct Query {
        uint32_t lane;
        Slot slot;
    };

    uint32_t name_of(const gpum_scope_desc& desc) {
        return desc.name != nullptr ? names_.intern(desc.name).number : names_.number_of(desc.interned_name.id);
    }

    [[gnu::always_inline]] Begun open_scope(Opening opening) {
        const bool is_plain =
            restrictions_ == 0 && next_record_ != block_end_ && innermost_ != &open_.back() && timestamps.has_room(1);
        if (!is_plain) [[unlikely]]
            return open_scope_with_care(opening.name, opening.tag, opening.parent, opening.boundary, opening.flags);
        return {push_scope<true>(opening), false};
    }

    template <bool IsPlain> [[gnu::always_inline]] uint64_t push_scope(Opening opening) {
        OpenScope* const outer = innermost_;
        ScopeRecord& record = *next_record_++;
        const uint32_t index = scope_count++;
        const uint64_t id = first_scope_id_ + index;
        const auto flags = static_cast<uint8_t>(opening.flags | (outer == open_.data() ? ScopeRecord::outermost : 0));
        if (opening.boundary != GPUM_BOUNDARY_REGION) ++rows_per_boundary[boundary_number(opening.boundary)];
        innermost_ = outer + 1;
        outer[1] = {id, &record, index, 0, 0};
        record = {opening.tag, opening.name, opening.parent, 0, 0, opening.boundary, flags, 0, 0, 0};
        if (!IsPlain && has_counters_) start_counting();
        write_timestamp<IsPlain>(record.begin);
        return id;
    }

    template <bool IsPlain> void close_scope() {
        ScopeRecord& record = *(innermost_--)->record;
        write_timestamp<IsPlain>(record.end);
        if (!IsPlain && has_counters_) stop_counting(record);
    }

    template <bool IsPlain> void write_timestamp(uint32_t& result) {
        if (!IsPlain && shared_timestamp_) {
            result = *shared_timestamp_;
            return choose_path();
        }
        const uint32_t width = IsPlain ? 1 : timestamp_width_;
        if (!IsPlain && (width == 0 || !timestamps.make_room(width))) {
            result = width == 0 ? ScopeRecord::slot_unsupported : ScopeRecord::slot_dropped;
            return;
        }
        result = timestamps.slot_count();
        const Slot slot = timestamps.take(width);
        if (!IsPlain && views_ > 1) skip_extra_views(slot);
        backend_.write_timestamp(traits.commands, slot, IsPlain ? 1 : (is_outside_passes() ? 0 : views_));
    }

    [[nodiscard]] bool is_outside_passes() const { return traits.declares_passes && !is_in_pass_; }

    // It also forgets a timestamp that was to be shared.
    void choose_path() {
        shared_timestamp_.reset();
        restrictions_ &= static_cast<uint8_t>(~elaborate);
        if (has_counters_ || timestamp_width_ != 1 || plan->slots_per_timestamp != 1) restrictions_ |= elaborate;
    }

    Begun begin_linked_scope(const gpum_scope_desc& desc, gpum_boundary boundary, bool is_known_boundary);
    Begun open_scope_with_care(uint32_t name, uint64_t tag, uint32_t parent, gpum_boundary boundary, uint8_t flags);
    Begun open_adopted(Opening opening);
    void end_scope_with_care(uint64_t id);
    void skip_extra_views(Slot first);
    Begun begin_restricted();
    Begun skip_scope();
    void lose_child_of(uint32_t parent);
    void lose_orphans();
    [[nodiscard]] ScopeRecord& record_at(uint32_t index) const;
    [[nodiscard]] Lanes lanes_of(gpum_queries kinds) const;
    [[nodiscard]] std::string describe(const ScopeRecord& record) const;
    bool make_room();
    bool may_end(uint64_t id);
    uint64_t mute();
    [[nodiscard]] uint32_t parent_from(uint64_t id) const;

    void start_counting();
    void stop_counting(ScopeRecord& record);
    OpenScope* owner_of(uint32_t lane, OpenScope* from);
    Slot& active_slot(const OpenScope& owner, uint32_t lane);
    std::optional<Slot> take_slot(uint32_t lane, uint32_t owner, uint32_t encloser);
    void begin_query(OpenScope& owner, uint32_t lane);
    void end_queries(OpenScope& owner, Lanes which);
    void begin_segment();
    void end_segment();
    void begin_whole_queries();
    void end_deferred_queries(std::vector<Query>& queries);
    void lose_counts(Lanes which, uint8_t flags = 0);
    void spoil_counts(Lanes which, OpenScope* from);
    [[nodiscard]] Lanes barred_lanes() const;
    [[nodiscard]] Lanes runnable_lanes() const;
    std::string finish();
    [[nodiscard]] bool may_have_active_query() const;
    void move_to(uint32_t views, bool holds_only_secondaries, bool suspended);

    RecorderSupplies& supplies_;
    Backend& backend_;
    NameTable& names_;
    ScopeRecord* next_record_ = nullptr;
    ScopeRecord* block_end_ = nullptr;
    OpenScope* innermost_ = nullptr;
    uint64_t first_scope_id_ = 0;
    uint32_t timestamp_width_ = 0; // 0 where none may be written.
    uint32_t views_ = 1;
    uint8_t restrictions_ = ended;
    bool has_counters_ = false;

    std::optional<uint32_t> shared_timestamp_; // For the next begin or end.
    gpum_queries own_queries_ = 0;
    Lanes lent_lanes_ = 0;          // To those queries.
    uint32_t rowless_count_ = 0;    // Parts and hidden scopes.
    uint32_t first_scope_here_ = 0; // The first that began after the last declaration.
    size_t secondaries_before_ = 0; // Those of earlier declarations.
    uint32_t muted_depth_ = 0;
    bool is_muted_by_drop_ = false;
    bool has_orphans_ = false;
    bool is_in_pass_ = false;
    bool pass_suspends_ = false;
    bool is_sealed_ = false;         // No command may be recorded here.
    bool is_pinned_ = false;         // The active segment began outside this pass, so it cannot end until the pass has.
    bool stays_paused_ = false;      // From one frame of an immediate recorder to the next.
    std::vector<Slot> active_slots_; // By depth and lane.
    std::vector<Query> outliving_;   // Queries of scopes that ended while they were pinned.
    std::vector<Query> whole_queries_;
    std::array<OpenScope, max_depth + 1> open_{}; // Element 0 stands for no scope.
};

} // namespace gpum
