#include "cuda_driver.h"
#include "nvidia/machine.hpp"

#include <gpumetrics/cuda.hpp>

#include <future>

using gpumetrics::Scope;

namespace {

const std::string blocks = "nvidia.range:sm__ctas_launched";
const std::string throughput = "nvidia.range:sm__throughput";

struct Ranges : Nvidia {
    Ranges() { cuda_open(); }

    void start(const std::string& metrics, gpum_pass_mode mode = GPUM_PASSES_ROTATE, uint32_t max_ranges = 0) {
        session = gpumetrics::cuda::Session(context,
                                            {.pass_mode = mode, .metrics = metrics.c_str(), .max_ranges = max_ranges});
        reader = gpumetrics::Reader(session);
    }

    void leaf(const char* name, unsigned count) const {
        const Scope scope(session.recorder(), name);
        cuda_launch(count);
    }

    Rows take() {
        Rows rows;
        rows.take_from(reader);
        return rows;
    }

    Rows finish_frame() {
        session.end_frame(next_frame++);
        return take();
    }

    Rows replay(const std::function<void(uint32_t pass)>& work, uint32_t passes = 0) {
        for (uint32_t pass = 0; pass < (passes != 0 ? passes : session.info().pass_count); ++pass) {
            session.begin_pass(next_frame, pass);
            work(pass);
            session.end_pass(1min);
        }
        ++next_frame;
        return take();
    }

    gpumetrics::cuda::Session session;
    gpumetrics::Reader reader;
    uint64_t next_frame = 0;
};

} // namespace

TEST_CASE_METHOD(Ranges, "one pass of counters is had in every frame, with nested scopes") {
    start("gpu.duration, " + blocks + ", " + blocks + "@exclusive");
    for (unsigned frame = 1; frame <= 3; ++frame) {
        cuda_launch(1000);
        {
            const Scope parent(session.recorder(), "parent");
            cuda_launch(frame);
            leaf("child", 20);
            cuda_launch(300);
        }
        const Rows rows = finish_frame();
        CHECK(rows.only("parent").number(blocks) == 320 + frame);
        CHECK(rows.only("parent").number(blocks + "@exclusive") == 300 + frame);
        CHECK(rows.only("frame").number(blocks) == 320 + frame);
        CHECK(rows.only("child").value("gpu.duration") == 20);
        CHECK(rows.only("child").start_ns == GPUM_NO_TIME);
    }
    session.select("nvidia.range:dram__bytes_read");
    leaf("scope", 5);
    CHECK(finish_frame().only("scope").number("nvidia.range:dram__bytes_read") == 5);
    CHECK(warnings.empty());
}

TEST_CASE_METHOD(Ranges, "several passes need a replay, and give their values after the last") {
    CHECK_FAILS(INVALID_PARAMETER, "needs 8 passes", start(throughput));
    start(throughput + ", " + blocks + ", x = " + blocks + " / " + throughput + ", cpu.duration", GPUM_PASSES_REPLAY);
    CHECK(session.info().pass_count >= 8);
    const auto work = [&](uint32_t) {
        const Scope parent(session.recorder(), "parent");
        leaf("a", 100);
        leaf("b", 7);
    };
    CHECK(replay(work, 3).all.empty());
    for (int round = 0; round < 2; ++round) {
        const Rows rows = replay(work);
        // The replay that was given up comes first.
        if (round == 0) CHECK(rows.named("a").front().status(blocks) == "not_in_this_pass");
        CHECK(rows.named("a").back().number("x") == 2);
        CHECK(rows.named("b").back().number(throughput) == 50);
        CHECK(rows.named("parent").back().number(blocks) == 107);
        CHECK(rows.named("parent").back().status(throughput) == "unsupported");
    }
}

TEST_CASE_METHOD(Ranges, "a pass with other scopes, or the same in another order, spoils every counter") {
    start(throughput + ", " + blocks, GPUM_PASSES_REPLAY);
    const std::vector<const char*> odd_pass =
        GENERATE(std::vector{"b", "a"}, std::vector{"a", "c", "b"}, std::vector<const char*>());
    const Rows rows = replay([&](uint32_t pass) {
        for (const char* name : pass == 2 ? odd_pass : std::vector{"a", "b"}) leaf(name, 1);
    });
    for (const Row& row : rows.all) CHECK(row.status(blocks) == "mismatch");
    CHECK(replay([&](uint32_t) { leaf("a", 4); }).only("a").number(blocks) == 4);
}

TEST_CASE_METHOD(Ranges, "each refusal of the counters has its code and its remedy") {
    const auto [error, code, remedy] = GENERATE(table<int, gpum_result, std::string>({
        {35, GPUM_ERROR_PERMISSION_DENIED, "NVreg_RestrictProfilingToAdminUsers=0"},
        {26, GPUM_ERROR_BUSY, "dcgmi profile --pause"},
        {39, GPUM_ERROR_BUSY, "Another tool in this process"},
        {27, GPUM_ERROR_UNSUPPORTED, "on this GPU and driver"},
        {43, GPUM_ERROR_UNSUPPORTED, "MIG"},
    }));
    const std::string symbol = GENERATE("cuptiRangeProfilerEnable", "cuptiRangeProfilerSetConfig");
    machine.failures[symbol].error = error;
    const gpum_result result = result_of([&] { start(blocks); });
    check_failure("start", result, code, remedy);
}

TEST_CASE_METHOD(Ranges, "nothing of CUPTI's is called after the driver or the profiler has failed to start") {
    const std::string symbol = GENERATE("cuInit", "cuptiProfilerInitialize");
    machine.failures[symbol].error = 999;
    CHECK_FAILS(UNSUPPORTED, symbol + " gave error 999", start(blocks));
    CHECK(machine.calls.back() == symbol + " -1");
}

TEST_CASE_METHOD(Ranges, "a failure in a frame drops that frame's counters, and the next frame has its own") {
    const std::string symbol =
        GENERATE("cuptiRangeProfilerSetConfig", "cuptiRangeProfilerStart", "cuptiRangeProfilerPushRange",
                 "cuptiRangeProfilerPopRange", "cuptiRangeProfilerStop", "cuptiRangeProfilerDecodeData",
                 "cuptiProfilerHostEvaluateToGpuValues", "");
    start(blocks);
    machine.failures[symbol + (symbol.empty() ? "none" : "")].error = 26;
    machine.overflows = symbol.empty();
    leaf("a", 1);
    leaf("b", 2);
    for (const Row& row : finish_frame().all) CHECK(row.status(blocks) == "dropped");
    CHECK(warnings.size() == 1);
    machine.failures.clear();
    machine.overflows = false;
    leaf("a", 3);
    CHECK(finish_frame().only("a").number(blocks) == 3);
}

TEST_CASE_METHOD(Ranges, "a lost GPU, a value that CUPTI lacks and too many ranges each have their status") {
    start("gpu.duration, " + blocks, GPUM_PASSES_ROTATE, 128);
    machine.metric_without_value = GENERATE("gpu__time_duration.sum", "sm__ctas_launched.sum");
    const bool lacks_time = machine.metric_without_value.starts_with("gpu");
    for (int i = 0; i < 130; ++i) leaf("scope", 1);
    const std::vector<Row> scopes = finish_frame().named("scope");
    CHECK(scopes.at(127).status("gpu.duration") == (lacks_time ? "undefined" : "valid"));
    CHECK(scopes.at(127).status(blocks) == (lacks_time ? "valid" : "undefined"));
    CHECK(scopes.at(128).status(blocks) == "dropped");

    machine.failures["cuptiRangeProfilerStop"].error = 999;
    machine.failures["cuCtxSynchronize"].error = 719;
    leaf("last", 1);
    CHECK(finish_frame().only("last").status(blocks) == "device_lost");
    CHECK(session.info().is_device_lost == 1);
}

TEST_CASE_METHOD(Ranges, "a session needs its context current, and a second one finds the counters busy") {
    std::async(std::launch::async, [&] {
        CHECK_FAILS(INVALID_OPERATION, "No CUDA context is current", start(blocks));
    }).get();
    start(blocks);
    std::async(std::launch::async, [&] { CHECK_FAILS(INVALID_OPERATION, "not current", session.end_frame(0)); }).get();
    CHECK_FAILS(BUSY, "other profiler", gpumetrics::cuda::Session(context, {}));
    CHECK_FAILS(INVALID_PARAMETER, "`max_ranges` is above", start(blocks, GPUM_PASSES_ROTATE, 65'537));
}

TEST_CASE_METHOD(Ranges, "a selection has its values in whatever order it is given") {
    start("nvidia.range:dram__throughput, nvidia.range:sm__memory_throughput, nvidia.range:l1tex__throughput, "
          "nvidia.range:lts__t_sectors, nvidia.range:lts__t_sectors.sum",
          GPUM_PASSES_REPLAY);
    const Row row = replay([&](uint32_t) { leaf("scope", 9); }).only("scope");
    CHECK(row.number("nvidia.range:dram__throughput") == 50);
    CHECK(row.number("nvidia.range:lts__t_sectors") == 9);
    CHECK(row.number("nvidia.range:lts__t_sectors.sum") == 9);
}
