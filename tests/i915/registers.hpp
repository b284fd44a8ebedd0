#pragma once

#include "i915/hardware.hpp"

#include <unordered_map>

namespace i915 {

// Offsets of the render engine's registers, and of the OA unit's.
namespace reg {
constexpr uint32_t engine_base = 0x2000;
constexpr uint32_t ia_vertices = 0x2310;
constexpr uint32_t ia_primitives = 0x2318;
constexpr uint32_t vs_invocations = 0x2320;
constexpr uint32_t depth_count = 0x2350;
constexpr uint32_t timestamp = 0x2358;
constexpr uint32_t predicate_source_0 = 0x2400;
constexpr uint32_t predicate_source_1 = 0x2408;
constexpr uint32_t predicate_result = 0x2418;
constexpr uint32_t indirect_vertex_count = 0x2434;
constexpr uint32_t indirect_instance_count = 0x2438;
constexpr uint32_t general_purpose = 0x2600;
constexpr uint32_t oa_b_and_c = 0xda94;
} // namespace reg

// Those that only hold what was written to them. They start at 0.
class Registers {
public:
    uint32_t get(uint32_t offset) const {
        const auto found = values_.find(offset);
        return found != values_.end() ? found->second : 0;
    }
    void set(uint32_t offset, uint32_t value) { values_[offset] = value; }

    uint64_t get64(uint32_t offset) const { return get(offset) | uint64_t{get(offset + 4)} << 32; }
    void set64(uint32_t offset, uint64_t value) {
        set(offset, static_cast<uint32_t>(value));
        set(offset + 4, static_cast<uint32_t>(value >> 32));
    }
    void add64(uint32_t offset, uint64_t amount) { set64(offset, get64(offset) + amount); }

private:
    std::unordered_map<uint32_t, uint32_t> values_;
};

// Runs with CLOCK_MONOTONIC, but starts at one second, so that a test meets a wrap only by running long enough.
inline uint64_t engine_timestamp() {
    constexpr uint64_t valid_bits = 36;
    static const auto origin = std::chrono::steady_clock::now() - std::chrono::seconds(1);
    const auto ticks = std::chrono::duration_cast<Ticks>(std::chrono::steady_clock::now() - origin);
    return static_cast<uint64_t>(ticks.count()) % (uint64_t{1} << valid_bits);
}

// The bits from `first` to `last`, which is how Intel's manuals give the fields of a command.
constexpr uint32_t bits(uint32_t dword, unsigned first, unsigned last) {
    return (dword >> first) & (UINT32_MAX >> (31 - (last - first)));
}

constexpr bool bit(uint32_t dword, unsigned index) { return bits(dword, index, index) != 0; }

} // namespace i915
