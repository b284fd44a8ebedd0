// Mesa's iris, on the simulated Tiger Lake, through both of its counter extensions.
#include "counters/injected.hpp"
#include "opengl/gl.hpp"

#include <set>

namespace {

struct Iris : Gl {
    std::string source = GENERATE("opengl.intel:", "opengl.amd:");

    void start_with(const std::vector<std::string>& keys, gpum_pass_mode mode = GPUM_PASSES_ROTATE) {
        std::string selection;
        for (const std::string& key : keys) selection += source + key + ",";
        start(selection.c_str(), GPUM_GL_COUNT, mode);
    }
};

} // namespace

TEST_CASE_METHOD(Iris, "a replay of every counter on iris gives the injected values") {
    start_with({"*"}, GPUM_PASSES_REPLAY);
    const uint32_t passes = session.info().pass_count;
    CHECK(passes > 20);
    CHECK(passes <= 29);
    for (uint32_t pass = 0; pass < passes; ++pass) {
        session.begin_pass(0, pass);
        leaf("one", 1);
        {
            const Scope scope(recorder, "two");
            draw(2);
            draw(3);
        }
        REQUIRE(session.end_pass(1min) == GPUM_SUCCESS);
    }
    const Rows rows = drain();
    check_injected(rows.only("one"), 1, 3);
    check_injected(rows.only("two"), 2, 15);
    for (const auto& [name, cell] : rows.only("one").cells) {
        // Some equations divide by counters that the simulation gives no meaning.
        if (cell.second != GPUM_STATUS_VALID && cell.second != GPUM_STATUS_UNDEFINED)
            FAIL_CHECK(name << " is " << gpum_status_string(cell.second));
    }
    CHECK(rows.only("frame").value(column_for(rows.only("frame"), "vs_threads_dispatched")) == 18);
    CHECK(warnings.empty());
}

TEST_CASE_METHOD(Iris, "counts nest on iris, and so do percentages where the extension allows") {
    start_with({"vs_threads_dispatched", "vs_threads_dispatched@exclusive", "gpu_busy"});
    {
        const Scope parent(recorder, "parent");
        draw(1);
        leaf("child", 2);
        draw(4);
    }
    const Rows rows = finish_frame();
    CHECK(rows.only("parent").value(source + "vs_threads_dispatched") == 21);
    CHECK(rows.only("parent").value(source + "vs_threads_dispatched@exclusive") == 15);
    CHECK(rows.only("child").number(source + "gpu_busy") == Approx(75));
    CHECK(rows.only("parent").status(source + "gpu_busy") == (source == "opengl.intel:" ? "valid" : "unsupported"));
}

TEST_CASE_METHOD(Iris, "rotation on iris waits for a set's results before it takes the next set") {
    start_with({"vf_bottleneck", "posh_ring_busy", "testcounter0"});
    REQUIRE(session.info().pass_count == 3);
    for (int frame = 0; frame < 12; ++frame) {
        wrapper.is_stalled = frame % 3 != 2;
        leaf("scope", 1);
        end_frame();
        if (!wrapper.is_stalled) REQUIRE(session.wait(1min));
    }
    const std::map<std::string, double> expected{
        {"vf_bottleneck", 0.6736}, {"posh_ring_busy", 0.1716}, {"testcounter0", 6532}};
    std::set<std::string> seen;
    for (const Row& row : drain().named("scope")) {
        for (const auto& [key, value] : expected) {
            if (row.status(column_for(row, key)) == "not_in_this_pass") continue;
            CHECK(row.number(column_for(row, key)) == Approx(value).epsilon(1e-3));
            seen.insert(key);
        }
    }
    CHECK(seen.size() == 3);
    CHECK(warnings.empty());
}

TEST_CASE_METHOD(Iris, "a busy counter unit on iris is an error at the start, and a status later") {
    {
        const BusyUnit busy;
        CHECK_FAILS(BUSY, "Close the other profiler", start_with({"gpu_busy"}));
    }
    start_with({"gpu_busy"});
    // Mesa closes its stream, since no query exists yet.
    glFinish();
    REQUIRE(!simulated_i915_is_stream_open());
    {
        const BusyUnit busy;
        leaf("scope", 1);
        CHECK(finish_frame().only("scope").status(source + "gpu_busy") == "dropped");
        CHECK(contains(warnings.at(0), "Close the other profiler"));
    }
    leaf("scope", 1);
    CHECK(finish_frame().only("scope").number(source + "gpu_busy") == Approx(75));
    session = {};
    glFinish();
    CHECK(!simulated_i915_is_stream_open());
}

TEST_CASE_METHOD(Iris, "a query across the wrap of iris's clock is disjoint, and its neighbours are valid") {
    start_with({"avg_gpu_core_frequency"});
    leaf("before", 1);
    Rows rows = finish_frame();
    simulated_i915_wrap_timestamp_in_next_draw();
    leaf("across", 1);
    leaf("after", 1);
    end_frame();
    REQUIRE(session.wait(1min));
    rows.take_from(reader);
    const std::string frequency = source + "avg_gpu_core_frequency";
    CHECK(rows.only("across").status(frequency) == "disjoint");
    for (const char* name : {"before", "after"}) CHECK(rows.only(name).number(frequency) == Approx(1e9).epsilon(1e-3));
}

TEST_CASE_METHOD(Iris, "the application's pending error survives counter calls, even those that fail") {
    const GLenum error = GENERATE(GL_NO_ERROR, GL_INVALID_ENUM, GL_INVALID_VALUE, GL_INVALID_OPERATION,
                                  GL_INVALID_FRAMEBUFFER_OPERATION, GL_STACK_UNDERFLOW, GL_STACK_OVERFLOW);
    GLuint incomplete = 0;
    glGenFramebuffers(1, &incomplete);
    if (error == GL_INVALID_ENUM) glEnable(0xBAD);
    if (error == GL_INVALID_VALUE) glViewport(0, 0, -1, -1);
    if (error == GL_INVALID_OPERATION) glEndQuery(GL_SAMPLES_PASSED);
    if (error == GL_STACK_UNDERFLOW) glPopDebugGroup();
    if (error == GL_STACK_OVERFLOW) {
        GLint most = 0;
        glGetIntegerv(GL_MAX_DEBUG_GROUP_STACK_DEPTH, &most);
        for (GLint i = 0; i < most; ++i) glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "");
        for (GLint i = 1; i < most; ++i) glPopDebugGroup();
    }
    if (error == GL_INVALID_FRAMEBUFFER_OPERATION) {
        glBindFramebuffer(GL_FRAMEBUFFER, incomplete);
        glClear(GL_COLOR_BUFFER_BIT);
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
    }
    start_with({"gpu_busy"});
    glFinish();
    {
        const BusyUnit busy;
        leaf("refused", 1);
        CHECK(finish_frame().only("refused").status(source + "gpu_busy") == "dropped");
    }
    leaf("scope", 1);
    CHECK(finish_frame().only("scope").number(source + "gpu_busy") == Approx(75));
    session = {};
    CHECK(glGetError() == error);
    GLint bound = -1;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &bound);
    CHECK(bound == 0);
}

TEST_CASE_METHOD(Gl, "iris's two extensions share one counter unit, so a selection gets one of them") {
    start("opengl.intel:vf_bottleneck, opengl.amd:posh_ring_busy");
    CHECK(contains(warnings.at(0), "The source 'opengl.intel' has Intel's counter unit"));
    leaf("scope", 1);
    CHECK(finish_frame().only("scope").status("opengl.amd:posh_ring_busy") == "unsupported");
}

TEST_CASE_METHOD(Gl, "a pattern matches short URIs, and leaves their sets to the planner") {
    start("opengl.intel:gpu_bus*");
    CHECK(session.info().pass_count == 1);
    leaf("scope", 1);
    CHECK(finish_frame().only("scope").number("opengl.intel:gpu_busy") == Approx(75));
}
