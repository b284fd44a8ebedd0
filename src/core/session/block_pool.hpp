#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace gpum {

// The links of a block that lives in a BlockPool.
template <class Block> struct PooledBlock {
    Block* next = nullptr; // In its chain.
    uint32_t number = 0;
    std::atomic<uint32_t> next_free_chain{0};
};

// At most `capacity` blocks, taken and returned by any thread. Only growing takes a lock.
//
// Blocks travel in chains. That keeps neighbours together, and threads rarely touch the same cache line.
template <class Block> class BlockPool {
public:
    explicit BlockPool(uint32_t capacity)
        : capacity_(capacity),
          // Short in a small pool, where one holder's unused blocks could starve the rest.
          max_chain_(std::clamp(capacity / 1024, 1U, 16U)),
          by_number_(std::make_unique_for_overwrite<Block*[]>(capacity + 1)) {}

    // When no block is free, adds up to `growth` and lets `set_up(blocks, count)` prepare them. Null if the pool is at
    // its capacity, or `set_up` returns false.
    template <class SetUp> Block* acquire_chain(uint32_t growth, SetUp set_up) {
        if (Block* chain = pop()) return chain;
        const std::scoped_lock lock(growth_mutex_);
        if (Block* chain = pop()) return chain;
        const uint32_t count = std::min(growth, capacity_ - size_);
        if (count == 0) return nullptr;
        Block* const page = pages_.emplace_back(std::make_unique<Block[]>(count)).get();
        if (!set_up(page, count)) {
            pages_.pop_back();
            return nullptr;
        }
        for (uint32_t i = 0; i < count; ++i) {
            page[i].number = ++size_;
            page[i].next = i + 1 < count ? &page[i + 1] : nullptr;
            by_number_[size_] = &page[i];
        }
        release_chain(split(page));
        return page;
    }

    void release_chain(Block* first) {
        while (first != nullptr) push(std::exchange(first, split(first)));
    }

private:
    // The head holds the top chain's number, 0 for none, beside a count of changes. The count keeps a pop from
    // succeeding after others have taken that chain and put it back.
    static uint64_t changed(uint64_t head, uint32_t top) { return ((head >> 32U) + 1) << 32U | top; }

    // Cuts the chain to the longest allowed, and returns the rest.
    Block* split(Block* block) const {
        for (uint32_t length = 1; length < max_chain_ && block->next != nullptr; ++length) block = block->next;
        return std::exchange(block->next, nullptr);
    }

    Block* pop() {
        uint64_t head = head_.load(std::memory_order_acquire);
        while (static_cast<uint32_t>(head) != 0) {
            Block* const chain = by_number_[static_cast<uint32_t>(head)];
            const uint64_t rest = changed(head, chain->next_free_chain.load(std::memory_order_relaxed));
            if (head_.compare_exchange_weak(head, rest, std::memory_order_acquire)) return chain;
        }
        return nullptr;
    }

    void push(Block* chain) {
        uint64_t head = head_.load(std::memory_order_relaxed);
        do {
            chain->next_free_chain.store(static_cast<uint32_t>(head), std::memory_order_relaxed);
        } while (!head_.compare_exchange_weak(head, changed(head, chain->number), std::memory_order_release,
                                              std::memory_order_relaxed));
    }

    const uint32_t capacity_;
    const uint32_t max_chain_;
    const std::unique_ptr<Block*[]> by_number_;
    alignas(64) std::atomic<uint64_t> head_{0};

    std::mutex growth_mutex_;
    std::vector<std::unique_ptr<Block[]>> pages_;
    uint32_t size_ = 0;
};

// The blocks that one holder uses, in order, followed by those that it has taken and not used yet.
template <class Block> class BlockChain {
public:
    // Moves on to the next block, calling `acquire_chain()` if none is in hand. Null if that gives none.
    template <class Acquire> Block* advance(Acquire acquire_chain) {
        Block*& next = last_ != nullptr ? last_->next : first_;
        if (next == nullptr) next = acquire_chain();
        return next != nullptr ? last_ = next : nullptr;
    }

    void return_unused(BlockPool<Block>& pool) {
        if (last_ != nullptr) pool.release_chain(std::exchange(last_->next, nullptr));
    }

    void return_all(BlockPool<Block>& pool) { pool.release_chain(std::exchange(*this, {}).first_); }

    [[nodiscard]] Block* first() const { return first_; }
    [[nodiscard]] Block* last() const { return last_; }

private:
    Block* first_ = nullptr;
    Block* last_ = nullptr;
};

} // namespace gpum
