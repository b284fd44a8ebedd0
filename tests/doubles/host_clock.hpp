#pragma once

#include <chrono>

// Linking this replaces clock_gettime for the whole process, drivers included, so that hours can pass at once.
int64_t host_now_ns();
void skip_time(std::chrono::nanoseconds skipped);

// Takes the skipped time back at the end. Until then a wait with a deadline would last that much longer.
struct SkippingTime {
    SkippingTime() = default;
    ~SkippingTime();
    SkippingTime(const SkippingTime&) = delete;
    SkippingTime& operator=(const SkippingTime&) = delete;
};
