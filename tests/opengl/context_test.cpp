// Several contexts, the application's own state, and drivers that lack things or lose them.
#include "opengl/gl.hpp"

#include <gpumetrics/vulkan.h>

#include <array>
#include <thread>

namespace {

bool has_es() { return !contains(std::getenv("GPUM_TEST_DRIVER"), "current"); }

gpumetrics::opengl::Session another_session(const gpumetrics::Context& context, const char* metrics = duration) {
    return {context, {.flags = GPUM_GL_COUNT, .get_proc_address = GlWrapper::get_proc_address, .metrics = metrics}};
}

} // namespace

TEST_CASE_METHOD(Gl, "a session needs a current context") {
    release();
    CHECK_FAILS(INVALID_OPERATION, "No GL context is current", start());
    make_current();
    CHECK_FAILS(INVALID_PARAMETER, "`flags` has unknown bits", start(duration, 32));
    CHECK_FAILS(
        INVALID_PARAMETER, "has no glGetString",
        gpumetrics::opengl::Session(context, {.get_proc_address = [](const char*) { return gpum_gl_function{}; }}));
    CHECK_FAILS(UNSUPPORTED, "lacks GL_INTEL_performance_query", start("opengl.intel:*"));
    start();
    CHECK_FAILS(INVALID_OPERATION, "lasts as long as its session", gpum_recorder_end(recorder));
    CHECK_FAILS(INVALID_OPERATION, "lasts as long as its session", gpum_recorder_release(recorder));
    CHECK_FAILS(INVALID_PARAMETER, "not a Vulkan session", gpum_vk_recorder_cut(recorder));
}

TEST_CASE_METHOD(Gl, "under another context, calls touch no query and fail, and nothing is lost") {
    start();
    leaf("first", 1);
    wrapper.is_stalled = true;
    end_frame();
    wrapper.is_stalled = false;
    {
        const GlContext other;
        const uint64_t calls = wrapper.query_calls;
        CHECK_FAILS(INVALID_OPERATION, "not current", session.end_frame(1));
        CHECK_FAILS(INVALID_OPERATION, "not current", session.wait(0s));
        CHECK_FAILS(INVALID_OPERATION, "not current", session.select(duration));
        gpum_scope scope{};
        const auto desc = gpumetrics::sized<gpum_scope_desc>({.name = "misplaced"});
        CHECK_FAILS(INVALID_OPERATION, "not current", gpum_scope_begin_with(recorder, &desc, &scope));
        CHECK(gpum_scope_end(recorder, scope) == GPUM_SUCCESS);
        CHECK(!reader.poll());
        CHECK(wrapper.query_calls == calls);
        CHECK(glGetError() == GL_NO_ERROR);
    }
    make_current();
    leaf("second", 2);
    const Rows rows = finish_frame();
    CHECK(rows.only("first").value(vertices) == 3);
    CHECK(rows.only("second").value(vertices) == 6);
    CHECK(rows.frames.at(1).dropped_scopes == 1);
}

TEST_CASE_METHOD(Gl, "two contexts each have their own counts, around a pause") {
    start();
    const GlContext other;
    auto others = another_session(context, vertices);
    gpumetrics::Reader others_reader(others);
    make_current();
    {
        const Scope scope(recorder, "across");
        draw(1);
        gpumetrics::check(gpum_recorder_pause(recorder));
        other.make_current();
        {
            const Scope theirs(others.recorder(), "theirs");
            leaf("skipped", 0);
            other.draw(10);
        }
        others.end_frame(0);
        REQUIRE(others.wait(1min));
        CHECK_FAILS(INVALID_OPERATION, "not current", gpum_recorder_resume(recorder));
        others = {};
        make_current();
        gpumetrics::check(gpum_recorder_resume(recorder));
        leaf("after", 2);
    }
    Rows rows = finish_frame();
    rows.take_from(others_reader);
    CHECK(rows.only("theirs").value(vertices) == 30);
    CHECK(rows.only("after").value(vertices) == 6);
    CHECK(rows.only("across").status(vertices) == "partial");
    CHECK(rows.only("across").bits(vertices) == 9);
    CHECK(rows.only("across").status(duration) == "valid");
    CHECK(rows.frames.at(0).skipped_scopes == 1);
}

TEST_CASE_METHOD(Gl, "a pause lasts across frames") {
    start();
    const bool is_of_session = GENERATE(false, true);
    gpumetrics::check(is_of_session ? gpum_session_pause(session) : gpum_recorder_pause(recorder));
    for (int frame = 0; frame < 2; ++frame) {
        leaf("skipped", 1);
        CHECK(finish_frame().frames.at(0).skipped_scopes == 1);
    }
    CHECK(wrapper.query_calls == 0);
    gpumetrics::check(is_of_session ? gpum_session_resume(session) : gpum_recorder_resume(recorder));
    leaf("measured", 1);
    CHECK(finish_frame().only("measured").value(vertices) == 3);
}

TEST_CASE_METHOD(Gl, "a context can move to another thread, while a third reads") {
    start();
    leaf("here", 1);
    release();
    Rows rows;
    std::jthread worker([&] {
        make_current();
        leaf("there", 2);
        end_frame();
        session.wait(1min);
        release();
    });
    const auto deadline = std::chrono::steady_clock::now() + 1min;
    while (rows.frames.empty() && std::chrono::steady_clock::now() < deadline) rows.take_from(reader);
    worker.join();
    CHECK(rows.only("frame").value(vertices) == 9);
}

TEST_CASE_METHOD(Gl, "the application's pending error, query buffer and own queries survive every call") {
    GLuint buffer = 0;
    GLuint own_query = 0;
    const std::array<uint64_t, 4> contents{1, 2, 3, 4};
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_QUERY_BUFFER, buffer);
    glBufferData(GL_QUERY_BUFFER, sizeof contents, contents.data(), GL_DYNAMIC_READ);
    glGenQueries(1, &own_query);
    glBeginQuery(GL_ANY_SAMPLES_PASSED, own_query);
    glEnable(0xBAD);

    start("gpu.duration, pipeline.input_vertices, pipeline.samples_passed", GPUM_GL_COUNT | GPUM_GL_OWN_OCCLUSION);
    leaf("scope", 2);
    const Row row = finish_frame().only("scope");
    gpum_source source{};
    gpumetrics::check(gpum_gl_session_create_source(session, &source));
    CHECK(contains(gpumetrics::Source(source).metric(12).unsupported_reason, "yourself"));
    session = {};

    CHECK(row.value(vertices) == 6);
    CHECK(row.status(samples) == "unsupported");
    CHECK(glGetError() == GL_INVALID_ENUM);
    GLint bound = 0;
    glGetIntegerv(GL_QUERY_BUFFER_BINDING, &bound);
    CHECK(bound == static_cast<GLint>(buffer));
    std::array<uint64_t, 4> now{};
    glGetBufferSubData(GL_QUERY_BUFFER, 0, sizeof now, now.data());
    CHECK(now == contents);
    glEndQuery(GL_ANY_SAMPLES_PASSED);
}

TEST_CASE_METHOD(Gl, "without the counting flag, only timestamps are written") {
    start("gpu.duration, pipeline.input_vertices", GPUM_GL_NO_CALIBRATION);
    leaf("scope", 1);
    CHECK(wrapper.query_calls == 2);
    const Row row = finish_frame().only("scope");
    CHECK(row.status(vertices) == "not_collected");
    CHECK(row.flags == GPUM_ROW_TIME_ESTIMATED);
    CHECK(wrapper.clock_reads == 0);
}

TEST_CASE_METHOD(Gl, "a frame that ends inside a scope says so, and the next is whole") {
    start();
    const gpum_scope open = gpum_scope_begin(recorder, "open");
    draw(1);
    CHECK(session.wait(1s));
    CHECK_FAILS(INVALID_OPERATION, "while 'open' was open", end_frame());
    CHECK_FAILS(INVALID_PARAMETER, "not begun on this recorder", gpum_scope_end(recorder, open));
    leaf("next", 2);
    const Rows rows = finish_frame();
    CHECK(rows.only("open").status(vertices) == "partial");
    CHECK(rows.only("next").value(vertices) == 6);
}

TEST_CASE("every frame that is pending when the clock is disjoint is flagged, in every session of the context") {
    if (!has_es()) return;
    Gl gl(EGL_OPENGL_ES_API);
    gl.start("gpu.duration, cpu.duration, pipeline.samples_passed");
    const gpumetrics::Context second_context;
    auto second = another_session(second_context);
    gpumetrics::Reader second_reader(second);
    for (uint64_t frame = 9; frame <= 13; ++frame) {
        gl.wrapper.is_disjoint = frame == 13;
        gl.wrapper.is_stalled = frame > 9 && frame < 13;
        {
            const Scope theirs(second.recorder(), "scope");
            gl.leaf("scope", 1);
        }
        gl.session.end_frame(frame);
        second.end_frame(frame);
        if (!gl.wrapper.is_stalled) REQUIRE((gl.session.wait(1min) && second.wait(1min)));
    }
    Rows rows = gl.drain();
    CHECK(rows.named("scope").at(1).status("cpu.duration") == "valid");
    CHECK(rows.named("scope").at(0).status(samples) == "unsupported");
    rows.take_from(second_reader);
    REQUIRE(rows.all.size() == 20);
    for (const Row& row : rows.all)
        CHECK(row.status(duration) == (row.frame > 9 && row.frame < 13 ? "disjoint" : "valid"));
    CHECK(gl.session.info().disjoint_events == 1);
    CHECK(second.info().disjoint_events == 1);
}

TEST_CASE_METHOD(Gl, "a timer with no bits falls back or is unsupported, and is never a valid 0") {
    const auto [elapsed_bits, flags, reason] = GENERATE(table<GLint, uint32_t, std::string>({
        {64, GPUM_GL_COUNT, ""},
        {64, 0, "Set GPUM_GL_COUNT"},
        {64, GPUM_GL_COUNT | GPUM_GL_OWN_TIMERS, "yourself"},
        {0, GPUM_GL_COUNT, "has no bits"},
    }));
    wrapper.counter_bits = {{GL_TIMESTAMP, 0}, {GL_TIME_ELAPSED, elapsed_bits}};
    wrapper.renderer = "Hardware";
    start(duration, flags);
    wrapper.elapsed_ns = 1000;
    {
        const Scope outer(recorder, "outer");
        leaf("inner", 1, 100);
    }
    const Rows rows = finish_frame();
    CHECK(rows.only("inner").start_ns == GPUM_NO_TIME);
    if (reason.empty()) {
        CHECK(rows.only("inner").value(duration) == 1000);
        CHECK(rows.only("outer").value(duration) == 3000);
        wrapper.elapsed_ns = 3'600'000'000'000;
        leaf("junk", 1);
        CHECK(finish_frame().only("junk").status(duration) == "disjoint");
    } else {
        for (const Row& row : rows.all) CHECK(row.status(duration) == "unsupported");
        CHECK(contains(warnings.at(0), reason));
    }
}

TEST_CASE_METHOD(Gl, "llvmpipe's elapsed time, which misses the work, is never used") {
    wrapper.renderer = "llvmpipe (LLVM)";
    wrapper.counter_bits[GL_TIMESTAMP] = 0;
    start(duration);
    leaf("scope", 1);
    CHECK(finish_frame().only("scope").status(duration) == "unsupported");
}

TEST_CASE_METHOD(Gl, "an old context has samples, and says what it lacks for the rest") {
    wrapper.version = "3.0 Old";
    wrapper.hidden_extensions = {"GL_ARB_timer_query", "GL_EXT_timer_query", "GL_ARB_pipeline_statistics_query",
                                 "GL_ARB_sync"};
    start();
    leaf("scope", 2);
    const Row row = finish_frame().only("scope");
    CHECK(row.value(samples) == 8192);
    CHECK(row.status(duration) == "unsupported");
    CHECK(contains(warnings.at(0), "GL_ARB_timer_query"));
    CHECK(contains(warnings.at(1), "GL_ARB_pipeline_statistics_query"));
}

TEST_CASE_METHOD(Gl, "a timer of 30 bits wraps inside a scope") {
    wrapper.counter_bits[GL_TIMESTAMP] = 30;
    start(duration);
    GLint64 now = 0;
    glGetInteger64v(GL_TIMESTAMP, &now);
    wrapper.timestamp_offset = 0 - static_cast<uint64_t>(now) - 20'000'000;
    {
        const Scope scope(recorder, "scope");
        glFinish();
        std::this_thread::sleep_for(40ms);
    }
    const uint64_t ns = finish_frame().only("scope").value(duration);
    CHECK(ns >= 39'000'000);
    CHECK(ns < 500'000'000);
}

TEST_CASE_METHOD(Gl, "a lost context says that every query is available, and none is given as a value") {
    start();
    wrapper.is_stalled = true;
    for (int frame = 0; frame < 3; ++frame) {
        leaf("scope", 1);
        end_frame();
    }
    wrapper.is_stalled = false;
    wrapper.is_lost = true;
    CHECK_FAILS(DEVICE_LOST, "lost", session.wait(1min));
    leaf("scope", 1);
    end_frame();
    Rows rows;
    CHECK(rows.take_from(reader) == GPUM_ERROR_DEVICE_LOST);
    CHECK(rows.named("scope").size() == 4);
    for (const Row& row : rows.all) {
        for (const char* column : {duration, vertices, samples}) CHECK(row.status(column) == "device_lost");
    }
}

TEST_CASE_METHOD(Gl, "a session that outlives its context is destroyed without a GL call") {
    gpumetrics::Reader orphan;
    {
        const GlContext brief;
        session = another_session(context);
        orphan = gpumetrics::Reader(session);
        recorder = session.recorder();
        wrapper.is_stalled = true;
        leaf("pending", 0);
        end_frame();
    }
    make_current();
    const uint64_t calls = wrapper.query_calls;
    CHECK(gpum_session_destroy(session, 0) == GPUM_SUCCESS);
    CHECK(wrapper.query_calls == calls);
    CHECK(contains(warnings.at(0), "last results are dropped"));
    Rows rows;
    CHECK(rows.take_from(orphan) == GPUM_END);
    CHECK(rows.only("pending").status(duration) == "dropped");
    wrapper.live_queries = wrapper.live_fences = 0;
}

TEST_CASE_METHOD(Gl, "listing the catalogue leaves the caller's context current and working") {
    start();
    const gpumetrics::Source source(context, {.name = "opengl"});
    CHECK(source.info().metric_count == 13);
    CHECK(eglGetCurrentContext() == gl.context);
    leaf("scope", 1);
    CHECK(finish_frame().only("scope").value(samples) == 4096);
}

TEST_CASE_METHOD(Gl, "a frame keeps the selection of its first scope") {
    start(vertices);
    leaf("old", 1);
    session.select(samples);
    CHECK(finish_frame().only("old").value(vertices) == 3);
    leaf("new", 1);
    CHECK(finish_frame().only("new").value(samples) == 4096);
}

TEST_CASE_METHOD(Gl, "a session that does not count says so, once") {
    start(vertices, 0);
    for (int frame = 0; frame < 2; ++frame) {
        leaf("scope", 1);
        end_frame();
    }
    REQUIRE(warnings.size() == 1);
    CHECK(contains(warnings[0], "GPUM_GL_COUNT"));
}
