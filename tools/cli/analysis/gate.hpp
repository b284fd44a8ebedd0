// Matches two captures' streams, scopes and metrics, and has each pair judged.
#pragma once

#include "capture_stats.hpp"
#include "judge.hpp"

#include <cmath>

namespace cli {

// Each is the command's exit status.
enum class Outcome : uint8_t { pass, regression, cannot_compare };

struct Finding {
    Verdict verdict = Verdict::same;
    std::string stream;
    std::vector<std::string> path; // Empty for a sampled metric.
    std::string queue;             // Only where it tells scopes apart.
    std::string metric;
    std::string unit;
    double base = NAN; // Medians, unless `has_means`.
    double candidate = NAN;
    uint32_t base_count = 0;
    uint32_t candidate_count = 0;
    bool is_exact = false;
    bool has_means = false; // The medians would hide the change.
    std::string note;
};

struct Comparison {
    [[nodiscard]] Outcome outcome() const;

    std::string base;
    std::string candidate;
    Margins margins;
    std::vector<std::string> reasons; // Why it cannot pass, other than a regression.
    std::vector<std::string> warnings;
    std::vector<Finding> findings; // The worst first.
};

// A capture that cannot be read is one more reason.
Comparison compare(gpum_context context, const std::string& base, const std::string& candidate, const Margins& margins);

const char* name_of(Outcome outcome);
const char* name_of(Verdict verdict);

} // namespace cli
