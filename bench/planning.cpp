#include "planning.hpp"

#include <gpumetrics/gpumetrics.hpp>
#include <gpumetrics/source.h>

#include <algorithm>
#include <deque>
#include <random>
#include <set>
#include <string>

namespace {

double median_ms(const gpumetrics::Context& context, const char* source_name, const std::string& selection) {
    std::vector<double> times(21);
    for (double& ms : times) {
        const gpumetrics::Source source(context, {.name = source_name});
        const auto start = std::chrono::steady_clock::now();
        const gpumetrics::Plan plan(source, selection.c_str());
        ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

} // namespace

double plan_instances_ms(uint32_t metrics, uint32_t seed) {
    std::mt19937 random(seed);
    std::string selection;
    for (uint32_t i = 0; i < metrics; ++i) {
        selection += "simulated:cache.hits?disaggregation=" + std::to_string(random() % 8) +
                     "&address=" + std::to_string(i) + ",";
    }
    return median_ms(gpumetrics::Context(), "simulated", selection);
}

double plan_tangle_ms(uint32_t metrics, uint32_t seed) {
    std::mt19937 generator(seed);
    const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(generator() % limit); };
    std::deque<std::string> names;
    std::vector<gpum_custom_group> groups(4 + (metrics / 20));
    for (gpum_custom_group& group : groups) {
        group = {names.emplace_back("g" + std::to_string(names.size())).c_str(), nullptr, below(9), below(4)};
    }
    std::vector<gpum_custom_metric> entries;
    std::string selection;
    for (uint32_t i = 0; i < metrics; ++i) {
        const std::string& key = names.emplace_back("m" + std::to_string(i));
        const auto group_count = static_cast<uint32_t>(groups.size());
        for (const uint32_t group : std::set{below(group_count), below(group_count), below(group_count)}) {
            entries.push_back({.key = key.c_str(), .group = group, .aggregation = GPUM_AGGREGATION_SUM});
        }
        selection += i % 10 == 9 ? "f" + key + "=tangle:m" + std::to_string(below(i)) + "+tangle:" : "tangle:";
        selection += key + ",";
    }
    const gpumetrics::Context context;
    const auto desc = gpumetrics::sized<gpum_custom_source_desc>(
        {.name = "tangle",
         .group_count = static_cast<uint32_t>(groups.size()),
         .group_stride = sizeof(gpum_custom_group),
         .groups = groups.data(),
         .metric_count = static_cast<uint32_t>(entries.size()),
         .metric_stride = sizeof(gpum_custom_metric),
         .metrics = entries.data(),
         .read_now = [](void*, uint32_t, uint64_t*) -> gpum_result { return GPUM_ERROR_UNSUPPORTED; }});
    gpumetrics::check(gpum_context_add_source(context, &desc));
    return median_ms(context, "tangle", selection);
}
