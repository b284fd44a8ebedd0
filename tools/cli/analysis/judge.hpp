// Whether one scope's values of one metric got worse.
#pragma once

#include <gpumetrics/gpumetrics.hpp>

#include <optional>

namespace cli {

inline constexpr uint32_t min_samples = 10;

// The worst first.
enum class Verdict : uint8_t { regression, missing, vanished, added, noisy, changed, improvement, same, too_few };

struct Margins {
    double relative = 0;
    double absolute_ns = 0;
};

// A series' valid values, in order of frame. There must be some.
struct Samples {
    explicit Samples(const gpum_series& series);

    std::vector<uint64_t> frames;
    std::vector<double> values;
    double median;
    double lower_quartile;
    double upper_quartile;
    double jitter; // Three in four steps between nearby frames are smaller. A scene's slow changes are not in it.
};

struct Judgement {
    Verdict verdict = Verdict::same;
    bool is_exact = false;
    std::string note;
};

// By how many times the machine itself may have stretched each run, against the other. At least 1.
struct Drift {
    double base = 1;
    double candidate = 1;
};

// `sign` is 1 if higher is worse, and -1 if lower is.
struct Rule {
    double sign = 1;
    double relative = 0;
    double absolute = 0;    // In the metric's unit.
    bool is_on_cpu = false; // A time that other programs can stretch, for a whole run.
    Drift drift;
};

Judgement judge_by_margins(const Samples& base, const Samples& candidate, const Rule& rule);

// Whether a count that changes over the run is the same in both, frame for frame.
bool repeats(const Samples& base, const Samples& candidate);

// Empty unless the count shows itself to be repeatable. `repeats_elsewhere` is `repeats` for any other scope.
std::optional<Judgement> judge_exactly(const Samples& base, const Samples& candidate, double sign,
                                       bool repeats_elsewhere);

} // namespace cli
