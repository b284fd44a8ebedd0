#pragma once

#include "core/session/session.hpp"

#include <gpumetrics/cuda.h>

namespace gpum::nvidia {

inline constexpr const char* range_source_name = "nvidia.range";

std::pair<std::shared_ptr<Session>, Recorder*> create_session(const std::shared_ptr<Context>& context,
                                                              const gpum_cuda_session_desc& desc);

} // namespace gpum::nvidia
