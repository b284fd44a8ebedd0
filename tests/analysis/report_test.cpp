#include "analysis/scripted.hpp"
#include "cli/run.hpp"
#include "doubles/host_clock.hpp"

#include <cmath>
#include <filesystem>

namespace {

using Passes = std::vector<Pass>;

// With each run of spaces and line breaks as one space.
std::string words_of(const std::string& text) {
    std::string words;
    for (const char c : text) {
        if (c != ' ' && c != '\n') words += c;
        if ((c == ' ' || c == '\n') && !words.ends_with(' ')) words += ' ';
    }
    return words;
}

// The shadows take 1 to 101 ms.
Passes ramp(uint32_t frame) {
    return {{"scene", 0, 0, {{"shadows", 1.0 + frame, 1200}, {"light", 0.25}, {"light", 0.25}}}, {"post", 0.004}};
}

Passes hostile(uint32_t /*frame*/) {
    Passes passes;
    for (const std::string& name : hostile_names) passes.push_back({name, 1});
    return passes;
}

} // namespace

TEST_CASE("a series has each frame of the window, with its status") {
    ScriptedGpu gpu;
    gpumetrics::Reader reader(gpu.session);
    gpumetrics::Stats stats(gpu.context, {.window_frames = 4});
    auto none = gpumetrics::sized<gpum_series>();
    CHECK(gpum_stats_get_series(stats, 0, 0, &none) == GPUM_NOT_READY);
    gpu.play(11, [](uint32_t frame) {
        skip_time(std::chrono::seconds(100));
        if (frame == 8) return Passes{{"other", 1}};
        return Passes{{"a", 1.0 * frame, frame == 9 ? GPUM_NO_VALUE : frame}, {"a", 1}};
    });
    stats.add_all(reader);
    REQUIRE(stats.snapshot().names[1] == std::string("a"));

    const gpum_series times = stats.series(1, 0);
    CHECK(std::vector(times.frames, times.frames + times.count) == std::vector<uint64_t>{7, 9, 10});
    CHECK(std::vector(times.values, times.values + times.count) == std::vector{8e6, 10e6, 11e6});
    CHECK(times.summary->median == 10e6);
    CHECK(times.summary->last == 11e6);
    const gpum_series draws = stats.series(1, 1);
    CHECK(draws.statuses[1] == GPUM_STATUS_PARTIAL);
    CHECK(std::isnan(draws.values[1]));
    CHECK(draws.summary->count == 2);
    CHECK(stats.series(1, GPUM_SERIES_CALLS).summary->mean == 2);
    CHECK(stats.series(0, GPUM_SERIES_BUSY).summary->max == 11e6);
    CHECK(stats.series(0, GPUM_SERIES_INTERVAL).count == 3);
    CHECK(stats.series(0, GPUM_SERIES_INTERVAL).summary->median == Approx(100e9).epsilon(0.05));
    CHECK(result_of([&] { return stats.series(3, 0); }) == GPUM_ERROR_INVALID_PARAMETER);
    CHECK(result_of([&] { return stats.series(1, GPUM_NO_INDEX); }) == GPUM_ERROR_INVALID_PARAMETER);
    CHECK(result_of([&] { return stats.series(1, GPUM_SERIES_INTERVAL); }) == GPUM_ERROR_INVALID_PARAMETER);
    CHECK(result_of([&] { return gpumetrics::Stats(gpu.context, {.flags = 4}); }) == GPUM_ERROR_INVALID_PARAMETER);
}

TEST_CASE_METHOD(Captures, "a report has each scope's statistics, in every format") {
    const std::string file = make(101, ramp);
    const Outcome table = run("report " + file);
    INFO(table.out << table.err);
    CHECK(table.status == 0);
    CHECK(contains(table.out, "\n    shadows "));
    CHECK(contains(words_of(table.out), " shadows 101 1 51.0 ms 51.0 ms 1.00 ms 96.0 ms 100 ms 101 ms 99.0% "));
    CHECK(contains(words_of(table.out), " light 101 2 500 µs "));
    CHECK(contains(words_of(table.out), " frame 1,203 scene 1,202 shadows 1,200 light 2 post 1 "));
    CHECK(contains(table.out, "frame interval"));
    CHECK(contains(table.out, "scene / shadows: 101 ms"));

    CHECK(contains(
        run("report --format csv " + file).out,
        "\n0,session,,shadows,frame/scene/"
        "shadows,graphics,101,1,gpu.duration,ns,101,51000000,51000000,1000000,96000000,100000000,101000000,\n"));
    CHECK(contains(
        run("report --format jsonl " + file).out,
        R"("path":["frame","post"],"queue":"graphics","frames":101,"calls":1,"metric":"gpu.duration","unit":"ns","count":101,"median":4000,)"));
    CHECK(contains(words_of(run("report --format json " + file).out),
                   R"("worst_frames": [ { "frame": 100, "time_ns": 101504000,)"));
}

TEST_CASE_METHOD(Captures, "a value that was not measured shows its status") {
    const std::string file = make(20, [](uint32_t frame) {
        return Passes{{"never", 1, GPUM_NO_VALUE}, {"sometimes", 1, frame % 4 == 0 ? GPUM_NO_VALUE : 7}};
    });
    const std::string table = words_of(run("report " + file).out);
    INFO(table);
    CHECK(contains(table, " never undefined sometimes *7 * Values left out, 5 undefined: engine:draws "));
    CHECK(contains(run("report --format csv " + file).out, ",engine:draws,draws,0,,,,,,,20 undefined\n"));
    CHECK(contains(run("report --format jsonl " + file).out, R"("max":null,"status":{"undefined":20}})"));
}

TEST_CASE_METHOD(Captures, "a report keeps queues apart, and has the metrics of every selection") {
    const std::string file = path();
    ScriptedGpu gpu;
    gpumetrics::Reader reader(gpu.session);
    gpumetrics::Capture capture(gpu.context, file.c_str());
    const Script script = [](uint32_t) {
        return Passes{{"cull", 0, 0, {{"sort", 1}}}, {"cull", 0, 0, {{"sort", 3}}, "compute"}};
    };
    gpu.play(5, script);
    gpu.session.select("gpu.duration, engine:hits");
    gpu.play(5, script);
    while (const gpumetrics::Batch batch = reader.poll()) capture.add(batch);
    capture.close();

    const std::string csv = run("report --format csv " + file).out;
    INFO(csv);
    CHECK(contains(csv, "frame/cull/sort,graphics,10,1,gpu.duration,ns,10,1000000,"));
    CHECK(contains(csv, "frame/cull/sort,compute,10,1,gpu.duration,ns,10,3000000,"));
    CHECK(contains(csv, "frame/cull/sort,compute,10,1,engine:draws,draws,5,1,"));
    CHECK(contains(csv, "frame/cull/sort,compute,10,1,engine:hits,hits,5,1,"));
}

TEST_CASE_METHOD(Captures, "names stay text in a report") {
    const std::string file = make(3, hostile);
    const std::string table = run("report " + file).out;
    CHECK(contains(table, "two?lines?| a"));
    CHECK(contains(table, "?[2J??]]>"));
    CHECK(contains(run("report --format csv " + file).out, ",'=cmd|"));
    const std::string page = run("report --html - " + file).out;
    CHECK(contains(page, "owned"));
    CHECK_FALSE(contains(page, "<script>document"));
    CHECK_FALSE(contains(page, "<img"));
    CHECK_FALSE(contains(page, "<!--"));
}

TEST_CASE_METHOD(Captures, "with very many scopes, the table and the page keep to the costliest") {
    Pass pass{"pass"};
    for (int i = 0; i < 700; ++i) pass.children.push_back({"draw " + std::to_string(i), i == 650 ? 9.0 : 1});
    const std::string file = make(8, [&](uint32_t) { return Passes{pass}; }, "gpu.duration");
    const std::string table = run("report --html " + path("a.html") + " " + file).out;
    CHECK(contains(table, "\n    draw 650 "));
    CHECK(contains(table, "the costliest 100 of 702 scopes"));
    CHECK(contents_of(path("a.html")).size() < 400'000);
    CHECK(contains(run("report --format csv " + file).out, "frame/pass/draw 699,"));
}

TEST_CASE_METHOD(Captures, "labels with the frame's number are taken together, and other numbers are kept") {
    const std::string file = make(
        20,
        [](uint32_t frame) {
            Pass pass{"Frame " + std::to_string(995 + frame)};
            for (int i = 0; i < 8; ++i) pass.children.push_back({"mip " + std::to_string(i), 1.0 + i});
            return Passes{pass};
        },
        "gpu.duration");
    const std::string table = words_of(run("report " + file).out);
    INFO(table);
    CHECK(contains(table, " Frame # 20 1 36.0 ms "));
    CHECK(contains(table, " mip 7 20 1 8.00 ms "));
}

TEST_CASE_METHOD(Captures, "one context's numbered labels do not merge another's") {
    const std::string file = path();
    std::array<ScriptedGpu, 2> gpus;
    gpumetrics::Capture capture(gpus[0].context, file.c_str());
    const auto record = [&](ScriptedGpu& gpu, const Script& script) {
        gpumetrics::Reader reader(gpu.session);
        gpu.play(20, script);
        while (const gpumetrics::Batch batch = reader.poll()) capture.add(batch);
    };
    record(gpus[0], [](uint32_t) { return Passes{{"cascade 0", 1}, {"cascade 1", 2}}; });
    record(gpus[1], [](uint32_t frame) { return Passes{{"cascade " + std::to_string(frame), 5}}; });
    capture.close();
    const std::string table = words_of(run("report " + file).out);
    INFO(table);
    CHECK(contains(table, " cascade 1 20 1 2.00 ms "));
    CHECK(contains(table, " cascade # 20 1 5.00 ms "));
}

TEST_CASE_METHOD(Captures, "a report says what is wrong with a capture, and destroys nothing") {
    const std::string file = make(30, ramp);
    const std::string bytes = contents_of(file);
    const Outcome cut = run("report " + write(bytes.substr(0, bytes.size() - 5)));
    CHECK(cut.status == 0);
    CHECK(contains(cut.err, "cut short"));
    CHECK(contains(cut.out, "30 frames"));

    const std::string old_page = write("the old page");
    const auto check_refusal = [&](const std::string& arguments, const char* cause) {
        const Outcome outcome = run("report " + arguments);
        INFO(arguments << ": " << outcome.err);
        CHECK(outcome.status == 2);
        CHECK(contains(outcome.err, cause));
        CHECK(contents_of(old_page) == "the old page");
        CHECK(contents_of(file) == bytes);
    };
    check_refusal(path("absent") + " --html " + old_page, "No such file");
    check_refusal(write("some text") + " --html " + old_page, "not a gpumetrics capture");
    check_refusal(write(bytes + "more") + " --html " + old_page, "damaged");
    check_refusal(make(0, ramp) + " --html " + old_page, "no measured frame");
    std::filesystem::create_symlink(file, path("link"));
    check_refusal(file + " --html " + path("link"), "the capture itself");
    check_refusal(file + " --html " + path("absent/a.html"), "No such file");
    check_refusal(file + " --html /dev/full", "No space");
    CHECK(run("report " + file + " --html " + old_page, "trap '' XFSZ; ulimit -f 8;").status == 2);
    CHECK(contents_of(old_page) == "the old page");
    CHECK(run("report " + file + " --html " + old_page).status == 0);
    CHECK(contents_of(old_page).starts_with("<!DOCTYPE html>"));
}

TEST_CASE_METHOD(Captures, "the page works in a browser", "[.][browser]") {
    const std::string file = make(6000, [](uint32_t frame) {
        Passes passes = hostile(frame);
        passes.push_back({"scene", 0, 0, {{"shadows", frame == 4321 ? 500.0 : 2}, {"uncounted", 1, GPUM_NO_VALUE}}});
        return passes;
    });
    const std::string page = run("report --html - " + file).out;
    CHECK(page.size() < 300'000);

    const std::string junit = run("compare --format junit " + file + " " + file + " | base64 -w0").out;
    const size_t body = page.find("<body>");
    const std::string probed = page.substr(0, body) + "<script>" + contents_of(GPUM_PROBE_FILE) + "\nconst junit = '" +
                               junit + "';</script>" + page.substr(body);
    std::filesystem::rename(write(probed), path("page.html"));
    const Outcome browser = run("--version", "timeout -s KILL 120 chromium --headless --no-sandbox --disable-gpu "
                                             "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
                                             "--window-size=500,900 --user-data-dir=" +
                                                 path("profile") + " --dump-dom file://" + path("page.html") + " &&");
    INFO(browser.err);
    REQUIRE(browser.status == 0);
    const size_t start = browser.out.rfind("<pre>");
    REQUIRE(start != std::string::npos);
    CHECK(browser.out.substr(start, browser.out.rfind("</pre>") - start) ==
          "<pre>errors: 0\nrequests: 0\ninjected: false\nwider than the window: false\nbroken shapes: 0\n"
          "GPU time: 9.00 ms\nspike in the plot: true\nworst frame: 4321 507 ms, 500 ms scene / shadows\n"
          "names as text: true\nstatus: undefined\nchosen: scene / shadows\n"
          "pointed at: worst 500 ms at 4321\nfirst by max: frame,scene,shadows\nJUnit names as text: true");
}
