#include "doubles/pvrscope.hpp"

#include <cstdlib>

PowerVr::PowerVr() {
    reset();
    if (const char* const result = std::getenv("PVRSCOPE_DOUBLE_START_RESULT"))
        start_result = static_cast<unsigned>(std::stoi(result));
}

// The first five are in the groups 0, all, 1, 0 and 1.
void PowerVr::reset() {
    const std::scoped_lock lock(mutex);
    counters = {{"Texture fetches per pixel", false, 0, 1.5F},
                {"Frames per second (FPS)", false, every_group, 60},
                {"Processing load: pixel", true, 1, 31},
                {"ISP pixel load", true, 0, 42},
                {"Triangles output per frame", false, 1, 5000},
                {"Renderer active", true, 0, 71},
                {"Renderer active", true, 1, 71},
                {"Tiler active", true, every_group, 22},
                {"2D active", true, every_group, 3},
                {"Compute active", true, every_group, 4},
                {"Processing load: vertex", true, 1, 12},
                {"Processing load: compute", true, 1, 5},
                {"SLC reads", false, 7, 900}};
    start_result = readings_to_switch = active_group = readings = 0;
    has_data = true;
    drain_times_ns.clear();
}

PowerVr& powervr() {
    static PowerVr instance;
    return instance;
}
