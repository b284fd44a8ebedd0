#include "doubles/host_clock.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

namespace {

constexpr int64_t second_ns = 1'000'000'000;
constinit std::atomic<int64_t> skipped_ns{0};

} // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
    const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
    if (result == 0 && clock == CLOCK_MONOTONIC) {
        const int64_t ns = (time->tv_sec * second_ns) + time->tv_nsec + skipped_ns.load(std::memory_order_relaxed);
        *time = {ns / second_ns, ns % second_ns};
    }
    return result;
}

int64_t host_now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void skip_time(std::chrono::nanoseconds skipped) { skipped_ns.fetch_add(skipped.count(), std::memory_order_relaxed); }

SkippingTime::~SkippingTime() { skipped_ns.store(0); }
