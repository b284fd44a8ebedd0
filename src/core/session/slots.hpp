#pragma once

#include "core/session/block_pool.hpp"

#include <array>
#include <bitset>
#include <functional>

namespace gpum {

// One query of a graphics API.
struct Slot {
    uint64_t pool = 0; // The API's handle.
    uint32_t index = 0;
};

// Consecutive slots, because scattered ones cost many times as much to reset and copy.
struct alignas(64) SlotBlock : PooledBlock<SlotBlock> {
    static constexpr uint32_t size = 128;
    // Marks the further slots of a multiview count, which a driver may never write.
    static constexpr uint32_t extra_view = 1U << 31U;

    Slot first; // Its index is a multiple of `size`.
    uint32_t used = 0;
    std::bitset<size> unread;            // Reset with the rest, but never read.
    std::array<uint32_t, size> owners{}; // For counting queries: the scope that each slot counts for.
};

// The slots of one kind of query.
class SlotPool {
public:
    // Creates the API's pool of that many slots, or gives 0.
    using CreatePool = std::function<uint64_t(uint32_t slots)>;

    SlotPool(uint32_t kind, uint32_t values_per_slot, uint32_t max_blocks, CreatePool create_pool)
        : kind_(kind), values_per_slot_(values_per_slot), create_pool_(std::move(create_pool)), blocks_(max_blocks) {}

    // The backend's own number for the kind of query.
    [[nodiscard]] uint32_t kind() const { return kind_; }
    // A slot's result is its 64-bit values, then a word that is not 0 if they were written.
    [[nodiscard]] uint32_t words_per_slot() const { return values_per_slot_ + 1; }

    SlotBlock* acquire_chain();
    BlockPool<SlotBlock>& blocks() { return blocks_; }

private:
    uint32_t kind_;
    uint32_t values_per_slot_;
    CreatePool create_pool_;
    BlockPool<SlotBlock> blocks_;
};

// The slots that one recorder has taken from one pool. Their results are numbered in that order, without gaps.
class SlotLane {
public:
    void start(SlotPool* pool);
    void release();

    // Whether `width` consecutive slots can be taken.
    bool make_room(uint32_t width) { return has_room(width) || grow(); }
    [[nodiscard]] bool has_room(uint32_t width) const { return next_.index + width <= end_; }

    Slot take(uint32_t width) {
        const Slot slot = next_;
        next_.index += width;
        return slot;
    }

    // No more slots will be taken.
    void finish();

    [[nodiscard]] SlotPool* pool() const { return pool_; }
    [[nodiscard]] const SlotBlock* first_block() const { return blocks_.first(); }
    [[nodiscard]] SlotBlock& last_block() const { return *blocks_.last(); }
    // Also the number of the next slot's result.
    [[nodiscard]] uint32_t slot_count() const { return next_.index + result_offset_; }

private:
    bool grow() noexcept;
    void close_last_block();

    Slot next_;
    uint32_t end_ = 0;
    uint32_t result_offset_ = 0; // Wraps.
    SlotPool* pool_ = nullptr;
    BlockChain<SlotBlock> blocks_;
    bool is_exhausted_ = false;
};

} // namespace gpum
