#include "doubles/host_clock.hpp"
#include "vulkan/gpu.hpp"

#include <cmath>

namespace {

constexpr float intel_period_ns = 52.0833F;

// Submits empty scopes whose timestamps are then replaced, and lets `elapsed` pass before they are seen to finish.
Rows run_scripted(Gpu& gpu, std::deque<uint64_t> ticks, std::chrono::nanoseconds elapsed = 100ms) {
    Commands commands = gpu.record(0);
    for (size_t i = 0; i < ticks.size() / 2; ++i) const Scope scope(commands, "scripted");
    gpu.wrapper.scripted_ticks = std::move(ticks);
    gpu.submit({&commands.end()});
    gpu.wait_idle();
    skip_time(elapsed);
    gpu.session.end_frame(gpu.next_frame++);
    return gpu.drain();
}

struct Probe {
    Row row;
    int64_t true_start_ns;
};

// One scope of a millisecond that starts at a known host time, a millisecond after its submit.
Probe probe(Gpu& gpu, VkCommandBuffer buffer = nullptr) {
    Commands commands(gpu, buffer != nullptr ? buffer : gpu.new_command_buffer(), {});
    {
        const Scope scope(commands, "probe");
    }
    gpu.submit({&commands.end()});
    const int64_t start_ns = host_now_ns() + 1'000'000;
    gpu.wrapper.scripted_ticks = {gpu.wrapper.ticks_at(start_ns), gpu.wrapper.ticks_at(start_ns + 1'000'000)};
    gpu.wait_idle();
    skip_time(3ms);
    return {gpu.drain().only("probe"), start_ns};
}

} // namespace

TEST_CASE("a scope across the counter's wrap has its true duration") {
    const uint32_t bits = GENERATE(30, 36, 64);
    Gpu gpu({.fake = FakeHardware{.period_ns = intel_period_ns, .valid_bits = bits}});
    const uint64_t last_tick = UINT64_MAX >> (64 - bits);
    const Row row = run_scripted(gpu, {last_tick - 99, 150}).only("scripted");
    CHECK(row.value(duration) == 13'021);
    CHECK(row.end_ns - row.start_ns == 13'021);
}

TEST_CASE("after three idle wraps a scope still lands at the right host time") {
    const uint32_t bits = GENERATE(30, 36);
    const bool is_calibrated = GENERATE(true, false);
    Gpu gpu({.withheld = is_calibrated ? 0 : uint32_t{GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS},
             .fake = FakeHardware{.period_ns = intel_period_ns, .valid_bits = bits}});
    probe(gpu);
    skip_time(std::chrono::nanoseconds(std::llround(3.3 * std::ldexp(intel_period_ns, static_cast<int>(bits)))));
    const auto [row, true_start_ns] = probe(gpu);
    const gpum_session_info info = gpu.session.info();
    CHECK(info.clock_state == (is_calibrated ? GPUM_CLOCK_CALIBRATED : GPUM_CLOCK_ESTIMATED));
    CHECK(row.flags == (is_calibrated ? 0 : GPUM_ROW_TIME_ESTIMATED));
    CHECK(static_cast<uint64_t>(std::abs(row.start_ns - true_start_ns)) <= info.clock_uncertainty_ns);
    CHECK(info.clock_uncertainty_ns < 10'000'000'000);
    if (is_calibrated) CHECK(info.clock_uncertainty_ns == 1000);
}

TEST_CASE("ticks are scaled by the period, and subtracted as integers") {
    Gpu gpu({.fake = FakeHardware{.period_ns = intel_period_ns}});
    constexpr uint64_t base = uint64_t{1} << 60U;
    const std::vector<Row> rows =
        run_scripted(gpu, {base, base + 192'000, base + 192'001, base + 193'001}).named("scripted");
    CHECK(static_cast<double>(rows.at(0).value(duration)) == Approx(10'000'000).margin(10));
    CHECK(rows.at(1).value(duration) == 52'083);
}

TEST_CASE("an impossible time is disjoint, and stays out of the statistics") {
    Gpu gpu({.fake = FakeHardware{.period_ns = intel_period_ns, .valid_bits = 36}});
    gpumetrics::Reader reader(gpu.session);
    gpumetrics::Stats stats(gpu.context);
    using Ticks = std::pair<uint64_t, uint64_t>;
    const Ticks ticks = GENERATE(Ticks{1000, 990}, Ticks{0, 0}, Ticks{0, 5'000'000'000}, Ticks{5'000'000'000, 0});
    const Rows rows = run_scripted(gpu, {ticks.first, ticks.second});
    CHECK(rows.only("scripted").status(duration) == "disjoint");
    CHECK(rows.only("scripted").start_ns == GPUM_NO_TIME);
    CHECK(rows.only("frame").status(duration) == "disjoint");
    CHECK(rows.frames.at(0).busy_ns == GPUM_NO_VALUE);

    CHECK(run_scripted(gpu, {2000, 2192}).only("scripted").value(duration) == 10'000);
    stats.add_all(reader);
    const gpum_summary summary = gpumetrics::summary_of(stats.snapshot(), 0, 1);
    CHECK(summary.count == 1);
    CHECK(summary.max == 10'000);
}

TEST_CASE("nothing is emitted or calibrated from reads that are not available") {
    Gpu gpu({.fake = FakeHardware{}});
    Commands commands = gpu.record(0);
    {
        const Scope scope(commands, "late");
        commands.pass(1);
    }
    const int64_t submitted_ns = host_now_ns();
    gpu.submit({&commands.end()});
    gpu.wait_idle();
    gpu.wrapper.unavailable_reads = 3;
    Rows rows;
    for (int read = 0; read < 3; ++read) rows.take_from(gpu.reader);
    CHECK(rows.all.empty());
    CHECK(gpu.session.info().clock_uncertainty_ns == GPUM_NO_VALUE);
    rows.take_from(gpu.reader);
    CHECK(rows.only("late").value(duration) > 0);
    CHECK(rows.only("late").start_ns >= submitted_ns);
    CHECK(rows.only("late").end_ns <= host_now_ns());
}

TEST_CASE("a result that never comes is dropped, and holds nothing back for long") {
    Gpu gpu({.fake = FakeHardware{}});
    gpu.wrapper.unavailable_reads = 1'000'000;
    Commands commands = gpu.record();
    {
        const Scope scope(commands, "never");
    }
    const Row row = gpu.run(commands).only("never");
    CHECK(row.status(duration) == "dropped");
    CHECK(row.status(samples) == "dropped");
}

TEST_CASE("drift is corrected, and mapped time never runs backwards") {
    const double drift = GENERATE(50e-6, -50e-6);
    Gpu gpu({.fake = FakeHardware{.period_ns = intel_period_ns, .valid_bits = 36, .drift = drift}});
    VkCommandBuffer buffer = gpu.new_command_buffer();
    int64_t worst_error_ns = 0;
    int64_t previous_end_ns = 0;
    for (int step = 0; step < 1500; ++step) {
        const auto [row, true_start_ns] = probe(gpu, buffer);
        worst_error_ns = std::max(worst_error_ns, std::abs(row.start_ns - true_start_ns));
        REQUIRE(row.start_ns >= std::exchange(previous_end_ns, row.end_ns));
        skip_time(400ms);
    }
    CHECK(worst_error_ns < 100'000);
}

TEST_CASE("a correction does not put back-to-back work out of order") {
    Gpu gpu({.fake = FakeHardware{}});
    const Probe first = probe(gpu);
    Commands commands = gpu.record(0);
    {
        const Scope scope(commands, "next");
    }
    gpu.submit({&commands.end()});
    const int64_t start_ns = host_now_ns();
    gpu.wrapper.scripted_ticks = {gpu.wrapper.ticks_at(start_ns), gpu.wrapper.ticks_at(start_ns + 1000)};
    // The new calibration says that everything happened before the first scope ended.
    gpu.wrapper.calibration_error_ns = first.row.end_ns - start_ns - 500'000;
    gpu.wrapper.calibration_deviation_ns = -gpu.wrapper.calibration_error_ns;
    skip_time(1s);
    const Row next = gpu.drain().only("next");
    CHECK(next.flags == 0);
    CHECK(next.start_ns >= first.row.end_ns);
}

TEST_CASE("calibration makes few attempts, and publishes a deviation that has grown") {
    Gpu gpu({.fake = FakeHardware{}});
    probe(gpu);
    CHECK(gpu.session.info().clock_uncertainty_ns == 1000);
    gpu.wrapper.calibration_deviation_ns = 50'000;
    for (const uint64_t most_attempts : {10, 1}) {
        skip_time(1s);
        gpu.wrapper.calls.clear();
        probe(gpu);
        CHECK(gpu.wrapper.calls["calibrate"] >= 1);
        CHECK(gpu.wrapper.calls["calibrate"] <= most_attempts);
        CHECK(gpu.session.info().clock_uncertainty_ns == 50'000);
    }
}

TEST_CASE("a calibration with another origin is flagged, and durations stay valid") {
    Gpu gpu({.fake = FakeHardware{}});
    gpu.wrapper.calibration_error_ns = GENERATE(11'850'000'000, -11'850'000'000);
    const auto [row, true_start_ns] = probe(gpu);
    CHECK(row.value(duration) == 1'000'000);
    CHECK(row.flags == GPUM_ROW_TIME_ESTIMATED);
    CHECK(gpu.session.info().clock_state == GPUM_CLOCK_MISMATCHED);
    CHECK(static_cast<uint64_t>(std::abs(row.start_ns - true_start_ns)) <= gpu.session.info().clock_uncertainty_ns);
}

TEST_CASE("a driver with no monotonic domain is calibrated all the same") {
    Gpu gpu({.fake = FakeHardware{.has_monotonic_domain = false}});
    const auto [row, true_start_ns] = probe(gpu);
    CHECK(gpu.session.info().clock_state == GPUM_CLOCK_CALIBRATED);
    CHECK(static_cast<uint64_t>(std::abs(row.start_ns - true_start_ns)) <= gpu.session.info().clock_uncertainty_ns);
}

TEST_CASE("overlapping work has a sum, a busy time and a span, and no false parents") {
    Gpu gpu({.fake = FakeHardware{}});
    constexpr uint64_t ms = 1'000'000;
    constexpr uint64_t base = 500 * ms;
    const Rows rows = run_scripted(
        gpu, {base + (4 * ms), base + (10 * ms), base, base + (6 * ms), base + (14 * ms), base + (15 * ms)});
    const gpum_frame frame = rows.frames.at(0);
    CHECK(frame.time_status == GPUM_STATUS_VALID);
    CHECK(frame.sum_ns == 13 * ms);
    CHECK(frame.busy_ns == 11 * ms);
    CHECK(frame.span_ns == 15 * ms);
    CHECK(rows.only("frame").value(duration) == 15 * ms);
    for (const Row& row : rows.named("scripted")) CHECK(row.parent == rows.only("frame").id);
}

TEST_CASE("a frame in which the GPU's clock jumps has no span, but its scopes keep their times") {
    Gpu gpu({.withheld = GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS, .fake = FakeHardware{}});
    for (const uint64_t start : {uint64_t{900'000'000'000}, uint64_t{5000}}) {
        Commands commands = gpu.record(0);
        {
            const Scope scope(commands, "scope");
        }
        gpu.wrapper.scripted_ticks = {start, start + 700};
        gpu.submit({&commands.end()});
        CHECK(gpu.drain().only("scope").value(duration) == 700);
    }
    gpu.session.end_frame(0);
    CHECK(gpu.drain().only("frame").status(duration) == "disjoint");
}
