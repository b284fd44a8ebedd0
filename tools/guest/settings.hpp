#pragma once

#include <gpumetrics/gpumetrics.h>

#include <string>

namespace guest {

enum class FrameEnd : uint8_t { automatic, present, submit };

struct Settings {
    std::string output; // Absolute, since the program may change its directory.
    std::string metrics = "gpu.duration";
    gpum_boundary per = GPUM_BOUNDARY_REGION;
    uint64_t warmup = 0;
    uint64_t frames = 0; // 0 is no limit.
    uint64_t period_ns = 0;
    FrameEnd frame_end = FrameEnd::automatic;
};

// Throws, naming the variable, if one is wrong.
Settings settings_from_environment();

} // namespace guest
