#include "analysis/scripted.hpp"
#include "cli/run.hpp"

#include <cmath>
#include <random>

namespace {

using Passes = std::vector<Pass>;

Script always(const Passes& passes) {
    return [passes](uint32_t) { return passes; };
}

// Each time is off by up to that share.
Script jittered(const Passes& passes, double share, uint32_t seed) {
    return [passes, share, random = std::mt19937(seed)](uint32_t) mutable {
        Passes frame = passes;
        for (Pass& pass : frame) pass.ms *= std::uniform_real_distribution(1 - share, 1 + share)(random);
        return frame;
    };
}

struct Gate : Captures {
    int compare(const std::string& base, const std::string& candidate, const std::string& options = "") {
        last = run("compare " + base + " " + candidate + " --format markdown " + options);
        UNSCOPED_INFO(last.out << last.err);
        return last.status;
    }
    int compare(const Script& base, const Script& candidate, const char* metrics = "gpu.duration, engine:draws") {
        return compare(make(60, base, metrics), make(60, candidate, metrics));
    }
    [[nodiscard]] bool says(const std::string& text) const {
        UNSCOPED_INFO(last.out);
        return contains(last.out, text);
    }

    Outcome last;
};

Script every(uint32_t period, uint64_t usual, uint64_t peak, uint32_t phase = 0) {
    return [=](uint32_t frame) { return Passes{{"scene", 1, frame % period == phase ? peak : usual}}; };
}

uint64_t animated(uint32_t frame) { return 10'000 + ((frame * frame) % 977); }

} // namespace

TEST_CASE_METHOD(Gate, "a regression must exceed both margins") {
    const std::string base = make(300, always({{"shadows", 2}}));
    const std::string slower = make(300, always({{"shadows", 2.3}}));
    CHECK(compare(base, slower, "--relative 10% --absolute 0.05ms") == 1);
    CHECK(says("| **regression** | shadows | gpu.duration | 2.00 ms | 2.30 ms | +15.0% |"));
    CHECK(compare(base, slower, "--relative '15 %' --absolute 0") == 0);
    CHECK(compare(base, slower, "--relative 0 --absolute '300 us'") == 0);
    CHECK(compare(base, slower, "--relative 14.9% --absolute 299µs") == 1);
    CHECK(compare(slower, base) == 0);
    CHECK(says("| improvement | shadows |"));
    CHECK(compare(base, base, "--relative 0 --absolute 0") == 0);
    CHECK(compare(always({{"tiny", 0.010}}), always({{"tiny", 0.013}})) == 0);

    for (const char* margin :
         {"--relative 10", "--relative=-5%", "--relative nan%", "--absolute 50", "--absolute 5%"}) {
        CHECK(compare(base, base, margin) == 2);
        CHECK(contains(last.err, "such as"));
    }
}

TEST_CASE_METHOD(Gate, "noise neither raises an alarm nor hides a regression") {
    const std::string base = make(300, jittered({{"shadows", 2}}, 0.05, 1));
    CHECK(compare(base, make(300, jittered({{"shadows", 2.3}}, 0.05, 2))) == 1);
    CHECK(compare(base, make(300, jittered({{"shadows", 2}}, 0.05, 3)), "--relative 0 --absolute 0") == 0);
    CHECK(compare(base, make(300, [](uint32_t frame) { return Passes{{"shadows", frame == 150 ? 50.0 : 2}}; })) == 0);
    // Another program had the GPU for a while.
    CHECK(compare(base, make(300, [](uint32_t frame) { return Passes{{"shadows", frame < 180 ? 4.0 : 2}}; })) == 0);
    CHECK(says("| noisy | shadows |"));

    const auto flight = [](double cost) {
        return [cost](uint32_t frame) {
            return Passes{{"world", cost * (10 + (5 * std::sin(frame / 9.0)))},
                          {"probes", cost * (frame % 2 == 0 ? 1 : 4)}};
        };
    };
    CHECK(compare(flight(1), flight(1.2)) == 1);
    CHECK(says("**regression** | world |"));
    CHECK(says("**regression** | probes |"));
}

TEST_CASE_METHOD(Gate, "when every scope is slower, that is the machine's doing only for the CPU's times") {
    const auto scene = [](double machine, double bloom, uint32_t seed) {
        return jittered(
            {{"a", 400 * machine}, {"b", 300 * machine}, {"c", 200 * machine}, {"bloom", 100 * bloom * machine}}, 0.06,
            seed);
    };
    CHECK(compare(scene(1, 1, 1), scene(1.6, 1, 2), "gpu.duration") == 1);
    CHECK(compare(scene(1, 1, 1), scene(1.6, 1, 2), "cpu.duration") == 0);
    CHECK(says("busier machine"));
    CHECK(compare(scene(1, 1, 1), scene(1.6, 2, 2), "cpu.duration") == 1);
    CHECK(says("regression 1,"));
    CHECK(compare(scene(1, 1, 1), scene(3, 1, 2), "cpu.duration") == 1);
    const auto five = [](double ms, uint32_t seed) {
        return jittered({{"a", ms}, {"b", ms}, {"c", ms}, {"d", 200}, {"e", 200}}, 0.1, seed);
    };
    CHECK(compare(five(200, 1), five(480, 2), "cpu.duration") == 1);

    const auto interrupted = [](double ms, uint32_t seed) {
        return [ms, random = std::mt19937(seed)](uint32_t) mutable {
            return Passes{{"a", random() % 5 < 2 ? ms + 900 : ms}};
        };
    };
    CHECK(compare(interrupted(100, 1), interrupted(180, 1), "cpu.duration") == 0);
    CHECK(compare(interrupted(100, 1), interrupted(400, 1), "cpu.duration") == 1);
}

TEST_CASE_METHOD(Gate, "counts are exact where they repeat") {
    const Script base = [](uint32_t frame) { return Passes{{"scene", 1, frame == 0 ? 5U : 1000}}; };
    CHECK(compare(base, always({{"scene", 1, 1001}})) == 1);
    CHECK(says("| scene | engine:draws | 1,000 | 1,001 | +1 | exact |"));
    CHECK(compare(base, always({{"scene", 1, 999}})) == 0);
    CHECK(compare(base, always({{"scene", 1, 999}}), "engine:hits") == 1);
    CHECK(compare(base, always({{"scene", 1, 2000}}), "gpu.duration, engine:lights") == 0);
    CHECK(says("| changed | scene | engine:lights |"));
    CHECK(compare(base, [](uint32_t frame) { return Passes{{"scene", 1, frame % 4 == 0 ? 1001U : 1000}}; }) == 1);
    CHECK(says("worse in 15 of 60 frames"));
    CHECK(compare(always({{"scene", 1, 10}}), every(3, 9, 1000)) == 1);
    CHECK(says("| 10 | 339 | +329 | exact, worse in 20 of 60 frames, means shown |"));
}

TEST_CASE_METHOD(Gate, "a count that is worse in some frames fails, unless it may follow the clock") {
    CHECK(compare(every(4, 1, 10), every(4, 1, 1000)) == 1);
    CHECK(says("worse in 15 of 60 frames"));
    CHECK(compare(every(4, 1, 1000), every(4, 1, 10)) == 0);
    CHECK(compare(every(8, 1, 10), every(3, 1, 10)) == 1);
    CHECK(says("over a cycle of frames"));
    CHECK(compare(every(7, 1, 10), every(7, 1, 10, 3)) == 0);
    // A slower run reaches each step in an earlier frame.
    const auto steps = [](uint32_t length) {
        return [=](uint32_t frame) { return Passes{{"scene", 1, 100U + (frame / length)}}; };
    };
    CHECK(compare(steps(10), steps(9)) == 0);
}

TEST_CASE_METHOD(Gate, "every format says which counts were partial and not judged") {
    const std::string file = make(30, always({{"fog", 1}, {"fog", 1, GPUM_NO_VALUE}}));
    const std::string command = "compare " + file + " " + file + " --format ";
    for (const char* format : {"table", "markdown", "json", "junit"})
        CHECK(contains(run(command + format).out, "partial in both captures were not judged"));
}

TEST_CASE_METHOD(Gate, "counts that vary are exact only in a scene that repeats") {
    const auto scene = [](uint32_t ahead, double scale, uint64_t extra) {
        return [=](uint32_t frame) {
            const auto count = static_cast<uint64_t>(scale * static_cast<double>(animated(frame + ahead)));
            return Passes{{"shadows", 1, animated(frame + ahead)}, {"world", 1, count + extra}};
        };
    };
    CHECK(compare(scene(0, 1, 0), scene(0, 1, 36)) == 1);
    CHECK(says("by 36 in each frame"));
    CHECK(compare(scene(0, 1, 0), scene(0, 1.02, 0)) == 1);
    // The animation follows the clock.
    CHECK(compare(scene(0, 1, 0), scene(3, 1.02, 0)) == 0);
    CHECK(compare(scene(0, 1, 0), scene(3, 1.2, 0)) == 1);
}

TEST_CASE_METHOD(Gate, "scopes are matched by path and queue, and the worst comes first") {
    const Pass near{"near", 0, 0, {{"draw", 1}}};
    const Pass far{"far", 0, 0, {{"draw", 5}}};
    CHECK(compare(always({near, far, {"cull", 1}}), always({{"cull", 1, 1, {}, "compute"}, far, near})) == 0);
    CHECK_FALSE(says("vanished"));
    CHECK(compare(always({{"cull", 1}, {"cull", 5, 1, {}, "compute"}}),
                  always({{"cull", 4, 1, {}, "compute"}, {"cull", 2}})) == 1);
    CHECK(says("**regression** | cull \\[graphics\\] | gpu.duration | 1.00 ms | 2.00 ms"));
    CHECK(compare(always({{"a", 1}, {"b", 1}, {"c", 50}}), always({{"a", 2}, {"b", 3}, {"c", 50}})) == 1);
    CHECK(last.out.find("** | b |") < last.out.find("** | a |"));

    CHECK(compare(always({near, far}), always({near, {"fog", 0.01}})) == 0);
    CHECK(says("| vanished | far / draw | gpu.duration | 5.00 ms | - |"));
    CHECK(says("| new | fog | gpu.duration | - | 10.0 µs |"));
    CHECK_FALSE(says("improvement"));

    const auto numbered = [](uint32_t first, double ms) {
        return [=](uint32_t frame) {
            return Passes{{"frame " + std::to_string(first + frame), 50, 0, {{"fog", ms}}},
                          {std::string(frame + 1, 'x'), 1}};
        };
    };
    CHECK(compare(numbered(0, 2), numbered(500, 3)) == 1);
    CHECK(says("/ fog | gpu.duration | 2.00 ms | 3.00 ms |"));
    CHECK(says("| too_few | and 35 more |"));
}

TEST_CASE_METHOD(Gate, "streams are matched whatever their order, and a helper is not taken for the main one") {
    const auto with_helper = [&](bool is_helper_first, double ms, uint32_t helper_frames) {
        const std::string file = path();
        std::array<ScriptedGpu, 2> gpus;
        gpumetrics::Capture capture(gpus[0].context, file.c_str());
        for (ScriptedGpu& gpu : gpus) {
            const bool is_helper = is_helper_first == (&gpu == gpus.data());
            gpumetrics::Reader reader(gpu.session);
            gpu.play(is_helper ? helper_frames : 30, always({{is_helper ? "upload" : "scene", is_helper ? 0.1 : ms}}));
            while (const gpumetrics::Batch batch = reader.poll()) capture.add(batch);
        }
        capture.close();
        return file;
    };
    CHECK(compare(with_helper(true, 2, 2), with_helper(false, 2, 3)) == 0);
    CHECK(compare(with_helper(true, 2, 2), with_helper(false, 3, 0)) == 1);
    CHECK(compare(with_helper(true, 2, 30), with_helper(false, 2, 30)) == 0);
    CHECK_FALSE(says("vanished"));
    CHECK(compare(with_helper(true, 2, 40), with_helper(false, 3, 12)) == 1);
    CHECK(says(" (2): scene |"));
    CHECK(compare(with_helper(true, 2, 9), with_helper(true, 2, 0)) == 0);
    CHECK(compare(with_helper(true, 2, 10), with_helper(true, 2, 0)) == 2);
    CHECK(says("lacks a device or context that has 10 frames"));
}

TEST_CASE_METHOD(Gate, "what cannot be compared never passes, and every format says why") {
    const Script script = always({{"scene", 2}});
    const std::string base = make(30, script);
    const std::string bytes = contents_of(base);
    const auto check_refusal = [&](const std::string& from, const std::string& to, const char* reason) {
        CHECK(compare(from, to) == 2);
        CHECK(says(reason));
    };
    check_refusal(base, make(0, script), "new capture is empty");
    check_refusal(write(""), base, "is empty");
    check_refusal(base, path("absent"), "No such file");
    check_refusal(base, write(bytes.substr(0, bytes.size() - 5)), "cut short");
    check_refusal(write(bytes + "more"), base, "damaged");
    check_refusal(base, make(9, script), "too few frames: 9");
    check_refusal(base, make(30, always({{"menu", 2}})), "no scope in common");
    check_refusal(base, make(30, script, "gpu.duration"), "engine:draws is not selected");
    check_refusal(base, make(30, always({{"scene", 2, GPUM_NO_VALUE}})), "new: 0 valid, 30 undefined");
    check_refusal(base, make(30, [](uint32_t frame) { return Passes{{"scene", 2, frame < 12 ? 1 : GPUM_NO_VALUE}}; }),
                  "new: 12 valid, 18 undefined");
    check_refusal(make(30, script, "engine:lights"), make(30, script, "engine:lights"), "Nothing could be judged");

    for (const char* format : {"table", "json", "junit"}) {
        const Outcome outcome = run("compare " + base + " " + make(3, script) + " --format " + format);
        CHECK(outcome.status == 2);
        CHECK(contains(outcome.out, "too few frames"));
    }
    CHECK(run("compare " + base + " " + base + " >/dev/full").status == 2);
}

TEST_CASE_METHOD(Gate, "the demo's counts repeat, and it is not compared with another device", "[unsanitized]") {
    const std::string first = path();
    const std::string second = path();
    const std::string render = "'" GPUM_RENDERER_FILE "' ";
    const Outcome report = run("report " + first, render + first + " >&2 && " + render + second + " >&2 &&");
    CHECK(contains(report.out, "67,587"));
    CHECK(contains(report.out, "process.resident_memory"));
    // With margins that no time reaches.
    CHECK(compare(first, second, "--relative 100000%") == 0);
    CHECK(says("same 41."));
    CHECK(compare(first, make(30, always({{"scene", 2}}))) == 2);
    CHECK(says("The devices differ: the base has vulkan on llvmpipe"));
}

TEST_CASE_METHOD(Gate, "names stay text in a comparison") {
    const auto taking = [&](double ms) {
        Passes passes;
        for (const std::string& name : hostile_names) passes.push_back({name, ms});
        return make(10, always(passes), "gpu.duration");
    };
    const std::string files = taking(1) + " " + taking(2);
    CHECK(compare(files, "") == 1);
    CHECK(says(R"(two?lines?\| a \| \*b\* \[c\](d) @&#8203;e)"));
    CHECK_FALSE(says("<"));
    const std::string junit = run("compare --format junit " + files).out;
    CHECK(contains(junit, R"(tests="8" failures="7" errors="0" skipped="0")"));
    CHECK(contains(junit,
                   R"(name="&lt;img src=x onerror=&quot;document.title='owned'&quot;&gt; &amp; 'q': gpu.duration")"));
    CHECK(contains(junit, "?[2J??]]&gt;"));
    CHECK(contains(run("compare " + files).out, "?[2J??]]>"));
    const std::string json = run("compare --format json " + files).out;
    CHECK(contains(json, R"("result": "regression")"));
    CHECK(contains(json, R"("two\nlines)"));
}
