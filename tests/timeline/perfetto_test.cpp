// Perfetto's own trace processor loads the exports.
#include "cli/run.hpp"
#include "timeline/specimen.hpp"

#include <nlohmann/json.hpp>

#include <map>
#include <sstream>

using nlohmann::json;

namespace {

void run_shell(const std::string& command) {
    INFO(command);
    REQUIRE(std::system(command.c_str()) == 0); // NOLINT(bugprone-command-processor)
}

struct Trace {
    // Each query's rows. It fails on any import error.
    std::vector<json> query(const std::string& ending, const std::vector<std::string>& queries) const {
        REQUIRE(run("export " + scratch.path("a.gpum") + " -o " + scratch.path("a" + ending)).status == 0);
        std::string command = GPUM_TRACE_QUERY " " + scratch.path("a" + ending) +
                              " \"select name from stats where value > 0 and severity != 'info'\"";
        for (const std::string& text : queries) command += " \"" + text + "\"";
        run_shell(command + " >" + scratch.path("rows"));
        std::vector<json> answers;
        std::istringstream lines(scratch.read("rows"));
        for (std::string line; std::getline(lines, line);) {
            if (line.starts_with('[')) answers.push_back(json::parse(line));
        }
        REQUIRE(answers.size() == queries.size() + 1);
        CHECK(answers.front().dump() == "[]");
        return {answers.begin() + 1, answers.end()};
    }

    Scratch scratch;
};

} // namespace

TEST_CASE_METHOD(Trace, "the demo's trace has its zones, GPU scopes, counters and arrows", "[.perfetto]") {
    run_shell(GPUM_RENDERER_FILE " " + scratch.path("a.gpum") + " >/dev/null");
    json terrain = json::array();
    json memory = json::array();
    std::istringstream lines(run("export " + scratch.path("a.gpum")).out);
    for (std::string text; std::getline(lines, text);) {
        const json line = json::parse(text);
        if (line.value("name", "") == "terrain")
            terrain.push_back({line.at("start_ns"), line.at("values").at("gpu.duration"), "24576"});
        if (line.at("type") == "sample")
            memory.push_back({line.at("start_ns"), line.at("values").at("process.resident_memory")});
    }
    // NOLINTBEGIN(bugprone-suspicious-missing-comma): long queries are wrapped
    const std::vector<json> answers = query(
        ".pftrace",
        {"select s.name, p.name, count(*) from slice s join slice p on s.parent_id = p.id group by 1, 2 order by 1",
         "select count(*) from slice s join slice p on s.parent_id = p.id where s.ts < p.ts or s.ts + s.dur > p.ts + "
         "p.dur",
         "select t.name, count(*) from gpu_slice s join gpu_track t on s.track_id = t.id group by 1 order by 1",
         "select ts, dur, extract_arg(arg_set_id, 'pipeline.input_vertices') from gpu_slice where name = 'terrain' "
         "order by ts",
         "select ts, value from counter c join process_counter_track t on c.track_id = t.id where name = "
         "'process.resident_memory'",
         "select count(*), min(value), max(value) from counter c join gpu_counter_track t on c.track_id = t.id where "
         "name = 'pipeline.input_vertices per frame'",
         "select thread_name, count(*) from (select s.name, t.name thread_name from slice s join thread_track k on "
         "s.track_id = k.id join thread t using (utid)) where name = 'record bloom' group by 1",
         "select a.name, b.name, count(*) from flow join slice a on slice_out = a.id join slice b on slice_in = b.id "
         "where a.ts <= b.ts group by 1, 2"});
    CHECK(answers[0] ==
          json::parse(
              R"([["cubes", "geometry", 60], ["record", "render", 60], ["scene", "frame", 60], ["submit", "render", 60],
        ["submit", "submit", 60], ["terrain", "geometry", 60], ["wait for the GPU", "render", 60]])"));
    // NOLINTEND(bugprone-suspicious-missing-comma)
    CHECK(answers[1].dump() == "[[0]]");
    CHECK(answers[2].dump() == R"([["Frames",120],["graphics",360]])");
    CHECK(terrain.size() == 60);
    CHECK(answers[3] == terrain);
    CHECK(!memory.empty());
    CHECK(answers[4] == memory);
    CHECK(answers[5].dump() == "[[120,67587,67587]]");
    CHECK(answers[6].dump() == R"([["worker 3",60]])");
    CHECK(answers[7].dump() == R"([["submit","submitted work",60]])");
}

TEST_CASE_METHOD(Trace, "both kinds of trace nest zones that share a time, and keep names as text", "[.perfetto]") {
    scratch.write("a.gpum", make_specimen());
    const std::vector<json> answers = query(
        GENERATE(".pftrace", ".json"),
        {"select name, ts, dur, depth from slice where ts < 5000 and ts != 2500 order by ts, depth",
         "select name, count(*) from slice group by name", "select value from counter where ts < 5000 order by value"});
    CHECK(
        answers[0] ==
        json::parse(
            R"([["begun earlier", 500, 0, 0], ["outer", 1000, 1125, 0], ["first", 1000, 500, 1], ["second", 1500, 625, 1],
        ["vendor", 3100, 100, 0], ["load", 4000, 500, 0], ["load", 4100, 500, 0], ["never ends", 4200, -1, 0]])"));
    std::map<std::string, int> counts;
    for (const json& row : answers[1]) counts[row[0]] = row[1];
    for (const auto& [given, shown] : awkward_names) CHECK(counts[shown] == 3);
    CHECK(answers[2].dump() == "[[-1234567],[1234.5]]");
}

TEST_CASE_METHOD(Trace, "a thousand open spans, and zones that cross, keep their durations", "[.perfetto]") {
    {
        const gpumetrics::Context context;
        const gpumetrics::Timeline timeline(context);
        gpumetrics::Capture capture(context, scratch.path("a.gpum").c_str());
        capture.add(timeline);
        record_at(1000, GPUM_EVENT_ZONE_BEGIN, "a");
        record_at(2000, GPUM_EVENT_ZONE_BEGIN, "b");
        record_at(3000, GPUM_EVENT_ZONE_END, "a");
        record_at(9000, GPUM_EVENT_ZONE_END, "b");
        for (int64_t i = 0; i < 2000; ++i)
            record_at(10'000 + (i * 1000), i < 1000 ? GPUM_EVENT_SPAN_BEGIN : GPUM_EVENT_SPAN_END, "job",
                      {.context_id = static_cast<uint64_t>(i % 1000)});
    }
    CHECK(query(GENERATE(".pftrace", ".json"), {"select name, dur, count(*) from slice group by 1, 2 order by 1, 2"})[0]
              .dump() == R"([["a",2000,1],["b",1000,1],["b",7000,1],["job",1000000,1000]])");
    CHECK(contains(run("export --format chrome " + scratch.path("a.gpum")).err, "Zones must nest"));
}
