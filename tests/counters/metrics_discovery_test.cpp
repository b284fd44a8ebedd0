// The `intel.md` source per scope: Mesa's iris and anv collect on the simulated i915, and the double decodes.
#include "counters/injected.hpp"
#include "counters/triangles.hpp"
#include "intel/machine.hpp"
#include "opengl/gl.hpp"

namespace {

const std::string md_threads = "intel.md:VsThreads";
const std::string md_busy = "intel.md:GpuBusy";
const std::string signals = "intel.md:RenderSignal, intel.md:ComputeSignal, intel.md:MemorySignal";

// The hardware counts these only if it has the set that Metrics Discovery handed to the kernel.
void check_signals(const Rows& rows, int at_least) {
    for (const auto& [name, key] : {std::pair("Render", 10), std::pair("Compute", 20), std::pair("Memory", 30)}) {
        const std::string column = "intel.md:" + std::string(name) + "Signal";
        int measured = 0;
        for (const Row& row : rows.named("scope")) {
            if (row.status(column) == "not_in_this_pass") continue;
            CHECK(row.value(column) == 4U * (key + 1U));
            ++measured;
        }
        CHECK(measured >= at_least);
    }
}

struct OnIris : FreshIntelGpu, Gl {};
struct OnAnv : FreshIntelGpu, Triangles {};

} // namespace

TEST_CASE_METHOD(OnIris, "Metrics Discovery decodes iris's queries") {
    start(("gpu.duration, intel.md:GpuTime, " + md_busy + "," + md_threads + "," + md_threads + "@exclusive").c_str());
    {
        const Scope parent(recorder, "parent");
        draw(1);
        leaf("child", 2);
        draw(4);
    }
    const Row parent = finish_frame().only("parent");
    CHECK(parent.value(md_threads) == 21);
    CHECK(parent.value(md_threads + "@exclusive") == 15);
    CHECK(parent.value("intel.md:GpuTime") == 3'000'000);
    CHECK(parent.number(md_busy) == 75);
    CHECK(warnings.empty());

    simulated_i915_wrap_timestamp_in_next_draw();
    leaf("wrapped", 1);
    CHECK(finish_frame().only("wrapped").status(md_threads) == "disjoint");
    gpu.spoils_queries = true;
    leaf("spoiled", 1);
    CHECK(finish_frame().only("spoiled").status(md_threads) == "dropped");
}

TEST_CASE_METHOD(OnIris, "iris follows Metrics Discovery from set to set, with frames in flight") {
    start(signals.c_str());
    for (int frame = 0; frame < 18; ++frame) {
        wrapper.is_stalled = frame % 3 != 2;
        leaf("scope", 1);
        end_frame();
        if (!wrapper.is_stalled) REQUIRE(session.wait(1min));
    }
    check_signals(drain(), 2);
    CHECK(warnings.empty());
}

TEST_CASE_METHOD(OnIris, "a GL session can change between Mesa's sets, Metrics Discovery's and a prototype") {
    start("gpu.duration");
    const std::vector<std::pair<std::string, uint64_t>> steps{
        {"intel.md:RenderSignal", 44},  {"opengl.intel:vs_threads_dispatched", 3},
        {"intel.md:MemorySignal", 124}, {"opengl.amd:vs_threads_dispatched", 3},
        {"intel.md:MemorySignal", 124}, {"intel.md:L3_READ?bytes=1", 384}};
    for (const auto& [metric, expected] : steps) {
        session.select(metric.c_str());
        leaf("scope", 1);
        CHECK(finish_frame().only("scope").value(metric) == expected);
    }
}

TEST_CASE_METHOD(OnIris, "a GL session is refused a unit that is taken, and frees it when it is destroyed") {
    gpu.is_busy = true;
    CHECK_FAILS(BUSY, "Close the other profiler", start(md_threads.c_str()));
    gpu.is_busy = false;
    start(md_threads.c_str());
    leaf("scope", 1);
    end_frame();
    REQUIRE(session.wait(1min));
    const gpumetrics::Batch kept = reader.poll();
    CHECK_FAILS(BUSY, "already has a session", Sampling(context, md_busy));
    session = {};
    CHECK(!simulated_i915_is_stream_open());
    CHECK(result_of([&] { return Sampling(context, md_busy); }) == GPUM_SUCCESS);
}

TEST_CASE_METHOD(OnAnv, "Metrics Discovery decodes anv's queries", "[anv]") {
    start("gpu.duration, intel.md:GpuTime, " + md_busy + "," + md_threads + "," + md_threads + "@exclusive");
    const Rows rows = frame([&] {
        const Scope parent(recorder, "parent");
        pass([&] { draw(1); });
        leaf("child", {2});
        pass([&] { draw(4); });
    });
    CHECK(rows.only("parent").value(md_threads) == 21);
    CHECK(rows.only("parent").value(md_threads + "@exclusive") == 15);
    CHECK(rows.only("parent").value("intel.md:GpuTime") == 3'000'000);
    CHECK(rows.only("child").number(md_busy) == 75);
    CHECK(warnings.empty());

    simulated_i915_wrap_timestamp_in_next_draw();
    CHECK(frame([&] { leaf("wrapped", {1}); }).only("wrapped").status(md_threads) == "disjoint");
    close();
    CHECK(!simulated_i915_is_stream_open());
}

TEST_CASE_METHOD(OnAnv, "anv follows Metrics Discovery from set to set, with frames in flight", "[anv]") {
    start(signals);
    for (int i = 0; i < 12; ++i) {
        run(record([&] { leaf("scope", {1}); }));
        session.end_frame(next_frame++);
        if (i % 2 == 1) REQUIRE(session.wait(1min));
    }
    check_signals(drain(), 2);
    CHECK(warnings.empty());
}

TEST_CASE_METHOD(OnAnv, "a reusable recorder keeps its set until it is released", "[anv]") {
    start("intel.md:RenderSignal");
    const Recorded kept = record([&] { leaf("kept", {1}); }, GPUM_VK_RECORDER_REUSABLE);
    for (int i = 0; i < 2; ++i) {
        run(kept);
        CHECK(frame([] {}).only("kept").value("intel.md:RenderSignal") == 44);
    }
    session.select("intel.md:MemorySignal");
    CHECK(frame([&] { leaf("new", {1}); }).only("new").status("intel.md:MemorySignal") == "not_in_this_pass");
    gpumetrics::check(gpum_recorder_release(kept.recorder));
    CHECK(frame([&] { leaf("new", {1}); }).only("new").value("intel.md:MemorySignal") == 124);
}

TEST_CASE_METHOD(OnAnv, "a submit still runs if another program has taken the unit since", "[anv]") {
    start(md_threads);
    {
        const BusyUnit taken;
        CHECK(frame([&] { leaf("scope", {1}); }).only("scope").status(md_threads) == "dropped");
        CHECK(contains(warnings.at(0), "Close the other profiler"));
    }
    CHECK(frame([&] { leaf("scope", {1}); }).only("scope").value(md_threads) == 3);
}

TEST_CASE_METHOD(FreshIntelGpu, "a Vulkan session needs Intel's extension, and one source on the unit") {
    {
        Triangles without(GPUM_VK_FEATURE_INTEL_REPORTS);
        CHECK_FAILS(UNSUPPORTED, "GPUM_VK_FEATURE_INTEL_REPORTS is not in", without.start(md_threads));
    }
    Triangles with;
    with.start(md_threads + ", vulkan.counters:gpu_busy");
    CHECK(
        contains(gpumetrics::column_of(with.session.plan().info(), 1).unsupported_reason, "has Intel's counter unit"));
}
