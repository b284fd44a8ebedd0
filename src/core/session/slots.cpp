#include "core/session/slots.hpp"

#include <new>

namespace gpum {

SlotBlock* SlotPool::acquire_chain() {
    return blocks_->acquire_chain(traits_.blocks_per_page, [this](SlotBlock* blocks, uint32_t count) {
        const uint64_t page = create_page(count * traits_.slots_per_block);
        if (page == 0) return false;
        for (uint32_t i = 0; i < count; ++i) blocks[i].first = {page, i * traits_.slots_per_block};
        slot_count_ += count * traits_.slots_per_block;
        return true;
    });
}

Readout HostPool::read(Slot first, uint32_t count, uint64_t* words) {
    std::copy_n(elements(first), size_t{count} * words_per_slot(), words);
    return Readout::complete;
}

void SlotLane::start(SlotPool* pool) {
    *this = {};
    pool_ = pool;
}

void SlotLane::release() {
    if (has_entered_) pool_->leave();
    if (pool_ != nullptr) blocks_.return_all(pool_->blocks());
    *this = {};
}

void SlotLane::close_last_block() {
    if (SlotBlock* last = blocks_.last()) last->used = next_.index - last->first.index;
}

void SlotLane::finish() {
    close_last_block();
    if (pool_ != nullptr) blocks_.return_unused(pool_->blocks());
}

bool SlotLane::grow() noexcept {
    // One refusal is enough: asking a driver that is out of memory again for every scope would be slow.
    if (is_exhausted_) return false;
    close_last_block();
    SlotBlock* block = nullptr;
    try {
        block = blocks_.advance([this] { return pool_->acquire_chain(); });
    } catch (const std::bad_alloc&) {
        block = nullptr;
    }
    is_exhausted_ = block == nullptr;
    if (is_exhausted_) return false;
    block->unread.reset();
    result_offset_ = slot_count() - block->first.index;
    next_ = block->first;
    end_ = next_.index + pool_->traits().slots_per_block;
    return true;
}

} // namespace gpum
