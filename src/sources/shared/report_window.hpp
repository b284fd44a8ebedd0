#pragma once

#include "core/catalog/metric.hpp"

namespace gpum {

// Folds the reports that hardware makes on its own clock into one value per metric, for a sampler's window.
class ReportWindow {
public:
    explicit ReportWindow(size_t metrics = 0) : tallies_(metrics) {}

    // `length` is the report's, in any one unit. The true value may be up to `shortfall` higher.
    void add(size_t metric, double value, double length, double shortfall = 0);
    [[nodiscard]] Value value(size_t index, const MetricSpec& metric) const;

    bool has_gap = false; // Some of its time has no report, so its sums are lower bounds.
    bool is_lost = false; // So much has none that nothing can be said.

private:
    struct Tally {
        double sum = 0;
        double shortfall = 0;
        double weighted_sum = 0;
        double weight = 0;
        bool is_reported = false;
        bool has_gap = false;
    };

    std::vector<Tally> tallies_;
};

} // namespace gpum
