#pragma once

#include "core/platform/thread.hpp"
#include "core/results/event_log.hpp"

#include <atomic>

namespace gpum {

// A thread's records follow it in memory.
struct alignas(Record) EventBlock {
    Record* begin() { return reinterpret_cast<Record*>(this + 1); }
    Record* end() { return begin() + slots; }
    [[nodiscard]] size_t bytes() const { return sizeof(EventBlock) + (slots * sizeof(Record)); }

    size_t slots = 0;
    size_t charged_bytes = 0; // Against the present timeline's budget.
    EventBlock* next = nullptr;
    const Record* written = nullptr; // Set when its thread moves on.
    const Record* read = nullptr;
    int64_t last_ticks = INT64_MIN; // The collector's, once it has looked.
};

// What the fast path needs of a thread's buffer.
struct WriteCursor {
    // The most that it writes at once.
    static constexpr size_t max_slots = 1 + Payload::slots;

    std::atomic<Record*> next{nullptr};
    // Null whenever the slow path has something to decide. Other threads clear it, to switch events off.
    std::atomic<Record*> limit{nullptr};
    const volatile uint32_t* cpu = nullptr;
};

// One thread's events until they are collected: a queue of blocks.
struct alignas(64) ThreadBuffer : WriteCursor {
    // The thread's own.
    uint64_t context_id = 0;
    uint64_t written_context_id = 0;
    size_t next_block_slots = 0;
    bool is_exiting = false;
    bool is_starved = false; // What room it has is for the ends of open zones.

    // Under the hub's lock. Only the thread changes `last`.
    EventBlock* first = nullptr;
    EventBlock* newest = nullptr; // While there is a first.
    EventBlock* last = nullptr;   // The same, but null unless it is being written.
    std::shared_ptr<const Track> track;
    bool has_exited = false;

    // The collector's.
    uint64_t read_context_id = 0;
    int64_t latest_ns = INT64_MIN;
    int64_t priority_read_ns = 0;
};

// Never null, so that the fast path has one test.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local WriteCursor* own_cursor;

// Calls `write(slots, cursor)`, which gives how many slots it wrote. False if the slow path is needed.
template <class Write> [[gnu::always_inline]] inline bool write_fast(Write write) {
    WriteCursor& cursor = *own_cursor;
    Record* const next = cursor.next.load(std::memory_order_relaxed);
    if (reinterpret_cast<uintptr_t>(next) >= reinterpret_cast<uintptr_t>(cursor.limit.load(std::memory_order_relaxed)))
        [[unlikely]]
        return false;
    cursor.next.store(next + write(next, cursor), std::memory_order_release);
    return true;
}

} // namespace gpum
