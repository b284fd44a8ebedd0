#pragma once

#include "core/catalog/activity.hpp"
#include "sources/nvidia/cupti.hpp"

namespace gpum::nvidia {

inline constexpr const char* activity_source_name = "nvidia.activity";

// This process's CUDA kernels, copies and memsets, on every GPU. One at a time.
std::unique_ptr<ActivityFeed> make_activity_feed(const Cupti& library);

} // namespace gpum::nvidia
