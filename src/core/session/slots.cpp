#include "core/session/slots.hpp"

#include <new>

namespace gpum {

SlotBlock* SlotPool::acquire() {
    constexpr uint32_t blocks_per_api_pool = 16;
    return blocks_.acquire(blocks_per_api_pool, [this](SlotBlock* blocks, uint32_t count) {
        const uint64_t pool = create_pool_(count * SlotBlock::size);
        for (uint32_t i = 0; i < count; ++i) blocks[i].first = {pool, i * SlotBlock::size};
        return pool != 0;
    });
}

void SlotLane::start(SlotPool* pool) {
    *this = {};
    pool_ = pool;
}

void SlotLane::release() {
    if (first_ != nullptr) pool_->release_chain(first_);
    *this = {};
}

bool SlotLane::grow() noexcept {
    // One refusal is enough: asking a driver that is out of memory again for every scope would be slow.
    if (is_exhausted_) return false;
    SlotBlock* block = nullptr;
    try {
        block = pool_->acquire();
    } catch (const std::bad_alloc&) {
        block = nullptr;
    }
    is_exhausted_ = block == nullptr;
    if (is_exhausted_) return false;
    block->used = 0;
    block->unread.reset();
    (last_ != nullptr ? last_->next : first_) = block;
    last_ = block;
    room_ = SlotBlock::size;
    return true;
}

} // namespace gpum
