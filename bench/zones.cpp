#include "zones.hpp"

#include "timing.hpp"
#include "workload.hpp"

#include <gpumetrics/gpumetrics.hpp>
#include <tracy/Tracy.hpp>

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <thread>

namespace {

// The workload's frames, in which each leaf runs a chain of multiplications: about 310 ns at the median, with a
// tenth under 95 and a tenth over 1,400, and a quarter of jitter.
class Frames {
public:
    Frames(size_t zones, uint32_t seed) : workload(zones, seed) {
        constexpr double rounds_per_ns = 0.7;
        std::mt19937 random(seed);
        std::lognormal_distribution<double> typical(std::log(312 * rounds_per_ns), 1.05);
        std::lognormal_distribution<double> jitter(0, 0.25);
        std::vector<double> typical_rounds(Workload::site_count);
        for (double& rounds : typical_rounds) rounds = typical(random);
        for (const std::vector<uint32_t>& frame : workload.frames) {
            std::vector<Node>& nodes = frames_.emplace_back();
            std::vector<size_t> open;
            for (const uint32_t step : frame) {
                if (step != Workload::end_scope) {
                    open.push_back(nodes.size());
                    nodes.push_back({step});
                    continue;
                }
                Node& node = nodes[open.back()];
                node.size = static_cast<uint32_t>(nodes.size() - open.back());
                if (node.size == 1) node.rounds = static_cast<uint32_t>(typical_rounds[node.site] * jitter(random));
                open.pop_back();
            }
        }
    }

    // `zone(site, body)` wraps each.
    template <class Zone> void nested(size_t frame, Zone zone) const {
        const std::vector<Node>& nodes = frames_[frame % frames_.size()];
        walk(nodes.data(), nodes.data() + nodes.size(), zone);
    }

    // One after another: `next(site)` comes before each.
    template <class Next> [[gnu::noinline]] void flat(size_t frame, Next next) const {
        for (const Node& node : frames_[frame % frames_.size()]) {
            next(node.site);
            work(node.rounds);
        }
    }

    Workload workload;

private:
    struct Node {
        uint32_t site = 0;
        uint32_t size = 0; // With those inside it.
        uint32_t rounds = 0;
    };

    [[gnu::noinline]] static void work(uint32_t rounds) {
        uint64_t number = rounds;
        for (uint32_t i = 0; i < rounds; ++i) {
            number = (number * 6364136223846793005U) + 1;
            __asm__ volatile("" : "+r"(number));
        }
    }

    template <class Zone> [[gnu::noinline]] static void walk(const Node* node, const Node* end, Zone zone) {
        for (; node != end; node += node->size)
            zone(node->site, [&] { node->size == 1 ? work(node->rounds) : walk(node + 1, node + node->size, zone); });
    }

    std::vector<std::vector<Node>> frames_;
};

void read_counter() { __asm__ volatile("rdtsc" ::: "rax", "rdx"); }

struct Sites {
    explicit Sites(const Workload& workload) : ours(workload.names.size()) {
        for (size_t i = 0; i < ours.size(); ++i) {
            const char* const name = workload.names[i].c_str();
            ours[i] = {&ours[i].unresolved, name, 0, GPUM_SITE_UNRESOLVED};
            gpum_site_resolve(&ours[i]);
            tracys.push_back({name, name, __FILE__, static_cast<uint32_t>(i), 0});
        }
    }

    std::vector<gpum_site> ours;
    std::vector<tracy::SourceLocationData> tracys;
};

using Run = std::function<void(size_t frame)>;

// The median, over frames, of the difference from the bare run of the same frame.
std::vector<double> paired_costs(const Run& bare, std::span<const Run> runs, size_t zones, size_t total_zones) {
    // The second run of a frame gains from the first, so the two orders are kept apart and then averaged.
    std::vector<std::array<std::vector<double>, 2>> differences(runs.size());
    for (size_t frame = 0; frame < std::max<size_t>(total_zones / zones, 21); ++frame) {
        for (size_t turn = 0; turn < runs.size(); ++turn) {
            const size_t index = (turn + frame) % runs.size();
            // Another frame each time, or the processor would learn its branches.
            const size_t own = (frame * runs.size()) + turn;
            const bool is_bare_first = frame % 2 == 0;
            const double first = cpu_ns_of([&] { (is_bare_first ? bare : runs[index])(own); });
            const double second = cpu_ns_of([&] { (is_bare_first ? runs[index] : bare)(own); });
            differences[index][frame % 2].push_back((is_bare_first ? second - first : first - second) /
                                                    static_cast<double>(zones));
        }
    }
    std::vector<double> costs;
    costs.reserve(differences.size());
    for (const auto& [bare_first, bare_second] : differences)
        costs.push_back((median(bare_first) + median(bare_second)) / 2);
    return costs;
}

void record_with_macros(const Frames& frames, size_t frame, gpum_site* sites) {
    frames.nested(frame, [sites](uint32_t site, auto body) {
        const gpum_zone zone = gpum_site_begin(&sites[site]);
        body();
        GPUM_ZONE_END(zone);
    });
}

void measure_calling_thread(const Frames& frames, Sites& sites, ZoneCosts& costs) {
    constexpr size_t total_zones = 1'000'000;
    constexpr size_t loop_zones = 1'000'000;
    const size_t zones = frames.workload.scopes;
    gpum_site* const ours = sites.ours.data();
    const tracy::SourceLocationData* const tracys = sites.tracys.data();
    const Run bare = [&](size_t frame) { frames.nested(frame, [](uint32_t /*site*/, auto body) { body(); }); };
    const Run macros = [&](size_t frame) { record_with_macros(frames, frame, ours); };
    costs.switched_off = paired_costs(bare, {&macros, 1}, zones, 4 * total_zones)[0];
    const auto loop = [](auto body) -> Run {
        return [body](size_t /*frame*/) {
            for (size_t i = 0; i < loop_zones; ++i) body();
        };
    };
    const Run macro_loop = loop([] {
        GPUM_ZONE("loop");
        __asm__ volatile("" ::: "memory");
    });
    costs.switched_off_in_loop = paired_costs(loop([] {
                                                  __asm__ volatile("" ::: "memory");
                                              }),
                                              {&macro_loop, 1}, loop_zones, 0)[0];

    const gpumetrics::Timeline timeline{gpumetrics::Context()};
    const std::array<Run, 5> nested{
        [&](size_t frame) {
            frames.nested(frame, [](uint32_t /*site*/, auto body) { read_counter(), body(), read_counter(); });
        },
        [&](size_t frame) {
            frames.nested(frame, [tracys](uint32_t site, auto body) {
                const tracy::ScopedZone zone(&tracys[site], 0, true);
                body();
            });
        },
        macros,
        [&](size_t frame) {
            frames.nested(frame, [ours](uint32_t site, auto body) {
                const gpumetrics::Zone zone(ours[site]);
                body();
            });
        },
        [&](size_t frame) {
            frames.nested(frame, [ours](uint32_t site, auto body) {
                const gpumetrics::Zone zone(ours[site].text);
                body();
            });
        }};
    std::vector<double> found = paired_costs(bare, nested, zones, total_zones);
    std::tie(costs.floor, costs.tracy, costs.c_macros, costs.cpp, costs.run_time_names) =
        std::tie(found[0], found[1], found[2], found[3], found[4]);

    const std::array<Run, 3> flat{[&](size_t frame) { frames.flat(frame, [](uint32_t /*site*/) { read_counter(); }); },
                                  [&](size_t frame) {
                                      std::optional<tracy::ScopedZone> zone;
                                      frames.flat(frame, [&](uint32_t site) { zone.emplace(&tracys[site], 0, true); });
                                  },
                                  [&](size_t frame) {
                                      gpum_zone zone{};
                                      frames.flat(frame, [&](uint32_t site) {
                                          if (gpum_site_is_on(&ours[site]) != 0)
                                              zone = gpum_zone_next(zone, ours[site].name);
                                      });
                                      GPUM_ZONE_END(zone);
                                  }};
    found = paired_costs([&](size_t frame) { frames.flat(frame, [](uint32_t /*site*/) {}); }, flat, zones, total_zones);
    std::tie(costs.consecutive_floor, costs.consecutive_tracy, costs.consecutive) =
        std::tie(found[0], found[1], found[2]);
    if (timeline.info().dropped_events != 0) throw std::runtime_error("Zones were dropped.");
}

volatile std::sig_atomic_t steps_taken = 0;

// The processor's trap flag raises a signal after each.
[[gnu::noinline]] double instructions_of(void (*work)()) {
    std::signal(SIGTRAP, [](int /*signal*/) { steps_taken = steps_taken + 1; });
    steps_taken = 0;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | 0x100U);
    work();
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~0x100ULL);
    std::signal(SIGTRAP, SIG_DFL);
    return steps_taken;
}

[[gnu::noinline]] void nothing() { __asm__ volatile("" ::: "memory"); }

// The median, which leaves out the few that start a block.
template <class Body> double instructions_around(Body /*body*/) {
    constexpr int rounds = 8;
    const auto repeat = []<class Some>(Some /*body*/) -> void (*)() {
        return [] {
#pragma GCC unroll 1
            for (int i = 0; i < rounds; ++i) Some()();
        };
    };
    std::vector<double> counts(31);
    for (double& count : counts) count = instructions_of(repeat(Body())) - instructions_of(repeat([] { nothing(); }));
    return std::floor(median(counts) / rounds);
}

void count_instructions(ZoneCosts& costs) {
    const gpumetrics::Timeline timeline{gpumetrics::Context()};
    for (int i = 0; i < 5000; ++i) GPUM_MARK("to reach full blocks");
    costs.instructions = instructions_around([] {
        GPUM_ZONE("counted");
        nothing();
    });
}

struct FileCosts {
    double other_threads_ns = 0;
    double bytes = 0;
    double read = 0;
    double export_perfetto = 0;
    double export_jsonl = 0;
};

// Tracy's threads run all the while.
double other_threads_ns_of(const std::function<void()>& work) {
    const double before = process_cpu_ns();
    const double own = cpu_ns_of(work);
    return process_cpu_ns() - before - own;
}

FileCosts measure_file(const Frames& frames, Sites& sites, gpum_codec codec) {
    const size_t frame_count = 4'000'000 / frames.workload.scopes;
    const auto zones = static_cast<double>(frame_count * frames.workload.scopes);
    const std::string path = std::filesystem::temp_directory_path() / ("gpumetrics-bench-" + std::to_string(getpid()));
    const auto record = [&] {
        for (size_t frame = 0; frame < frame_count; ++frame) record_with_macros(frames, frame, sites.ours.data());
    };
    const gpumetrics::Context context;
    FileCosts costs;
    const double without_ns = other_threads_ns_of(record);
    {
        const gpumetrics::Timeline timeline(context);
        gpumetrics::Capture capture(context, {.codec = codec, .output = {path.c_str()}});
        capture.add(timeline);
        const double with_ns = other_threads_ns_of([&] {
            record();
            std::jthread([&] { capture.flush(); }).join();
        });
        costs.other_threads_ns = (with_ns - without_ns) / zones;
        if (capture.info().dropped_events != 0) throw std::runtime_error("Zones were dropped.");
    }
    gpumetrics::File file(context, path.c_str());
    std::filesystem::remove(path);
    costs.bytes = static_cast<double>(file.info().size) / zones;
    const auto millions_per_second = [&](const std::function<void()>& work) {
        return 2 * zones * 1000 / cpu_ns_of(work);
    };
    costs.read = millions_per_second([&] {
        double ended = 0;
        while (const gpumetrics::Batch batch = file.poll()) {
            for (uint32_t i = 0; i < batch->event_count; ++i) ended += batch.event(i).start_ns != GPUM_NO_TIME ? 1 : 0;
        }
        if (ended != zones) throw std::runtime_error("The capture lacks zones.");
    });
    if (codec != GPUM_CODEC_FAST) return costs;
    const gpum_output nowhere{.write = [](void* /*user_data*/, const void* /*bytes*/, uint64_t /*size*/) { return 0; }};
    costs.export_perfetto =
        millions_per_second([&] { file.export_as({.format = GPUM_EXPORT_PERFETTO, .output = nowhere}); });
    costs.export_jsonl = millions_per_second([&] { file.export_as({.format = GPUM_EXPORT_JSONL, .output = nowhere}); });
    return costs;
}

} // namespace

ZoneCosts measure_zones(size_t zones_per_frame, uint32_t seed) {
    const Frames frames(zones_per_frame, seed);
    Sites sites(frames.workload);
    ZoneCosts costs;
    measure_calling_thread(frames, sites, costs);
    count_instructions(costs);
    const FileCosts fast = measure_file(frames, sites, GPUM_CODEC_FAST);
    const FileCosts dense = measure_file(frames, sites, GPUM_CODEC_DENSE);
    costs.all_fast = costs.c_macros + fast.other_threads_ns;
    costs.all_dense = costs.c_macros + dense.other_threads_ns;
    costs.fast_bytes = fast.bytes;
    costs.dense_bytes = dense.bytes;
    costs.read_fast = fast.read;
    costs.read_dense = dense.read;
    costs.export_perfetto = fast.export_perfetto;
    costs.export_jsonl = fast.export_jsonl;
    return costs;
}
