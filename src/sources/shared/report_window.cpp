#include "sources/shared/report_window.hpp"

namespace gpum {

void ReportWindow::add(size_t metric, double value, double length, double shortfall) {
    Tally& tally = tallies_[metric];
    tally.is_reported = true;
    tally.has_gap = tally.has_gap || !std::isfinite(value);
    if (!std::isfinite(value)) return;
    tally.sum += value;
    tally.shortfall += shortfall;
    tally.weighted_sum += value * length;
    tally.weight += length;
}

Value ReportWindow::value(size_t index, const MetricSpec& metric) const {
    const Tally& tally = tallies_[index];
    if (is_lost) return Value::missing(GPUM_STATUS_DROPPED);
    if (!tally.is_reported) return Value::missing(GPUM_STATUS_NOT_COLLECTED);
    const bool adds_up = metric.aggregation == GPUM_AGGREGATION_SUM;
    const double number = adds_up ? tally.sum : tally.weighted_sum / tally.weight;
    if (tally.weight == 0 || (!is_float(metric.storage) && std::abs(number) >= 0x1p63))
        return Value::missing(GPUM_STATUS_UNDEFINED);
    const uint64_t bits = to_bits(number, metric.storage);
    const bool may_be_short = has_gap || tally.has_gap || tally.shortfall > std::abs(tally.sum) / 100;
    return adds_up && may_be_short ? Value::partial(bits) : Value::valid(bits);
}

} // namespace gpum
