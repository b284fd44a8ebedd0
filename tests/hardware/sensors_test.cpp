// Known answers for a real GPU's sensors and counters. Each tag is the source that it needs.
#include "cuda_driver.h"
#include "support/events.hpp"
#include "support/sampling.hpp"

#include <gpumetrics/cuda.hpp>

#include <array>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <sstream>
#include <thread>

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

namespace {

std::vector<double> ask_nvidia_smi(const gpum_device_id& gpu, const std::string& fields) {
    std::ostringstream address;
    address << std::hex << gpu.pci_domain << ':' << gpu.pci_bus << ':' << gpu.pci_device << ".0";
    const std::string command =
        "nvidia-smi --id=" + address.str() + " --format=csv,noheader,nounits --query-gpu=" + fields + " | tr , ' '";
    // NOLINTNEXTLINE(bugprone-command-processor): the vendor's tool is the reference
    FILE* const output = popen(command.c_str(), "r");
    REQUIRE(output != nullptr);
    std::array<char, 1024> line{};
    const bool has_line = std::fgets(line.data(), line.size(), output) != nullptr;
    pclose(output);
    REQUIRE(has_line);
    std::istringstream numbers(line.data());
    return {std::istream_iterator<double>(numbers), {}};
}

void keep_busy(Clock::duration time) {
    for (const auto end = Clock::now() + time; Clock::now() < end; cuda_finish()) cuda_launch(10'000);
}

} // namespace

TEST_CASE("NVML's values agree with nvidia-smi's", "[nvidia.nvml]") {
    const gpumetrics::Context context;
    Sampling sampling(context, "nvidia.nvml:*");
    const std::vector<double> theirs =
        ask_nvidia_smi(sampling.source.info().device, "memory.total,memory.used,temperature.gpu,power.draw,clocks.mem");
    std::this_thread::sleep_for(1s);
    const Row row = sampling.tick();
    REQUIRE(theirs.size() == 5);
    CHECK(row.number("nvidia.nvml:device.memory_total") / (1 << 20) == Approx(theirs[0]).margin(1));
    CHECK(row.number("nvidia.nvml:device.memory_used") / (1 << 20) == Approx(theirs[1]).margin(64));
    CHECK(row.number("nvidia.nvml:device.temperature") == Approx(theirs[2]).margin(5));
    CHECK(row.number("nvidia.nvml:device.power") == Approx(theirs[3]).epsilon(0.25));
    CHECK(row.number("nvidia.nvml:device.memory_clock") / 1e6 == Approx(theirs[4]).epsilon(0.05));
    if (!row.cells.contains("nvidia.nvml:energy")) return;
    CHECK(row.number("nvidia.nvml:energy") * 1e9 / static_cast<double>(row.end_ns - row.start_ns) ==
          Approx(theirs[3]).epsilon(0.3));
}

TEST_CASE("NVML sees a busy GPU, and each metric's cost is shown", "[nvidia.nvml]") {
    const gpumetrics::Context context;
    cuda_open();
    Sampling sampling(context, "nvidia.nvml:*");
    keep_busy(2s);
    const Row row = sampling.tick();
    for (const auto& [name, cell] : row.cells) {
        gpumetrics::Sampler alone(sampling.source, {.metrics = name.c_str()});
        const auto start = Clock::now();
        alone.tick();
        std::cout << name << ' ' << row.status(name) << ' '
                  << gpum_value_to_double(cell.first, row.storages.at(name), cell.second) << " in "
                  << (Clock::now() - start) / 1us << " us\n";
    }
    CHECK(row.number("nvidia.nvml:device.utilization") > 50);
    if (row.cells.contains("nvidia.nvml:gpm.sm_activity")) CHECK(row.number("nvidia.nvml:gpm.sm_activity") > 50);
}

TEST_CASE("ranges count the blocks that were launched, in one pass and in several", "[nvidia.range]") {
    const gpumetrics::Context context;
    cuda_open();
    const std::string blocks = "nvidia.range:sm__ctas_launched";
    const std::string more = GENERATE("", ", nvidia.range:sm__throughput");
    const std::string metrics = "gpu.duration, " + blocks + ", " + blocks + "@exclusive" + more;
    gpumetrics::cuda::Session session(context,
                                      {.pass_mode = GPUM_PASSES_REPLAY, .metrics = metrics.c_str(), .max_ranges = 128});
    gpumetrics::Reader reader(session);
    for (uint64_t frame = 0; frame < 2; ++frame) {
        for (uint32_t pass = 0; pass < session.info().pass_count; ++pass) {
            session.begin_pass(frame, pass);
            {
                const gpumetrics::Scope parent(session.recorder(), "parent");
                cuda_launch(100);
                // The parent's last range is then empty.
                const gpumetrics::Scope child(session.recorder(), "child");
                cuda_launch(20);
            }
            REQUIRE(session.end_pass(1min) == GPUM_SUCCESS);
        }
        Rows rows;
        rows.take_from(reader);
        CHECK(rows.only("parent").number(blocks) == 120);
        CHECK(rows.only("parent").number(blocks + "@exclusive") == 100);
        CHECK(rows.only("child").number(blocks) == 20);
        CHECK(rows.only("child").value("gpu.duration") > 0);
        if (!more.empty()) CHECK(rows.only("child").number("nvidia.range:sm__throughput") > 0);
    }
}

TEST_CASE("PM sampling tells a busy GPU from an idle one, and its samples fill the window", "[nvidia.pm]") {
    const gpumetrics::Context context;
    cuda_open();
    const std::string active = "nvidia.pm:sm__cycles_active?normalize=utilization";
    const std::string time = "nvidia.pm:gpu__time_duration";
    Sampling sampling(context, active + "," + time, {}, 500'000'000);
    std::this_thread::sleep_for(500ms);
    CHECK(sampling.tick().number(active) < 10);
    keep_busy(500ms);
    const Row busy = sampling.tick();
    CHECK(busy.number(active) > 50);
    CHECK(busy.number(time) == Approx(static_cast<double>(busy.end_ns - busy.start_ns)).epsilon(0.2));
}

TEST_CASE("each kernel is on the timeline, between its launch and the wait for it", "[nvidia.activity]") {
    const gpumetrics::Context context;
    cuda_open();
    gpumetrics::Timeline timeline(context, {.activity = "nvidia.activity"});
    const gpumetrics::Reader reader(timeline);
    const int64_t before_ns = gpum_now_ns();
    for (int i = 0; i < 1000; ++i) cuda_launch(10);
    cuda_finish();
    const int64_t after_ns = gpum_now_ns();
    timeline.flush();
    const Events seen(reader);
    REQUIRE(seen.all.size() == 1000);
    std::cout << seen.all.front() << " on " << seen.all.front().track << '\n';
    CHECK(seen.all.front().start_ns >= before_ns - 50'000);
    CHECK(seen.all.back().time_ns <= after_ns + 50'000);
    CHECK(seen.dropped == 0);
}

TEST_CASE("every metric that the kernel's driver has gives a value", "[drm]") {
    const gpumetrics::Context context;
    Sampling sampling(context, "drm:*");
    std::this_thread::sleep_for(200ms);
    const Row row = sampling.tick();
    for (const auto& [name, cell] : row.cells) {
        CAPTURE(name, row.status(name));
        CHECK((cell.second == GPUM_STATUS_VALID || cell.second == GPUM_STATUS_PARTIAL ||
               cell.second == GPUM_STATUS_NOT_COLLECTED));
    }
}
