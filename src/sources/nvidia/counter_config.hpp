#pragma once

#include "sources/nvidia/cupti.hpp"

// CUPTI's host half, which needs no GPU.
namespace gpum::nvidia {

// One chip, as one of CUPTI's two profilers sees it.
struct Chip {
    std::shared_ptr<const Cupti> cupti;
    uint32_t profiler = cupti::range_profiler;
    std::string name;
    std::vector<uint8_t> available_counters; // Empty for all of them.
};

// By its name in any letter case. Fails with the names that there are.
Chip offline_chip(uint32_t profiler, std::string_view name);

// CUPTI's object for a chip's metrics. Not thread-safe.
class ChipHost {
public:
    explicit ChipHost(const Chip& chip);
    ~ChipHost() { cupti->ignoring_failure(cupti::DestroyHost{.host = handle}); }
    ChipHost(const ChipHost&) = delete;
    ChipHost& operator=(const ChipHost&) = delete;

    const std::shared_ptr<const Cupti> cupti;
    void* const handle;
};

// How the hardware collects some metrics, and how its data gives their values. Not thread-safe.
class CounterConfig {
public:
    // `metrics` are CUPTI's full names.
    CounterConfig(const Chip& chip, std::vector<std::string> metrics);

    // 0 if they cannot be collected together.
    [[nodiscard]] uint32_t passes() const { return passes_; }
    [[nodiscard]] std::span<const uint8_t> image() const { return image_; }
    [[nodiscard]] std::span<const char*> names() { return scheduled_; }
    [[nodiscard]] const std::vector<std::string>& metrics() const { return metrics_; }

    // Those of one range or sample, until the next call. NaN for a value that the data lacks.
    std::span<const double> evaluate(std::span<const uint8_t> data, size_t index);

private:
    void record(std::span<const uint8_t> data, size_t index) const;

    // Its own: a host that has seen other metrics schedules worse, and one that has refused any refuses more.
    ChipHost host_;
    std::string label_;
    std::string record_folder_;
    std::vector<uint8_t> available_counters_; // Only for the record.
    std::vector<std::string> metrics_;
    std::vector<const char*> names_;
    std::vector<const char*> scheduled_; // Sorted, each once.
    std::vector<uint8_t> image_;
    std::vector<double> values_;
    uint32_t passes_ = 0;
};

} // namespace gpum::nvidia
