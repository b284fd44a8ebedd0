#pragma once

#include "doubles/gl_wrapper.hpp"
#include "support/catch.hpp"
#include "support/rows.hpp"

#include <gpumetrics/opengl.hpp>

using gpumetrics::Scope;
using namespace std::chrono_literals;

inline constexpr const char* duration = "gpu.duration";
inline constexpr const char* vertices = "pipeline.input_vertices";
inline constexpr const char* samples = "pipeline.samples_passed";

// A context on the driver that GPUM_TEST_DRIVER names, current from the start.
class GlContext {
public:
    explicit GlContext(EGLenum api = EGL_OPENGL_API, int size = 64);
    ~GlContext() { headless_gl_close(&gl); }
    GlContext(const GlContext&) = delete;
    GlContext& operator=(const GlContext&) = delete;

    void make_current() const { headless_gl_make_current(&gl); }
    void release() const { eglMakeCurrent(gl.display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT); }
    // Each triangle covers the whole surface.
    void draw(GLsizei triangles, GLint load = 0) const;

    headless_gl gl;
};

// A session on it, through the wrapper. The test fails if it leaves a GL error, a query or a fence behind.
class Gl : public GlContext {
public:
    using GlContext::GlContext;
    ~Gl();

    void start(const char* metrics = "gpu.duration, pipeline.input_vertices, pipeline.samples_passed",
               uint32_t flags = GPUM_GL_COUNT, gpum_pass_mode mode = GPUM_PASSES_ROTATE);
    void leaf(const char* name, GLsizei triangles, GLint load = 0) const;
    void end_frame() { session.end_frame(next_frame++); }
    // Everything so far that has not been taken.
    Rows drain();
    Rows finish_frame() {
        end_frame();
        return drain();
    }

    GlWrapper wrapper;
    std::vector<std::string> warnings;
    gpumetrics::Context context{{.log_callback = keep_warning, .log_user_data = &warnings}};
    gpumetrics::opengl::Session session;
    gpum_recorder recorder{};
    gpumetrics::Reader reader;
    uint64_t next_frame = 0;
};
