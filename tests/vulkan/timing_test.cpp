#include "doubles/host_clock.hpp"
#include "vulkan/gpu.hpp"

namespace {

struct Timed {
    Rows rows;
    int64_t submitted_ns;
    int64_t finished_ns;

    [[nodiscard]] double share_of_wall(const char* name) const {
        return static_cast<double>(rows.only(name).value(duration)) / static_cast<double>(finished_ns - submitted_ns);
    }
};

Timed run_timed(Gpu& gpu, const std::function<void(Commands&)>& record, uint32_t flags) {
    Commands commands = gpu.record(flags);
    record(commands);
    commands.end();
    const int64_t submitted_ns = host_now_ns();
    gpu.submit({&commands});
    gpu.wait_idle();
    const int64_t finished_ns = host_now_ns();
    return {gpu.drain(), submitted_ns, finished_ns};
}

// A driver that misses the work misses it every time, and a busy machine only adds wall time, so the best of a few
// runs tells them apart. The first run compiles the shaders.
bool any_run(Gpu& gpu, uint32_t flags, const std::function<void(Commands&)>& record,
             const std::function<bool(const Timed&)>& is_right) {
    run_timed(gpu, record, flags);
    for (int attempt = 0; attempt < 8; ++attempt) {
        const Timed timed = run_timed(gpu, record, flags);
        for (const Row& row : timed.rows.all) {
            UNSCOPED_INFO(row.name << ": " << timed.share_of_wall(row.name.c_str()) << " of "
                                   << timed.finished_ns - timed.submitted_ns << " ns");
            CHECK(row.start_ns >= timed.submitted_ns);
            CHECK(timed.share_of_wall(row.name.c_str()) <= 1);
        }
        if (is_right(timed)) return true;
    }
    return false;
}

constexpr uint32_t size = 512;
constexpr uint32_t heavy = 120;

} // namespace

TEST_CASE("the time of heavy work matches the wall clock") {
    Gpu gpu({.size = size});
    const uint32_t flags = GENERATE(uint32_t{GPUM_VK_RECORDER_DECLARES_PASSES}, uint32_t{GPUM_VK_RECORDER_COUNT});
    const std::string shape = GENERATE("around a pass", "inside a pass", "around a dispatch");
    CAPTURE(flags, shape);
    const auto record = [&](Commands& commands) {
        if (shape == "inside a pass") commands.begin_rendering();
        {
            const Scope scope(commands, "heavy");
            if (shape == "around a pass") commands.pass(1, heavy);
            if (shape == "inside a pass") commands.draw(1, heavy);
            if (shape == "around a dispatch") commands.dispatch(size / 8, heavy);
        }
        if (shape == "inside a pass") commands.end_rendering();
    };
    CHECK(any_run(gpu, flags, record, [](const Timed& timed) { return timed.share_of_wall("heavy") > 0.9; }));
}

TEST_CASE("neighbouring scopes each get their own work's time") {
    Gpu gpu({.size = size});
    const uint32_t flags = GENERATE(0U, uint32_t{GPUM_VK_RECORDER_COUNT});
    const bool are_draws = GENERATE(true, false);
    CAPTURE(flags, are_draws);
    const auto record = [&](Commands& commands) {
        // Repeats of one piece of work, since a piece has a fixed cost too.
        const auto work = [&](uint32_t quarters) {
            for (uint32_t i = 0; i < quarters; ++i) {
                are_draws ? commands.draw(1, heavy / 4) : commands.dispatch(size / 8, heavy / 4);
            }
        };
        if (are_draws) commands.begin_rendering();
        for (const uint32_t quarters : {1, 3}) {
            const Scope scope(commands, quarters == 1 ? "light" : "heavy");
            work(quarters);
        }
        {
            const Scope scope(commands, "empty");
        }
        // No scope may be charged for this.
        work(4);
        if (are_draws) commands.end_rendering();
    };
    CHECK(any_run(gpu, flags, record, [](const Timed& timed) {
        return timed.share_of_wall("light") == Approx(0.125).margin(0.05) &&
               timed.share_of_wall("heavy") == Approx(0.375).margin(0.07) && timed.share_of_wall("empty") < 0.02;
    }));
}

TEST_CASE("a poll returns at once while the queue is stuck behind a semaphore") {
    Gpu gpu;
    for (const uint64_t frame : {0, 1}) {
        Commands commands = gpu.record();
        {
            const Scope scope(commands, frame == 0 ? "finished" : "stuck");
            commands.pass(1);
        }
        gpu.submit({&commands.end()}, {.frame = frame, .gate = frame});
        if (frame == 0) gpu.wait_idle();
    }

    // Only this thread opens the gate, so a call that waited for the queue would never return.
    gpu.session.end_frame(1);
    Rows rows;
    for (int i = 0; i < 100; ++i) CHECK(rows.take_from(gpu.reader) == GPUM_NOT_READY);
    gpu.check_triangles(rows.only("finished"), 1);
    CHECK(rows.named("stuck").empty());
    CHECK(gpu.session.info().submits_in_flight == 1);

    const int64_t before = host_now_ns();
    CHECK(!gpu.reader.wait(30ms));
    CHECK(!gpu.session.wait(30ms));
    CHECK(host_now_ns() - before >= 60'000'000);

    gpu.open_gate(1);
    const gpumetrics::Batch batch = gpu.reader.wait(1min);
    REQUIRE(batch);
    CHECK(std::string(batch->names[0]) == "stuck");
}
