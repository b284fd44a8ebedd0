#pragma once

#include <string>

// What `gpumetrics run` costs with its default settings. Both need a display.
struct FrameCost {
    double percent_added;
    double percent_floor;
    double percent_in_background; // Of a core.
};

// `api` is "vulkan" or "gl".
FrameCost measure_slow_frames(const std::string& api, int passes);

struct CubeCost {
    double plain_us;
    double added_us;
    double mangohud_added_us;
};

CubeCost measure_vkcube();
