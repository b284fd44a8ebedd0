#pragma once

#include <atomic>
#include <cstdint>

namespace gpum {

// Every 64-bit id in the ABI is type (8 bits), stamp (32 bits), index (24 bits). The stamp ties the index to one life
// of whatever it indexes, so that a stale id never matches.
enum class IdType : uint8_t {
    context = 0xC1,
    source,
    selection,
    session,
    recorder,
    submit,
    reader,
    batch,
    stats,
    name,
    scope,
    reserved_scope,
    plan,
    sampler,
    timeline,
    capture,
};

constexpr uint32_t max_id_index = 0xFFFFFF;

constexpr uint64_t make_id(IdType type, uint32_t stamp, uint32_t index) {
    return uint64_t{static_cast<uint8_t>(type)} << 56U | uint64_t{stamp} << 24U | index;
}
constexpr IdType id_type(uint64_t id) { return static_cast<IdType>(id >> 56U); }
constexpr uint32_t id_stamp(uint64_t id) { return static_cast<uint32_t>(id >> 24U); }
constexpr uint32_t id_index(uint64_t id) { return static_cast<uint32_t>(id) & max_id_index; }

// Whether `id` is one of the `count` ids from `first` on.
constexpr bool id_in_range(uint64_t id, uint64_t first, uint32_t count) { return id - first < count; }

inline uint32_t next_stamp() {
    static constinit std::atomic<uint32_t> stamp{0};
    return stamp.fetch_add(1, std::memory_order_relaxed) + 1;
}

} // namespace gpum
