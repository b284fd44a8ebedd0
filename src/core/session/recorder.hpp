#pragma once

#include "core/session/recording.hpp"

namespace gpum {

class Session;

// What a session shares with its recorders.
struct RecorderSupplies {
    Session& session;
    Backend& backend;
    NameTable& names;
    BlockPool<ScopeBlock> scope_blocks;
    uint64_t first_reserved_id;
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
// Only one counting query of a kind can be active, so the recorder cuts the commands into segments, each counted for
// the innermost scope. A query must also end where it began, inside one subpass or outside all passes.
class alignas(64) Recorder : public Recording {
public:
    static constexpr uint32_t max_depth = 128;

    struct Begun {
        uint64_t id;
        bool was_dropped;
    };

    explicit Recorder(RecorderSupplies& supplies) : supplies_(supplies), backend_(supplies.backend) {}

    [[nodiscard]] Session& session() const { return supplies_.session; }

    void start(const QueryPlan& query_plan, const RecorderTraits& declared, bool paused);
    void release_storage();

    Begun begin_scope(const char* name) {
        if (restrictions_ != 0) [[unlikely]]
            return begin_restricted();
        return open_scope(&supplies_.names.intern(name), 0, GPUM_BOUNDARY_REGION, innermost_->index, 0);
    }
    Begun begin_scope(const gpum_scope_desc& desc);

    // Stands in for a scope whose begin failed, so that its end and its children stay balanced.
    uint64_t abandon_scope();

    void end_scope(uint64_t id) {
        if (restrictions_ != 0 || id != innermost_->id) [[unlikely]] {
            if (!may_end(id)) return;
        }
        close_scope();
    }

    void pause();
    void resume();
    void cut();
    void enter_pass(PassDeclaration pass);
    void leave_pass();
    // The session has added `secondaries`; `all_recorded` is false if other command buffers ran too.
    void executed(bool all_recorded);
    void end();

    [[nodiscard]] uint32_t innermost_scope() const { return innermost_->index; }
    void require_recording() const;

private:
    enum Restriction : uint8_t { ended = 1, paused = 2, muted = 4, after_cut = 8 };

    struct OpenScope {
        uint64_t id;
        ScopeRecord* record;
        uint32_t index;
        uint32_t segment_owner;
    };

    // The owner of a secondary's work outside its scopes.
    static constexpr uint32_t executing_scope = ScopeRecord::no_parent;
    static constexpr uint32_t nobody = ScopeRecord::no_parent - 1;

    Begun open_scope(const Name* name, uint64_t tag, gpum_boundary boundary, uint32_t parent, uint8_t flags) {
        if ((next_record_ == block_end_ || innermost_ == &open_.back()) && !make_room()) [[unlikely]] {
            return {abandon_scope(), true};
        }
        if (innermost_ == open_.data()) flags |= ScopeRecord::outermost;
        ScopeRecord& record = *next_record_++;
        record = {name, tag, parent, 0, ScopeRecord::slot_dropped, boundary, flags, GPUM_STATUS_NOT_COLLECTED};
        rows_per_boundary[boundary_number(boundary)] += (flags & ScopeRecord::part) == 0 ? 1 : 0;
        const uint32_t index = scope_count++;
        const uint64_t id = first_scope_id_ + index;
        *++innermost_ = {id, &record, index, nobody};
        if (has_counters_) start_counting();
        record.begin = write_timestamp();
        return {id, false};
    }

    void close_scope() {
        ScopeRecord& record = *innermost_->record;
        --innermost_;
        record.end = write_timestamp();
        if (has_counters_) stop_counting(record);
    }

    uint32_t write_timestamp() {
        const uint32_t width = timestamp_width_;
        if (width == 0) [[unlikely]]
            return ScopeRecord::slot_unsupported;
        SlotBlock* block = timestamps.take(width);
        if (block == nullptr) [[unlikely]]
            return ScopeRecord::slot_dropped;
        if (views_ > 1) [[unlikely]] skip_extra_views(*block);
        const uint32_t result = timestamps.slot_count() - width;
        backend_.write_timestamp(traits.commands, {block->first.pool, block->first.index + block->used - width},
                                 views_);
        return result;
    }

    void skip_extra_views(SlotBlock& block) const;
    Begun begin_restricted();
    bool make_room();
    bool may_end(uint64_t id);
    uint64_t mute();
    [[nodiscard]] uint32_t parent_from(uint64_t id) const;

    void start_counting();
    void stop_counting(ScopeRecord& record);
    void begin_segment();
    void end_segment();
    void lose_counts(uint8_t flags = ScopeRecord::lost_counts);
    [[nodiscard]] bool may_have_active_query() const;
    void move_to(uint32_t views, bool is_sealed);

    RecorderSupplies& supplies_;
    Backend& backend_;
    ScopeRecord* next_record_ = nullptr;
    ScopeRecord* block_end_ = nullptr;
    OpenScope* innermost_ = open_.data();
    uint64_t first_scope_id_ = 0;
    uint32_t timestamp_width_ = 0; // 0 where none may be written.
    uint32_t views_ = 1;
    uint8_t restrictions_ = ended;
    bool has_counters_ = false;

    ScopeBlock* last_block_ = nullptr;
    uint32_t muted_depth_ = 0;
    bool is_muted_by_drop_ = false;
    bool is_in_pass_ = false;
    bool pass_suspends_ = false;
    bool is_sealed_ = false; // No command may be recorded here.
    bool is_pinned_ = false; // The active segment began outside this pass, so it cannot end until the pass has.
    std::vector<std::optional<Slot>> active_queries_;
    std::array<OpenScope, max_depth + 1> open_{}; // Element 0 stands for no scope.
};

} // namespace gpum
