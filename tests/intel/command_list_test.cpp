// Sessions on Level Zero's command lists, behind the real loader and its validation layer.
#include "intel/machine.hpp"
#include "level_zero_device.h"

#include <gpumetrics/level_zero.hpp>

#include <fstream>
#include <functional>

using gpumetrics::Scope;
using namespace std::chrono_literals;

namespace {

const std::string threads = "intel.ze:VsThreads";

struct Lists : FreshIntelGpu {
    struct Recorded {
        ze_command_list_handle_t list;
        gpum_recorder recorder;
    };

    ~Lists() {
        if (session) CHECK(gpum_session_destroy(session, 0) == GPUM_SUCCESS);
        level_zero_close(&device);
    }

    void start(const std::string& metrics, gpum_pass_mode mode = GPUM_PASSES_ROTATE) {
        session = gpumetrics::ze::Session(
            context,
            {.pass_mode = mode, .context = device.context, .device = device.device, .metrics = metrics.c_str()});
        reader = gpumetrics::Reader(session);
    }

    Recorded record(const std::function<void()>& body) {
        list = level_zero_begin(&device);
        gpumetrics::check(gpum_recorder_begin(session, list, &recorder));
        body();
        gpumetrics::check(gpum_recorder_end(recorder));
        return {list, recorder};
    }

    void work(size_t amount) const { level_zero_fill(&device, list, amount); }
    void leaf(const char* name, size_t amount) const {
        const Scope scope(recorder, name);
        work(amount);
    }

    void submit(const Recorded& recorded) const {
        const auto desc = gpumetrics::sized<gpum_submit_desc>({.recorder_count = 1, .recorders = &recorded.recorder});
        gpumetrics::check(gpum_session_submit(session, &desc));
    }
    void run(const Recorded& recorded) const {
        level_zero_run(&device, recorded.list);
        submit(recorded);
    }

    [[nodiscard]] Rows take() const {
        Rows rows;
        rows.take_from(reader);
        return rows;
    }
    Rows frame(const std::function<void()>& body) {
        run(record(body));
        session.end_frame(next_frame++);
        return take();
    }

    level_zero_device device = level_zero_open();
    std::vector<std::string> warnings;
    gpumetrics::Context context{{.log_callback = keep_warning, .log_user_data = &warnings}};
    gpumetrics::Session session;
    gpumetrics::Reader reader;
    ze_command_list_handle_t list = nullptr;
    gpum_recorder recorder{};
    uint64_t next_frame = 0;
};

} // namespace

TEST_CASE_METHOD(Lists, "the loader and its validation layer are the real ones") {
    std::ifstream maps("/proc/self/maps");
    const std::string loaded{std::istreambuf_iterator<char>(maps), {}};
    CHECK(contains(loaded, "libze_validation_layer.so"));
    CHECK(contains(loaded, "libze_loader.so.1.33") == has_current_loader());
    ze_context_handle_t unmade = nullptr;
    CHECK(zeContextCreate(nullptr, nullptr, &unmade) == ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
}

TEST_CASE_METHOD(Lists, "nested scopes on a command list get their own work, frame after frame") {
    gpu.tiles = GENERATE(1U, 2U);
    start("gpu.duration, " + threads + ", " + threads + "@exclusive, intel.ze:GpuBusy");
    for (uint64_t i = 1; i <= 3; ++i) {
        const Rows rows = frame([&] {
            work(1000);
            const Scope parent(recorder, "parent");
            work(3 * i);
            leaf("child", 6 * i);
            work(12 * i);
        });
        CHECK(rows.only("parent").value(threads) == 21 * i * gpu.tiles);
        CHECK(rows.only("parent").value(threads + "@exclusive") == 15 * i * gpu.tiles);
        CHECK(rows.only("parent").value("gpu.duration") == 21'000 * i);
        CHECK(rows.only("child").number("intel.ze:GpuBusy") == 75);
        CHECK(rows.only("parent").status("intel.ze:GpuBusy") == "unsupported");
    }
    CHECK(session.info().query_slots == 128);
    CHECK(warnings.empty());
}

TEST_CASE_METHOD(Lists, "a list's results wait for its events, and its group stays active until then") {
    start("intel.ze:RenderSignal, intel.ze:MemorySignal");
    const Recorded first = record([&] { leaf("first", 1); });
    submit(first);
    session.end_frame(next_frame++);
    const Recorded second = record([&] { leaf("second", 1); });
    CHECK(take().all.empty());
    CHECK_FAILS(BUSY, "have not finished", gpum_session_destroy(session, 0));
    level_zero_run(&device, first.list);
    run(second);
    session.end_frame(next_frame++);
    const Rows rows = take();
    CHECK(rows.only("first").value("intel.ze:RenderSignal") == 10);
    CHECK(rows.only("second").status("intel.ze:MemorySignal") == "not_in_this_pass");
    CHECK(frame([&] { leaf("third", 1); }).only("third").value("intel.ze:MemorySignal") == 30);
}

TEST_CASE_METHOD(Lists, "a replay has every set's values, and a prototype's") {
    const std::string prototype = has_current_loader() ? ", intel.ze:L3_READ?bytes=1" : "";
    start("intel.ze:RenderSignal, intel.ze:ComputeSignal, intel.ze:QueryOnly" + prototype, GPUM_PASSES_REPLAY);
    REQUIRE(session.info().pass_count == (has_current_loader() ? 3 : 2));
    for (uint32_t pass = 0; pass < session.info().pass_count; ++pass) {
        session.begin_pass(0, pass);
        run(record([&] {
            for (int i = 0; i < 200; ++i) leaf(i == 199 ? "last" : "kernel", 5);
        }));
        REQUIRE(session.end_pass(1min) == GPUM_SUCCESS);
    }
    const Row row = take().only("last");
    CHECK(row.value("intel.ze:RenderSignal") == 10);
    CHECK(row.value("intel.ze:ComputeSignal") == 20);
    CHECK(row.value("intel.ze:QueryOnly") == 35);
    if (has_current_loader()) CHECK(row.value("intel.ze:L3_READ?bytes=1") == 640);
}

TEST_CASE_METHOD(Lists, "a list that is never run gives its slots back") {
    start(threads);
    const Recorded abandoned = record([&] { leaf("abandoned", 9); });
    gpumetrics::check(gpum_recorder_release(abandoned.recorder));
    CHECK(zeCommandListDestroy(abandoned.list) == ZE_RESULT_SUCCESS);
    CHECK(frame([&] { leaf("scope", 4); }).only("scope").value(threads) == 4);
}

TEST_CASE_METHOD(Lists, "a report with an error is dropped, and a lost device says so") {
    start(threads);
    gpu.spoils_queries = true;
    CHECK(frame([&] { leaf("scope", 4); }).only("scope").status(threads) == "dropped");
    gpu.is_lost = true;
    CHECK(frame([&] { leaf("scope", 4); }).only("scope").status(threads) == "device_lost");
}

TEST_CASE_METHOD(Lists, "a session is refused with the cause") {
    gpu.is_busy = true;
    CHECK_FAILS(BUSY, "Close the other profiler", start(threads));
    gpu.is_busy = false;
    {
        const Sampling sampling(context, "intel.ze:GpuBusy");
        CHECK_FAILS(BUSY, "already has a sampler", start(threads));
    }
    CHECK_FAILS(UNSUPPORTED, "does not work in this kind of session", start("intel.md:GpuBusy"));
    CHECK_FAILS(INVALID_PARAMETER, "not one of Level Zero's",
                gpumetrics::ze::Session(context, {.context = device.context, .device = &device}));
    start(threads);
    CHECK_FAILS(BUSY, "already has a session", Sampling(context, "intel.ze:GpuBusy"));
    CHECK_FAILS(INVALID_PARAMETER, "command list", gpum_recorder_begin(session, nullptr, &recorder));
}
