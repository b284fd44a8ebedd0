#include "opengl/gl.hpp"

namespace {

void dispatch(GLuint groups_per_side, GLint load = 0) {
    const GLuint program = glCreateProgram();
    attach_shader(program, GL_COMPUTE_SHADER, "#version 430\n",
                  "layout(local_size_x = 8, local_size_y = 8) in; layout(binding = 0) buffer Out { float result; }; "
                  "uniform int load;"
                  "void main() { float x = gl_GlobalInvocationID.x; for (int i = 0; i < load; ++i) x = sin(x) + 1.0; "
                  "result = x; }");
    glLinkProgram(program);
    glUseProgram(program);
    glUniform1i(glGetUniformLocation(program, "load"), load);
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    glBufferData(GL_SHADER_STORAGE_BUFFER, sizeof(float), nullptr, GL_DYNAMIC_COPY);
    glDispatchCompute(groups_per_side, groups_per_side, 1);
    glDeleteBuffers(1, &buffer);
    glDeleteProgram(program);
}

// zink's glFinish can return early.
void finish() {
    uint32_t pixel = 0;
    glClear(GL_COLOR_BUFFER_BIT);
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
}

bool is_zink() { return contains(std::getenv("GPUM_TEST_DRIVER"), "zink"); }

int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

} // namespace

TEST_CASE_METHOD(Gl, "triangles, samples and invocations are counted exactly") {
    start("pipeline.*, derived:*, derived:overdraw?pixels=4096");
    leaf("one", 1);
    leaf("ten", 10);
    {
        const Scope scope(recorder, "compute");
        dispatch(4);
    }
    leaf("empty", 0);
    const Rows rows = finish_frame();
    for (const auto& [name, triangles] :
         {std::pair("one", 1U), {"ten", 10U}, {"compute", 0U}, {"empty", 0U}, {"frame", 11U}}) {
        const Row row = rows.only(name);
        CAPTURE(name);
        CHECK(row.value(vertices) == 3 * triangles);
        CHECK(row.value("pipeline.input_primitives") == triangles);
        CHECK(row.value("pipeline.vertex_invocations") == 3 * triangles);
        CHECK(row.value("pipeline.clipping_invocations") == triangles);
        CHECK(row.value(samples) == 4096 * triangles);
        CHECK(row.value("pipeline.fragment_invocations") >= 4096 * triangles);
        CHECK(row.value("pipeline.compute_invocations") == (row.name == "compute" || row.name == "frame" ? 1024 : 0));
        CHECK(row.number("derived:overdraw?pixels=4096") == triangles);
    }
    CHECK(rows.only("ten").number("derived:vertex_reuse") == 1);
    CHECK(rows.only("empty").status("derived:vertex_reuse") == "undefined");
    CHECK(wrapper.error_reads == 0);
}

TEST_CASE_METHOD(Gl, "primitives that are off the screen count as culled") {
    const GLuint program = glCreateProgram();
    attach_shader(program, GL_VERTEX_SHADER, "#version 330\n",
                  "void main() { gl_Position = vec4(gl_VertexID % 3 == 1 ? 0.5 : 0.0, gl_VertexID % 3 == 2 ? 0.5 : "
                  "0.0, gl_VertexID < 3 ? 0 : 9, 1); }");
    glLinkProgram(program);
    glUseProgram(program);
    start("derived:culled_primitives");
    {
        const Scope scope(recorder, "scope");
        glDrawArrays(GL_TRIANGLES, 0, 12);
    }
    CHECK(finish_frame().only("scope").number("derived:culled_primitives") == 75);
}

TEST_CASE_METHOD(Gl, "a parent has its child's counts, and exclusive ones leave them out") {
    start("pipeline.input_vertices, pipeline.input_vertices@exclusive, pipeline.samples_passed");
    {
        const Scope parent(recorder, "parent");
        draw(1);
        leaf("child", 2);
        draw(4);
    }
    const Rows rows = finish_frame();
    CHECK(rows.only("parent").value(vertices) == 21);
    CHECK(rows.only("parent").value("pipeline.input_vertices@exclusive") == 15);
    CHECK(rows.only("parent").value(samples) == 7 * 4096);
    CHECK(rows.only("child").value(vertices) == 6);
    CHECK(rows.only("child").path == "frame/parent/child");
}

TEST_CASE_METHOD(Gl, "the result tagged frame n is frame n's, however late, with no swap and no wait") {
    start();
    Rows rows;
    constexpr GLsizei frames = 40;
    for (GLsizei n = 0; n < frames; ++n) {
        wrapper.is_stalled = n % 7 < 5;
        leaf("scene", n);
        end_frame();
        rows.take_from(reader);
    }
    wrapper.is_stalled = false;
    const auto deadline = std::chrono::steady_clock::now() + 1min;
    while (rows.frames.size() < frames && std::chrono::steady_clock::now() < deadline) rows.take_from(reader);
    REQUIRE(rows.named("scene").size() == frames);
    for (const Row& row : rows.named("scene")) CHECK(row.value(vertices) == 3 * row.frame);
}

TEST_CASE_METHOD(Gl, "each metric is the same alone as with the others") {
    start("opengl:*");
    leaf("scope", 3);
    const Row together = finish_frame().only("scope");
    CHECK(together.cells.size() == 13);
    for (const auto& [name, cell] : together.cells) {
        session.select(name.c_str());
        leaf("scope", 3);
        const uint64_t alone = finish_frame().only("scope").value(name);
        CAPTURE(name);
        CHECK((contains(name, duration) ? alone > 0 : alone == cell.first));
    }
}

TEST_CASE("times match the wall clock, and each scope has its own work") {
    const std::string timer = GENERATE("timestamps", "elapsed", "es");
    CAPTURE(timer);
    if (timer == "es" && contains(std::getenv("GPUM_TEST_DRIVER"), "current")) return; // That build of Mesa has no ES.
    if (timer == "elapsed" && !is_zink()) return;                                      // llvmpipe's is refused.
    Gl gl(timer == "es" ? EGL_OPENGL_ES_API : EGL_OPENGL_API, 512);
    if (timer == "elapsed") gl.wrapper.counter_bits[GL_TIMESTAMP] = 0;
    gl.start(duration);
    gl.leaf("warm up", 1, 1);
    gl.finish_frame();

    // Another process may take the cores at any moment, so the best of several frames is judged.
    double best_share = 0;
    double best_ratio = 0;
    for (int attempt = 0; attempt < 5 && (best_share < 0.9 || best_ratio < 2); ++attempt) {
        const int64_t before = now_ns();
        gl.leaf("light", 1, 40);
        gl.leaf("heavy", 1, 320);
        finish();
        const auto wall = static_cast<double>(now_ns() - before);
        const Rows rows = gl.finish_frame();
        const double light = rows.only("light").number(duration);
        const double heavy = rows.only("heavy").number(duration);
        CHECK(light + heavy <= 1.01 * wall);
        best_share = std::max(best_share, (light + heavy) / wall);
        best_ratio = std::max(best_ratio, heavy / light);
        if (timer != "elapsed") CHECK(static_cast<double>(std::abs(rows.only("light").start_ns - before)) < wall);
    }
    CHECK(best_share >= 0.9);
    CHECK(best_ratio >= 2);
}

TEST_CASE_METHOD(Gl, "a dispatch's time matches the wall clock") {
    if (GENERATE(false, true) && is_zink()) wrapper.counter_bits[GL_TIMESTAMP] = 0;
    start(duration);
    double best_share = 0;
    for (int attempt = 0; attempt < 5 && best_share < 0.8; ++attempt) {
        const int64_t before = now_ns();
        {
            const Scope scope(recorder, "compute");
            dispatch(64, 600);
        }
        finish();
        const auto wall = static_cast<double>(now_ns() - before);
        best_share = std::max(best_share, finish_frame().only("compute").number(duration) / wall);
    }
    CHECK(best_share >= 0.8);
    CHECK(best_share <= 1.01);
}
