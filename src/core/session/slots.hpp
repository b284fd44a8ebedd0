#pragma once

#include "core/session/block_pool.hpp"

#include <gpumetrics/session.h>

#include <array>
#include <bitset>
#include <span>

namespace gpum {

// One query.
struct Slot {
    uint64_t pool = 0; // The handle of its page.
    uint32_t index = 0;
};

// Consecutive slots, because scattered ones cost many times as much to reset and copy.
struct alignas(64) SlotBlock : PooledBlock<SlotBlock> {
    static constexpr uint32_t size = 128;
    // Marks the further slots of a multiview count, which a driver may never write.
    static constexpr uint32_t extra_view = 1U << 31U;

    Slot first; // For timestamps, its index is a multiple of `size`.
    uint32_t used = 0;
    std::bitset<size> unread;               // Reset with the rest, but never read.
    std::array<uint32_t, size> owners{};    // For counting queries: the scope that each slot counts for.
    std::array<uint32_t, size> enclosers{}; // For those that nest: the scope whose query was active around it.
};

// A slot's result is its 64-bit values, then a word that is not 0 if they were written. A pool that reads itself can
// say in that word why they cannot be used.
constexpr uint64_t written_with(gpum_status status) { return uint64_t{status} << 8U | 1U; }
constexpr gpum_status status_in(uint64_t written) { return static_cast<gpum_status>(written >> 8U); }

// From best to worst.
enum class Readout : uint8_t { complete, pending, some_unavailable, failed, lost };

struct SlotTraits {
    // Where a query may begin and end.
    enum class Extent : uint8_t { anywhere, outside_passes, whole_recording, on_host };

    uint32_t values_per_slot = 1;
    uint32_t blocks_per_page = 16;
    uint32_t slots_per_block = SlotBlock::size; // Fewer, where slots are scarce.
    uint32_t passes = 0; // For a pool whose pass is picked at submit, the runs that one result takes.
    Extent extent = Extent::anywhere;
    gpum_queries kind = GPUM_QUERIES_COUNTERS;
    bool nests = false; // Several of its queries can be active at once.
    bool is_reset_by_backend = false;
    bool is_read_by_backend = false; // Only such a pool takes a slot per view.
};

// The slots of one kind of query, and the calls that use them.
class SlotPool {
public:
    using Blocks = BlockPool<SlotBlock>;

    SlotPool(SlotTraits traits, uint32_t max_blocks) : SlotPool(traits, std::make_shared<Blocks>(max_blocks)) {}
    // For pools whose slots can serve each other's queries.
    SlotPool(SlotTraits traits, std::shared_ptr<Blocks> shared) : traits_(traits), blocks_(std::move(shared)) {}
    virtual ~SlotPool() = default;

    // Called on recording threads. Timestamps are the backend's to write.
    virtual void begin(void* /*commands*/, Slot /*slot*/) {}
    virtual void end(void* /*commands*/, Slot /*slot*/) {}
    // Called as a recorder begins. False while the hardware is tied up with another pass. After true, `leave` follows
    // on any thread, once the recorder's work can no longer run or be read.
    virtual bool try_enter() { return true; }
    virtual void leave() noexcept {}

    // Unless the backend reads them. `words` start as 0. It does not wait, and is repeated while it says pending.
    virtual Readout read(Slot /*first*/, uint32_t /*count*/, uint64_t* /*words*/) { return Readout::failed; }

    [[nodiscard]] const SlotTraits& traits() const { return traits_; }
    [[nodiscard]] uint32_t words_per_slot() const { return traits_.values_per_slot + 1; }
    [[nodiscard]] uint32_t slot_count() const { return slot_count_.load(); }

    SlotBlock* acquire_chain();
    Blocks& blocks() { return *blocks_; }

protected:
    // Gives the handle of that many new slots, or 0. One thread at a time.
    virtual uint64_t create_page(uint32_t slots) = 0;

private:
    const SlotTraits traits_;
    std::atomic<uint32_t> slot_count_{0};
    const std::shared_ptr<Blocks> blocks_;
};

// A pool whose pages are arrays on the host, of `width` elements per slot.
template <class Element> class ArrayPool : public SlotPool {
public:
    ArrayPool(SlotTraits traits, uint32_t max_blocks, uint32_t width) : SlotPool(traits, max_blocks), width_(width) {}

    [[nodiscard]] Element* elements(Slot slot) const {
        return reinterpret_cast<Element*>(slot.pool) + (size_t{slot.index} * width_);
    }

protected:
    uint64_t create_page(uint32_t slots) override {
        return reinterpret_cast<uintptr_t>(pages_.emplace_back(size_t{slots} * width_).data());
    }
    std::span<std::vector<Element>> pages() { return pages_; }

private:
    uint32_t width_;
    std::vector<std::vector<Element>> pages_;
};

// A pool that leaves each result in its slot's elements. By default its queries record no command.
class HostPool : public ArrayPool<uint64_t> {
public:
    HostPool(SlotTraits traits, uint32_t max_blocks) : ArrayPool(traits, max_blocks, traits.values_per_slot + 1) {}
    HostPool(uint32_t values, bool nests, uint32_t max_blocks)
        : HostPool({.values_per_slot = values, .extent = SlotTraits::Extent::on_host, .nests = nests}, max_blocks) {}

    Readout read(Slot first, uint32_t count, uint64_t* words) override;
};

// The slots that one recorder has taken from one pool. Their results are numbered in that order, without gaps.
class SlotLane {
public:
    void start(SlotPool* pool);
    bool try_enter() { return has_entered_ = pool_->try_enter(); }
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

    [[nodiscard]] bool is_exhausted() const { return is_exhausted_; }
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
    bool has_entered_ = false;
};

} // namespace gpum
