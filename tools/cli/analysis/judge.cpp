#include "judge.hpp"

#include "quantity.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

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

bool is_beyond_noise(const Samples& from, const Samples& to, const Rule& rule, double drift) {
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

// The values of each frame that both have.
using Pairs = std::vector<std::pair<double, double>>;

Pairs pairs_of(const Samples& base, const Samples& candidate) {
    Pairs pairs;
    for (size_t i = 0, j = 0; i < base.frames.size(); ++i) {
        while (j < candidate.frames.size() && candidate.frames[j] < base.frames[i]) ++j;
        if (j < candidate.frames.size() && candidate.frames[j] == base.frames[i])
            pairs.emplace_back(base.values[i], candidate.values[j]);
    }
    return pairs;
}

std::vector<double> differences_of(const Pairs& pairs) {
    std::vector<double> differences;
    differences.reserve(pairs.size());
    for (const auto& [before, after] : pairs) differences.push_back(after - before);
    return differences;
}

// Whether both runs change in the same frames, to or from the same value. Runs that follow the clock can share many
// values too, while nothing moves, but they leave them in different frames.
bool is_in_step(const Pairs& pairs) {
    const auto is_equal = [&](size_t i) { return pairs[i].first == pairs[i].second; };
    size_t changes = 0;
    size_t shared = 0;
    for (size_t i = 1; i < pairs.size(); ++i) {
        if (pairs[i].first == pairs[i - 1].first) continue;
        ++changes;
        shared += pairs[i].second != pairs[i - 1].second && (is_equal(i) || is_equal(i - 1)) ? 1 : 0;
    }
    return shared >= 4 && 4 * shared >= 3 * changes;
}

// The mean of one cycle, if the values go through the same one at least three times.
std::optional<double> cycle_mean(const std::vector<double>& values) {
    constexpr size_t longest_cycle = 240;
    const size_t allowed = allowed_exceptions(values.size());
    for (size_t length = 1; length <= std::min(longest_cycle, values.size() / 3); ++length) {
        // The first one may have the frame that loads.
        const auto cycle = std::span(values).subspan(length, length);
        size_t exceptions = 0;
        for (size_t i = 0; i < values.size() && exceptions <= allowed; ++i)
            exceptions += values[i] != cycle[i % length] ? 1 : 0;
        if (exceptions <= allowed) return std::reduce(cycle.begin(), cycle.end()) / static_cast<double>(length);
    }
    return std::nullopt;
}

bool is_over_a_tenth(size_t count, size_t frames) { return count > std::max(frames / 10, allowed_exceptions(frames)); }

Judgement exactly(double worsening, std::string note = "") {
    const Verdict verdict = worsening > 0 ? Verdict::regression : worsening < 0 ? Verdict::improvement : Verdict::same;
    return {verdict, true, std::move(note)};
}

std::string in_frames(const char* what, size_t count, size_t of) {
    return std::string(what) + " in " + quantity(static_cast<double>(count)) + " of " + counted(of, "frame");
}

std::optional<Judgement> judge_frame_for_frame(const Pairs& pairs, double sign, bool repeats_elsewhere) {
    const size_t frames = pairs.size();
    if (frames < min_samples) return std::nullopt;
    std::vector<double> differences = differences_of(pairs);
    if (const double usual = at_rank(differences, 0.5); is_constant(differences, usual))
        return exactly(sign * usual, usual != 0 ? "by " + quantity(std::abs(usual)) + " in each frame" : "");
    const auto worse = static_cast<size_t>(std::ranges::count_if(differences, [&](double d) { return sign * d > 0; }));
    const auto better = static_cast<size_t>(std::ranges::count_if(differences, [&](double d) { return sign * d < 0; }));
    // A scene that follows the clock can be ahead in every frame too.
    if (!repeats_elsewhere && !is_in_step(pairs)) return std::nullopt;
    if (better == 0 && is_over_a_tenth(worse, frames)) return exactly(1, in_frames("worse", worse, frames));
    if (worse == 0 && is_over_a_tenth(better, frames)) return exactly(-1, in_frames("better", better, frames));
    return std::nullopt;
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
        if (is_beyond_noise(base, candidate, rule, rule.drift.candidate)) return {Verdict::regression};
        return {Verdict::noisy, false, "within the noise of these runs"};
    }
    return {is_beyond_noise(candidate, base, rule, rule.drift.base) ? Verdict::improvement : Verdict::same};
}

bool repeats(const Samples& base, const Samples& candidate) {
    if (base.lower_quartile == base.upper_quartile) return false;
    const std::vector<double> differences = differences_of(pairs_of(base, candidate));
    return differences.size() >= min_samples && is_constant(differences, 0);
}

std::optional<Judgement> judge_exactly(const Samples& base, const Samples& candidate, double sign,
                                       bool repeats_elsewhere) {
    if (is_constant(base.values, base.median)) {
        const double worsening = sign * (candidate.median - base.median);
        const auto is_worse = [&](double value) { return sign * (value - base.median) > 0; };
        const auto worse = static_cast<size_t>(std::ranges::count_if(candidate.values, is_worse));
        const size_t frames = candidate.values.size();
        return worsening <= 0 && is_over_a_tenth(worse, frames) ? exactly(1, in_frames("worse", worse, frames))
                                                                : exactly(worsening);
    }
    if (auto judgement = judge_frame_for_frame(pairs_of(base, candidate), sign, repeats_elsewhere)) return judgement;
    // Work that is done every few frames need not fall on the same ones in both runs.
    const std::optional<double> before = cycle_mean(base.values);
    const std::optional<double> after = before ? cycle_mean(candidate.values) : std::nullopt;
    if (!before || !after) return std::nullopt;
    return exactly(sign * (*after - *before), *after != *before ? "over a cycle of frames" : "");
}

} // namespace cli
