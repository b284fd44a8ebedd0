#include "doubles/intel_gpu.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>

namespace intel_double {
namespace {

using Of = Counter::Of;

int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

Set make_set(std::string symbol, uint32_t categories, uint32_t key, const std::vector<Counter>& own) {
    Set set{std::move(symbol), categories, key, leading_counters()};
    set.counters.insert(set.counters.end(), own.begin(), own.end());
    return set;
}

} // namespace

double Counter::value(const Span& span) const {
    const auto ns = static_cast<double>(span.ns);
    switch (of) {
    case Of::time:
    case Of::clocks: return ns;
    case Of::frequency: return 1000;
    case Of::busy: return span.busy_percent * factor;
    case Of::threads: return static_cast<double>(span.threads) * factor / (is_per_ns ? ns : 1);
    case Of::signal: return static_cast<double>(span.signal);
    default: return span.has_error ? 1 : 0;
    }
}

bool Counter::apply(Option option, uint64_t number) {
    if (std::erase(options, option) == 0 || (option == disaggregation ? number > 7 : number != 1)) return false;
    switch (option) {
    case disaggregation:
        symbol += "_XECORE" + std::to_string(number);
        factor *= static_cast<double>(number + 1) / 64;
        break;
    case latency:
        symbol += "_LATENCY";
        factor *= 3;
        break;
    case average:
        symbol += "_AVERAGE";
        factor /= 8;
        break;
    case bytes:
        symbol += "_BYTE";
        unit = "bytes";
        factor *= 64;
        break;
    case utilization:
        *this = {symbol + "_UTILIZATION", "percent", Of::busy, duration, true, streams, queries, 1, false, options};
        break;
    case rate:
        symbol += "_RATE";
        unit = unit == "bytes" ? "GBpS" : unit + "pS";
        type = throughput;
        is_float = is_per_ns = true;
        break;
    }
    return true;
}

std::vector<Counter> leading_counters() {
    return {{"GpuTime", "ns", Of::time, duration},
            {"GpuCoreClocks", "cycles", Of::clocks},
            {"AvgGpuCoreFrequencyMHz", "MHz", Of::frequency}};
}

const std::vector<Counter>& information() {
    static const std::vector<Counter> items{{"QueryBeginTime", "ns", Of::time, timestamp},
                                            {"ReportError", "", Of::error, flag, false, false}};
    return items;
}

// The counters that only streams or only queries have come early, so that they move the others' columns.
const std::vector<Set>& listed_sets() {
    const Counter busy{"GpuBusy", "percent", Of::busy, duration, true};
    static const std::vector<Set> sets{
        make_set("RenderBasic", 1, 10,
                 {{"StreamOnly", "events", Of::threads, event, false, true, false, 5},
                  busy,
                  {"VsThreads", "threads"},
                  {"RenderSignal", "events", Of::signal}}),
        make_set("ComputeBasic", 2, 20,
                 {{"QueryOnly", "events", Of::threads, event, false, false, true, 7},
                  {"ComputeSignal", "events", Of::signal},
                  busy,
                  {"ReadRate", "GBpS", Of::threads, throughput, true, true, true, 2000, true}}),
        make_set("Memory", 8, 30, {{"MemorySignal", "events", Of::signal}}),
        make_set("TestOa", 3, 40, {{"Counter0", "events", Of::signal}})};
    return sets;
}

const std::vector<Counter>& prototypes() {
    const auto prototype = [](const char* symbol, const char* unit, double factor, std::vector<Option> options) {
        return Counter{.symbol = symbol, .unit = unit, .factor = factor, .options = std::move(options)};
    };
    static const std::vector<Counter> all{
        prototype("XVE_ACTIVE_CYCLES", "cycles", 6400, {disaggregation, utilization, average}),
        prototype("L3_READ", "events", 2, {latency, rate, bytes}), prototype("MEMORY_BYTE_READ", "bytes", 4000, {rate}),
        prototype("PLAIN", "events", 11, {})};
    return all;
}

Span between(const Report& before, const Report& after, uint32_t key) {
    const uint64_t ns = after.ns - before.ns;
    return {ns, 100 * (after.busy_ns - before.busy_ns) / static_cast<double>(ns),
            (after.ns / 1000) - (before.ns / 1000), key};
}

void Gpu::run(uint32_t reports, double busy_percent, double share_of_interval) {
    const std::scoped_lock lock(mutex);
    const auto length = static_cast<uint64_t>(interval_ns * share_of_interval);
    for (uint32_t i = 0; i < reports && is_streaming; ++i) {
        latest_ = {latest_.ns + length, latest_.busy_ns + (static_cast<double>(length) * busy_percent / 100)};
        reports_.push_back(latest_);
    }
}

void Gpu::lose(uint32_t reports) {
    const std::scoped_lock lock(mutex);
    run(reports);
    reports_.resize(reports_.size() - reports);
    has_lost_reports = true;
}

void Gpu::overflow() {
    const std::scoped_lock lock(mutex);
    run(100);
    reports_.clear();
    has_overflowed = true;
}

// The hardware's interval is a power of two of its ticks, which here are a microsecond long.
std::optional<uint32_t> Gpu::open_stream(uint32_t asked_ns) {
    const std::scoped_lock lock(mutex);
    if (is_busy || is_streaming) return std::nullopt;
    is_streaming = true;
    has_lost_reports = has_overflowed = false;
    ++streams_opened;
    reports_.clear();
    interval_ns = 1000 * std::bit_floor(asked_ns / 1000);
    next_report_ns_ = now_ns() + interval_ns;
    return interval_ns;
}

std::vector<Report> Gpu::read(size_t most) {
    const std::scoped_lock lock(mutex);
    for (const int64_t now = now_ns(); follows_clock && next_report_ns_ <= now; next_report_ns_ += interval_ns) run(1);
    const auto end = reports_.begin() + static_cast<ptrdiff_t>(std::min(most, reports_.size()));
    std::vector<Report> taken(reports_.begin(), end);
    reports_.erase(reports_.begin(), end);
    return taken;
}

void Gpu::require(bool holds, const std::string& rule) {
    if (holds) return;
    const std::scoped_lock lock(mutex);
    std::fprintf(stderr, "Intel's double: %s\n", rule.c_str());
    violations.push_back(rule);
}

Gpu& gpu() {
    static Gpu instance;
    return instance;
}

} // namespace intel_double
