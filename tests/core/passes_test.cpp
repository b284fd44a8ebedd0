// Rotating and replayed passes, boundaries, and the metrics of the host.
#include "doubles/engine.hpp"
#include "doubles/null_session.hpp"

#include <sys/mman.h>

#include <thread>

using gpumetrics::Scope;
using namespace std::chrono_literals;

namespace {

// Three metrics, one at a time.
struct ThreePasses : EngineSession {
    ThreePasses() {
        engine.add_group(1);
        for (const char* key : {"a", "b", "c"}) engine.add_metric(key);
    }

    void scene(gpum_recorder recorder, uint32_t draws = 2) {
        {
            const Scope scope(recorder, "scene");
            engine.work(1);
            for (uint32_t i = 0; i < draws; ++i) leaf(recorder, "draw", 10 * uint64_t{i + 1}, GPUM_BOUNDARY_DRAW);
        }
        leaf(recorder, "post", 100);
    }

    gpum_result replay_pass(uint32_t pass, uint32_t draws = 2, uint64_t number = 5) {
        session.begin_pass(number, pass);
        submit([&](gpum_recorder recorder) { scene(recorder, draws); });
        return session.end_pass(1s);
    }
};

constexpr const char* all_three = "engine:a, engine:b, engine:c, gpu.duration";

} // namespace

TEST_CASE_METHOD(ThreePasses, "each frame takes the next pass, and the other passes' metrics say so") {
    start(all_three);
    CHECK(session.info().pass_count == 3);
    gpumetrics::Reader second(session);
    for (uint32_t number = 0; number < 7; ++number) {
        const Rows rows = frame([&](gpum_recorder recorder) { scene(recorder); });
        CHECK(rows.frames.at(0).pass == number % 3);
        for (uint32_t metric = 0; metric < 3; ++metric) {
            const std::string name = std::string("engine:") + "abc"[metric];
            if (metric == number % 3) {
                CHECK(rows.only("scene").value(name) == 31 * (metric + 1));
                CHECK(rows.only("frame").value(name) == 131 * (metric + 1));
            } else {
                for (const Row& row : rows.all) CHECK(row.status(name) == "not_in_this_pass");
            }
        }
        CHECK(rows.only("post").status("gpu.duration") == "valid");
    }

    gpumetrics::Stats stats(context);
    stats.add_all(second);
    const gpum_snapshot snapshot = stats.snapshot();
    CHECK(gpumetrics::summary_of(snapshot, 0, 0).count == 3);
    CHECK(gpumetrics::summary_of(snapshot, 1, 0).count == 2);
    CHECK(gpumetrics::summary_of(snapshot, 1, 0).mean == 262);
    CHECK_FAILS(INVALID_OPERATION, "Set `pass_mode`", session.begin_pass(9, 0));
}

TEST_CASE_METHOD(ThreePasses, "a replay gives one whole frame after its last pass, looked up by boundary and index") {
    start("engine:c, engine:a, sum = engine:a + engine:b", GPUM_PASSES_REPLAY);
    for (uint32_t pass = 0; pass < 3; ++pass) {
        CHECK(!reader.poll());
        CHECK(replay_pass(pass) == GPUM_SUCCESS);
    }
    const gpumetrics::Batch batch = reader.poll();
    REQUIRE(batch->column_count == 3);
    REQUIRE(batch->row_count == 5);
    CHECK(batch.completed_frame(0).pass == GPUM_NO_INDEX);
    const uint32_t second_draw = batch.find_row(5, GPUM_BOUNDARY_DRAW, 1);
    CHECK(batch.value(0, second_draw) == 60);
    CHECK(batch.value(1, second_draw) == 20);
    CHECK(batch.value(2, second_draw) == 60);
    CHECK(batch.value(0, batch.find_row(5, GPUM_BOUNDARY_REGION, 1)) == 300);
    CHECK(batch.value(2, batch.find_row(5, GPUM_BOUNDARY_FRAME, 0)) == 393);
    CHECK_FAILS(NOT_FOUND, "no draw 2 of frame 5", batch.find_row(5, GPUM_BOUNDARY_DRAW, 2));
    CHECK(!reader.poll());
    CHECK(warnings.empty());
}

TEST_CASE_METHOD(ThreePasses,
                 "a scope that one pass lacks, or has too many of, is a mismatch for that pass's metrics") {
    const uint32_t draws = GENERATE(0, 1, 3);
    start(all_three, GPUM_PASSES_REPLAY);
    replay_pass(0);
    replay_pass(1, draws);
    CHECK(replay_pass(2) == GPUM_INCOMPLETE);
    const Rows rows = take();
    CHECK(rows.frames.at(0).mismatched_scopes == (draws == 0 ? 2 : 1));
    for (const Row& row : rows.all) {
        CHECK(row.status("engine:b") == (row.name == "post" ? "valid" : "mismatch"));
        CHECK(row.value("engine:c") == 3 * row.value("engine:a"));
    }
    CHECK(contains(warnings.at(0), "'frame/scene/draw' has " + std::to_string(draws) + " rows in pass 1, and 2 in"));
}

TEST_CASE_METHOD(ThreePasses, "passes out of order are refused, and an unfinished replay is not lost") {
    start(all_three, GPUM_PASSES_REPLAY);
    CHECK_FAILS(INVALID_OPERATION, "starts with pass 0", session.begin_pass(5, 1));
    CHECK_FAILS(INVALID_OPERATION, "No pass has begun", session.end_pass(0s));
    submit([&](gpum_recorder recorder) { scene(recorder); });
    CHECK_FAILS(INVALID_PARAMETER, "from outside the passes", session.begin_pass(0, 0));

    session.begin_pass(5, 0);
    CHECK_FAILS(INVALID_OPERATION, "Pass 0 has not ended", session.begin_pass(5, 1));
    CHECK_FAILS(INVALID_OPERATION, "A pass is open", session.end_frame(6));
    engine.read_result = GPUM_NOT_READY;
    submit([&](gpum_recorder recorder) { scene(recorder); });
    CHECK(session.end_pass(1ms) == GPUM_NOT_READY);
    engine.read_result = GPUM_SUCCESS;
    CHECK(session.end_pass(1s) == GPUM_SUCCESS);
    CHECK_FAILS(INVALID_OPERATION, "Pass 1 of frame 5 comes next", session.begin_pass(5, 2));
    CHECK_FAILS(INVALID_PARAMETER, "Pass index 3", session.begin_pass(5, 3));
    CHECK_FAILS(INVALID_PARAMETER, "already ended", session.begin_pass(5, 0));
    CHECK(take().only("frame").frame == 0);

    // The replay keeps the selection that it began with.
    session.select("engine:c");
    replay_pass(1);
    if (GENERATE(true, false)) {
        gpumetrics::check(gpum_session_destroy(session, 0));
    } else {
        session.begin_pass(6, 0);
    }
    const Row post = take().only("post");
    CHECK(post.frame == 5);
    CHECK(post.value("engine:b") == 200);
    CHECK(post.status("engine:c") == "not_in_this_pass");
}

TEST_CASE_METHOD(ThreePasses, "a metric is measured only for the boundaries that it is selected for") {
    start("engine:a@frame");
    Rows rows = frame([&](gpum_recorder recorder) { scene(recorder); });
    CHECK(engine.queries_begun == 2);
    CHECK(rows.only("frame").value("engine:a") == 131);
    CHECK(rows.only("scene").status("engine:a") == "not_collected");

    session.select("engine:a@draw");
    rows = frame([&](gpum_recorder recorder) { scene(recorder); });
    CHECK(engine.queries_begun == 4);
    CHECK(rows.named("draw").at(1).value("engine:a") == 20);
    CHECK(rows.only("frame").status("engine:a") == "not_collected");
}

TEST_CASE_METHOD(EngineSession,
                 "a value that does not add up is valid only for a scope that was measured in one piece") {
    const bool nests = GENERATE(false, true);
    engine.flags = nests ? GPUM_CUSTOM_NESTS : 0;
    engine.add_metric("busy", 0, GPUM_AGGREGATION_MEAN);
    engine.add_metric("count");
    const auto record = [&](gpum_recorder recorder) {
        const Scope scope(recorder, "scene");
        engine.work(1);
        leaf(recorder, "draw", 2, GPUM_BOUNDARY_DRAW);
        engine.work(4);
    };
    start("engine:busy, engine:count, engine:count@exclusive", GPUM_PASSES_REPLAY);
    Rows rows = frame(record);
    CHECK(rows.only("draw").value("engine:busy") == 102);
    CHECK(rows.only("scene").value("engine:count") == 14);
    CHECK(rows.only("scene").value("engine:count@exclusive") == 10);
    for (const char* name : {"scene", "frame"})
        CHECK(rows.only(name).status("engine:busy") == (nests ? "valid" : "unsupported"));

    // With its boundaries named, the planner gives each a pass if it has to.
    session.select("engine:busy@region@draw");
    CHECK(session.info().pass_count == (nests ? 1 : 2));
    for (uint32_t pass = 0; pass < session.info().pass_count; ++pass) {
        session.begin_pass(1, pass);
        submit(record);
        session.end_pass(1s);
    }
    rows = take();
    CHECK(rows.only("scene").value("engine:busy") == 107);
    CHECK(rows.only("draw").value("engine:busy") == 102);
}

TEST_CASE("the host's time and memory are measured per scope, with no counting recorder and through a pause") {
    NullSession fixture(
        null_driver::session_desc("cpu.duration, cpu.duration@exclusive, process.*_change, process.resident_memory"));
    constexpr int64_t bytes = 64 << 20;
    const gpum_recorder recorder = fixture.begin();
    void* memory = nullptr;
    const auto before = std::chrono::steady_clock::now();
    {
        const Scope outer(recorder, "outer");
        gpumetrics::check(gpum_recorder_pause(recorder));
        std::this_thread::sleep_for(5ms);
        gpumetrics::check(gpum_recorder_resume(recorder));
        {
            const Scope scope(recorder, "map");
            memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        }
        const Scope scope(recorder, "unmap");
        munmap(memory, bytes);
    }
    const auto elapsed = std::chrono::steady_clock::now() - before;
    fixture.finish_frame(recorder, 0);
    Rows rows;
    rows.take_from(fixture.reader);

    const Row outer = rows.only("outer");
    CHECK(std::chrono::nanoseconds(outer.value("cpu.duration")) <= elapsed);
    CHECK(std::chrono::nanoseconds(outer.value("cpu.duration@exclusive")) >= 5ms);
    CHECK(outer.value("cpu.duration") == outer.value("cpu.duration@exclusive") +
                                             rows.only("map").value("cpu.duration") +
                                             rows.only("unmap").value("cpu.duration"));
    CHECK(rows.only("frame").value("cpu.duration") == outer.value("cpu.duration"));
    for (const char* change : {"process.resident_memory_change", "process.virtual_memory_change"}) {
        CHECK(rows.only("map").number(change) == Approx(bytes).epsilon(0.3));
        CHECK(rows.only("unmap").number(change) == Approx(-bytes).epsilon(0.3));
        CHECK(outer.number(change) == Approx(0).margin(bytes / 3.0));
    }
    CHECK(outer.status("process.resident_memory") == "unsupported");
}

TEST_CASE("a secondary's time on the host is its own, and a reusable recorder has none") {
    NullSession fixture(null_driver::session_desc("cpu.duration, cpu.duration@exclusive"));
    const gpum_recorder secondary = fixture.begin(1, GPUM_VK_RECORDER_SECONDARY);
    {
        const Scope scope(secondary, "inner");
        std::this_thread::sleep_for(2ms);
    }
    gpumetrics::check(gpum_recorder_end(secondary));
    const gpum_recorder primary = fixture.begin();
    const auto before = std::chrono::steady_clock::now();
    {
        const Scope scope(primary, "outer");
        gpumetrics::check(gpum_vk_recorder_executed(primary, &secondary, 1));
    }
    const auto elapsed = std::chrono::steady_clock::now() - before;
    fixture.finish_frame(primary, 0);
    Rows rows;
    rows.take_from(fixture.reader);
    CHECK(std::chrono::nanoseconds(rows.only("inner").value("cpu.duration")) >= 2ms);
    CHECK(std::chrono::nanoseconds(rows.only("outer").value("cpu.duration")) <= elapsed);
    CHECK(rows.only("outer").value("cpu.duration@exclusive") == rows.only("outer").value("cpu.duration"));

    const gpum_recorder reusable = fixture.begin(0, GPUM_VK_RECORDER_REUSABLE);
    {
        const Scope scope(reusable, "again");
    }
    fixture.finish_frame(reusable, 1);
    rows.take_from(fixture.reader);
    CHECK(rows.only("again").status("cpu.duration") == "unsupported");
}

TEST_CASE_METHOD(EngineSession, "the simulated source gives one window for each piece of a scope") {
    engine.add_metric("a");
    start("simulated:triangles, simulated:pixels, simulated:texels, simulated:occupancy");
    const auto record = [&](gpum_recorder recorder) {
        const Scope scope(recorder, "outer");
        leaf(recorder, "inner", 0);
    };
    const Rows first = frame(record);
    CHECK(first.only("inner").value("simulated:triangles") == 20'000);
    CHECK(first.only("outer").value("simulated:triangles") == 60'000);
    CHECK(first.only("inner").number("simulated:occupancy") == 62.5);
    CHECK(first.only("inner").status("simulated:texels") == "not_in_this_pass");
    CHECK(frame(record).only("inner").value("simulated:texels") == 8'294'400);
}

TEST_CASE_METHOD(EngineSession, "a replayed formula takes its inputs from the pass that has them all") {
    engine.add_group(2);
    for (const char* key : {"total", "a", "b"}) engine.add_metric(key);
    start("x = engine:a / engine:total, y = engine:b / engine:total", GPUM_PASSES_REPLAY);
    REQUIRE(session.info().pass_count == 2);
    for (uint32_t pass = 0; pass < 2; ++pass) {
        session.begin_pass(0, pass);
        submit([&](gpum_recorder recorder) { leaf(recorder, "scope", 100 + (50 * pass)); });
        session.end_pass(1s);
    }
    for (const Row& row : take().all) {
        CHECK(row.number("x") == 2);
        CHECK(row.number("y") == 3);
    }
}

TEST_CASE_METHOD(ThreePasses, "a scope that moves between parents of one name is a mismatch") {
    start("engine:a, engine:b", GPUM_PASSES_REPLAY);
    for (uint32_t pass = 0; pass < 2; ++pass) {
        session.begin_pass(0, pass);
        submit([&](gpum_recorder recorder) {
            for (const uint32_t children : {2 - pass, pass}) {
                const Scope parent(recorder, "parent");
                for (uint32_t i = 0; i < children; ++i) leaf(recorder, "child", 10);
            }
        });
        CHECK(session.end_pass(1s) == (pass == 0 ? GPUM_SUCCESS : GPUM_INCOMPLETE));
    }
    const Rows rows = take();
    CHECK(rows.named("parent").at(0).status("engine:b") == "mismatch");
    CHECK(rows.named("parent").at(1).status("engine:b") == "mismatch");
    CHECK(contains(warnings.at(0), "has another parent in pass 1"));
}

TEST_CASE_METHOD(ThreePasses, "resubmitting rejects a source whose queries cannot run again") {
    start("engine:a", GPUM_PASSES_RESUBMIT);
    CHECK(contains(warnings.at(0), "Use the replay mode"));
}

TEST_CASE_METHOD(ThreePasses, "the host's time covers what a scope encloses, and is counted once") {
    start("cpu.duration, cpu.duration@exclusive");
    const gpum_scope whole = session.reserve("whole");
    const gpum_scope inner = session.reserve("inner", whole);
    const Rows rows = frame([&](gpum_recorder recorder) {
        const Scope outer(recorder, "outer");
        const Scope part(recorder, {.reserved_scope = whole});
        const Scope inner_part(recorder, {.reserved_scope = inner});
        std::this_thread::sleep_for(5ms);
    });
    const auto time_of = [&](const char* name) { return rows.only(name).value("cpu.duration"); };
    CHECK(time_of("inner") >= 5'000'000);
    CHECK(time_of("whole") >= time_of("inner"));
    CHECK(time_of("outer") >= time_of("whole"));
    CHECK(time_of("frame") == time_of("outer"));
    CHECK(rows.only("outer").value("cpu.duration@exclusive") == time_of("outer"));
}

TEST_CASE_METHOD(ThreePasses, "a formula that is defined anew starts new statistics") {
    start("x = engine:a, same = engine:a");
    gpumetrics::Stats stats(context);
    gpumetrics::Reader second(session);
    for (const char* next : {"x = engine:a * 1000, same = engine:a", "engine:a"}) {
        frame([&](gpum_recorder recorder) { leaf(recorder, "scope", 3); });
        session.select(next);
    }
    stats.add_all(second);
    const gpum_snapshot snapshot = stats.snapshot();
    CHECK(gpumetrics::summary_of(snapshot, 0, 0).mean == 3000);
    CHECK(gpumetrics::summary_of(snapshot, 1, 0).count == 2);
}
