#pragma once

#include "core/base/name_table.hpp"
#include "core/session/backend.hpp"

namespace gpum {

// One begin and end, as recorded.
struct ScopeRecord {
    // `parent` is an earlier scope of the recording, `reserved_parent` plus a reserved scope's number, or this.
    static constexpr uint32_t no_parent = 0x7FFFFFFF;
    static constexpr uint32_t reserved_parent = 1U << 30U;
    // `begin` and `end` number a timestamp result, or are one of these.
    static constexpr uint32_t slot_dropped = 0xFFFFFFFE;
    static constexpr uint32_t slot_unsupported = 0xFFFFFFFF;

    // A query's owner is a scope, `no_parent` for a secondary's work outside its scopes, or one of these.
    static constexpr uint32_t nobody = no_parent - 1;
    static constexpr uint32_t whole_recording = no_parent - 2;

    enum Flag : uint8_t {
        outermost = 1,       // No scope of this recording was open.
        adopted = 2,         // Its parent is not the scope that encloses it.
        part = 4,            // Of the reserved scope that `parent` names. It has no row of its own.
        tops_secondary = 8,  // Outermost, in a secondary that ran inside a scope. Set as rows are made.
        dropped_counts = 16, // Some were lost for want of slots.
        left_open = 32,
        lost_children = 64, // Their work is in its own, so it has no exclusive value.
        hidden = 128,       // It has no row, and its children are its parent's.
    };

    uint64_t tag;
    uint32_t name; // Its number. A part has none.
    uint32_t parent;
    uint32_t begin;
    uint32_t end;
    gpum_boundary boundary;
    uint8_t flags;
    Lanes counted; // It has queries of its own. In other lanes an enclosing scope's count its work.
    Lanes refused; // None could begin here. If the lane is counted too, its query could not end here.
    Lanes lost;    // Some of its work was not counted.
};

struct alignas(64) ScopeBlock : PooledBlock<ScopeBlock> {
    static constexpr uint32_t size = 64;
    std::array<ScopeRecord, size> records;
};

// Everything that a recorder has recorded. It does not change once the recorder has ended.
struct Recording {
    struct Secondary {
        Recording* recording;
        uint32_t parent; // The scope that was open, or ScopeRecord::no_parent.
    };

    RecorderTraits traits;
    std::shared_ptr<const QueryPlan> plan;
    BlockChain<ScopeBlock> scope_blocks;
    uint32_t scope_count = 0;
    std::array<uint32_t, 4> rows_per_boundary{};
    uint32_t dropped_scopes = 0;
    uint32_t skipped_scopes = 0;
    uint32_t optional_slots = 0;
    SlotLane timestamps;
    std::vector<SlotLane> lanes;
    std::vector<Secondary> secondaries;
    bool is_ended = false;
    bool is_suspended = false;    // Between a pass that suspends and the one that resumes it.
    Lanes irregular_lanes = 0;    // Some scope was not counted in them, or lost work.
    Lanes lost_lanes = 0;         // It did work that it could not count.
    Lanes skipped_lanes = 0;      // They were not ready when it began.
    int64_t started_ns = 0;       // If it runs at once.
    uint64_t disjoint_events = 0; // Before it began.
    bool lost_outermost_scopes = false;
    // Some slots may never be written, and reading them could hang the queue.
    bool is_unreadable = false;

    // Guarded by the session's lock.
    uint32_t holders = 0;
    bool is_prepared = false; // In a submit that is not committed yet.
    uint32_t pinned_queue = GPUM_NO_INDEX;
    uint32_t passes_run = 0; // Since the last reset, in order.
    uint64_t last_visit = 0; // The collector reads it too, atomically.
    uint32_t last_execution = 0;

    template <class Visit> void for_each_scope(Visit visit) const {
        uint32_t index = 0;
        for (const ScopeBlock* block = scope_blocks.first(); index < scope_count; block = block->next) {
            const uint32_t count = std::min(scope_count - index, ScopeBlock::size);
            for (uint32_t i = 0; i < count; ++i) visit(index + i, block->records[i]);
            index += count;
        }
    }
};

} // namespace gpum
