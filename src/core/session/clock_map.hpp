#pragma once

#include <gpumetrics/session.h>

#include <functional>
#include <optional>

namespace gpum {

struct ClockSpec {
    uint32_t valid_bits = 64;
    double period_ns = 1;
};

// Both clocks, read at nearly the same moment.
struct Calibration {
    uint64_t ticks = 0;
    int64_t host_ns = 0;
    uint64_t deviation_ns = 0;
};

// For a driver that reads only its own clock: the host's is read on both sides. `read` says whether it succeeded.
std::optional<Calibration> calibrate_around(const std::function<bool(uint64_t& ticks)>& read);

// Host times between which a submit's work must have run.
struct HostWindow {
    int64_t submitted_ns = 0;
    int64_t finished_ns = 0;
};

// No true duration in that window is longer.
double longest_ns(HostWindow window);

// Where a submit's first timestamp lies.
struct Placement {
    int64_t host_ns = 0;
    double host_ns_per_tick = 1;
    // On the GPU's own clock, which corrections to the host time do not disturb. Comparable within one epoch.
    int64_t device_ns = 0;
    uint32_t epoch = 0;
    bool is_estimated = true;
};

// Arithmetic on a counter that wraps.
struct TickCounter {
    uint32_t unused_bits = 0;

    [[nodiscard]] uint64_t largest() const { return UINT64_MAX >> unused_bits; }
    // The shortest way round: negative if `to` comes first.
    [[nodiscard]] int64_t between(uint64_t from, uint64_t to) const {
        return static_cast<int64_t>((to - from) << unused_bits) >> unused_bits;
    }
};

// Maps a GPU's tick counter, which wraps and drifts, to the host's clock.
class ClockMap {
public:
    explicit ClockMap(ClockSpec spec) : period_ns_(spec.period_ns), counter_{64 - spec.valid_bits} {}

    [[nodiscard]] double period_ns() const { return period_ns_; }
    [[nodiscard]] TickCounter counter() const { return counter_; }

    // No two true timestamps of that submit lie further apart.
    [[nodiscard]] int64_t max_ticks(HostWindow window) const;

    // Calibrates if the last calibration is a second old.
    void refresh(int64_t now_ns, const std::function<std::optional<Calibration>()>& read_clocks);

    Placement place(uint64_t first_ticks, int64_t span_ticks, HostWindow window);

    [[nodiscard]] gpum_clock_state state() const { return state_; }
    [[nodiscard]] uint64_t uncertainty_ns() const { return uncertainty_ns_; }

private:
    // A tick count whose host time lies from `below` before `host_ns` to `above` after it.
    struct Estimate {
        uint64_t ticks = 0;
        int64_t host_ns = 0;
        double below_ns = 0;
        double above_ns = 0;
        int64_t device_ns = 0;
    };

    struct End {
        int64_t device_ns = 0;
        int64_t host_ns = 0;
        uint32_t epoch = 0;
    };

    [[nodiscard]] double unwrap(uint64_t from, uint64_t to, double expected_ns) const;
    [[nodiscard]] double expected_ns(HostWindow window, int64_t since_ns) const;
    Estimate estimate(uint64_t ticks, double span_ns, HostWindow window);
    [[nodiscard]] std::optional<int64_t> calibrated_host_ns(uint64_t ticks, double span_ns, HostWindow window) const;

    double period_ns_;
    TickCounter counter_;

    std::optional<int64_t> refreshed_ns_;
    std::optional<Calibration> calibration_;
    double calibrated_period_ns_ = period_ns_;

    std::optional<Estimate> estimate_;
    uint32_t epoch_ = 0;
    End latest_;

    gpum_clock_state state_ = GPUM_CLOCK_ESTIMATED;
    uint64_t uncertainty_ns_ = GPUM_NO_VALUE;
};

} // namespace gpum
