#include "opengl/gl.hpp"

#include <iostream>

GlContext::GlContext(EGLenum api, int size) : gl(headless_gl_open(api, size)) {
    // Mesa silently takes another driver if one fails to load.
    const char* const wanted = std::getenv("GPUM_TEST_DRIVER");
    const std::string driver = wanted != nullptr ? wanted : "";
    const std::string renderer = reinterpret_cast<const char*>(glGetString(GL_RENDERER));
    CAPTURE(driver, renderer);
    if (driver == "hardware") {
        std::cout << "device: " << renderer << '\n';
        return;
    }
    REQUIRE(renderer.starts_with(driver == "intel" ? "Mesa Intel" : driver.substr(0, driver.find('-'))));
}

void GlContext::draw(GLsizei triangles, GLint load) const {
    glUseProgram(gl.program);
    glUniform1i(glGetUniformLocation(gl.program, "load"), load);
    glDrawArrays(GL_TRIANGLES, 0, 3 * triangles);
}

Gl::~Gl() {
    make_current();
    wrapper.is_stalled = false;
    if (session && gpum_session_destroy(session, 60'000'000'000) != GPUM_SUCCESS) FAIL_CHECK(gpum_last_error_message());
    CHECK(glGetError() == GL_NO_ERROR);
    CHECK(wrapper.live_queries == 0);
    CHECK(wrapper.live_fences == 0);
}

void Gl::start(const char* metrics, uint32_t flags, gpum_pass_mode mode) {
    session = {
        context,
        {.flags = flags, .get_proc_address = GlWrapper::get_proc_address, .metrics = metrics, .pass_mode = mode}};
    recorder = session.recorder();
    reader = gpumetrics::Reader(session);
}

void Gl::leaf(const char* name, GLsizei triangles, GLint load) const {
    const Scope scope(recorder, name);
    draw(triangles, load);
}

Rows Gl::drain() {
    REQUIRE(session.wait(2min));
    Rows rows;
    rows.take_from(reader);
    return rows;
}
