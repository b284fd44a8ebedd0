// Times scopes and zones beside Tracy and the floor, and the rest. docs/performance.md gives the method.
#include "contenders.hpp"
#include "planning.hpp"
#include "programs.hpp"
#include "sampling.hpp"
#include "timing.hpp"
#include "zones.hpp"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <atomic>
#include <deque>
#include <numeric>
#include <optional>
#include <ranges>
#include <thread>

namespace {

using Json = nlohmann::ordered_json;

// A second recording thread. It spins, so that the two really do record at once.
class Partner {
public:
    void start(Contender& contender) { job_.store(&contender); }
    double finish() {
        while (job_.load() != nullptr) {
        }
        return cpu_ns_;
    }

private:
    std::atomic<Contender*> job_{nullptr};
    double cpu_ns_ = 0;
    std::jthread thread_{[this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            Contender* const contender = job_.load();
            if (contender == nullptr) continue;
            cpu_ns_ = cpu_ns_of([&] { contender->record(1); });
            job_.store(nullptr);
        }
    }};
};

struct Entry {
    std::unique_ptr<Contender> contender;
    size_t threads = 1;
    std::vector<double> record_ns; // Per scope, for each frame.
    std::vector<double> collect_ns;

    [[nodiscard]] double total_ns() const { return median(record_ns) + median(collect_ns); }
};

void run_frames(Entry& entry, Workload& workload, size_t first_frame, size_t frames) {
    std::optional<Partner> partner;
    if (entry.threads > 1) partner.emplace();
    const size_t scopes = entry.threads * workload.scopes;
    for (workload.frame = first_frame; workload.frame < first_frame + frames; ++workload.frame) {
        if (partner) partner->start(*entry.contender);
        double record_ns = cpu_ns_of([&] { entry.contender->record(0); });
        if (partner) record_ns += partner->finish();
        size_t timed = 0;
        const double collect_ns = cpu_ns_of([&] { timed = entry.contender->collect(entry.threads); });
        if (timed != scopes)
            throw std::runtime_error("A frame gave " + std::to_string(timed) + " times for " + std::to_string(scopes) +
                                     " scopes.");
        entry.record_ns.push_back(record_ns / static_cast<double>(scopes));
        entry.collect_ns.push_back(collect_ns / static_cast<double>(scopes));
    }
}

Json row_of(const std::string& name, const Entry& ours, const Entry& floor, const Entry& tracy,
            std::optional<double> target) {
    return {{"name", name},
            {"value", ours.total_ns()},
            {"unit", "ns/scope"},
            {"record", median(ours.record_ns)},
            {"collect", median(ours.collect_ns)},
            {"floor", floor.total_ns()},
            {"peer", tracy.total_ns()},
            {"target", target ? Json(*target) : Json()},
            {"met", target ? Json(ours.total_ns() <= *target) : Json()}};
}

void measure(size_t scopes, uint32_t seed, Json& rows) {
    Workload workload(scopes, seed);
    std::deque<Entry> entries;
    const auto add = [&](std::unique_ptr<Contender> contender, size_t threads = 1) -> Entry& {
        return entries.emplace_back(Entry{std::move(contender), threads});
    };
    const Entry& bare = add(make_bare(workload));
    const Entry& floor = add(make_floor(workload));
    const Entry& tracy = add(make_tracy(workload));
    const Entry& strings = add(make_gpumetrics(workload, Interface::c_strings));
    const Entry& interned = add(make_gpumetrics(workload, Interface::c_interned));
    const Entry& cpp = add(make_gpumetrics(workload, Interface::cpp_strings));
    const Entry& counting = add(make_gpumetrics(workload, Interface::c_counting));
    const Entry& statistics = add(make_gpumetrics(workload, Interface::c_statistics));
    const Entry& cpu_time = add(make_gpumetrics(workload, Interface::c_cpu_time));
    const Entry& gl_floor = add(make_gl_floor(workload));
    const Entry& gl_tracy = add(make_gl_tracy(workload));
    const Entry& gl_strings = add(make_gl_gpumetrics(workload, Interface::c_strings));
    const Entry& gl_interned = add(make_gl_gpumetrics(workload, Interface::c_interned));
    const Entry& gl_cpp = add(make_gl_gpumetrics(workload, Interface::cpp_strings));
    const Entry& gl_cpu_time = add(make_gl_gpumetrics(workload, Interface::c_cpu_time));
    const Entry& floor_on_two = add(make_floor(workload), 2);
    const Entry& tracy_on_two = add(make_tracy(workload), 2);
    const Entry& strings_on_two = add(make_gpumetrics(workload, Interface::c_strings), 2);

    // In shuffled turns, so that the machine's drift, and the caches that each leaves behind, fall on all alike.
    constexpr size_t turns = 41;
    std::mt19937 random(seed);
    std::vector<size_t> order(entries.size());
    std::iota(order.begin(), order.end(), 0);
    const size_t frames = std::clamp<size_t>(40'000 / scopes, 4, 200);
    for (size_t turn = 0; turn < turns; ++turn) {
        std::ranges::shuffle(order, random);
        for (const size_t index : order) run_frames(entries[index], workload, turn * frames, frames);
    }
    // The bare run, which comes first, holds the walk and the cost of reading the clock.
    for (Entry& entry : std::ranges::drop_view(entries, 1)) {
        std::ranges::transform(entry.record_ns, bare.record_ns, entry.record_ns.begin(), std::minus());
        std::ranges::transform(
            entry.collect_ns, bare.collect_ns, entry.collect_ns.begin(),
            [&](double ns, double bare_ns) { return ns - (bare_ns / static_cast<double>(entry.threads)); });
    }

    const std::string size = ", " + std::to_string(scopes) + " a frame";
    const double quarter = tracy.total_ns() / 4;
    rows.push_back(row_of("Vulkan, C, string names" + size, strings, floor, tracy, quarter));
    rows.push_back(row_of("Vulkan, C, interned names" + size, interned, floor, tracy, quarter));
    rows.push_back(row_of("Vulkan, C++, string names" + size, cpp, floor, tracy, quarter));
    rows.push_back(
        row_of("Vulkan, C, two threads" + size, strings_on_two, floor_on_two, tracy_on_two, 1.2 * strings.total_ns()));
    rows.push_back(row_of("Vulkan, C, with statistics" + size, statistics, floor, tracy, std::nullopt));
    rows.push_back(row_of("Vulkan, C, with 8 counts" + size, counting, floor, tracy, std::nullopt));
    rows.push_back(row_of("Vulkan, C, with cpu.duration" + size, cpu_time, floor, tracy, std::nullopt));
    const double half = gl_tracy.total_ns() / 2;
    rows.push_back(row_of("GL, C, string names" + size, gl_strings, gl_floor, gl_tracy, half));
    rows.push_back(row_of("GL, C, interned names" + size, gl_interned, gl_floor, gl_tracy, half));
    rows.push_back(row_of("GL, C++, string names" + size, gl_cpp, gl_floor, gl_tracy, half));
    rows.push_back(row_of("GL, C, with cpu.duration" + size, gl_cpu_time, gl_floor, gl_tracy, std::nullopt));
}

// A figure that has no peer, and is better when it is lower.
Json figure(const std::string& name, double value, const char* unit, std::optional<double> target = {},
            const Json& floor = nullptr) {
    return {{"name", name},
            {"value", value},
            {"unit", unit},
            {"floor", floor},
            {"peer", nullptr},
            {"target", target ? Json(*target) : Json()},
            {"met", target ? Json(value <= *target) : Json()}};
}

void measure_planning(uint32_t seed, Json& rows) {
    for (const uint32_t metrics : {10U, 1000U, 10'000U}) {
        for (const auto& [kind, ms] :
             {std::pair("simulated", plan_instances_ms(metrics, seed)), {"tangled", plan_tangle_ms(metrics, seed)}}) {
            rows.push_back(figure("Planning " + std::to_string(metrics) + " " + kind + " metrics", ms, "ms",
                                  metrics == 1000 ? std::optional(10.0) : std::nullopt));
        }
    }
}

void measure_sampling(Json& rows) {
    const SamplingCost cost = sample_at_1_khz();
    rows.push_back(figure("Sampling at 1 kHz", cost.percent_of_core, "% of a core", 2, cost.floor_percent));
    rows.push_back(
        figure("Sampling at 1 kHz, ticks missed", std::max(100 - (cost.samples_per_second / 10), 0.0), "%", 1));
    for (const size_t processes : {100, 1000, 3000}) {
        const DrmCost drm = sample_drm_among(processes);
        const std::string among = " among " + std::to_string(processes) + " processes";
        rows.push_back(figure("A DRM sample" + among, drm.mean_ms, "ms", 1));
        rows.push_back(figure("Starting a DRM sampler" + among, drm.full_scan_ms, "ms"));
    }
}

void measure_programs(Json& rows) {
    for (const std::string api : {"vulkan", "gl"}) {
        for (const int passes : {1, 8}) {
            const FrameCost cost = measure_slow_frames(api, passes);
            const std::string name =
                "run, " + api + ", 10 ms, " + std::to_string(passes) + (passes == 1 ? " pass" : " passes");
            rows.push_back(figure(name, cost.percent_added, "% of a frame", 1, cost.percent_floor));
            rows.push_back(figure(name + ", its thread", cost.percent_in_background, "% of a core"));
        }
    }
    const CubeCost cube = measure_vkcube();
    rows.push_back(figure("vkcube alone", cube.plain_us, "us/frame"));
    rows.push_back(figure("vkcube, added by MangoHud's logging", cube.mangohud_added_us, "us/frame"));
    rows.push_back(figure("vkcube, added by run", cube.added_us, "us/frame", cube.mangohud_added_us / 2));
}

void measure_timeline(size_t zones, uint32_t seed, Json& rows) {
    const ZoneCosts costs = measure_zones(zones, seed);
    const std::string size = ", " + std::to_string(zones) + " a frame";
    const auto add_zone = [&](const char* name, double ns, double floor, double tracy, std::optional<double> target) {
        rows.push_back(figure(name + size, ns, "ns/zone", target, floor));
        rows.back()["peer"] = tracy;
    };
    add_zone("Zone, C macros", costs.c_macros, costs.floor, costs.tracy, 1.1 * costs.floor);
    add_zone("Zone, C++", costs.cpp, costs.floor, costs.tracy, 1.1 * costs.floor);
    add_zone("Zone, run-time names", costs.run_time_names, costs.floor, costs.tracy, std::nullopt);
    add_zone("Zone, consecutive", costs.consecutive, costs.consecutive_floor, costs.consecutive_tracy,
             costs.consecutive_tracy / 2);
    rows.push_back(figure("Zone, C++", costs.instructions, "instructions", 45));
    rows.push_back(figure("Zone, switched off" + size, costs.switched_off, "ns/zone", 1));
    rows.push_back(figure("Zone, switched off, in a plain loop", costs.switched_off_in_loop, "ns/zone", 1));
    rows.push_back(figure("Zone, all threads, fast" + size, costs.all_fast, "ns/zone", 1.6 * costs.floor, costs.floor));
    rows.push_back(figure("Zone, all threads, dense" + size, costs.all_dense, "ns/zone", std::nullopt, costs.floor));
    rows.push_back(figure("Zone on disk, fast" + size, costs.fast_bytes, "bytes"));
    rows.push_back(figure("Zone on disk, dense" + size, costs.dense_bytes, "bytes", 1.8));
    // 20 million a second.
    rows.push_back(figure("Reading, fast" + size, 1000 / costs.read_fast, "ns/event", 50));
    rows.push_back(figure("Reading, dense" + size, 1000 / costs.read_dense, "ns/event", 50));
    rows.push_back(figure("Export to Perfetto" + size, 1000 / costs.export_perfetto, "ns/event"));
    rows.push_back(figure("Export to JSON lines" + size, 1000 / costs.export_jsonl, "ns/event"));
}

void print_table(const Json& rows) {
    std::printf(
        "CPU ns per scope, on a no-op driver, or per zone. The peer is Tracy's shared client, unconnected.\n\n");
    std::printf("%-44s %7s %8s %7s %7s %7s %9s %7s\n", "", "record", "collect", "total", "floor", "Tracy", "of Tracy",
                "target");
    for (const Json& row : rows) {
        const auto number = [&](const char* field) { return row.at(field).get<double>(); };
        std::printf("%-44s", row.at("name").get<std::string>().c_str());
        if (row.at("peer").is_null()) {
            std::string unit = row.at("unit");
            if (!row.at("floor").is_null()) unit += ", floor " + std::to_string(number("floor")).substr(0, 4);
            std::printf(" %24.2f %-25s", number("value"), unit.c_str());
        } else {
            row.contains("record") ? std::printf(" %7.1f %8.1f", number("record"), number("collect"))
                                   : std::printf("%17s", "");
            std::printf(" %7.1f %7.1f %7.1f %9.2f", number("value"), number("floor"), number("peer"),
                        number("value") / number("peer"));
        }
        if (!row.at("met").is_null())
            std::printf(" %7.1f %s", number("target"), row.at("met").get<bool>() ? "met" : "MISSED");
        std::printf("\n");
    }
}

} // namespace

int main(int argc, char** argv) try {
    CLI::App app("Times gpumetrics beside Tracy. Run it through ./dev bench, which keeps Tracy off the network.");
    std::string format = "table";
    std::vector<size_t> sizes{64, 1024, 16'384};
    uint32_t seed = 1;
    app.add_option("--format", format)->check(CLI::IsMember({"table", "json"}));
    app.add_option("--scopes", sizes, "Scopes per thread per frame")->check(CLI::Range(1, 16'384));
    std::vector<size_t> zone_sizes{2000};
    std::string only;
    app.add_option("--zones", zone_sizes, "CPU zones per frame")->check(CLI::Range(16, 100'000));
    app.add_option("--only", only)->check(CLI::IsMember({"scopes", "zones", "planning", "sampling", "run"}));
    app.add_option("--seed", seed, "Chooses the workload");
    CLI11_PARSE(app, argc, argv);

    Json rows = Json::array();
    const auto is_wanted = [&](const char* part) { return only.empty() || only == part; };
    for (const size_t zones : is_wanted("zones") ? zone_sizes : std::vector<size_t>())
        measure_timeline(zones, seed, rows);
    for (const size_t scopes : is_wanted("scopes") ? sizes : std::vector<size_t>()) measure(scopes, seed, rows);
    if (is_wanted("planning")) measure_planning(seed, rows);
    if (is_wanted("sampling")) measure_sampling(rows);
    if (is_wanted("run")) measure_programs(rows);
    if (format == "json") {
        std::puts(rows.dump(2).c_str());
    } else {
        print_table(rows);
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
