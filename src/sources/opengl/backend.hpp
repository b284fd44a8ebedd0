#pragma once

#include "core/session/session.hpp"

#include <gpumetrics/opengl.h>

// Sessions on a GL context.
namespace gpum::opengl {

// With its one recorder.
std::pair<std::shared_ptr<Session>, Recorder*> create_session(const std::shared_ptr<Context>& context,
                                                              const gpum_gl_session_desc& desc);

// Fails unless it is a GL session.
std::shared_ptr<IMetricsSource> create_source(Session& session);

} // namespace gpum::opengl
