// `gpumetrics run` itself: options, processes, exits and files.
#include "run/measured.hpp"

namespace {

// Frame N draws N + 1 triangles.
std::string growing(bool is_gl, int frames, const std::string& ending = "") {
    std::string script;
    for (int i = 1; i <= frames; ++i)
        script +=
            is_gl ? "d" + std::to_string(i) + " swap finish " : "[1 pass d" + std::to_string(i) + " end ] submit ";
    return is_gl ? gl_subject(script + ending) : vulkan_subject(script + ending);
}

std::string through_shell(const std::string& line) { return "sh -c \"" + line + "\""; }

} // namespace

TEST_CASE("--warmup leaves frames out, and --frames ends the program and its launcher") {
    const Measured run(counting + "--warmup 2 --frames 3",
                       through_shell(growing(GENERATE(false, true), 9, "sleep60000") + "; sleep 60"));
    CHECK(run.outcome.status == 0);
    CHECK(!run.is_cut_short);
    REQUIRE(run.rows.frames.size() == 3);
    CHECK(run.values(0).front() == "frame=9");
    CHECK(run.values(2).front() == "frame=15");
    CHECK(contains(run.outcome.err, "3 frames are in"));
}

TEST_CASE("A program that exits without cleaning up leaves a whole capture, and its status", "[unsanitized]") {
    const Measured run("--frames 9", growing(GENERATE(false, true), 5, "exit3"));
    CHECK(run.outcome.status == 3);
    CHECK(!run.is_cut_short);
    CHECK(run.rows.frames.size() == 5);
    CHECK(contains(run.outcome.err, "ended before it had drawn 9 frames"));
}

TEST_CASE("A program that crashes or is killed leaves a readable capture, and dies of the same signal") {
    const auto [ending, signal] = GENERATE(std::pair("abort", 6), std::pair("kill", 9));
    const Measured run(counting, growing(GENERATE(false, true), 20, ending), "ulimit -c 0;");
    CHECK(run.outcome.status == 128 + signal);
    CHECK(run.is_cut_short);
    CHECK(run.values(7).front() == "frame=24");
    CHECK(contains(run.outcome.err, "cut short"));
}

TEST_CASE("A signal to the command reaches the program, even under a launcher") {
    const Measured run("",
                       through_shell(growing(true, 3, "sleep60000") +
                                     " & while [ ! -s \\$GPUMETRICS_OUTPUT ]; do sleep 0.1; done; kill \\$PPID; wait"));
    CHECK(run.outcome.status == 128 + 15);
    CHECK(run.is_cut_short);
}

TEST_CASE("Processes that draw in turn, at once or after their launcher has gone all end up in one file") {
    const std::string gl = gl_subject("+gl d1 - swap sleep200");
    const std::string vulkan = vulkan_subject("[1 +vulkan pass d1 end - ] submit");
    const Measured run(counting, through_shell("cd /; " + gl + "; " + gl + " & " + vulkan + " & exit 5"));
    CHECK(run.outcome.status == 5);
    CHECK(!run.is_cut_short);
    CHECK(run.rows.named("gl").size() == 2);
    CHECK(run.rows.only("vulkan").value(vertices) == 3);
    CHECK(run.scratch.names() == std::vector<std::string>{"a.gpum"});

    CHECK(Measured("", through_shell(gl + "; " + growing(true, 4, "kill"))).is_cut_short);
}

TEST_CASE("A game is waited for after a probe, and one that starts after the run leaves its capture alone") {
    CHECK(Measured("", through_shell("(" + gl_subject("sleep100") + "; sleep 1; " + growing(true, 2) + ") &"))
              .rows.frames.size() == 2);
    const Scratch scratch;
    run_shell("GPUMETRICS_JOURNAL=/no/such/file GPUMETRICS_OUTPUT='" + scratch.path("a.gpum") +
              "' LD_PRELOAD=\"$LD_PRELOAD " GPUM_PRELOAD_FILE "\" " + growing(true, 2));
    CHECK(scratch.names().empty());
}

TEST_CASE("Time-based metrics are sampled into the same capture") {
    const Measured run(
        "-m 'process.resident_memory, vulkan:gpu.duration, mb=process.resident_memory/1e6' --period 10ms",
        growing(true, 2, "sleep100"));
    std::vector<Row> sampled;
    std::ranges::copy_if(run.rows.all, std::back_inserter(sampled),
                         [](const Row& row) { return (row.flags & GPUM_ROW_SAMPLE) != 0; });
    REQUIRE(!sampled.empty());
    CHECK(sampled.back().number("mb") == sampled.back().number("process.resident_memory") / 1e6);
    CHECK(sampled.back().number("mb") > 10);
    CHECK(run.rows.all.size() == sampled.size() + 2);
}

TEST_CASE("A capture of frames alone is reported, and a change in its counts fails the gate") {
    const auto capture = [](const char* draw) {
        return std::make_unique<Measured>(
            "-m pipeline.input_vertices --per frame",
            vulkan_subject(repeated("[1 pass " + std::string(draw) + " end ] submit", 30)));
    };
    const std::array runs{capture("d20"), capture("d21")};
    const auto path = [&](size_t i) { return " '" + runs.at(i)->scratch.path("a.gpum") + "'"; };
    CHECK(contains(run("report --format csv" + path(0)).out, "pipeline.input_vertices,vertices,31,60,"));
    CHECK(run("compare" + path(0) + path(0)).status == 0);
    CHECK(run("compare" + path(0) + path(1)).status == 1);
}

TEST_CASE("A selection that needs several passes says so") {
    const Measured run("-m 'simulated:*@frame'", growing(true, 2));
    CHECK(contains(run.outcome.err, "passes. Each frame measures the next"));
}

TEST_CASE("A run that draws nothing says so, keeps an older capture, and passes the program's streams and status on") {
    const Scratch scratch;
    scratch.write("a.gpum", "old");
    const std::string command = "run -o '" + scratch.path("a.gpum") + "' ";
    const Outcome silent =
        run(command + "-- sh -c 'cat; printf \"%s|\" \"$@\"; exit 4' sh --frames '[a,b]' list '' --", "printf in |");
    CHECK(silent.status == 4);
    CHECK(silent.out == "in--frames|[a,b]|list||--|");
    CHECK(contains(silent.err, "drew nothing"));
    CHECK(contains(silent.err, "is an older one"));
    CHECK(contains(run(command + "--warmup 9 -- " + growing(true, 2)).err, "during the warm-up"));

    for (const auto& [arguments, cause] :
         {std::pair<std::string, const char*>("-- no-such-program", "Cannot run 'no-such-program'"),
          {"true", "two dashes"},
          {"--frames 0 -- true", "above 0"},
          {"--per pass -- true", "draw|frame|region"},
          {"-m gpu.durtion -- true", "Did you mean 'gpu.duration'"},
          {"-m x=gpu.duration/device.power -- true", "mixes metrics"}}) {
        const Outcome refused = run(command + arguments);
        INFO(refused.err);
        CHECK(refused.status == 2);
        CHECK(contains(refused.err, cause));
    }
    CHECK(scratch.read("a.gpum") == "old");
    CHECK(contains(run("run -o /no/such/folder/a.gpum -- true").err, "No such file"));
}

TEST_CASE("A selection is split by what measures each entry") {
    const gpumetrics::Context context;
    const auto split = [&](const char* text, gpum_graphics_api api = GPUM_GRAPHICS_VULKAN) {
        std::array<std::array<char, 200>, 2> halves{};
        gpumetrics::check(gpum_selection_split(context, text, api, halves[0].data(), halves[1].data(), 200));
        return halves[0].data() + std::string("|") + halves[1].data();
    };
    CHECK(split("GPU.duration, Device.*\n# a comment\npipeline.*@draw") == "GPU.duration,pipeline.*@draw|Device.*");
    CHECK(split("*") == "*|*");
    CHECK(split("*invocations,*memory*,nvidia.*:*,typo") == "*invocations,typo|*memory*,nvidia.*:*");
    CHECK(split("intel.md:GpuBusy,intel.md:GpuBusy@region") == "intel.md:GpuBusy@region|intel.md:GpuBusy");
    CHECK(split("a=min(device.power, 2),b=a*2,c=vulkan:gpu.duration*2", GPUM_GRAPHICS_OPENGL) ==
          "|a=min(device.power, 2),b=a*2");
    char small = 0;
    CHECK_FAILS(INVALID_PARAMETER, "must be 13", gpum_selection_split(context, "gpu.duration", 0, &small, &small, 1));
}
