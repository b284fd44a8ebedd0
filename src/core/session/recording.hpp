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

    enum Flag : uint8_t {
        outermost = 1, // No scope of this recording was open.
        adopted = 2,   // Its parent is not the scope that encloses it.
        part = 4,      // Of the reserved scope that `parent` names. It has no row of its own.
        lost_counts = 8,
        dropped_counts = 16, // Some were lost for want of slots.
        left_open = 32,
        lost_children = 64, // Their work is in its own, so it has no exclusive value.
    };

    uint64_t tag;
    uint32_t name; // Its number. A part has none.
    uint32_t parent;
    uint32_t begin;
    uint32_t end;
    gpum_boundary boundary;
    uint8_t flags;
    // Valid if it has segments of its own. Otherwise an enclosing scope's segments count its work.
    gpum_status count_status;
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
    const QueryPlan* plan = nullptr;
    BlockChain<ScopeBlock> scope_blocks;
    uint32_t scope_count = 0;
    std::array<uint32_t, 4> rows_per_boundary{};
    uint32_t dropped_scopes = 0;
    uint32_t skipped_scopes = 0;
    uint32_t optional_slots = 0;
    SlotLane timestamps;
    std::vector<SlotLane> counters;
    std::vector<Secondary> secondaries;
    bool is_ended = false;
    bool is_suspended = false; // Between a pass that suspends and the one that resumes it.
    // A secondary did work outside its scopes that it could not count.
    bool lost_counts = false;
    bool lost_outermost_scopes = false;
    // Some slots may never be written, and reading them could hang the queue.
    bool is_unreadable = false;

    // Guarded by the session's lock.
    uint32_t holders = 0;
    bool is_prepared = false; // In a submit that is not committed yet.
    uint32_t pinned_queue = GPUM_NO_INDEX;
    uint64_t last_visit = 0;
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

inline size_t boundary_number(gpum_boundary boundary) { return static_cast<size_t>(std::countr_zero(boundary)); }

} // namespace gpum
