#include "core/session/clock_map.hpp"

#include "core/platform/platform.hpp"

#include <algorithm>
#include <cmath>

namespace gpum {
namespace {

constexpr int64_t calibration_interval_ns = 1'000'000'000;
constexpr int max_calibration_attempts = 10;
// Ten times what a poor crystal drifts.
constexpr double max_drift = 1e-3;
// Past this, a change in the counter's rate is a jump or a stop, not drift.
constexpr double max_rate_error = 1e-2;
// Covers coarse ticks, and a driver's paired reads being less simultaneous than it says.
constexpr double slack_ns = 1e6;

double to_double(int64_t value) { return static_cast<double>(value); }

} // namespace

std::optional<Calibration> calibrate_around(const std::function<bool(uint64_t&)>& read) {
    uint64_t ticks = 0;
    const int64_t before_ns = platform::monotonic_ns();
    if (!read(ticks)) return std::nullopt;
    const int64_t half_ns = (platform::monotonic_ns() - before_ns) / 2;
    return Calibration{ticks, before_ns + half_ns, static_cast<uint64_t>(half_ns)};
}

double longest_ns(HostWindow window) {
    return (to_double(window.finished_ns - window.submitted_ns) * (1 + max_rate_error)) + slack_ns;
}

int64_t ClockMap::max_ticks(HostWindow window) const {
    // Three days, in ticks and in nanoseconds, keep every sum and difference exact in a double.
    return std::llround(std::min(std::min(longest_ns(window), 0x1p48) / period_ns_, 0x1p48));
}

// The host's clock tells how often the counter wrapped, which the counter alone cannot after an idle gap.
double ClockMap::unwrap(uint64_t from, uint64_t to, double expected_ns) const {
    const int64_t expected_ticks = std::llround(expected_ns / period_ns_);
    return to_double(expected_ticks) + to_double(counter_.between(from + static_cast<uint64_t>(expected_ticks), to));
}

// In a window longer than a wrap, the earliest time that fits is the likeliest: the reader was probably late.
double ClockMap::expected_ns(HostWindow window, int64_t since_ns) const {
    const double wrap_ns = std::ldexp(period_ns_, static_cast<int>(64 - counter_.unused_bits));
    const double length_ns = std::min(to_double(window.finished_ns - window.submitted_ns), 0.75 * wrap_ns);
    return to_double(window.submitted_ns - since_ns) + (length_ns / 2);
}

void ClockMap::refresh(int64_t now_ns, const std::function<std::optional<Calibration>()>& read_clocks) {
    if (refreshed_ns_ && now_ns - *refreshed_ns_ < calibration_interval_ns) return;
    refreshed_ns_ = now_ns;

    // A read that was interrupted is worth repeating, but the deviation may also have grown for good.
    const uint64_t good_enough_ns = calibration_ ? calibration_->deviation_ns + (calibration_->deviation_ns / 2) : 0;
    std::optional<Calibration> best;
    for (int attempt = 0; attempt < max_calibration_attempts; ++attempt) {
        const std::optional<Calibration> read = read_clocks();
        if (!read) break;
        if (!best || read->deviation_ns < best->deviation_ns) best = read;
        if (best->deviation_ns <= good_enough_ns) break;
    }

    calibrated_period_ns_ = period_ns_;
    if (best && calibration_) {
        const double elapsed_ns = to_double(best->host_ns - calibration_->host_ns);
        const double ticks = unwrap(calibration_->ticks, best->ticks, elapsed_ns);
        if (std::abs((ticks * period_ns_) - elapsed_ns) < max_rate_error * elapsed_ns)
            calibrated_period_ns_ = elapsed_ns / ticks;
    }
    calibration_ = best;
}

// Every submit narrows the offset between the clocks, since its work ran inside its window.
ClockMap::Estimate ClockMap::estimate(uint64_t ticks, double span_ns, HostWindow window) {
    const double latest_start_ns = std::max(0.0, to_double(window.finished_ns - window.submitted_ns) - span_ns);
    if (estimate_) {
        const double elapsed_ns = unwrap(estimate_->ticks, ticks, expected_ns(window, estimate_->host_ns)) * period_ns_;
        const double drift_ns = (std::abs(elapsed_ns) * max_drift) + (2 * period_ns_);
        const double predicted_ns = elapsed_ns - to_double(window.submitted_ns - estimate_->host_ns);
        const double low = std::max(0.0, predicted_ns - estimate_->below_ns - drift_ns);
        const double high = std::min(latest_start_ns, predicted_ns + estimate_->above_ns + drift_ns);
        if (low <= high) {
            const double start_ns = std::clamp(predicted_ns, low, high);
            return {ticks, window.submitted_ns + std::llround(start_ns), start_ns - low, high - start_ns,
                    estimate_->device_ns + std::llround(elapsed_ns)};
        }
    }
    ++epoch_;
    return {ticks, window.submitted_ns, 0, latest_start_ns, 0};
}

std::optional<int64_t> ClockMap::calibrated_host_ns(uint64_t ticks, double span_ns, HostWindow window) const {
    if (!calibration_) return std::nullopt;
    const Calibration& anchor = *calibration_;
    const double elapsed_ns = unwrap(anchor.ticks, ticks, expected_ns(window, anchor.host_ns)) * calibrated_period_ns_;
    const double tolerance_ns = slack_ns + static_cast<double>(anchor.deviation_ns) +
                                (to_double(std::abs(window.submitted_ns - anchor.host_ns)) * max_drift);
    if (elapsed_ns < to_double(window.submitted_ns - anchor.host_ns) - tolerance_ns ||
        elapsed_ns + span_ns > to_double(window.finished_ns - anchor.host_ns) + tolerance_ns) {
        return std::nullopt;
    }
    return anchor.host_ns + std::llround(elapsed_ns);
}

Placement ClockMap::place(uint64_t first_ticks, int64_t span_ticks, HostWindow window) {
    const double span_ns = to_double(span_ticks) * period_ns_;
    const Estimate estimated = estimate(first_ticks, span_ns, window);
    estimate_ = estimated;

    Placement placement{estimated.host_ns, period_ns_, estimated.device_ns, epoch_, true};
    state_ = calibration_ ? GPUM_CLOCK_MISMATCHED : GPUM_CLOCK_ESTIMATED;
    uncertainty_ns_ = static_cast<uint64_t>(std::max(estimated.below_ns, estimated.above_ns));
    if (const auto host_ns = calibrated_host_ns(first_ticks, span_ns, window); host_ns && calibration_) {
        placement = {*host_ns, calibrated_period_ns_, estimated.device_ns, epoch_, false};
        state_ = GPUM_CLOCK_CALIBRATED;
        uncertainty_ns_ = calibration_->deviation_ns;
    }

    // A correction never puts later work before earlier work.
    const bool same_epoch = latest_.epoch == epoch_;
    if (same_epoch && placement.device_ns >= latest_.device_ns)
        placement.host_ns = std::max(placement.host_ns, latest_.host_ns);
    const End end{placement.device_ns + std::llround(span_ns),
                  placement.host_ns + std::llround(to_double(span_ticks) * placement.host_ns_per_tick), epoch_};
    if (!same_epoch || end.device_ns > latest_.device_ns) latest_ = end;
    return placement;
}

} // namespace gpum
