#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace gpum {

// The links of a block that lives in a BlockPool.
template <class Block> struct PooledBlock {
    Block* next = nullptr; // In its holder's chain.
    uint32_t number = 0;
    std::atomic<uint32_t> next_free{0};
};

// At most `capacity` blocks, taken and returned by any thread. Only growing takes a lock.
template <class Block> class BlockPool {
public:
    explicit BlockPool(uint32_t capacity)
        : capacity_(capacity), by_number_(std::make_unique_for_overwrite<Block*[]>(capacity + 1)) {}

    // When no block is free, adds up to `growth` and lets `set_up(blocks, count)` prepare them. Null if the pool is at
    // its capacity, or `set_up` returns false.
    template <class SetUp> Block* acquire(uint32_t growth, SetUp set_up) {
        if (Block* block = pop()) return block;
        const std::scoped_lock lock(growth_mutex_);
        if (Block* block = pop()) return block;
        const uint32_t count = std::min(growth, capacity_ - size_);
        if (count == 0) return nullptr;
        Block* const page = pages_.emplace_back(std::make_unique<Block[]>(count)).get();
        if (!set_up(page, count)) {
            pages_.pop_back();
            return nullptr;
        }
        for (uint32_t i = 0; i < count; ++i) {
            page[i].number = ++size_;
            by_number_[size_] = &page[i];
        }
        for (uint32_t i = count - 1; i > 0; --i) push(&page[i]);
        return page;
    }

    // The chain's blocks are next handed out in the same order, which keeps neighbours together.
    void release_chain(Block* first) {
        if (first == nullptr) return;
        Block* last = first;
        for (; last->next != nullptr; last = last->next)
            last->next_free.store(last->next->number, std::memory_order_relaxed);
        push(first, last);
    }

private:
    // The head holds the top block's number, 0 for none, beside a count of changes. The count keeps a pop from
    // succeeding after others have taken that block and put it back.
    static uint64_t changed(uint64_t head, uint32_t top) { return ((head >> 32U) + 1) << 32U | top; }

    Block* pop() {
        uint64_t head = head_.load(std::memory_order_acquire);
        while (static_cast<uint32_t>(head) != 0) {
            Block* const block = by_number_[static_cast<uint32_t>(head)];
            const uint64_t rest = changed(head, block->next_free.load(std::memory_order_relaxed));
            if (head_.compare_exchange_weak(head, rest, std::memory_order_acquire)) {
                block->next = nullptr;
                return block;
            }
        }
        return nullptr;
    }

    void push(Block* block) { push(block, block); }

    void push(Block* first, Block* last) {
        uint64_t head = head_.load(std::memory_order_relaxed);
        do {
            last->next_free.store(static_cast<uint32_t>(head), std::memory_order_relaxed);
        } while (!head_.compare_exchange_weak(head, changed(head, first->number), std::memory_order_release,
                                              std::memory_order_relaxed));
    }

    const uint32_t capacity_;
    const std::unique_ptr<Block*[]> by_number_;
    alignas(64) std::atomic<uint64_t> head_{0};

    std::mutex growth_mutex_;
    std::vector<std::unique_ptr<Block[]>> pages_;
    uint32_t size_ = 0;
};

} // namespace gpum
