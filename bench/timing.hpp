#pragma once

#include <algorithm>
#include <ctime>
#include <vector>

inline double clock_ns(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return (static_cast<double>(now.tv_sec) * 1e9) + static_cast<double>(now.tv_nsec);
}

inline double process_cpu_ns() { return clock_ns(CLOCK_PROCESS_CPUTIME_ID); }

// On the calling thread.
template <class Work> double cpu_ns_of(const Work& work) {
    const double start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    work();
    return clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
}

inline double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}
