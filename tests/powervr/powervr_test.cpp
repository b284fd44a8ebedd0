#include "cli/run.hpp"
#include "doubles/host_clock.hpp"
#include "doubles/pvrscope.hpp"
#include "support/events.hpp"
#include "support/sampling.hpp"

#include <nlohmann/json.hpp>

#include <fstream>
#include <set>
#include <thread>

using nlohmann::json;
using namespace std::chrono_literals;

namespace {

const std::string fetches = "powervr:texture_fetches_per_pixel";
const std::string triangles = "powervr:triangles_output_per_frame";
const std::string frame_rate = "device.frame_rate";

// The test fails if the library breaks a rule of PVRScope's, or stays connected.
struct FreshGpu : SkippingTime {
    FreshGpu() { gpu.reset(); }
    ~FreshGpu() {
        for (const std::string& violation : std::exchange(gpu.violations, {})) FAIL_CHECK(violation);
        CHECK(gpu.clients == 0);
    }
    FreshGpu(const FreshGpu&) = delete;
    FreshGpu& operator=(const FreshGpu&) = delete;

    template <class Change> auto locked(Change change) {
        const std::scoped_lock lock(gpu.mutex);
        return change();
    }

    PowerVr& gpu = powervr();
};

struct Scoped : FreshGpu {
    gpumetrics::Context context;
};

// What each column had in the samples that measured it.
std::map<std::string, std::vector<double>> values_in(Sampling& sampling, int samples) {
    std::map<std::string, std::vector<double>> values;
    for (int i = 0; i < samples; ++i) {
        const Row row = sampling.tick();
        for (const auto& [name, cell] : row.cells) {
            if (row.status(name) != "not_in_this_pass") values[name].push_back(row.number(name));
        }
    }
    return values;
}

} // namespace

TEST_CASE_METHOD(Scoped, "the build under test is the one that was meant") {
    CHECK(context.devices().at(0).name == std::string("PowerVR GPU"));
    std::ifstream maps("/proc/self/maps");
    const std::string loaded{std::istreambuf_iterator<char>(maps), {}};
    CHECK(contains(loaded, "libPVRScopeDeveloper.so") != contains(std::getenv("GPUM_TEST_DRIVER"), "archive"));
    CHECK(gpu.clients == 0);
}

TEST_CASE_METHOD(Scoped, "in the groups 0, all, 1, 0 and 1, each counter gets its own value") {
    gpu.counters.resize(5);
    Sampling sampling(context, "powervr:*");
    CHECK(sampling.sampler.plan().info().pass_count == 2);
    CHECK(values_in(sampling, 4) ==
          std::map<std::string, std::vector<double>>{{fetches, {1.5, 1.5}},
                                                     {"powervr:frames_per_second_fps", {60, 60, 60, 60}},
                                                     {"powervr:processing_load_pixel", {31, 31}},
                                                     {"powervr:isp_pixel_load", {42, 42}},
                                                     {triangles, {5000, 5000}}});
}

TEST_CASE_METHOD(Scoped, "every counter and group is listed") {
    const gpumetrics::Source source(context, {.name = "powervr"});
    std::vector<std::string> groups;
    groups.reserve(source.info().group_count);
    for (uint32_t i = 0; i < source.info().group_count; ++i) groups.emplace_back(source.group(i).symbol);
    CHECK(groups == std::vector<std::string>{"every_group", "group0", "group1", "group7"});
    CHECK(source.info().metric_count == gpu.counters.size());
    CHECK(source.metric(source.find_metric("powervr:isp_pixel_load")).unit == std::string("percent"));
    CHECK(source.metric(source.find_metric(fetches.c_str())).name == std::string("Texture fetches per pixel"));
}

TEST_CASE_METHOD(Scoped, "the standard counters have portable names, and come from one group where one has them all") {
    Sampling sampling(context, "device.*");
    CHECK(values_in(sampling, 1) == std::map<std::string, std::vector<double>>{{frame_rate, {60}},
                                                                               {"device.transfer_utilization", {3}},
                                                                               {"device.renderer_utilization", {71}},
                                                                               {"device.tiler_utilization", {22}},
                                                                               {"device.compute_utilization", {4}},
                                                                               {"device.fragment_shader_load", {31}},
                                                                               {"device.vertex_shader_load", {12}},
                                                                               {"device.compute_shader_load", {5}}});
}

TEST_CASE_METHOD(Scoped, "a GPU that calls its counters something else has no portable name for them") {
    gpu.counters = {{"Geometry active", true, 0, 9}};
    CHECK_FAILS(NOT_FOUND, "no metric", Sampling(context, "device.tiler_utilization"));
    CHECK(Sampling(context, "powervr:geometry_active").tick().number("powervr:geometry_active") == 9);
}

TEST_CASE_METHOD(Scoped, "a reading is labelled by the group that it has, not by the one that was asked for") {
    gpu.readings_to_switch = 1'000'000;
    Sampling sampling(context, triangles + "," + frame_rate);
    for (int i = 0; i < 2; ++i) {
        const Row early = sampling.tick();
        CHECK(early.status(triangles) == "not_in_this_pass");
        CHECK(early.number(frame_rate) == 60);
    }
}

TEST_CASE_METHOD(Scoped, "groups take turns on a driver that is slow to change them") {
    gpu.readings_to_switch = 3;
    Sampling sampling(context, fetches + "," + triangles);
    std::multiset<double> values;
    for (unsigned turn = 0; turn < 4; ++turn) {
        const unsigned before = locked([&] { return gpu.active_group; });
        while (turn > 0 && locked([&] { return gpu.active_group; }) == before) std::this_thread::sleep_for(1ms);
        const Row row = sampling.tick();
        for (const std::string& name : {fetches, triangles}) {
            if (row.status(name) == "valid") values.insert(row.number(name));
        }
    }
    CHECK(values.count(5000) == 2);
    CHECK(values.size() == 4);
}

TEST_CASE_METHOD(Scoped, "a sampler that would starve another's later pass is refused") {
    const Sampling rotating(context, fetches + "," + triangles);
    for (const std::string& name : {fetches, triangles}) CHECK_FAILS(BUSY, "another group", Sampling(context, name));
}

TEST_CASE_METHOD(Scoped, "a counter that is added to an idle group is in the next source") {
    const Sampling sampling(context, fetches);
    locked([&] { gpu.counters.push_back({"New one", false, 1, 3}); });
    const gpumetrics::Source source(context, {.name = "powervr"});
    CHECK(source.find_metric("powervr:group1/new_one") == source.find_metric("powervr:new_one"));
    CHECK(std::ranges::count(source.match_metrics("powervr:group1/*"), source.find_metric("powervr:new_one")) == 1);
}

TEST_CASE_METHOD(Scoped, "no data yet is a status") {
    Sampling sampling(context, frame_rate);
    locked([&] { gpu.has_data = false; });
    CHECK(sampling.tick().status(frame_rate) == "not_collected");
    locked([&] { gpu.has_data = true; });
    CHECK(sampling.tick().number(frame_rate) == 60);
}

TEST_CASE_METHOD(Scoped, "a list that grows moves no value, and its counters are in the next source") {
    Sampling sampling(context, fetches + ", powervr:isp_pixel_load");
    const bool is_at_start = GENERATE(false, true);
    locked([&] {
        gpu.counters.insert(is_at_start ? gpu.counters.begin() : gpu.counters.end(),
                            {"FPS of process 12", false, PowerVr::every_group, 24});
    });
    const Row row = sampling.tick();
    CHECK(row.number(fetches) == 1.5);
    CHECK(row.number("powervr:isp_pixel_load") == 42);
    CHECK(Sampling(context, "powervr:fps_of_process_12").tick().number("powervr:fps_of_process_12") == 24);

    sampling.tick();
    locked([&] { std::erase_if(gpu.counters, [](const PowerVr::Counter& counter) { return counter.value == 1.5F; }); });
    const Row shorter = sampling.tick();
    CHECK(shorter.status(fetches) == "not_collected");
    CHECK(shorter.number("powervr:isp_pixel_load") == 42);
}

TEST_CASE_METHOD(Scoped, "samplers share the one client, and keep their own windows") {
    Sampling slow(context, fetches);
    const gpumetrics::Context other;
    Sampling fast(other, fetches);
    CHECK(gpu.clients == 1);
    skip_time(30s);
    CHECK(fast.tick().number(fetches) == Approx(1.5));
    locked([&] { gpu.counters[0].value = 5.5; });
    skip_time(10s);
    CHECK(fast.tick().number(fetches) == Approx(5.5));
    CHECK(slow.tick().number(fetches) == Approx(2.5).epsilon(0.05));
    CHECK_FAILS(BUSY, "another group", Sampling(context, triangles));
    CHECK(Sampling(context, frame_rate).tick().number(frame_rate) == 60);
}

TEST_CASE_METHOD(Scoped, "the driver is drained at 100 to 200 Hz, whatever the period and whoever ticks") {
    Sampling sampling(context, frame_rate, {}, 3'600'000'000'000);
    if (GENERATE(false, true)) sampling.sampler.start();
    while (locked([&] { return gpu.drain_times_ns.size(); }) < 60) std::this_thread::sleep_for(10ms);
    sampling.sampler = {};
    // A busy machine only makes gaps longer, so the shortest show the rate that is aimed at.
    std::multiset<int64_t> gaps;
    for (size_t i = 10; i < 60; ++i)
        gaps.insert(locked([&] { return gpu.drain_times_ns[i] - gpu.drain_times_ns[i - 1]; }));
    CHECK(*std::next(gaps.begin(), 5) >= 5'000'000);
    CHECK(*std::next(gaps.begin(), 5) <= 10'000'000);

    const size_t when_stopped = locked([&] { return gpu.drain_times_ns.size(); });
    std::this_thread::sleep_for(30ms);
    CHECK(locked([&] { return gpu.drain_times_ns.size(); }) == when_stopped);
}

TEST_CASE_METHOD(Scoped, "a window can be longer than PVRScope's longest reading") {
    Sampling sampling(context, frame_rate);
    std::this_thread::sleep_for(10ms);
    for (int i = 0; i < 4; ++i) {
        const unsigned before = locked([&] { return gpu.readings; });
        skip_time(100s);
        for (int wait = 0; wait < 2000 && locked([&] { return gpu.readings; }) == before; ++wait)
            std::this_thread::sleep_for(5ms);
    }
    CHECK(sampling.tick().number(frame_rate) == Approx(60));
}

TEST_CASE_METHOD(Scoped, "timing packets are paired across reads, for each engine and process") {
    gpumetrics::Timeline timeline(context, {.activity = "powervr"});
    const gpumetrics::Reader reader(timeline);
    const Sampling beside(context, frame_rate);
    const int64_t before_ns = gpum_now_ns();
    // The host's clock, or one with another origin.
    const double now = GENERATE(true, false) ? static_cast<double>(before_ns) / 1e9 : 0.5;
    const auto send = [&](const std::vector<PowerVr::Packet>& packets) {
        locked([&] { gpu.packets = packets; });
        timeline.flush();
    };
    std::vector<PowerVr::Packet> begins{{3, now - 0.01, 99}};
    std::vector<PowerVr::Packet> ends;
    for (unsigned engine = 0; engine < 6; ++engine) {
        begins.push_back({2 * engine, now - 0.008, 10});
        ends.push_back({(2 * engine) + 1, now - 0.007 + (engine * 0.001), 10});
    }
    begins.push_back({4, now - 0.004, 11});
    ends.push_back({5, now, 11});
    send(begins);
    send(ends);
    // An end with no begin, a begin with no end, an unknown event, and a task that outlasts the timeline.
    send({{5, now, 11}, {0, now, 10}, {0, now, 10}, {40, now, 10}});
    const int64_t after_ns = gpum_now_ns();
    timeline = {};

    const Events seen(reader);
    REQUIRE(seen.outline() == "@Compute @Tiler @Renderer @2D @RTU @SHG @Renderer");
    for (size_t i = 0; i < 7; ++i) {
        const Event& task = seen.all[i];
        CHECK(std::abs(task.time_ns - task.start_ns - (i < 6 ? static_cast<int64_t>(i + 1) : 4) * 1'000'000) <= 2);
        CHECK(std::tuple(task.track, task.process_id, task.track_flags) ==
              std::tuple("PowerVR " + task.name, i < 6 ? 10U : 11U,
                         uint32_t{GPUM_TRACK_GPU | GPUM_TRACK_TIME_ESTIMATED}));
    }
    CHECK(seen.all.back().time_ns >= before_ns - 2);
    CHECK(seen.all.back().time_ns <= after_ns);
    CHECK(seen.dropped == 4);
    CHECK(gpu.clients == 1);
}

TEST_CASE_METHOD(FreshGpu, "each way in which PVRScope fails to start has its own message") {
    std::set<std::string> reasons;
    for (unsigned result = 1; result <= 6; ++result) {
        gpu.start_result = result;
        const gpumetrics::Context context;
        for (const gpum_provider_info& provider : context.providers()) {
            if (provider.name != std::string("powervr")) continue;
            CHECK(provider.availability != GPUM_AVAILABLE);
            CHECK(*provider.remedy != '\0');
            CHECK_FAILS(UNSUPPORTED, provider.reason, gpumetrics::Source(context, {.name = "powervr"}));
            reasons.insert(provider.reason);
        }
    }
    CHECK(reasons.size() == 6);
}

TEST_CASE("the command lists, describes, plans and samples PowerVR's counters") {
    CHECK(contains(run("doctor").out, "PVRScope double v14.147"));
    CHECK(contains(run("doctor", "PVRSCOPE_DOUBLE_START_RESULT=2").out, "libPVRScopeServices.so"));
    CHECK(contains(run("sample --count 1", "PVRSCOPE_DOUBLE_START_RESULT=4").err, "failed to start"));
    CHECK(run_json("list --source powervr").size() == 13);
    CHECK(run_json("describe device.tiler_utilization").at("uri") == "powervr:tiler_active");
    CHECK(run_json("plan -m 'powervr:*'").at("passes").size() == 3);
    CHECK(run_json("sample --count 1 --period 20ms").at(0).at("values").at("device.renderer_utilization") == 71);
}

TEST_CASE("the shared library is found by name, or through the environment", "[shared]") {
    CHECK(contains(run("doctor", "LD_LIBRARY_PATH=").out, "PVRScope did not load"));
    CHECK(contains(run("doctor", "GPUMETRICS_PVRSCOPE_LIBRARY=libm.so.6").out, "'libm.so.6' has no PVRScope"));
    CHECK(run("list --source powervr", "LD_LIBRARY_PATH= GPUMETRICS_PVRSCOPE_LIBRARY=" GPUM_DOUBLE_FILE).status == 0);
}
