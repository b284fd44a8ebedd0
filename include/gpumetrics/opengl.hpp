// The OpenGL calls, for the owners in gpumetrics.hpp.
#ifndef GPUMETRICS_OPENGL_HPP
#define GPUMETRICS_OPENGL_HPP

#include "gpumetrics.hpp"
#include "opengl.h"

namespace gpumetrics::opengl {

// A session on the current context.
class Session : public ImmediateSession {
public:
    Session() = default;
    Session(gpum_context context, const gpum_gl_session_desc& desc) {
        const auto given = sized(desc);
        check(gpum_gl_session_create(context, &given, &handle_, &recorder_));
    }
};

} // namespace gpumetrics::opengl

#endif
