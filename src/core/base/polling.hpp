#pragma once

#include "core/platform/platform.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace gpum {

// Polls until `is_done` or the timeout, and says which. Waiting inside a driver instead would pin a fence that another
// thread may need to recycle, and would miss work that is submitted meanwhile.
template <class Predicate> bool poll_until(uint64_t timeout_ns, Predicate is_done) {
    constexpr uint64_t longest_sleep_ns = 500'000;
    if (timeout_ns == 0) return is_done();
    const int64_t start = platform::monotonic_ns();
    for (uint64_t sleep_ns = 10'000; !is_done(); sleep_ns = std::min(2 * sleep_ns, longest_sleep_ns)) {
        const auto elapsed = static_cast<uint64_t>(platform::monotonic_ns() - start);
        if (elapsed >= timeout_ns) return false;
        std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(sleep_ns, timeout_ns - elapsed)));
    }
    return true;
}

} // namespace gpum
