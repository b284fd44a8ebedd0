// Sampling through Metrics Discovery's double, and through the real Level Zero loader on the test driver.
#include "intel/machine.hpp"

#include <set>

using namespace std::chrono_literals;

namespace {

std::set<std::string> symbols_of(const gpumetrics::Source& source) {
    std::set<std::string> symbols;
    for (uint32_t i = 0; i < source.info().group_count; ++i) symbols.insert(source.group(i).symbol);
    return symbols;
}

} // namespace

TEST_CASE_METHOD(BothLibraries, "sets are groups, filtered by type, category and the extra flag") {
    using Names = std::set<std::string>;
    const auto open = [&](gpum_source_desc desc) {
        desc.name = source.c_str();
        return gpumetrics::Source(context, desc);
    };
    CHECK(symbols_of(open({})) == Names{"every_set", "RenderBasic", "ComputeBasic", "Memory"});
    CHECK(symbols_of(open({.flags = GPUM_SOURCE_EXTRA_GROUPS})).contains("TestOa"));
    if (source == "intel.md") {
        CHECK(symbols_of(open({.categories = GPUM_CATEGORY_GRAPHICS})) == Names{"every_set", "RenderBasic"});
        CHECK(symbols_of(open({.categories = GPUM_CATEGORY_UNDEFINED})) == Names{"Memory"});
    }
    const gpumetrics::Source timed = open({.type = GPUM_SOURCE_TIME_BASED});
    const gpumetrics::Source scoped = open({.type = GPUM_SOURCE_VENDOR_QUERY});
    CHECK(scoped.info().type == GPUM_SOURCE_VENDOR_QUERY);
    CHECK(timed.match_metrics("*Only").size() == 1);
    CHECK(timed.metric(timed.find_metric(uri("StreamOnly").c_str())).reach == GPUM_REACH_DEVICE);
    CHECK(scoped.metric(scoped.find_metric(uri("QueryOnly").c_str())).reach == GPUM_REACH_SCOPE);
    CHECK(scoped.match_metrics("*StreamOnly").empty());
    CHECK(scoped.match_metrics("*Report*").empty());
    CHECK(timed.metric(timed.find_metric(uri("ReadRate").c_str())).unit == std::string("bytes/s"));
    CHECK(context.devices().size() == 1);
}

TEST_CASE_METHOD(BothLibraries, "a sample sums counts, and weights the rest by each report's time") {
    Sampling sampling(context,
                      uris({"GpuTime", "VsThreads", "GpuBusy", "StreamOnly", "AvgGpuCoreFrequencyMHz", "QueryOnly"}));
    CHECK(sampling.tick().status(uri("GpuBusy")) == "not_collected");
    const Row first = after(11, sampling);
    CHECK(first.value(uri("VsThreads")) == 10'240);
    CHECK(first.number(uri("GpuBusy")) == 75);
    CHECK(first.status(uri("QueryOnly")) == "unsupported");

    // More than one read holds, and short reports such as a context switch makes.
    gpu.run(600, 10);
    gpu.run(800, 100, 0.25);
    const Row second = sampling.tick();
    CHECK(second.value(uri("GpuTime")) == 819'200'000);
    CHECK(second.value(uri("VsThreads")) == 819'200);
    CHECK(second.value(uri("StreamOnly")) == 5 * 819'200);
    CHECK(second.number(uri("GpuBusy")) == Approx(32.5));
    CHECK(second.number(uri("AvgGpuCoreFrequencyMHz")) == 1000);
}

TEST_CASE_METHOD(BothLibraries, "the interval that the driver grants is logged") {
    std::vector<std::string> messages;
    const auto keep = [](void* out, gpum_log_level, const char* text) {
        static_cast<std::vector<std::string>*>(out)->emplace_back(text);
    };
    const gpumetrics::Context chatty({.log_level = GPUM_LOG_INFO, .log_callback = keep, .log_user_data = &messages});
    const Sampling sampling(chatty, uri("GpuBusy"));
    REQUIRE(messages.size() == 1);
    CHECK(contains(messages[0], "every 2000000 ns, and gets one every 1024000 ns"));
}

TEST_CASE_METHOD(BothLibraries, "lost reports make sums partial, and an overflow drops the sample") {
    Sampling sampling(context, uris({"VsThreads", "GpuBusy"}));
    after(2, sampling);
    gpu.run(3);
    gpu.lose(2);
    const Row lossy = after(4, sampling);
    CHECK(lossy.status(uri("VsThreads")) == "partial");
    CHECK(lossy.bits(uri("VsThreads")) == 6 * 1024);
    CHECK(lossy.number(uri("GpuBusy")) == 75);
    CHECK(after(5, sampling).value(uri("VsThreads")) == 5 * 1024);

    gpu.overflow();
    const Row flooded = after(4, sampling);
    CHECK(flooded.status(uri("VsThreads")) == "dropped");
    CHECK(flooded.status(uri("GpuBusy")) == "dropped");
    CHECK(after(5, sampling).value(uri("VsThreads")) == 5 * 1024);
    REQUIRE(warnings.size() == 2);
    CHECK(contains(warnings[0], "lost counter reports"));
    CHECK(contains(warnings[1], "overflowed"));
}

TEST_CASE_METHOD(BothLibraries, "sets take turns, and what every set has is in each sample") {
    Sampling sampling(context, uris({"RenderSignal", "ComputeSignal", "MemorySignal", "GpuTime"}));
    REQUIRE(sampling.sampler.plan().info().pass_count == 3);
    std::map<std::string, std::vector<uint64_t>> seen;
    for (int i = 0; i < 6; ++i) {
        const Row row = after(2, sampling);
        for (const auto& [name, cell] : row.cells) {
            if (row.status(name) != "not_in_this_pass") seen[name].push_back(cell.first);
        }
    }
    CHECK(seen[uri("RenderSignal")] == std::vector<uint64_t>{10, 10});
    CHECK(seen[uri("ComputeSignal")] == std::vector<uint64_t>{20, 20});
    CHECK(seen[uri("MemorySignal")] == std::vector<uint64_t>{30, 30});
    CHECK(seen[uri("GpuTime")] == std::vector<uint64_t>(6, 1'024'000));
}

TEST_CASE_METHOD(BothLibraries, "samplers share a stream, and keep their own windows") {
    Sampling clock(context, uri("GpuTime"));
    const gpumetrics::Context other;
    Sampling compute(other, uri("ComputeSignal"));
    Sampling busy(context, uris({"RenderBasic/GpuBusy"}));
    CHECK(gpu.streams_opened == 2);
    after(2, compute);
    clock.tick();
    CHECK(after(3, compute).value(uri("ComputeSignal")) == 60);
    CHECK(after(4, clock).value(uri("GpuTime")) == 7 * 1'024'000);
    CHECK(compute.tick().value(uri("ComputeSignal")) == 80);
    CHECK(busy.tick().number(uri("RenderBasic/GpuBusy")) == 75);

    CHECK_FAILS(BUSY, "another set", Sampling(context, uri("RenderSignal")));
    CHECK_FAILS(BUSY, "already has a sampler",
                Sampling(context, source == "intel.md" ? "intel.ze:GpuBusy" : "intel.md:GpuBusy"));
    CHECK(after(1, compute).value(uri("ComputeSignal")) == 20);
}

TEST_CASE_METHOD(BothLibraries, "a unit that another program has is refused with the remedy, and can be had later") {
    gpu.is_busy = true;
    CHECK_FAILS(BUSY, "Close the other profiler", Sampling(context, uri("GpuBusy")));
    gpu.is_busy = false;
    Sampling sampling(context, uris({"RenderSignal", "MemorySignal"}));
    gpu.is_busy = true;
    after(2, sampling);
    gpu.is_busy = false;
    const Row missed = after(2, sampling);
    CHECK(std::set{missed.status(uri("RenderSignal")), missed.status(uri("MemorySignal"))} ==
          std::set<std::string>{"dropped", "not_in_this_pass"});
    CHECK(contains(warnings.at(0), "Close the other profiler"));
    const Row resumed = after(2, sampling);
    CHECK(std::set{resumed.status(uri("RenderSignal")), resumed.status(uri("MemorySignal"))}.contains("valid"));
}

TEST_CASE_METHOD(BothLibraries, "when sets take turns a count can be divided by its time, and none is starved") {
    Sampling sampling(context,
                      uris({"RenderSignal", "MemorySignal"}) + ",rate=" + uri("RenderSignal") + "/" + uri("GpuTime"));
    const Row first = after(3, sampling);
    const Row second = after(3, sampling);
    CHECK((first.status("rate") == "valid" ? first : second).number("rate") == Approx(10 / 1'024'000.0));
    for (const char* name : {"RenderSignal", "MemorySignal"})
        CHECK_FAILS(BUSY, "another set", Sampling(context, uri(name)));
}

TEST_CASE_METHOD(BothLibraries, "a read that fails costs its sample") {
    Sampling sampling(context, uri("GpuBusy"));
    gpu.is_lost = true;
    CHECK(after(3, sampling).status(uri("GpuBusy")) == (source == "intel.ze" ? "device_lost" : "dropped"));
    gpu.is_lost = false;
    if (source == "intel.md") CHECK(after(3, sampling).number(uri("GpuBusy")) == 75);
}

TEST_CASE_METHOD(BothLibraries, "a GPU of several tiles is measured whole, or not at all") {
    gpu.tiles = 2;
    const std::string selection = uris({"GpuTime", "ComputeSignal", "GpuBusy", "ReadRate"});
    if (source == "intel.md") return CHECK_FAILS(UNSUPPORTED, "Use intel.ze", Sampling(context, selection));
    Sampling sampling(context, selection);
    CHECK(sampling.tick().status(uri("GpuBusy")) == "not_collected");
    after(2, sampling);
    const Row row = after(300, sampling);
    CHECK(row.value(uri("GpuTime")) == 300 * 1'024'000);
    CHECK(row.value(uri("ComputeSignal")) == 2 * 300 * 20);
    CHECK(row.number(uri("GpuBusy")) == 75);
    CHECK(row.number(uri("ReadRate")) == Approx(4e9));
}

TEST_CASE_METHOD(BothLibraries, "samplers run side by side on their own threads") {
    gpu.follows_clock = true;
    Sampling fast(context, uri("GpuBusy"), {}, 5'000'000);
    Sampling slow(context, uri("GpuBusy"), {}, 20'000'000);
    fast.sampler.start();
    slow.sampler.start();
    for (Sampling* sampling : {&fast, &slow, &fast, &slow}) {
        const gpumetrics::Batch batch = sampling->reader.wait(1min);
        if (batch.status(0, 0) != GPUM_STATUS_NOT_COLLECTED) CHECK(batch.value(0, 0) == Approx(75));
    }
    slow.sampler.stop();
    CHECK(slow.sampler.info().samples >= 2);
}

TEST_CASE_METHOD(FreshIntelGpu, "one plan cannot have both libraries, and a portable selection opens neither") {
    const gpumetrics::Context context;
    const char* const both = "intel.md:GpuBusy, intel.ze:GpuBusy";
    const gpumetrics::Plan plan(gpumetrics::Source(context, {.selection = both}), both);
    CHECK(contains(gpumetrics::column_of(plan.info(), 1).unsupported_reason, "has Intel's counter unit"));
    const auto metrics_for = [&](const char* selection) {
        return gpumetrics::Source(context, {.type = GPUM_SOURCE_TIME_BASED, .selection = selection})
            .match_metrics("intel*")
            .size();
    };
    CHECK(metrics_for("device.*, process.resident_memory") == 0);
    CHECK(metrics_for("intel.*") > 0);
}
