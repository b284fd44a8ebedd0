// Random mixes of scopes, passes, views and secondaries, against counts that are kept on the side.
#include "vulkan/gpu.hpp"

#include <bit>
#include <list>
#include <random>

namespace {

class RandomFrame {
public:
    RandomFrame(Gpu& gpu, uint32_t seed) : gpu_(gpu), random_(seed) {}

    void record(Commands& commands, bool is_in_pass, uint32_t view_mask, int depth) {
        const size_t outer_scopes = open_.size();
        const bool is_secondary = depth > 0;
        for (uint32_t steps = 5 + pick(25); steps > 0; --steps) {
            const uint32_t choice = pick(10);
            if (choice < 3) {
                open_.push_back({{}, expected.size()});
                expected.emplace_back();
                const auto desc = gpumetrics::sized<gpum_scope_desc>({.name = "scope", .tag = open_.back().second});
                gpumetrics::check(gpum_scope_begin_with(commands, &desc, &open_.back().first));
            } else if (choice < 5 && open_.size() > outer_scopes) {
                close_scope(commands);
            } else if (choice < 8 || is_secondary) {
                draw(commands, is_in_pass, view_mask);
            } else if (is_in_pass) {
                commands.end_rendering();
                is_in_pass = false;
                view_mask = 0;
            } else if (choice == 8) {
                commands.begin_rendering({.view_mask = view_mask = pick_views()});
                is_in_pass = true;
            } else {
                execute_secondaries(commands);
            }
        }
        if (is_in_pass && !is_secondary) commands.end_rendering();
        while (open_.size() > outer_scopes) close_scope(commands);
        commands.end();
    }

    struct Expected {
        uint64_t inclusive = 0;
        uint64_t exclusive = 0;
    };
    std::vector<Expected> expected; // By tag, in triangles times views.
    uint64_t frame_total = 0;

private:
    uint32_t pick(uint32_t count) { return static_cast<uint32_t>(random_() % count); }
    uint32_t pick_views() { return std::array<uint32_t, 4>{0, 0, 0b11, 0b1011}[pick(4)]; }

    void close_scope(Commands& commands) {
        gpumetrics::check(gpum_scope_end(commands, open_.back().first));
        open_.pop_back();
    }

    void draw(Commands& commands, bool is_in_pass, uint32_t view_mask) {
        const uint32_t triangles = 1 + pick(3);
        is_in_pass ? commands.draw(triangles) : commands.pass(triangles);
        if (open_.empty()) return;
        const uint64_t covered = uint64_t{triangles} * std::max(std::popcount(view_mask), 1);
        for (const auto& [scope, tag] : open_) expected[tag].inclusive += covered;
        expected[open_.back().second].exclusive += covered;
        frame_total += covered;
    }

    void execute_secondaries(Commands& primary) {
        const uint32_t view_mask = pick_views();
        primary.begin_rendering({.view_mask = view_mask, .flags = VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT});
        std::vector<Commands*> batch;
        for (uint32_t count = 1 + pick(3); count > 0; --count) {
            const uint32_t flags = GPUM_VK_RECORDER_COUNT | GPUM_VK_RECORDER_SECONDARY |
                                   GPUM_VK_RECORDER_CONTINUES_PASS | (pick(4) == 0 ? GPUM_VK_RECORDER_REUSABLE : 0);
            batch.push_back(&secondaries_.emplace_back(gpu_.record(flags, graphics_family, view_mask)));
            record(*batch.back(), true, view_mask, 1);
        }
        primary.execute(batch);
        primary.end_rendering();
    }

    Gpu& gpu_;
    std::mt19937 random_;
    std::vector<std::pair<gpum_scope, size_t>> open_;
    std::list<Commands> secondaries_;
};

} // namespace

TEST_CASE("any legal structure gives exact inclusive and exclusive counts") {
    const bool reads_on_host = GENERATE(false, true);
    Gpu gpu({.metrics = "gpu.duration, pipeline.samples_passed, pipeline.samples_passed@exclusive",
             .size = 4,
             .fake = reads_on_host ? std::optional(FakeHardware{}) : std::nullopt});
    for (uint32_t seed = 1; seed <= 60; ++seed) {
        CAPTURE(seed, reads_on_host);
        RandomFrame frame(gpu, seed);
        Commands first = gpu.record();
        Commands second = gpu.record();
        frame.record(first, false, 0, 0);
        frame.record(second, false, 0, 0);
        gpu.submit({&first, &second});
        gpu.session.end_frame(seed - 1);
        const Rows rows = gpu.drain();

        const std::vector<Row> scopes = rows.named("scope");
        REQUIRE(scopes.size() == frame.expected.size());
        for (const Row& row : scopes) {
            REQUIRE(row.value(samples) == 16 * frame.expected.at(row.tag).inclusive);
            REQUIRE(row.value("pipeline.samples_passed@exclusive") == 16 * frame.expected.at(row.tag).exclusive);
            REQUIRE(row.status(duration) == "valid");
        }
        REQUIRE(rows.only("frame").value(samples) == 16 * frame.frame_total);
    }
}
