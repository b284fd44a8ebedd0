#pragma once

#include "core/base/value.hpp"
#include "sources/nvidia/nvml.hpp"

namespace gpum::nvidia {

// NVML's performance monitoring, which gives means between two snapshots. Not thread-safe.
class GpmWindow {
public:
    GpmWindow(const Nvml& library, nvml::Gpu gpu, std::span<const uint32_t> ids);
    ~GpmWindow();
    GpmWindow(const GpmWindow&) = delete;
    GpmWindow& operator=(const GpmWindow&) = delete;

    void start();
    void measure();
    // Of the latest measurement, as an f64.
    [[nodiscard]] Value value(uint32_t id, double scale) const;

private:
    struct Snapshot {
        nvml::GpmSample handle = nullptr;
        std::optional<int64_t> taken_ns;
    };

    nvml::Result take(Snapshot& snapshot);

    const nvml::Functions& call_;
    nvml::Gpu gpu_;
    std::unique_ptr<nvml::GpmRequest> request_ = std::make_unique<nvml::GpmRequest>();
    std::array<Snapshot, 5> snapshots_; // Those to start from, the oldest first, and one to end with.
    gpum_status status_ = GPUM_STATUS_NOT_COLLECTED;
};

} // namespace gpum::nvidia
