#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>

namespace i915 {

// I915_OA_FORMAT_A32u40_A4u32_B8_C8.
struct OaReport {
    static constexpr size_t a_count = 36;
    static constexpr size_t wide_a_count = 32;
    static constexpr size_t b_and_c_count = 16;

    uint32_t id;
    uint32_t timestamp;
    uint32_t context;
    uint32_t clocks;
    std::array<uint32_t, a_count> a;
    std::array<uint8_t, wide_a_count> a_high_bytes;
    std::array<uint32_t, b_and_c_count> b_and_c;
};
static_assert(sizeof(OaReport) == 256);

// The hardware counters (Intel's "observation architecture"). Only draws advance them, the timestamp included.
class OaUnit {
public:
    // Puts all but the timestamp back to their first values, so that every stream sees the same ones.
    void restart();
    void select_metric_set(uint32_t key);
    void count_draw(uint64_t vertices);
    void wrap_timestamp_in_next_draw();

    // What MI_REPORT_PERF_COUNT writes.
    OaReport report(uint32_t id);
    // What the stream delivers. It is no earlier than any report so far.
    OaReport periodic_report();
    // Nothing, if the register is not one of the unit's.
    std::optional<uint32_t> read_register(uint32_t offset);

private:
    OaReport snapshot(uint32_t id, int64_t ticks) const;

    std::mutex mutex_;
    int64_t ticks_ = 0;
    int64_t latest_ticks_ = 0;
    uint32_t clocks_ = 0;
    std::array<uint64_t, OaReport::a_count> a_{};
    std::array<uint32_t, OaReport::b_and_c_count> b_and_c_{};
    uint32_t metric_set_key_ = 0;
};

OaUnit& oa_unit();

} // namespace i915
