#pragma once

#include "sources/nvidia/counter_config.hpp"

namespace gpum::nvidia {

struct PmDevice {
    size_t index = 0; // CUDA's.
    std::function<bool()> is_lost;
};

std::unique_ptr<Adapter> make_pm_adapter(Chip chip, PmDevice device);

} // namespace gpum::nvidia
