#include "core/timeline/tick_map.hpp"

#include "core/platform/platform.hpp"
#include "core/platform/thread.hpp"

#include <algorithm>

namespace gpum {

TickMap::TickMap(bool uses_counter) : uses_counter_(uses_counter), start_(now()), end_(start_) {}

// The tightest of a few attempts, since the thread may be interrupted in one.
TickMap::Moment TickMap::now() const {
    Moment best;
    if (!uses_counter_) return {best.ns = platform::monotonic_ns(), best.ns};
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 3; ++attempt) {
        const int64_t before = platform::read_counter_in_order();
        const int64_t ns = platform::monotonic_ns();
        const auto width = static_cast<uint64_t>(platform::read_counter_in_order() - before);
        if (width >= narrowest) continue;
        narrowest = width;
        best = {before + static_cast<int64_t>(width / 2), ns};
    }
    return best;
}

void TickMap::advance() {
    constexpr int64_t long_enough_ns = 1'000'000;
    start_ = end_;
    end_ = now();
    if (end_.ticks <= start_.ticks) start_ = {end_.ticks - 1, end_.ns};
    ns_per_tick_ = static_cast<double>(end_.ns - start_.ns) / static_cast<double>(end_.ticks - start_.ticks);
    if (end_.ns - start_.ns >= long_enough_ns || steady_ns_per_tick_ == 0) steady_ns_per_tick_ = ns_per_tick_;
}

bool TickMap::is_ahead(int64_t ticks) const {
    constexpr int64_t skew_ticks = 1'000'000;
    return ticks > end_.ticks && ticks <= now().ticks + skew_ticks;
}

int64_t TickMap::to_ns(int64_t ticks) const {
    if (covers(ticks)) return covered_ns(ticks);
    if (ticks > end_.ticks) return start_.ns;
    // Its thread was interrupted between reading the counter and publishing the event.
    return start_.ns - static_cast<int64_t>(static_cast<double>(start_.ticks - ticks) * steady_ns_per_tick_);
}

} // namespace gpum
