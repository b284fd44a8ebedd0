#include "doubles/engine.hpp"
#include "doubles/null_session.hpp"

#include <thread>

using gpumetrics::Scope;
using namespace std::chrono_literals;

namespace {

struct OneMetric : EngineSession {
    OneMetric() { engine.add_metric("draws"); }
};

int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

} // namespace

TEST_CASE_METHOD(OneMetric, "a user's timestamps give durations and start times on the host's clock") {
    start(nullptr);
    const int64_t before = now_ns();
    submit(
        [](gpum_recorder recorder) {
            const Scope scope(recorder, "sleep");
            std::this_thread::sleep_for(3ms);
        },
        "copy engine");
    const int64_t after = now_ns();
    const Row row = take().only("sleep");
    CHECK(row.queue == "copy engine");
    CHECK(row.value("gpu.duration") >= 2'999'000);
    CHECK(row.start_ns >= before - 100'000);
    CHECK(row.end_ns <= after + 100'000);
    CHECK(session.info().clock_state == GPUM_CLOCK_CALIBRATED);
}

TEST_CASE_METHOD(OneMetric, "a user's counts nest, whether or not the queries can") {
    engine.flags = GENERATE(0U, uint32_t{GPUM_CUSTOM_NESTS});
    start("engine:draws, engine:draws@exclusive");
    const gpum_scope elsewhere = session.reserve("elsewhere");
    const Rows rows = frame([&](gpum_recorder recorder) {
        const Scope parent(recorder, "parent");
        engine.work(1);
        leaf(recorder, "child", 2);
        engine.work(4);
        const Scope adopted(recorder, {.name = "adopted", .parent = elsewhere});
        engine.work(8);
    });
    CHECK(rows.only("parent").value("engine:draws") == 7);
    CHECK(rows.only("parent").value("engine:draws@exclusive") == 5);
    CHECK(rows.only("elsewhere").value("engine:draws") == 8);
    CHECK(rows.only("frame").value("engine:draws") == 15);

    const Row paused = frame([&](gpum_recorder recorder) {
                           const Scope parent(recorder, "parent");
                           const Scope child(recorder, "child");
                           engine.work(1);
                           gpumetrics::check(gpum_recorder_pause(recorder));
                           engine.work(2);
                           gpumetrics::check(gpum_recorder_resume(recorder));
                           engine.work(4);
                       }).only("parent");
    CHECK(paused.status("engine:draws") == "partial");
    CHECK(paused.bits("engine:draws") == 5);
}

TEST_CASE_METHOD(OneMetric, "a user's results may be late, fail, or be lost") {
    start("gpu.duration, engine:draws");
    const auto record = [&](gpum_recorder recorder) { leaf(recorder, "scope", 3); };
    engine.read_result = GPUM_NOT_READY;
    CHECK(frame(record).all.empty());
    CHECK(!session.wait(2ms));
    CHECK_FAILS(BUSY, "1 of its submits have not finished", gpum_session_destroy(session, 0));
    engine.read_result = GPUM_SUCCESS;
    CHECK(take().only("scope").value("engine:draws") == 3);

    for (const auto& [result, status] :
         {std::pair(GPUM_ERROR_FAILED, "dropped"), {GPUM_ERROR_DEVICE_LOST, "device_lost"}}) {
        engine.read_result = result;
        const Row row = frame(record).only("scope");
        CHECK(row.status("gpu.duration") == status);
        CHECK(row.status("engine:draws") == status);
    }
    CHECK_FAILS(DEVICE_LOST, "lost", session.wait(0s));
}

TEST_CASE_METHOD(OneMetric, "a user's slots are reused, are never exceeded, and come back when the selection changes") {
    engine.slot_count = 256;
    start("gpu.duration, engine:draws");
    for (int i = 0; i < 50; ++i) {
        session.select("gpu.duration, engine:draws");
        CHECK(frame([&](gpum_recorder recorder) { leaf(recorder, "scope", 3); }).only("scope").value("engine:draws") ==
              3);
    }
    const Rows rows = frame([&](gpum_recorder recorder) {
        for (int i = 0; i < 200; ++i) leaf(recorder, "scope", 1);
    });
    CHECK(rows.all.at(63).status("gpu.duration") == "valid");
    CHECK(rows.all.at(64).status("gpu.duration") == "dropped");
    CHECK(rows.all.at(127).value("engine:draws") == 1);
    CHECK(rows.all.at(128).status("engine:draws") == "dropped");
    CHECK(rows.only("frame").status("engine:draws") == "partial");
}

TEST_CASE_METHOD(OneMetric, "a user's source is listed, read, and records in a Vulkan session") {
    const bool is_on_host = GENERATE(false, true);
    engine.flags = is_on_host ? GPUM_CUSTOM_ON_HOST : 0;
    NullSession vulkan;
    gpumetrics::check(engine.add_to(vulkan.context));
    CHECK(std::string(vulkan.context.providers().back().name) == "engine");
    engine.work(7);
    const gpumetrics::Source source(vulkan.context, {.name = "Engine"});
    CHECK(source.read(source.find_metric("engine:draws")) == 7);

    vulkan.session.select("gpu.duration, engine:*, engine:gpu.duration");
    Rows rows;
    for (const uint32_t flags : {uint32_t{GPUM_VK_RECORDER_COUNT}, 0U}) {
        const gpum_recorder recorder = vulkan.begin(0, flags);
        leaf(recorder, "scope", 3);
        vulkan.finish_frame(recorder, next_frame++);
    }
    rows.take_from(vulkan.reader);
    CHECK(rows.named("scope").at(0).value("engine:draws") == 3);
    CHECK(rows.named("scope").at(0).status("gpu.duration") == "valid");
    CHECK(rows.named("scope").at(0).status("engine:gpu.duration") == "unsupported");
    CHECK(rows.named("scope").at(1).status("engine:draws") == (is_on_host ? "valid" : "not_collected"));
}

TEST_CASE("a user's data is destroyed once, after the last thing that uses it") {
    Engine engine;
    {
        gpumetrics::Session session;
        {
            const gpumetrics::Context context;
            gpumetrics::check(engine.add_to(context));
            CHECK_FAILS(INVALID_PARAMETER, "already a source 'engine'", engine.add_to(context));
            session = gpumetrics::Session(context, {});
        }
        CHECK(engine.times_destroyed == 0);
    }
    CHECK(engine.times_destroyed == 1);
}

TEST_CASE_METHOD(OneMetric, "a source that is described wrongly is refused, with the cause") {
    const auto add = [&](auto spoil) {
        gpum_custom_source_desc desc = engine.describe();
        gpum_custom_metric metric = engine.metrics.front();
        desc.metrics = &metric;
        spoil(desc, metric);
        return gpum_context_add_source(context, &desc);
    };
    CHECK_FAILS(INVALID_PARAMETER, "`name` is null", add([](auto& desc, auto&) { desc.name = nullptr; }));
    CHECK_FAILS(INVALID_PARAMETER, "`name` is 'my engine'", add([](auto& desc, auto&) { desc.name = "my engine"; }));
    CHECK_FAILS(INVALID_PARAMETER, "already a source 'vulkan'", add([](auto& desc, auto&) { desc.name = "Vulkan"; }));
    CHECK_FAILS(INVALID_PARAMETER, "`slot_count`", add([](auto& desc, auto&) { desc.slot_count = 5; }));
    CHECK_FAILS(INVALID_PARAMETER, "`timestamp_bits`", add([](auto& desc, auto&) { desc.timestamp_bits = 65; }));
    CHECK_FAILS(INVALID_PARAMETER, "`timestamp_period_ns`",
                add([](auto& desc, auto&) { desc.timestamp_period_ns = -1; }));
    CHECK_FAILS(INVALID_PARAMETER, "need both", add([](auto& desc, auto&) { desc.read_timestamps = nullptr; }));
    CHECK_FAILS(INVALID_PARAMETER, "or none", add([](auto& desc, auto&) { desc.end_query = nullptr; }));
    CHECK_FAILS(INVALID_PARAMETER, "`metric_stride` is 0", add([](auto& desc, auto&) { desc.metric_stride = 0; }));
    CHECK_FAILS(INVALID_PARAMETER, "`key` is null", add([](auto&, auto& metric) { metric.key = nullptr; }));
    CHECK_FAILS(INVALID_PARAMETER, "Group index 1", add([](auto&, auto& metric) { metric.group = 1; }));
    CHECK_FAILS(INVALID_PARAMETER, "`storage` 9", add([](auto&, auto& metric) { metric.storage = 9; }));
    CHECK(engine.times_destroyed == 0);

    CHECK_FAILS(INVALID_PARAMETER, "not a source of yours", gpumetrics::Session(context, {.clock_source = "process"}));
    CHECK_FAILS(UNSUPPORTED, "this kind of session", gpumetrics::Session(context, {.metrics = "vulkan:gpu.duration"}));
    for (int i = 0; i < 8; ++i) gpumetrics::check(engine.add_to(context, ("e" + std::to_string(i)).c_str()));
    CHECK_FAILS(OUT_OF_MEMORY, "at most 8", engine.add_to(context));
}

TEST_CASE("with no timestamps, a session measures the host's time") {
    EngineSession fixture;
    fixture.session = gpumetrics::Session(fixture.context, {});
    fixture.reader = gpumetrics::Reader(fixture.session);
    const Row row = fixture.frame([](gpum_recorder recorder) { const Scope scope(recorder, "scope"); }).only("scope");
    CHECK(row.status("cpu.duration") == "valid");
    CHECK(row.start_ns == GPUM_NO_TIME);
}

TEST_CASE_METHOD(EngineSession, "a scope does not keep the counts of another's child that was not measured") {
    engine.add_metric("work");
    engine.flags = GENERATE(as<uint32_t>(), GPUM_CUSTOM_NESTS, GPUM_CUSTOM_NESTS | GPUM_CUSTOM_ON_HOST);
    const std::string cause = GENERATE("failed read", "skipped parent", "pause");
    start("engine:work");
    const gpum_scope whole = session.reserve("whole");
    if (cause == "failed read") {
        engine.edit_value = [&](uint32_t, uint64_t& value) {
            if (value == 100) value = GPUM_NO_VALUE;
        };
    }
    const Rows rows = frame([&](gpum_recorder recorder) {
        gpum_scope_desc desc{.reserved_scope = whole};
        if (cause == "skipped parent") {
            gpum_recorder_pause(recorder);
            desc = {.name = "orphan", .parent = gpumetrics::Scope(recorder, "skipped")};
            gpum_recorder_resume(recorder);
        }
        const gpumetrics::Scope outer(recorder, "outer");
        engine.work(1);
        if (cause == "pause") gpum_recorder_pause(recorder);
        const gpumetrics::Scope adopted(recorder, desc);
        engine.work(100);
    });
    CHECK(rows.only("outer").bits("engine:work") == GPUM_NO_VALUE);
}

TEST_CASE_METHOD(EngineSession, "every pass can use all of a user's slots") {
    engine.add_group(1);
    for (int i = 0; i < 9; ++i) engine.add_metric("m" + std::to_string(i));
    engine.slot_count = 256;
    start("engine:*");
    for (uint64_t pass = 0; pass < 9; ++pass) {
        const Row row = frame([&](gpum_recorder recorder) { leaf(recorder, "scope", 1); }).only("scope");
        CHECK(row.value("engine:m" + std::to_string(pass)) == pass + 1);
        CHECK(row.status("engine:gpu.duration") == "valid");
    }
}

TEST_CASE_METHOD(EngineSession, "a time that may have gone right round a narrow counter is disjoint") {
    engine.add_metric("work");
    gpum_custom_source_desc desc = engine.describe();
    desc.timestamp_bits = 22; // 42 ms
    gpumetrics::check(gpum_context_add_source(context, &desc));
    session = gpumetrics::Session(context, {});
    reader = gpumetrics::Reader(session);
    const Rows rows = frame([&](gpum_recorder recorder) {
        const gpumetrics::Scope scope(recorder, "long");
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    });
    CHECK(rows.only("long").status("gpu.duration") == "disjoint");
}

TEST_CASE_METHOD(EngineSession, "a user's sum of 32-bit values has room for more") {
    engine.add_metric("work");
    engine.metrics[0].storage = GPUM_STORAGE_U32;
    start("engine:work");
    const Rows rows = frame([&](gpum_recorder recorder) {
        for (const char* name : {"a", "b"}) leaf(recorder, name, 3'000'000'000);
    });
    CHECK(rows.only("frame").storages.at("engine:work") == GPUM_STORAGE_U64);
    CHECK(rows.only("frame").value("engine:work") == 6'000'000'000);
}
