#include "sources/shared/counters.hpp"

#include "core/base/text.hpp"
#include "core/platform/platform.hpp"

#include <array>

namespace gpum::counters {
namespace {

bool has_word(std::string_view key, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(split(key, "_"),
                               [&](std::string_view word) { return std::ranges::contains(words, word); });
}

// Both of Intel's modules are often loaded, and then both have their sysctl.
bool has_no_device(const char* driver) {
    const platform::Directory bound = platform::list_directory(concat("/sys/bus/pci/drivers/", driver));
    const auto is_pci_address = [](const std::string& name) { return name.contains(':'); };
    return bound.state == platform::Directory::State::listed && std::ranges::none_of(bound.names, is_pci_address);
}

} // namespace

MetricSpec describe(std::string_view name, std::string_view description, std::string_view unit, gpum_storage storage) {
    MetricSpec metric{.key = snake_case(name),
                      .name = std::string(name),
                      .symbol = std::string(name),
                      .description = std::string(description),
                      .unit = std::string(unit),
                      .categories = GPUM_CATEGORY_GRAPHICS | GPUM_CATEGORY_COMPUTE,
                      .storage = storage};
    if (metric.key.empty()) metric.key = "counter";
    // radv gives its hit ratios, which are percentages, in bytes.
    if (unit == "bytes" && has_word(metric.key, {"ratio"})) metric.unit = "percent";
    if (unit.empty() && name == intel_elapsed_time) metric.unit = "ns";
    if (unit.empty() && has_word(metric.key, {"frequency"})) metric.unit = "Hz";

    constexpr std::array levels{"percent", "Hz", "bytes/s", "W", "V", "A", "K"};
    // A wrong guess this way costs a value; the other way it would give a wrong one.
    const bool adds_up =
        !std::ranges::contains(levels, metric.unit) && storage != GPUM_STORAGE_F32 && storage != GPUM_STORAGE_BOOL &&
        !has_word(metric.key, {"avg", "average", "max", "maximum", "peak", "per", "rate", "ratio", "utilization"});
    metric.aggregation = adds_up ? GPUM_AGGREGATION_SUM : GPUM_AGGREGATION_MEAN;
    metric.kind = adds_up ? GPUM_KIND_COUNT : GPUM_KIND_GENERIC;
    if (metric.unit == "percent") metric.kind = GPUM_KIND_PERCENT;
    if (metric.unit == "ns") metric.kind = GPUM_KIND_DURATION;
    if (metric.unit == "ns") metric.categories |= GPUM_CATEGORY_TIMESTAMP;
    return metric;
}

std::optional<Probe> intel_permission_problem(bool is_through_mesa) {
    if (is_through_mesa ? platform::is_privileged() : platform::may_monitor_performance()) return std::nullopt;
    for (const auto& [driver, name] :
         {std::pair("i915", "perf_stream_paranoid"), std::pair("xe", "observation_paranoid")}) {
        const std::string setting = platform::read_small_file(concat("/proc/sys/dev/", driver, "/", name));
        if (setting.empty() || trim(setting) == "0" || has_no_device(driver)) continue;
        const std::string sysctl = concat("dev.", driver, ".", name);
        return Probe{GPUM_UNAVAILABLE_PERMISSION_DENIED, "",
                     concat("The kernel keeps this GPU's counters for root: ", sysctl, " is not 0."),
                     concat("Run `sudo sysctl ", sysctl,
                            is_through_mesa ? "=0`. Mesa does not accept CAP_PERFMON instead."
                                            : "=0`, or give the program CAP_PERFMON.")};
    }
    return std::nullopt;
}

} // namespace gpum::counters
