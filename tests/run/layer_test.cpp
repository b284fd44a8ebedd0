// The Vulkan layer, on a scripted program. Each submit is a frame.
#include "run/measured.hpp"

#include <random>

namespace {

const std::string pass = "/render pass 16x16";

bool has_statistics() { return std::string_view(std::getenv("GPUM_TEST_DRIVER")) != "swiftshader"; }

// A valid script whose labels pay no heed to passes or command buffers, and the triangles that each label has.
struct RandomScript {
    RandomScript(uint32_t seed, int frames) : random(seed) {
        for (int frame = 0; frame < frames; ++frame) {
            triangles.emplace_back();
            text += " [1 fill ]";
            for (uint32_t buffers = 1 + pick(3); buffers > 0; --buffers) {
                text += pick(2) == 0 ? " [1" : " [";
                for (uint32_t passes = pick(4); passes > 0; --passes) add_pass();
                add_labels(buffers == 1 ? 0 : 4);
                text += " ]";
            }
            text += pick(2) == 0 ? " submit" : " submit2";
        }
    }

    uint32_t pick(uint32_t choices) { return static_cast<uint32_t>(random() % choices); }

    void add_labels(size_t most, size_t fewest = 0) {
        for (uint32_t steps = pick(4); steps > 0 || open.size() > most; steps -= steps > 0 ? 1 : 0) {
            if (open.size() < most && pick(2) == 0) {
                open.push_back((open.empty() ? "" : open.back()) + "/l" + std::to_string(++labels));
                text += " +l" + std::to_string(labels);
            } else if (open.size() > fewest) {
                open.pop_back();
                text += " -";
            }
        }
    }

    void add_draws(size_t fewest) {
        for (uint32_t draws = 1 + pick(3); draws > 0; --draws) {
            add_labels(fewest + 4, fewest);
            const uint32_t count = 1 + pick(5);
            text += " d" + std::to_string(count);
            triangles.back()[""] += count;
            for (const std::string& path : open) triangles.back()[path] += count;
        }
    }

    void add_pass() {
        add_labels(4);
        const bool has_secondaries = pick(3) == 0;
        text += std::string(" pass:") + (pick(2) == 0 ? "c" : "") + (has_secondaries ? "s {" : "");
        const size_t outer = open.size();
        add_draws(has_secondaries ? outer : 0);
        has_secondaries ? add_labels(outer, outer) : add_labels(4);
        text += has_secondaries ? " } end" : " end";
    }

    std::minstd_rand random;
    std::string text;
    std::vector<std::string> open;
    int labels = 0;
    std::vector<std::map<std::string, uint64_t>> triangles; // By frame, and by path without its passes.
};

std::string labels_of(std::string path) {
    for (size_t at = 0; (at = path.find(pass)) != std::string::npos;) path.erase(at, pass.size());
    return path.substr(std::string("frame").size());
}

} // namespace

TEST_CASE("Labels, passes and secondaries nest with inclusive counts, and the frame has work outside them") {
    const std::string script = "[1 dispatch +scene +shadows pass:c d1 end - +lit pass +near d2 - d3 end "
                               "pass:s { +far d4 - d5 } end - - pass d6 end ] submit";
    const Undisturbed run(counting + "-m pipeline.compute_invocations,pipeline.samples_passed@exclusive",
                          vulkan_subject(script));
    CHECK(!contains(run.outcome.out, "validation"));
    const std::string lit = "frame/scene/lit";
    CHECK(run.values(0, samples) == Values{"frame=21", "frame" + pass + "=6", "frame/scene=15", lit + "=14",
                                           lit + pass + "=5", lit + pass + "=9", lit + pass + "/far=4",
                                           lit + pass + "/near=2", "frame/scene/shadows=1",
                                           "frame/scene/shadows" + pass + "=1"});
    CHECK(run.rows.only("scene").value("pipeline.samples_passed@exclusive") == 0);
    CHECK(run.rows.only("lit").value(duration) < run.rows.only("scene").value(duration));
    // Neighbours with nothing between them share a timestamp, and a barrier is something.
    CHECK(run.rows.only("lit").start_ns == run.rows.only("shadows").end_ns);
    CHECK(run.rows.only("lit").start_ns < run.rows.named(pass.substr(1)).at(1).start_ns);
    CHECK(run.rows.only("lit").parent == run.rows.only("scene").id);
    if (!has_statistics()) return;
    CHECK(run.rows.only("scene").value(vertices) == 45);
    CHECK(run.rows.named("frame").front().value("pipeline.compute_invocations") == 256);
    CHECK(run.rows.only("scene").value("pipeline.compute_invocations") == 0);
}

TEST_CASE("--per chooses the finest scopes") {
    const std::string program = vulkan_subject("[1 +a dispatch pass d1 d2 end - ] submit");
    CHECK(Undisturbed(counting + "--per frame", program).values(0, samples) == Values{"frame=3"});
    const Undisturbed run(counting + "--per draw", program);
    const std::string draw = "frame/a" + pass + "/vkCmdDraw=";
    CHECK(run.values(0, samples) ==
          Values{"frame=3", "frame/a=3", "frame/a" + pass + "=3", draw + "1", draw + "2", "frame/a/vkCmdDispatch=0"});
    CHECK(run.rows.named("vkCmdDraw").back().boundary == GPUM_BOUNDARY_DRAW);
    CHECK(run.rows.named("vkCmdDraw").back().index == 2);
}

TEST_CASE("A label that spans command buffers, or is on the queue, gets one row with all its work") {
    const std::string script = "q+level [1 pass d1 end +scene +a pass d2 end ] [ pass d3 end - ] [ +b pass d4 end - ] "
                               "[1 - pass d5 end ] submit "
                               "q- [1 pass d6 end ] submit";
    const Undisturbed run(counting + "-m gpu.duration@exclusive", vulkan_subject(script));
    const std::string scene = "frame/level/scene";
    CHECK(run.values(0, samples) == Values{"frame=15", "frame/level=15", "frame/level" + pass + "=1",
                                           "frame/level" + pass + "=5", scene + "=9", scene + "/a=5",
                                           scene + "/a" + pass + "=2", scene + "/a" + pass + "=3", scene + "/b=4",
                                           scene + "/b" + pass + "=4"});
    CHECK(run.values(1, samples) == Values{"frame=6", "frame" + pass + "=6"});
    CHECK(run.rows.only("a").end_ns <= run.rows.only("b").start_ns);
    CHECK(run.rows.only("scene").value("gpu.duration@exclusive") <=
          run.rows.only("scene").value(duration) - run.rows.only("b").value(duration));

    const Undisturbed by_frame("-m pipeline.samples_passed@frame", vulkan_subject(script));
    CHECK(by_frame.values(0, samples).front() == "frame=15");
}

// Mesa 22 crashes, with no layer, on a label that begins after one of an earlier command buffer has ended.
TEST_CASE("Labels that cross passes and command buffers at random have the counts that the program drew in them",
          "[new-mesa]") {
    const RandomScript script(GENERATE(1U, 2U), 40);
    const Undisturbed run(counting, vulkan_subject(script.text));
    for (size_t frame = 0; frame < script.triangles.size(); ++frame) {
        std::map<std::string, uint64_t> found;
        for (const Row& row : run.rows.all) {
            if (row.frame != frame || row.name.starts_with("render pass") || row.bits(samples) == 0) continue;
            CHECK(found.try_emplace(labels_of(row.path), row.value(samples)).second);
        }
        REQUIRE(found == script.triangles[frame]);
    }
}

TEST_CASE("Unbalanced labels disturb nothing, and paths stay the same from frame to frame") {
    const Undisturbed run(counting,
                          vulkan_subject("[1 - - fill ] submit" + repeated("[1 +leak +a pass d1 end - ] submit", 80)));
    CHECK(run.values(80, samples) == Values{"frame=1", "frame/leak=1", "frame/leak/a=1", "frame/leak/a" + pass + "=1"});
}

TEST_CASE("A reused command buffer is measured in each run, under the labels of that run") {
    const Undisturbed run(
        counting,
        vulkan_subject(
            "[1 fill ] submit [s +a pass d2 end - ] submit q+q again again again submit2 q- again again submit"));
    CHECK(!contains(run.outcome.out, "validation"));
    CHECK(run.values(1, samples) == Values{"frame=2", "frame/a=2", "frame/a" + pass + "=2"});
    CHECK(run.values(2, samples).size() == 8);
    CHECK(run.rows.only("q").value(samples) == 6);
    CHECK(run.values(3, samples).front() == "frame=4");
}

TEST_CASE("Multiview passes count every view, and scopes in them leave their neighbours alone") {
    const Undisturbed run(
        counting,
        vulkan_subject("[1 +a pass:v +b d1 - +c d2 - end pass:cvs { +d d3 - } end - +e pass d4 end - ] submit"));
    CHECK(!contains(run.outcome.out, "validation"));
    for (const auto& [name, expected] : {std::pair("a", 12), {"b", 2}, {"c", 4}, {"d", 6}, {"e", 4}}) {
        CHECK(run.rows.only(name).value(samples) == static_cast<uint64_t>(expected));
        CHECK(run.rows.only(name).status(duration) == "valid");
    }
}

TEST_CASE("A pass that is suspended and resumed, in one command buffer or several, is timed and counted") {
    const Undisturbed run(
        counting,
        vulkan_subject("[1 +a pass:u d1 end pass:ru d2 end ] [1 +b pass:ru d3 end - ] [1 pass:r d4 end - ] submit"));
    CHECK(!contains(run.outcome.out, "validation"));
    CHECK(run.rows.only("a").value(samples) == 10);
    CHECK(run.rows.only("b").value(samples) == 3);
    for (const Row& row : run.rows.all) CHECK(row.status(duration) == "valid");

    const Undisturbed twice(counting,
                            vulkan_subject("[ pass:u d1 end ] [s pass:ru d1 end ] again [ pass:r d1 end ] submit"));
    CHECK(contains(twice.outcome.err, "are left out"));
}

TEST_CASE("The program's own queries give its own results, and cost only the counts of that kind around them",
          "[statistics]") {
    const Undisturbed run(counting, vulkan_subject("[1 +a stats +b pass d2 end - /stats - +c ?samples pass d1 samples "
                                                   "d3 /samples end - +d pass d4 end - ] submit"));
    CHECK(!contains(run.outcome.out, "validation"));
    CHECK(contains(run.outcome.out, "query 6\nquery 3\n"));
    CHECK(run.values(0) == Values{"frame=partial", "frame/a=partial", "frame/a/b=partial",
                                  "frame/a/b" + pass + "=partial", "frame/c=12", "frame/c" + pass + "=12", "frame/d=12",
                                  "frame/d" + pass + "=12"});
    CHECK(run.rows.only("b").value(samples) == 2);
    CHECK(run.rows.only("c").status(samples) == "partial");
    for (const Row& row : run.rows.all) CHECK(row.status(duration) == "valid");
}

TEST_CASE("A secondary that may run twice holds no query, and its scopes say so") {
    const Undisturbed run(counting, vulkan_subject("[1 +a pass:s {s +b d1 - }} end - +c pass d2 end - ] submit"));
    CHECK(!contains(run.outcome.out, "validation"));
    CHECK(run.values(0, samples) == Values{"frame=partial", "frame/a=partial", "frame/a" + pass + "=partial",
                                           "frame/a" + pass + "/b=unsupported", "frame/a" + pass + "/b=unsupported",
                                           "frame/c=2", "frame/c" + pass + "=2"});
    CHECK(run.rows.only("a").status(duration) == "valid");
    CHECK(contains(run.outcome.err, "SIMULTANEOUS_USE"));
}

TEST_CASE("Mesh draws are never under vertex statistics", "[statistics][new-mesa]") {
    const Undisturbed run(counting + "-m pipeline.mesh_invocations",
                          vulkan_subject(repeated("[1 pass mesh end ] submit", 2)));
    CHECK(!contains(run.outcome.out, "validation"));
    CHECK(run.values(0).front() == "frame=partial");
    CHECK(run.values(1).front() == "frame=unsupported");
    CHECK(run.rows.named("frame").at(1).value("pipeline.mesh_invocations") > 0);
}

TEST_CASE("Two devices are two sessions of one capture") {
    const Undisturbed run(counting,
                          vulkan_subject("[1 +a pass d1 end device [1 +b pass d2 end - ] submit device - ] submit"));
    CHECK(run.rows.only("a").value(samples) == 1);
    CHECK(run.rows.only("b").value(samples) == 2);
    CHECK(run.rows.only("b").path == "frame/b");
}

TEST_CASE("Each of 20,000 draws in a frame has its row", "[unsanitized]") {
    const Undisturbed run("-m pipeline.samples_passed --per draw", vulkan_subject("[1 pass x20000 end ] submit"));
    const std::vector<Row> draws = run.rows.named("vkCmdDraw");
    CHECK(std::ranges::count_if(draws, [](const Row& row) { return row.value(samples) == 1; }) == 20'000);
    CHECK(run.values(0, samples).front() == "frame=20000");
}

TEST_CASE("The layer works alone, from the environment") {
    const Scratch scratch;
    const std::string program = "cd '" + scratch.path("") +
                                "' && VK_INSTANCE_LAYERS=VK_LAYER_GPUMETRICS_capture "
                                "VK_LAYER_PATH=\"" GPUM_LAYER_DIR
                                ":${VK_LAYER_PATH:-/usr/share/vulkan/explicit_layer.d}\" ";
    const std::string subject = " " + vulkan_subject(repeated("[1 pass d1 end ] submit", 5));
    const Outcome wrong = run_shell(program + "GPUMETRICS_FRAMES=ten" + subject);
    CHECK(contains(wrong.err, "GPUMETRICS_FRAMES is 'ten'"));
    CHECK(contains(wrong.out, "picture"));
    CHECK(scratch.names().empty());

    CHECK(run_shell(program + "GPUMETRICS_PER=' Frame' GPUMETRICS_FRAMES=3" + subject).status == 0);
    const gpumetrics::Context context;
    Rows rows;
    rows.take_from(gpumetrics::File(context, scratch.path("vulkan_subject.gpum").c_str()));
    CHECK(rows.all.size() == 3);
}
