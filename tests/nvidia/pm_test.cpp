#include "cli/server.hpp"
#include "cuda_driver.h"
#include "nvidia/machine.hpp"

namespace {

const std::string cycles = "nvidia.pm:sm__cycles_active";
const std::string active = "nvidia.pm:sm__cycles_active?normalize=utilization";
constexpr uint64_t period_ns = 1'000'000'000;

double length_of(const Row& row) { return static_cast<double>(row.end_ns - row.start_ns); }

// Metrics that each fit in a pass, and do not all fit in one.
const std::string first_set = "nvidia.pm:sm__inst_executed, nvidia.pm:sm__warps_active";
const std::string second_set = "nvidia.pm:smsp__inst_executed_pipe_fma, nvidia.pm:smsp__inst_executed_pipe_alu";

} // namespace

TEST_CASE_METHOD(Nvidia, "the hardware's samples make up each window: counts add up, and shares are averaged") {
    Sampling sampling(context, cycles + "," + active, {}, period_ns);
    const Row first = after(1s, sampling);
    CHECK(first.status(cycles) == "partial");
    CHECK(first.number(active) == Approx(2));
    // More than one decode holds.
    const Row idle = after(10s, sampling);
    CHECK(idle.number(cycles) == Approx(length_of(idle)).epsilon(0.05));
    cuda_open();
    cuda_launch(1);
    const Row mixed = after(1s, sampling);
    CHECK(mixed.number(active) == Approx(2 + (88 * 1e8 / length_of(mixed))).margin(2.5));

    machine.metric_without_value = "sm__cycles_active.sum";
    const Row lacking = after(1s, sampling);
    CHECK(lacking.status(cycles) == "undefined");
    CHECK(lacking.number(active) == Approx(2));
}

TEST_CASE_METHOD(Nvidia, "samplers in one process share the hardware, and keep their own windows") {
    const gpumetrics::Context other_context;
    std::optional<Sampling> fast(std::in_place, context, cycles, gpum_source_desc{}, period_ns);
    Sampling slow(other_context, cycles + ", nvidia.pm:pcie__read_bytes", {}, period_ns);
    after(1s, *fast);
    slow.tick();
    const int starts = machine.pm_starts;
    for (int i = 0; i < 5; ++i) {
        const Row row = after(2s, *fast);
        CHECK(row.number(cycles) == Approx(length_of(row)).epsilon(0.1));
    }
    fast.reset();
    const Row row = after(2s, slow);
    CHECK(row.number("nvidia.pm:pcie__read_bytes") == Approx(length_of(row)).epsilon(0.05));
    CHECK(machine.pm_starts == starts);
}

TEST_CASE_METHOD(Nvidia, "metrics that do not fit together take turns in one sampler, and are refused in two") {
    {
        Sampling first(context, first_set);
        REQUIRE(first.sampler.plan().info().pass_count == 1);
        CHECK_FAILS(BUSY, "Select them all in one sampler", Sampling(context, second_set));
        after(1s, first);
        CHECK(after(1s, first).number("nvidia.pm:sm__inst_executed") > 0);
    }
    Sampling both(context, first_set + "," + second_set);
    const uint32_t passes = both.sampler.plan().info().pass_count;
    CHECK(passes > 1);
    std::map<std::string, int> measured;
    for (uint32_t pass = 0; pass < passes; ++pass) {
        for (const auto& [name, cell] : after(1s, both).cells) measured[name] += cell.first != GPUM_NO_VALUE ? 1 : 0;
    }
    for (const auto& [name, count] : measured) CHECK(count > 0);
}

TEST_CASE_METHOD(Nvidia, "an overflow or a failure drops one window, and a lost GPU ends the sampler") {
    Sampling sampling(context, active, {}, period_ns);
    machine.overflows = true;
    CHECK(after(1s, sampling).status(active) == "dropped");
    CHECK(after(1s, sampling).number(active) == Approx(2));

    machine.failures["cuptiPmSamplingDecodeData"].error = 999;
    CHECK(after(1s, sampling).status(active) == "dropped");
    CHECK(contains(warnings.at(0), "cuptiPmSamplingDecodeData gave error 999"));
    machine.failures.clear();
    CHECK(after(1s, sampling).number(active) == Approx(2));

    machine.failures["*"].error = 15;
    CHECK(after(1s, sampling).status(active) == "device_lost");
}

TEST_CASE_METHOD(Nvidia, "a running sampler drains the hardware between samples") {
    Sampling sampling(context, active, {}, 3'600'000'000'000);
    sampling.sampler.start();
    const auto decodes = [&] {
        const std::scoped_lock lock(machine.mutex);
        return std::ranges::count(machine.calls, "cuptiPmSamplingDecodeData 0");
    };
    const auto before = decodes();
    wait_until([&] { return decodes() > before; });
    CHECK(sampling.sampler.info().samples == 0);
}

TEST_CASE_METHOD(Nvidia, "PM sampling says why it cannot start, and is loaded only when it is asked for") {
    Sampling(context, "device.*").tick();
    CHECK(std::ranges::count(machine.calls, "cuInit -1") == 0);
    CHECK(provider("nvidia.pm").availability == GPUM_AVAILABLE);
    CHECK(std::string(provider("nvidia.pm").library_version) == "13.1");
    CHECK(contains(provider("nvidia.pm", context.devices().at(1).id).remedy, "CUDA_VISIBLE_DEVICES"));

    machine.failures["cuptiPmSamplingEnable"].error = 26;
    CHECK_FAILS(BUSY, "other profiler", Sampling(context, active));
    machine.failures["cuptiPmSamplingEnable"].error = 39;
    CHECK_FAILS(BUSY, "Another tool", Sampling(context, active));
    machine.failures["cuptiPmSamplingGetCounterAvailability"].error = 35;
    CHECK_FAILS(PERMISSION_DENIED, "CAP_SYS_ADMIN", Sampling(gpumetrics::Context(), active));
    machine.failures["cuptiPmSamplingGetCounterAvailability"].error = 27;
    CHECK_FAILS(UNSUPPORTED, "no PM sampling", Sampling(gpumetrics::Context(), active));
}
