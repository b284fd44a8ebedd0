#pragma once

#include "doubles/intel_gpu.hpp"
#include "support/sampling.hpp"

#include <utility>

// The test fails if the library breaks a rule of Intel's, or leaves anything of theirs behind.
struct FreshIntelGpu {
    FreshIntelGpu() {
        gpu.is_busy = gpu.is_lost = gpu.follows_clock = gpu.spoils_queries = false;
        gpu.tiles = 1;
        gpu.streams_opened = 0;
    }
    ~FreshIntelGpu() {
        CHECK(std::exchange(gpu.violations, {}) == std::vector<std::string>());
        CHECK(gpu.live_objects == 0);
        CHECK(!gpu.is_streaming);
    }
    FreshIntelGpu(const FreshIntelGpu&) = delete;
    FreshIntelGpu& operator=(const FreshIntelGpu&) = delete;

    intel_double::Gpu& gpu = intel_double::gpu();
};

// Each test runs on both of Intel's libraries.
struct BothLibraries : FreshIntelGpu {
    // Gives each name in the selection its source.
    [[nodiscard]] std::string uris(const std::vector<std::string>& names) const {
        std::string selection;
        for (const std::string& name : names) selection += uri(name) + ",";
        return selection;
    }
    [[nodiscard]] std::string uri(const std::string& name) const { return source + ":" + name; }

    // At the default period a report is asked for every 2 ms, and granted every 1,024 microseconds.
    Row after(uint32_t reports, Sampling& sampling) {
        gpu.run(reports);
        return sampling.tick();
    }

    std::string source = GENERATE("intel.md", "intel.ze");
    std::vector<std::string> warnings;
    gpumetrics::Context context{{.log_callback = keep_warning, .log_user_data = &warnings}};
};

// Debian's loader is older than programmable metrics.
inline bool has_current_loader() { return contains(std::getenv("GPUM_TEST_DRIVER"), "current"); }
