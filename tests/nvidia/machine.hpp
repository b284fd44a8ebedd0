#pragma once

#include "doubles/host_clock.hpp"
#include "doubles/nvidia.hpp"
#include "support/sampling.hpp"

using namespace std::chrono_literals;

// The test fails if the library breaks a rule of NVIDIA's, or leaves anything of theirs behind.
struct FreshMachine : SkippingTime {
    FreshMachine() {
        machine.failures.clear();
        machine.calls.clear();
        machine.processes.clear();
        machine.metric_without_value.clear();
        machine.has_gpm = true;
        machine.overflows = false;
        machine.clock_reasons = machine.last_launch_ns = machine.pm_starts = 0;
    }
    ~FreshMachine() {
        CHECK(std::exchange(machine.violations, {}) == std::vector<std::string>());
        CHECK(machine.nvml_users == 0);
        CHECK(machine.gpm_samples == 0);
        CHECK(!std::exchange(machine.has_range_profiler, false));
        CHECK(!std::exchange(machine.has_pm_sampler, false));
    }
    FreshMachine(const FreshMachine&) = delete;
    FreshMachine& operator=(const FreshMachine&) = delete;

    NvidiaMachine& machine = nvidia_machine();
};

struct Nvidia : FreshMachine {
    [[nodiscard]] gpum_provider_info provider(const std::string& name, const gpum_device_id& device = {}) const {
        for (const gpum_provider_info& info : context.providers(device)) {
            if (info.name == name) return info;
        }
        return {};
    }

    static Row after(std::chrono::nanoseconds window, Sampling& sampling) {
        skip_time(window);
        return sampling.tick();
    }

    std::vector<std::string> warnings;
    gpumetrics::Context context{{.log_callback = keep_warning, .log_user_data = &warnings}};
};
