#pragma once

#include <cstdint>

namespace gpum {

// Maps the processor's counter to the monotonic clock, between two moments at which both were read. So it needs no
// calibration ahead of time, and follows the clock as it is slewed.
class TickMap {
public:
    // Without the counter, ticks are nanoseconds already.
    explicit TickMap(bool uses_counter);

    // Moves on to the time from its last call until now.
    void advance();

    [[nodiscard]] bool covers(int64_t ticks) const { return since_start(ticks) <= since_start(end_.ticks); }
    [[nodiscard]] int64_t covered_ns(int64_t ticks) const {
        return start_.ns + static_cast<int64_t>(static_cast<double>(ticks - start_.ticks) * ns_per_tick_);
    }

    [[nodiscard]] int64_t end_ticks() const { return end_.ticks; }
    // Whether a later `advance` will cover it. It will not if the counter has been reset since, as by a suspend.
    [[nodiscard]] bool is_ahead(int64_t ticks) const;
    // For any ticks that are not ahead.
    [[nodiscard]] int64_t to_ns(int64_t ticks) const;

private:
    struct Moment {
        int64_t ticks = 0;
        int64_t ns = 0;
    };

    [[nodiscard]] uint64_t since_start(int64_t ticks) const {
        return static_cast<uint64_t>(ticks) - static_cast<uint64_t>(start_.ticks);
    }
    [[nodiscard]] Moment now() const;

    bool uses_counter_;
    Moment start_;
    Moment end_;
    double ns_per_tick_ = 0;
    double steady_ns_per_tick_ = 0; // From the latest stretch that was long enough to tell.
};

} // namespace gpum
