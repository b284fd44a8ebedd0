#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

// The machine behind the doubles of NVML, the CUDA driver and CUPTI's device half: two H100s. For a command that a test
// starts, NVIDIA_DOUBLE_FAILS="symbol error after gpu" sets one failure.
struct NvidiaMachine {
    struct Failure {
        int error = 0;
        int after = 0; // That many calls succeed first.
        int gpu = -1;  // -1 for both.
    };

    struct Process {
        uint32_t pid = 0;
        uint64_t bytes = 0;
        uint32_t load = 0;
    };

    // Notes the call, and gives the error that it is to fail with.
    int enter(const std::string& symbol, int gpu = -1);
    // Whether a kernel has been launched in the last moment.
    [[nodiscard]] bool is_busy_at(int64_t time_ns) const;

    std::recursive_mutex mutex;
    std::map<std::string, Failure> failures; // By symbol, or "*" for every call to a GPU.
    std::vector<std::string> calls;          // The first thousand: "symbol gpu".
    std::vector<std::string> violations;     // Of the libraries' rules.
    std::vector<Process> processes;
    bool has_gpm = true;
    uint64_t clock_reasons = 0;
    uint64_t blocks_launched = 0;
    int64_t first_launch_ns = 0;
    int64_t last_launch_ns = 0;
    int nvml_users = 0;
    int gpm_samples = 0;
    bool has_range_profiler = false;
    bool has_pm_sampler = false;
    int pm_starts = 0;
    bool overflows = false;
    std::string metric_without_value;

    // CUPTI's activity. A launch makes a kernel's record, and a test adds others through this.
    std::function<void(const void* record, size_t size)> trace;
    std::function<void(unsigned blocks)> trace_launch;
    size_t dropped_records = 0;
    bool has_subscriber = false;
};

NvidiaMachine& nvidia_machine();
int64_t nvidia_now_ns();
