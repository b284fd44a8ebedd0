#include "gate.hpp"

#include "matching.hpp"
#include "output.hpp"
#include "quantity.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace cli {
namespace {

bool is_software(const std::string& device) {
    return std::ranges::any_of(std::array{"llvmpipe", "softpipe", "SwiftShader", "Microsoft Basic Render"},
                               [&](const char* name) { return device.contains(name); });
}

bool is_count(const gpum_column& column) {
    const bool is_integer = column.storage != GPUM_STORAGE_F32 && column.storage != GPUM_STORAGE_F64;
    const bool adds_up = column.kind == GPUM_KIND_GENERIC && is_integer && column.aggregation == GPUM_AGGREGATION_SUM;
    return nanoseconds_in(column.unit) == 0 && (column.kind == GPUM_KIND_COUNT || adds_up);
}

bool is_regular(const StreamStats& stream, uint32_t entry) { return stream.calls[entry].count >= min_samples; }

// Of the frames in which it should have been measured.
double valid_share(const Measure& measure) {
    double expected = measure.summary.count;
    for (const auto& [status, count] : measure.left_out) expected += status != GPUM_STATUS_NOT_IN_THIS_PASS ? count : 0;
    return expected != 0 ? measure.summary.count / expected : 0;
}

std::string describe(const Measure& measure) {
    const std::string valid = quantity(measure.summary.count) + " valid";
    return measure.left_out.empty() ? valid : valid + ", " + spell(measure.left_out);
}

std::string name_in_findings(const StreamStats& stream) {
    return stream.ordinal != 0 ? stream.title() + " (" + std::to_string(stream.ordinal) + ")" : stream.title();
}

Finding finding_for(const StreamStats& stream, uint32_t entry, std::optional<uint32_t> column, Verdict verdict) {
    Finding finding{.verdict = verdict, .stream = name_in_findings(stream)};
    if (!stream.is_sampler) finding.path = stream.path_of(entry);
    if (column) {
        finding.metric = stream.column(*column).name;
        finding.unit = stream.column(*column).unit;
    }
    return finding;
}

// What only one of the captures has.
Finding one_sided(const StreamStats& stream, uint32_t entry, std::optional<uint32_t> column, Verdict verdict) {
    Finding finding = finding_for(stream, entry, column, verdict);
    if (!column) return finding;
    const gpum_summary& summary = gpumetrics::summary_of(stream.snapshot, *column, entry);
    (verdict == Verdict::added ? finding.candidate : finding.base) = summary.median;
    (verdict == Verdict::added ? finding.candidate_count : finding.base_count) = summary.count;
    return finding;
}

// How much of the scopes' slowdowns, in rising order, is put down to the machine.
double drift_of(const std::vector<double>& ratios) {
    constexpr double most_drift = 2.5;
    const double median = std::max(ratios[(ratios.size() - 1) / 2], 1.0);
    const double lower_quartile = std::max(ratios[(ratios.size() - 1) / 4], 1.0);
    // Scopes do not all feel a busy machine alike, but it leaves few of them untouched.
    return std::min({std::pow(median, 1.3), 1.25 * lower_quartile * lower_quartile, most_drift});
}

class PairGate {
public:
    PairGate(const StreamPair& pair, Comparison& out)
        : base_(*pair.base), candidate_(*pair.candidate), partners_(pair.partners), out_(out),
          shows_queues_(base_.has_several_queues() || candidate_.has_several_queues()),
          has_lost_work_(partners_.size()) {}

    void run() {
        list_unmatched_scopes();
        estimate_drift();
        for (uint32_t column = 0; column < base_.snapshot.column_count; ++column) compare_column(column);
        for (uint32_t column = 0; column < candidate_.snapshot.column_count; ++column) {
            if (gpumetrics::find_column(base_.snapshot, candidate_.column(column).name) == GPUM_NO_INDEX)
                add(one_sided(candidate_, 0, column, Verdict::added), candidate_, 0);
        }
        if (!partial_counts_.empty()) {
            out_.warnings.push_back("Counts that are partial in both captures were not judged, in " +
                                    counted(partial_entries_.size(), "scope") + " of " + name_in_findings(base_) +
                                    ": " + join(partial_counts_, ", ") + ".");
        }
    }

    [[nodiscard]] bool has_judged() const { return has_judged_; }
    [[nodiscard]] bool has_judged_count() const { return has_judged_count_; }

private:
    void add(Finding finding, const StreamStats& stream, uint32_t entry) {
        if (shows_queues_ && entry != 0) finding.queue = stream.snapshot.queue_names[entry];
        out_.findings.push_back(std::move(finding));
    }

    void list_unmatched_scopes() {
        std::vector<bool> is_matched(candidate_.snapshot.entry_count);
        size_t regular = 0;
        size_t common = 0;
        for (uint32_t entry = base_.snapshot.entry_count - 1; entry > 0; --entry) {
            const uint32_t partner = partners_[entry];
            const bool is_common =
                partner != GPUM_NO_INDEX && is_regular(base_, entry) && is_regular(candidate_, partner);
            regular += is_regular(base_, entry) ? 1 : 0;
            common += is_common ? 1 : 0;
            if (has_lost_work_[entry] || (is_regular(base_, entry) && !is_common))
                has_lost_work_[base_.parents[entry]] = true;
            if (partner != GPUM_NO_INDEX) is_matched[partner] = true;
            if (is_common) continue;
            Finding finding = one_sided(base_, entry, base_.time_column, Verdict::vanished);
            if (partner != GPUM_NO_INDEX) {
                finding.verdict = Verdict::too_few;
                const uint32_t other = gpumetrics::find_column(candidate_.snapshot, finding.metric.c_str());
                if (other != GPUM_NO_INDEX) {
                    const gpum_summary& summary = gpumetrics::summary_of(candidate_.snapshot, other, partner);
                    finding.candidate = summary.median;
                    finding.candidate_count = summary.count;
                }
                finding.note = "in " + counted(base_.calls[entry].count, "frame") + ", then " +
                               quantity(candidate_.calls[partner].count);
            }
            add(std::move(finding), base_, entry);
        }
        for (uint32_t entry = 1; entry < is_matched.size(); ++entry) {
            if (!is_matched[entry])
                add(one_sided(candidate_, entry, candidate_.time_column, Verdict::added), candidate_, entry);
        }
        if (regular != 0 && common == 0)
            out_.reasons.push_back("The captures have no scope in common, of " + base_.title() + ".");
    }

    [[nodiscard]] bool is_on_cpu(const gpum_column& column) const {
        return nanoseconds_in(column.unit) != 0 &&
               (is_software(base_.device) || std::string_view(column.name).starts_with("cpu."));
    }

    [[nodiscard]] std::optional<std::pair<Samples, Samples>> samples_of(uint32_t entry, uint32_t column,
                                                                        uint32_t other) const {
        const uint32_t partner = partners_[entry];
        if (partner == GPUM_NO_INDEX || other == GPUM_NO_INDEX ||
            gpumetrics::summary_of(base_.snapshot, column, entry).count < min_samples ||
            gpumetrics::summary_of(candidate_.snapshot, other, partner).count < min_samples)
            return std::nullopt;
        return std::pair(Samples(base_.stats.series(entry, column)), Samples(candidate_.stats.series(partner, other)));
    }

    // Other programs slow every scope of a software driver at once, so the scopes are each other's yardstick.
    void estimate_drift() {
        if (!base_.time_column || !is_on_cpu(base_.column(*base_.time_column))) return;
        const uint32_t column = *base_.time_column;
        const uint32_t other = gpumetrics::find_column(candidate_.snapshot, base_.column(column).name);
        const auto frames = samples_of(0, column, other);
        const auto is_steady = [](const Samples& samples) { return samples.jitter < 0.02 * samples.median; };
        if (!frames || (is_steady(frames->first) && is_steady(frames->second))) return;

        std::vector<double> ratios;
        for (uint32_t entry = 1; entry < partners_.size(); ++entry) {
            const bool has_children = entry + 1 < partners_.size() && base_.parents[entry + 1] == entry;
            const auto both = has_children ? std::nullopt : samples_of(entry, column, other);
            if (both && both->first.lower_quartile > 0)
                ratios.push_back(both->second.lower_quartile / both->first.lower_quartile);
        }
        if (ratios.size() < 3) return;
        std::ranges::sort(ratios);
        std::vector<double> inverses(ratios.rbegin(), ratios.rend());
        for (double& inverse : inverses) inverse = 1 / inverse;
        drift_ = {.base = drift_of(inverses), .candidate = drift_of(ratios)};
        const double ratio = ratios[(ratios.size() - 1) / 2];
        if (ratio > 1 + std::max(out_.margins.relative, 0.05)) {
            out_.warnings.push_back("Most scopes took " + quantity(ratio) +
                                    " times as long. These times are the CPU's, so a busier machine may be the cause.");
        }
    }

    [[nodiscard]] Judgement judge(const std::pair<Samples, Samples>& both, const gpum_column& column,
                                  bool column_repeats) const {
        const double ns = nanoseconds_in(column.unit);
        const Rule rule{.sign = column.direction == GPUM_DIRECTION_HIGHER_IS_BETTER ? -1.0 : 1.0,
                        .relative = out_.margins.relative,
                        .absolute = ns != 0 ? out_.margins.absolute_ns / ns : 0,
                        .is_on_cpu = is_on_cpu(column),
                        .drift = is_on_cpu(column) ? drift_ : Drift{}};
        std::optional<Judgement> exact;
        if (is_count(column) && !base_.is_sampler)
            exact = judge_exactly(both.first, both.second, rule.sign, column_repeats);
        Judgement judgement = exact ? *exact : judge_by_margins(both.first, both.second, rule);
        if (column.direction != GPUM_DIRECTION_NONE || judgement.verdict == Verdict::same) return judgement;
        if (judgement.verdict == Verdict::noisy) return {};
        return {Verdict::changed, judgement.is_exact, "neither direction is better"};
    }

    // Empty if neither capture measures it there.
    std::optional<Finding> compare_cell(uint32_t entry, uint32_t column, uint32_t other, bool column_repeats) {
        const Measure before = base_.measure(entry, column);
        const Measure after =
            other != GPUM_NO_INDEX ? candidate_.measure(partners_[entry], other) : Measure{{.median = NAN}, {}};
        Finding finding = finding_for(base_, entry, column, Verdict::missing);
        finding.base = before.summary.median;
        finding.candidate = after.summary.median;
        finding.base_count = before.summary.count;
        finding.candidate_count = after.summary.count;
        const auto both = samples_of(entry, column, other);
        if (both && valid_share(after) >= valid_share(before) / 2) {
            const Judgement judgement = judge(*both, base_.column(column), column_repeats);
            const bool can_fail = base_.column(column).direction != GPUM_DIRECTION_NONE;
            has_judged_ = has_judged_ || can_fail;
            has_judged_count_ = has_judged_count_ || (can_fail && is_count(base_.column(column)));
            finding.verdict = judgement.verdict;
            finding.is_exact = judgement.is_exact;
            finding.note = judgement.note;
            const bool medians_show_it =
                (finding.candidate - finding.base) * (after.summary.mean - before.summary.mean) > 0;
            if (finding.is_exact && finding.verdict != Verdict::same && !finding.note.empty() && !medians_show_it) {
                finding.base = before.summary.mean;
                finding.candidate = after.summary.mean;
                finding.has_means = true;
            }
            if (finding.verdict == Verdict::improvement && has_lost_work_[entry]) {
                finding.verdict = Verdict::changed;
                finding.note = "a scope in it vanished";
            }
            return finding;
        }
        if (before.summary.count == 0 && after.summary.count == 0 && column != base_.time_column) {
            if (is_count(base_.column(column)) && before.left_out.contains(GPUM_STATUS_PARTIAL) &&
                after.left_out.contains(GPUM_STATUS_PARTIAL)) {
                if (partial_counts_.empty() || partial_counts_.back() != finding.metric)
                    partial_counts_.push_back(finding.metric);
                partial_entries_.insert(entry);
            }
            return std::nullopt;
        }
        finding.note =
            "base: " + describe(before) + "; new: " + (other != GPUM_NO_INDEX ? describe(after) : "not selected");
        // A short run gives a sampler few samples, and that is no fault of the program's.
        const bool is_short_sampling = base_.is_sampler && valid_share(after) >= valid_share(before) / 2;
        if (before.summary.count == 0 || is_short_sampling)
            finding.verdict = before.summary.count == 0 && after.summary.count != 0 ? Verdict::added : Verdict::too_few;
        return finding;
    }

    void compare_column(uint32_t column) {
        const char* const name = base_.column(column).name;
        if (gpumetrics::find_column(base_.snapshot, name) != column) return;
        const uint32_t other = gpumetrics::find_column(candidate_.snapshot, name);
        bool column_repeats = false;
        for (uint32_t entry = 0; entry < partners_.size() && is_count(base_.column(column)) && !column_repeats;
             ++entry) {
            const gpum_summary& summary = gpumetrics::summary_of(base_.snapshot, column, entry);
            const auto both = summary.min != summary.max ? samples_of(entry, column, other) : std::nullopt;
            column_repeats = both && repeats(both->first, both->second);
        }

        bool is_told = false;
        for (uint32_t entry = 0; entry < partners_.size(); ++entry) {
            const uint32_t partner = partners_[entry];
            if (entry != 0 &&
                (partner == GPUM_NO_INDEX || !is_regular(base_, entry) || !is_regular(candidate_, partner)))
                continue;
            std::optional<Finding> finding = compare_cell(entry, column, other, column_repeats);
            if (!finding) continue;
            if (finding->verdict == Verdict::missing && !std::exchange(is_told, true)) {
                const std::string where = finding->path.empty() ? "" : " for " + join(finding->path, " / ");
                out_.reasons.push_back(name + (other == GPUM_NO_INDEX ? " is not selected in the new capture."
                                                                      : " has too few valid samples" + where + " (" +
                                                                            finding->note + ")."));
            }
            add(std::move(*finding), base_, entry);
            if (other == GPUM_NO_INDEX && is_told) break;
        }
    }

    const StreamStats& base_;
    const StreamStats& candidate_;
    const std::vector<uint32_t>& partners_;
    Comparison& out_;
    const bool shows_queues_;
    std::vector<bool> has_lost_work_; // By the base's entry: something inside it no longer runs.
    Drift drift_;
    bool has_judged_ = false;
    bool has_judged_count_ = false;
    std::vector<std::string> partial_counts_; // The metrics that some scope has only partial values of, in both.
    std::set<uint32_t> partial_entries_;
};

std::optional<CaptureStats> read(gpum_context context, const std::string& path, const std::string& role,
                                 Comparison& out) {
    const auto refuse = [&](const std::string& why) {
        out.reasons.push_back("The " + role + " capture " + why);
        return std::nullopt;
    };
    try {
        CaptureStats capture(context, path);
        if (capture.damage) return refuse("cannot be read: " + *capture.damage);
        if (capture.is_cut_short) return refuse("is cut short, as if its program was killed or is still running.");
        if (capture.streams.empty()) return refuse("is empty: it has no measured frame and no sample.");
        const StreamStats& first = capture.streams.front();
        if (!first.is_sampler && first.snapshot.frame_count < min_samples)
            return refuse("has too few frames: " + quantity(first.snapshot.frame_count) + ", and " +
                          quantity(min_samples) + " are needed.");
        const std::string prefix = "In the " + role + ": ";
        for (const std::string& warning : capture.warnings()) out.warnings.push_back(prefix + warning);
        return capture;
    } catch (const gpumetrics::Error& error) {
        return refuse("cannot be read: " + std::string(without_function(error.what())));
    }
}

// The sessions that are long enough to judge.
std::set<std::string> devices_of(const CaptureStats& capture, uint32_t min_frames) {
    std::set<std::string> titles;
    for (const StreamStats& stream : capture.streams) {
        const bool has_session = !capture.streams.front().is_sampler;
        if (has_session ? !stream.is_sampler && stream.snapshot.frame_count >= min_frames : !stream.device.empty())
            titles.insert(stream.title());
    }
    return titles;
}

bool check_devices(const CaptureStats& base, const CaptureStats& candidate, Comparison& out) {
    const std::set<std::string> wanted = devices_of(base, min_samples);
    const std::set<std::string> found = devices_of(candidate, 0);
    if (std::ranges::includes(found, wanted)) return true;
    const auto list = [](const std::set<std::string>& titles) {
        return titles.empty() ? "none" : join(std::vector(titles.begin(), titles.end()), " and ");
    };
    out.reasons.push_back(candidate.streams.front().is_sampler && !base.streams.front().is_sampler
                              ? "The new capture has samples but no measured frame."
                              : "The devices differ: the base has " + list(wanted) + ", and the new capture has " +
                                    list(found) + ".");
    return false;
}

// `per` decides which scopes there are.
void check_per(const CaptureStats& base, const CaptureStats& candidate, Comparison& out) {
    const auto per_of = [](const CaptureStats& capture) {
        const auto found = std::ranges::find_if(capture.properties, [](const auto& p) { return p.first == "per"; });
        return found != capture.properties.end() ? found->second : "";
    };
    const std::string before = per_of(base);
    const std::string after = per_of(candidate);
    if (before.empty() || after.empty() || before == after) return;
    out.warnings.push_back("The base is measured per " + before + " and the new capture per " + after +
                           ", so their scopes may differ.");
}

void list_unmatched_stream(const StreamStats& stream, Verdict verdict, Comparison& out) {
    if (!stream.is_sampler) {
        for (uint32_t entry = 0; entry < stream.snapshot.entry_count; ++entry) {
            out.findings.push_back(one_sided(stream, entry, stream.time_column, verdict));
            out.findings.back().note = "with its whole device or context";
        }
        if (verdict == Verdict::vanished && stream.snapshot.frame_count >= min_samples) {
            out.reasons.push_back("The new capture lacks a device or context that has " +
                                  counted(stream.snapshot.frame_count, "frame") + " in the base: " +
                                  name_in_findings(stream) + ", of process " + std::to_string(stream.process_id) + ".");
        }
        return;
    }
    for (uint32_t column = 0; column < stream.snapshot.column_count; ++column) {
        if (gpumetrics::summary_of(stream.snapshot, column, 0).count == 0) continue;
        out.findings.push_back(one_sided(stream, 0, column, verdict == Verdict::added ? verdict : Verdict::missing));
        if (verdict != Verdict::added)
            out.reasons.push_back(std::string("The new capture has no samples of ") + stream.column(column).name + ".");
    }
}

// Returns whether anything was judged.
bool compare_pair(const StreamPair& pair, bool is_main, Comparison& out) {
    if (pair.base == nullptr || pair.candidate == nullptr) {
        pair.base != nullptr ? list_unmatched_stream(*pair.base, Verdict::vanished, out)
                             : list_unmatched_stream(*pair.candidate, Verdict::added, out);
        return false;
    }
    const uint32_t before = pair.base->snapshot.frame_count;
    const uint32_t after = pair.candidate->snapshot.frame_count;
    if (!pair.base->is_sampler && before < min_samples) {
        out.findings.push_back(one_sided(*pair.base, 0, pair.base->time_column, Verdict::too_few));
        out.findings.back().note = "a device or context with " + counted(before, "frame");
        return false;
    }
    if (is_main && std::max(before, after) > 2 * std::min(before, after))
        out.warnings.push_back("The runs differ in length, " + quantity(before) + " against " + quantity(after) +
                               ", so they may not show the same scenes.");
    PairGate gate(pair, out);
    gate.run();
    if (is_main && !pair.base->is_sampler && is_software(pair.base->device) && !gate.has_judged_count())
        out.warnings.emplace_back("No count was judged, and a software driver's times show only large changes.");
    return gate.has_judged();
}

// Within a verdict: times by how much was lost, then the rest by their share. What is the same stays in tree order.
std::tuple<Verdict, bool, double> rank_of(const Finding& finding) {
    const double ns = nanoseconds_in(finding.unit);
    const auto or_zero = [](double value) { return std::isnan(value) ? 0 : value; };
    const double change = std::abs(or_zero(finding.candidate) - or_zero(finding.base));
    const double size = ns != 0 ? change * ns : or_zero(change / std::abs(finding.base));
    return {finding.verdict, ns == 0, finding.verdict != Verdict::same ? -size : 0};
}

} // namespace

Outcome Comparison::outcome() const {
    if (!findings.empty() && findings.front().verdict == Verdict::regression) return Outcome::regression;
    return reasons.empty() ? Outcome::pass : Outcome::cannot_compare;
}

Comparison compare(gpum_context context, const std::string& base, const std::string& candidate,
                   const Margins& margins) {
    Comparison out{.base = base, .candidate = candidate, .margins = margins};
    const std::optional<CaptureStats> before = read(context, base, "base", out);
    const std::optional<CaptureStats> after = read(context, candidate, "new", out);
    if (!before || !after || !check_devices(*before, *after, out)) return out;
    check_per(*before, *after, out);

    const std::vector<StreamPair> pairs = match_streams(*before, *after);
    const bool has_session = !before->streams.front().is_sampler;
    bool has_judged = false;
    for (const StreamPair& pair : pairs) {
        const bool is_main = &pair == pairs.data();
        // Neither a helper context nor a sampler can vouch for the frames.
        if (compare_pair(pair, is_main, out) && (is_main || !has_session)) has_judged = true;
    }
    if (!has_judged && out.reasons.empty()) {
        out.reasons.push_back("Nothing could be judged: no metric that has a better direction has " +
                              quantity(min_samples) + " valid samples in both captures.");
    }
    std::ranges::stable_sort(out.findings, {}, rank_of);
    return out;
}

const char* name_of(Outcome outcome) {
    return std::array{"pass", "regression", "cannot_compare"}[static_cast<size_t>(outcome)];
}

const char* name_of(Verdict verdict) {
    return std::array{"regression", "missing", "vanished", "new", "noisy", "changed", "improvement", "same", "too_few"}
        [static_cast<size_t>(verdict)];
}

} // namespace cli
