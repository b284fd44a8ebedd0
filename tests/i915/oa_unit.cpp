#include "i915/oa_unit.hpp"

#include "i915/registers.hpp"
#include "i915/support.hpp"

#include <algorithm>

namespace i915 {
namespace {

constexpr int64_t draw_ticks = std::chrono::duration_cast<Ticks>(draw_time).count();
constexpr uint32_t draw_clocks = core_mhz * draw_time.count();

// What a draw adds to an A counter. The names are those of the metrics that Tiger Lake's equations make of them.
uint64_t a_amount(size_t index, uint64_t vertices) {
    constexpr size_t gpu_busy = 0;
    constexpr size_t vs_threads = 1;
    // Each of these is the first of four counters, whose sum is a number of clocks over all EUs.
    constexpr size_t eu_active = 7;
    constexpr size_t eu_stall = 11;
    constexpr size_t eu_occupancy = 15;
    constexpr size_t group_size = 4;
    constexpr uint64_t percent = draw_clocks / 100;
    constexpr uint64_t eu_percent = percent * eu_count / group_size;
    const auto is_in = [&](size_t group) { return index >= group && index < group + group_size; };

    if (index == gpu_busy) return 75 * percent;
    if (index == vs_threads) return vertices;
    if (is_in(eu_active)) return 50 * eu_percent;
    // These two are large because the equation for instructions per clock takes the above from their sum.
    if (is_in(eu_stall)) return 40 * eu_percent;
    if (is_in(eu_occupancy)) return 70 * eu_percent; // Scaled by 8/7, it reads 80 %.
    return 100 + index;
}

// What a draw adds to B0..B7 and C0..C7, numbered 0 to 15. The key is the metric set's.
// Some equations divide by 4 and drop the remainder.
uint32_t b_or_c_amount(size_t index, uint32_t key) { return 4 * (key + 1 + static_cast<uint32_t>(index)); }

} // namespace

void OaUnit::restart() {
    const std::lock_guard lock(mutex_);
    // The first draw wraps those that Mesa unwraps. It does not unwrap B and C, which last for 260,000 draws.
    clocks_ = UINT32_MAX;
    a_.fill(UINT64_MAX);
    b_and_c_.fill(0);
}

void OaUnit::select_metric_set(uint32_t key) {
    const std::lock_guard lock(mutex_);
    metric_set_key_ = key;
}

void OaUnit::count_draw(uint64_t vertices) {
    const std::lock_guard lock(mutex_);
    ticks_ += draw_ticks;
    latest_ticks_ = std::max(latest_ticks_, ticks_);
    clocks_ += draw_clocks;
    for (size_t i = 0; i < a_.size(); ++i) a_[i] += a_amount(i, vertices);
    for (size_t i = 0; i < b_and_c_.size(); ++i) b_and_c_[i] += b_or_c_amount(i, metric_set_key_);
}

// iris spins until the stream has a report at most half a period after the query that it reads. So this moves to the
// nearest wrap, even backwards, and periodic reports keep to the latest time, which suits queries on both sides.
void OaUnit::wrap_timestamp_in_next_draw() {
    constexpr int64_t period = int64_t{1} << 32;
    const std::lock_guard lock(mutex_);
    ticks_ = ((latest_ticks_ + (period / 2)) / period * period) - (draw_ticks / 2);
    latest_ticks_ = std::max(latest_ticks_, ticks_);
}

OaReport OaUnit::report(uint32_t id) {
    const std::lock_guard lock(mutex_);
    return snapshot(id, ticks_);
}

OaReport OaUnit::periodic_report() {
    constexpr uint32_t timer_reason = 1 << 19;
    const std::lock_guard lock(mutex_);
    return snapshot(timer_reason, latest_ticks_);
}

std::optional<uint32_t> OaUnit::read_register(uint32_t offset) {
    if (offset < reg::oa_b_and_c || offset >= reg::oa_b_and_c + sizeof b_and_c_) return std::nullopt;
    const std::lock_guard lock(mutex_);
    return b_and_c_[(offset - reg::oa_b_and_c) / sizeof(uint32_t)];
}

OaReport OaUnit::snapshot(uint32_t id, int64_t ticks) const {
    OaReport report{.id = id, .timestamp = static_cast<uint32_t>(ticks), .clocks = clocks_, .b_and_c = b_and_c_};
    for (size_t i = 0; i < OaReport::a_count; ++i) report.a[i] = static_cast<uint32_t>(a_[i]);
    for (size_t i = 0; i < OaReport::wide_a_count; ++i) report.a_high_bytes[i] = static_cast<uint8_t>(a_[i] >> 32);
    return report;
}

OaUnit& oa_unit() { return immortal<OaUnit>(); }

} // namespace i915
