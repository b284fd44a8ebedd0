// Real programs, on an X server.
#include "run/measured.hpp"

#include <iterator>
#include <span>
#include <sstream>

namespace {

const std::string primitives = "pipeline.input_primitives";
const std::string counts = "-m gpu.duration,pipeline.input_vertices,pipeline.input_primitives,pipeline.samples_passed ";

// Mesa's HUD counts each frame of the same run for itself. It starts at the first swap, and lags at the end.
void check_against_hud(const std::string& options, const std::string& program, size_t frames) {
    const Scratch hud;
    const Measured run(
        counts + options, program,
        "GALLIUM_HUD_PERIOD=0 GALLIUM_HUD=ia-vertices,ia-primitives,samples-passed GALLIUM_HUD_DUMP_DIR='" +
            hud.path("") + "'");
    INFO(run.outcome.err);
    CHECK(run.outcome.status == 0);
    CHECK(!run.is_cut_short);
    for (const auto& [file, column] : {std::pair<const char*, std::string>("ia_vertices", vertices),
                                       {"ia_primitives", primitives},
                                       {"samples_passed", samples}}) {
        std::istringstream lines(hud.read(file));
        const std::vector<uint64_t> theirs{std::istream_iterator<uint64_t>(lines), {}};
        std::vector<uint64_t> ours;
        for (const Row& row : run.rows.named("frame")) ours.push_back(row.value(column));
        INFO(file << ": " << Catch::Detail::stringify(theirs) << " and " << Catch::Detail::stringify(ours));
        REQUIRE(theirs.size() >= frames + 4);
        CHECK(theirs[4] > 0);
        CHECK(!std::ranges::search(ours, std::span(theirs).subspan(4, frames)).empty());
    }
}

} // namespace

TEST_CASE("vkcube draws 36 vertices and 12 primitives in each frame, with no validation message") {
    const Measured run(counts + "--per draw", "vkcube --validate --c 30");
    CHECK(run.outcome.status == 0);
    CHECK(!contains(run.outcome.out + run.outcome.err, "VUID"));
    REQUIRE(run.rows.frames.size() == 30);
    REQUIRE(run.rows.named("vkCmdDraw").size() == 30);
    CHECK(run.rows.named("vkCmdDraw").back().path.starts_with("frame/DrawBegin/"));
    for (const Row& row : run.rows.all) {
        CHECK(row.value(vertices) == 36);
        CHECK(row.value(primitives) == 12);
        CHECK(row.value(duration) > 0);
    }
    // With no layer below, the loader answers lookups differently.
    CHECK(Measured("--frames 5", "vkcube").rows.frames.size() == 5);
}

TEST_CASE("glxgears, which links GL and uses display lists, has the counts of Mesa's HUD") {
    check_against_hud("--frames 3000", "glxgears", 100);
}

TEST_CASE("glmark2, which loads GL with dlopen, has the counts of Mesa's HUD") {
    check_against_hud("", "glmark2 -s 128x128 -b shadow:nframes=40", 25);
}

TEST_CASE("Godot has the counts of Mesa's HUD") {
    const std::string godot = "godot3-runner --audio-driver Dummy --path '" GPUM_GODOT_PROJECT "' --video-driver ";
    const Scratch home;
    const std::string at_home = "env HOME='" + home.path("") + "' ";
    check_against_hud("", at_home + godot + GENERATE("GLES2", "GLES3"), 10);
}

TEST_CASE("glmark2 is followed through EGL and GLES, and when it never swaps") {
    const Measured run("--frames 20", "glmark2-es2 --off-screen -s 128x128 -b build");
    CHECK(run.values(19, duration) == Values{"frame=valid", "frame/framebuffer 1=valid"});
}

TEST_CASE("A GL program on zink is measured once, as GL") {
    const Measured run(counts + "--frames 10", "glxgears", "GALLIUM_DRIVER=zink MESA_LOADER_DRIVER_OVERRIDE=zink");
    CHECK(run.rows.all.size() == 10);
    CHECK(run.rows.all.back().value(vertices) > 0);
}
