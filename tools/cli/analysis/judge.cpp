#include "judge.hpp"

#include "quantity.hpp"

#include <algorithm>
#include <cmath>

namespace cli {
namespace {

double at_rank(std::vector<double>& values, double fraction) {
    const auto found = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, found);
    return *found;
}

// Over several distances, so that work which is done every second or fourth frame is not taken for noise.
double jitter_of(const std::vector<double>& values) {
    double least = INFINITY;
    std::vector<double> steps;
    for (size_t distance = 1; distance <= 4 && distance < values.size(); ++distance) {
        steps.clear();
        for (size_t i = distance; i < values.size(); ++i) steps.push_back(std::abs(values[i] - values[i - distance]));
        least = std::min(least, at_rank(steps, 0.75));
    }
    return least;
}

bool exceeds_margins(double from, double to, const Rule& rule) {
    // A change of just the margin must not exceed it by rounding.
    return rule.sign * (to - from) > std::max(rule.relative * std::abs(from), rule.absolute) * (1 + 1e-9);
}

bool is_beyond_noise(const Samples& from, const Samples& to, const Rule& rule) {
    // Scopes do not all feel a busy machine alike.
    const double drift = std::pow(std::max(rule.drift, 1.0), 1.3);
    // Disturbances make frames worse and not better, so a real change shows in the best frames too.
    const auto best_quartile = rule.sign > 0 ? &Samples::lower_quartile : &Samples::upper_quartile;
    if (!exceeds_margins(from.median * drift, to.median, rule) ||
        !exceeds_margins(from.*best_quartile * drift, to.*best_quartile, rule))
        return false;
    if (rule.is_on_cpu) {
        // Whole runs differ by about their jitter, and more frames do not average that away. But a short scope's jitter
        // on a busy machine is whole time slices, which its best frames escape.
        return rule.sign * (to.*best_quartile - from.median * drift) > 2 * std::max(from.jitter, to.jitter) ||
               (rule.sign > 0 && to.lower_quartile > 2.5 * drift * from.lower_quartile);
    }
    const auto error_of = [](const Samples& s) { return s.jitter / std::sqrt(static_cast<double>(s.values.size())); };
    return rule.sign * (to.median - from.median) > 4 * std::hypot(error_of(from), error_of(to));
}

// The frames that may differ in a run that is otherwise exact, such as the one that loads.
size_t allowed_exceptions(size_t frames) { return 1 + (frames / 50); }

bool is_constant(const std::vector<double>& values, double usual) {
    return values.size() - static_cast<size_t>(std::ranges::count(values, usual)) <= allowed_exceptions(values.size());
}

// In each frame that both have.
std::vector<double> differences_of(const Samples& base, const Samples& candidate) {
    std::vector<double> differences;
    for (size_t i = 0, j = 0; i < base.frames.size(); ++i) {
        while (j < candidate.frames.size() && candidate.frames[j] < base.frames[i]) ++j;
        if (j < candidate.frames.size() && candidate.frames[j] == base.frames[i])
            differences.push_back(candidate.values[j] - base.values[i]);
    }
    return differences;
}

Judgement exactly(double worsening, std::string note = "") {
    const Verdict verdict = worsening > 0 ? Verdict::regression : worsening < 0 ? Verdict::improvement : Verdict::same;
    return {verdict, true, std::move(note)};
}

std::string in_frames(const char* what, size_t count, size_t of) {
    return std::string(what) + " in " + quantity(static_cast<double>(count)) + " of " + counted(of, "frame");
}

} // namespace

Samples::Samples(const gpum_series& series) : median(series.summary->median) {
    for (uint32_t i = 0; i < series.count; ++i) {
        if (series.statuses[i] != GPUM_STATUS_VALID) continue;
        frames.push_back(series.frames[i]);
        values.push_back(series.values[i]);
    }
    std::vector<double> ranked = values;
    lower_quartile = at_rank(ranked, 0.25);
    upper_quartile = at_rank(ranked, 0.75);
    jitter = jitter_of(values);
}

Judgement judge_by_margins(const Samples& base, const Samples& candidate, const Rule& rule) {
    if (exceeds_margins(base.median, candidate.median, rule)) {
        if (is_beyond_noise(base, candidate, rule)) return {Verdict::regression};
        return {Verdict::noisy, false, "within the noise of these runs"};
    }
    Rule reversed = rule;
    reversed.drift = 1 / rule.drift;
    return {is_beyond_noise(candidate, base, reversed) ? Verdict::improvement : Verdict::same};
}

bool repeats(const Samples& base, const Samples& candidate) {
    if (base.lower_quartile == base.upper_quartile) return false;
    const std::vector<double> differences = differences_of(base, candidate);
    return differences.size() >= min_samples && is_constant(differences, 0);
}

std::optional<Judgement> judge_exactly(const Samples& base, const Samples& candidate, double sign,
                                       bool repeats_elsewhere) {
    if (is_constant(base.values, base.median)) {
        if (candidate.median != base.median) return exactly(sign * (candidate.median - base.median));
        const auto is_worse = [&](double value) { return sign * (value - base.median) > 0; };
        const auto worse = static_cast<size_t>(std::ranges::count_if(candidate.values, is_worse));
        const size_t frames = candidate.values.size();
        return worse > std::max(frames / 10, allowed_exceptions(frames)) ? exactly(1, in_frames("worse", worse, frames))
                                                                         : exactly(0);
    }

    std::vector<double> differences = differences_of(base, candidate);
    if (differences.size() < min_samples) return std::nullopt;
    if (const double usual = at_rank(differences, 0.5); is_constant(differences, usual))
        return exactly(sign * usual, usual != 0 ? "by " + quantity(std::abs(usual)) + " in each frame" : "");
    // A scene that follows the clock can be ahead in every frame too.
    if (!repeats_elsewhere) return std::nullopt;
    const size_t frames = differences.size();
    const auto worse = static_cast<size_t>(std::ranges::count_if(differences, [&](double d) { return sign * d > 0; }));
    const auto better = static_cast<size_t>(std::ranges::count_if(differences, [&](double d) { return sign * d < 0; }));
    if (better == 0 && worse > frames / 2) return exactly(1, in_frames("worse", worse, frames));
    if (worse == 0 && better > frames / 2) return exactly(-1, in_frames("better", better, frames));
    return std::nullopt;
}

} // namespace cli
