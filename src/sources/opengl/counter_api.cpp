#include "sources/opengl/counter_api.hpp"

#include "sources/shared/counters.hpp"

#include <cstring>

namespace gpum::opengl {

void CounterApi::add(GroupSpec& group, MetricSpec metric, Counter counter) {
    if (metric.name == counters::intel_elapsed_time && counter.is_integer) counter.limit = longest_intel_query_ns;
    // Intel's way of saying that the clock changed, or another context ran, during the query.
    if (metric.key.ends_with("frequencychanged") || metric.key.starts_with("splitoccur")) counter.limit = 0;
    metric.id = counter.id;
    metric.ordinal = static_cast<uint32_t>(counters.size());
    counters.push_back(counter);
    group.metrics.push_back(std::move(metric));
}

uint64_t CounterApi::bits_at(const std::byte* data, const Counter& counter) {
    uint64_t wide = 0;
    uint32_t narrow = 0;
    if (counter.bytes == sizeof wide) {
        std::memcpy(&wide, data, sizeof wide);
        return wide;
    }
    std::memcpy(&narrow, data, sizeof narrow);
    return narrow != UINT32_MAX ? narrow : GPUM_NO_VALUE;
}

} // namespace gpum::opengl
