#pragma once

#include "core/session/session.hpp"

#include <gpumetrics/level_zero.h>

namespace gpum::intel {

std::shared_ptr<Session> create_ze_session(const std::shared_ptr<Context>& context, const gpum_ze_session_desc& desc);

} // namespace gpum::intel
