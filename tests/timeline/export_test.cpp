#include "cli/run.hpp"
#include "timeline/specimen.hpp"

#include <nlohmann/json.hpp>

#include <malloc.h>
#include <unistd.h>

#include <clocale>
#include <locale>
#include <map>
#include <sstream>

using nlohmann::json;

namespace {

std::vector<json> parse_lines(const std::string& text) {
    std::vector<json> lines;
    std::istringstream in(text);
    for (std::string line; std::getline(in, line);) lines.push_back(json::parse(line));
    return lines;
}

json find_line(const std::vector<json>& lines, const char* type, const std::string& name = "") {
    for (const json& line : lines) {
        if (line.at("type") == type && line.value("name", "") == name) return line;
    }
    FAIL("There is no " << type << " '" << name << "'");
    return {};
}

// By RFC 4180, with every line as long as the header.
std::vector<std::map<std::string, std::string>> parse_csv(const std::string& text) {
    std::vector<std::vector<std::string>> lines{{""}};
    bool is_quoted = false;
    for (size_t i = 0; i < text.size(); ++i) {
        std::string& field = lines.back().back();
        if (text[i] == '"' && is_quoted && text[i + 1] == '"') {
            field += text[i++];
        } else if (text[i] == '"') {
            REQUIRE((is_quoted ? text[i + 1] == ',' || text[i + 1] == '\n' : field.empty()));
            is_quoted = !is_quoted;
        } else if (is_quoted || (text[i] != ',' && text[i] != '\n')) {
            field += text[i];
        } else {
            (text[i] == ',' ? lines.back() : lines.emplace_back()).emplace_back();
        }
    }
    std::vector<std::map<std::string, std::string>> rows(lines.size() - 2);
    for (size_t row = 0; row < rows.size(); ++row) {
        REQUIRE(lines[row + 1].size() == lines[0].size());
        for (size_t column = 0; column < lines[0].size(); ++column)
            rows[row][lines[0][column]] = lines[row + 1][column];
    }
    return rows;
}

struct Exports {
    gpumetrics::Context context;
    std::string bytes = make_specimen();
    gpumetrics::File file = open_bytes(context, bytes);
    Scratch scratch;
};

size_t heap_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

} // namespace

TEST_CASE_METHOD(Exports, "JSON lines have every row and event, with names as text") {
    const std::vector<json> lines = parse_lines(export_of(file, GPUM_EXPORT_JSONL));
    CHECK(lines.front().at("properties").at("label") == "build \"7\"");
    CHECK(lines.back() == json::parse(R"({"type":"end","cut_short":false,"dropped_rows":0,"dropped_events":0})"));
    for (const auto& [given, shown] : awkward_names) {
        CHECK(find_line(lines, "scope", shown).at("path") == json{"frame", "scene", shown});
        CHECK(find_line(lines, "mark", shown).at("thread") == "=main, \"first\"");
    }
    const json scene = find_line(lines, "scope", "scene");
    const int64_t duration = scene.at("values").at("gpu.duration");
    CHECK(duration == scene.at("end_ns").get<int64_t>() - scene.at("start_ns").get<int64_t>());
    CHECK(scene.at("values").at("half") == static_cast<double>(duration) / 2);
    CHECK(scene.at("values").at("pipeline.input_vertices").is_null());
    CHECK(scene.at("status") == json{{"pipeline.input_vertices", "not_collected"}});
    CHECK(find_line(lines, "submit").at("thread_id") == getpid());
    CHECK(find_line(lines, "sample").at("values").at("simulated:device.power") == 120.5);

    const auto times_of = [&](const char* type, const char* name) {
        return json{find_line(lines, type, name).at("start_ns"), find_line(lines, type, name).at("end_ns")}.dump();
    };
    CHECK(times_of("zone", "second") == "[1500,2125]");
    CHECK(times_of("zone", "begun earlier") == "[null,500]");
    CHECK(times_of("zone", "never ends") == "[4200,null]");
    CHECK(times_of("span", "load") == "[4000,4500]");
    CHECK(find_line(lines, "zone", "second").at("context_id") == 5);
    CHECK(find_line(lines, "value", "integer").at("value") == -1'234'567);
    CHECK(find_line(lines, "buffer", "vendor").at("hex") == "00ff");
    json reals = json::array();
    for (const json& line : lines) {
        if (line.value("name", "") == "real") reals.push_back(line.at("value"));
    }
    CHECK(reals.dump() == "[1234.5,null]");
}

TEST_CASE_METHOD(Exports, "CSV has a column for each metric of any selection, and no formula") {
    std::map<std::string, std::map<std::string, std::string>> latest;
    for (const auto& row : parse_csv(export_of(file, GPUM_EXPORT_CSV)))
        latest[row.at("type") + " " + row.at("name")] = row;
    for (const auto& [given, shown] : awkward_names) {
        const std::string name = shown[0] == '=' ? "'" + shown : shown;
        CHECK(latest.at("scope " + name).at("path") == "frame/scene/" + shown);
        CHECK(latest.at("mark " + name).at("track") == "'=main, \"first\"");
    }
    const auto& scene = latest.at("scope scene");
    CHECK(std::stoll(scene.at("gpu.duration")) == std::stoll(scene.at("end_ns")) - std::stoll(scene.at("start_ns")));
    CHECK(std::stoll(scene.at("cpu.duration")) > 0);
    CHECK(scene.at("half").empty());
    CHECK(latest.at("sample sample").at("simulated:device.power") == "120.5");
    CHECK(latest.at("value integer").at("value") == "-1234567");
    CHECK(latest.at("value real").at("value").empty());
    CHECK(latest.at("zone second").at("tag") == "5");
    CHECK(latest.at("zone never ends").at("end_ns").empty());
}

TEST_CASE_METHOD(Exports, "Chrome's JSON keeps nanoseconds and names") {
    const json trace = json::parse(export_of(file, GPUM_EXPORT_CHROME));
    std::map<std::string, json> by_name;
    for (const json& event : trace.at("traceEvents"))
        by_name[event.at("ph").get<std::string>() + event.at("name").get<std::string>()] = event;
    for (const auto& [given, shown] : awkward_names)
        CHECK(by_name.count("X" + shown) + by_name.count("i" + shown) == 2);
    CHECK(by_name.at("Bsecond").at("ts") == 1.5);
    CHECK(by_name.at("Esecond").at("ts") == 2.125);
    CHECK(by_name.at("Bnever ends").at("ts") == 4.2);
    CHECK(by_name.at("Creal").at("args").at("value") == 1234.5);
}

TEST_CASE_METHOD(Exports, "a locale with decimal commas changes no byte, and is left as it was") {
    const std::string command = "localedef -i de_DE -f ISO-8859-1 " + scratch.path("de_DE");
    REQUIRE(std::system(command.c_str()) == 0); // NOLINT(bugprone-command-processor)
    setenv("LOCPATH", scratch.path("").c_str(), 1);
    std::vector<std::string> plain;
    for (gpum_export_format format = 0; format <= GPUM_EXPORT_CSV; ++format) plain.push_back(export_of(file, format));

    // A C++ locale from LOCPATH would leak, so its punctuation is made here.
    struct German : std::numpunct<char> {
        char do_decimal_point() const override { return ','; }
        char do_thousands_sep() const override { return '.'; }
        std::string do_grouping() const override { return "\3"; }
    };
    std::locale::global(std::locale(std::locale::classic(), new German));
    REQUIRE(std::setlocale(LC_ALL, "de_DE") != nullptr);
    const std::string before = std::to_string(1.5);
    std::vector<std::string> german;
    for (gpum_export_format format = 0; format <= GPUM_EXPORT_CSV; ++format) german.push_back(export_of(file, format));
    gpumetrics::Sampler sampler(gpumetrics::Source(context, {.name = "simulated"}),
                                {.metrics = "x=simulated:device.power*1.5"});
    gpumetrics::Reader reader(sampler);
    sampler.tick();
    const std::string after = std::to_string(1.5);
    std::locale::global(std::locale::classic());
    unsetenv("LOCPATH");

    CHECK((german == plain));
    CHECK(reader.poll().value(0, 0) == 180.75);
    CHECK(before == "1,500000");
    CHECK(after == before);
}

TEST_CASE_METHOD(Exports, "exporting ten times the events takes no more memory", "[unsanitized]") {
    std::map<gpum_export_format, std::vector<size_t>> peaks;
    for (const int zones : {100'000, 1'000'000}) {
        {
            const gpumetrics::Timeline timeline(context);
            gpumetrics::Capture capture(context, scratch.path("long.gpum").c_str());
            capture.add(timeline);
            for (int i = 0; i < zones; ++i) {
                GPUM_ZONE("zone");
                if (i % 50 == 0)
                    record("span", {.kind = i % 100 == 0 ? GPUM_EVENT_SPAN_BEGIN : GPUM_EVENT_SPAN_END,
                                    .context_id = 1U + (i / 100U)});
                if (i % 50'000 == 0) capture.flush();
            }
        }
        for (gpum_export_format format = 0; format <= GPUM_EXPORT_CSV; ++format) {
            const size_t before = heap_bytes();
            size_t peak = 0;
            const auto watch = [](void* most, const void* /*bytes*/, uint64_t /*size*/) {
                *static_cast<size_t*>(most) = std::max(*static_cast<size_t*>(most), heap_bytes());
                return 0;
            };
            gpumetrics::File(context, scratch.path("long.gpum").c_str())
                .export_as({.format = format, .output = {nullptr, watch, &peak}});
            peaks[format].push_back(peak - before);
        }
    }
    for (const auto& [format, both] : peaks) CHECK(both[1] < both[0] + 600'000);
}

TEST_CASE_METHOD(Exports, "the command exports, and says what is wrong with a file") {
    scratch.write("a.gpum", bytes);
    const std::string command = "export " + scratch.path("a.gpum");
    CHECK(run(command).out == export_of(file, GPUM_EXPORT_JSONL));
    CHECK(run(command + " --format ' Perfetto'").out == export_of(file, GPUM_EXPORT_PERFETTO));
    CHECK(run(command + " -o " + scratch.path("a.CSV")).status == 0);
    CHECK(scratch.read("a.CSV") == export_of(file, GPUM_EXPORT_CSV));

    const auto check_outcome = [](const Outcome& outcome, int status, const char* cause) {
        INFO(outcome.err);
        CHECK(outcome.status == status);
        CHECK(contains(outcome.err, cause));
    };
    check_outcome(run(command + " -o " + scratch.path("a.txt")), 2, "Give --format");
    check_outcome(run(command + " --format csv -o " + scratch.path("a.gpum")), 2, "the capture itself");
    check_outcome(run(command + " --format csv -o /dev/full"), 1, "No space left");
    check_outcome(run(command + " >/dev/full"), 1, "No space left");
    check_outcome(run("export " + scratch.path("a.CSV") + " -o " + scratch.path("b.json")), 2,
                  "not a gpumetrics capture");
    CHECK(scratch.names() == std::vector<std::string>{"a.CSV", "a.gpum"});

    scratch.write("a.gpum", bytes.substr(0, bytes.size() - 20));
    check_outcome(run(command), 0, "cut short");
    bytes[bytes.size() - 20] ^= 1;
    scratch.write("a.gpum", bytes);
    const Outcome damaged = run(command);
    check_outcome(damaged, 2, "is damaged");
    CHECK(parse_lines(damaged.out).back().at("cut_short") == true);
    CHECK(find_line(parse_lines(damaged.out), "zone", "outer").at("end_ns") == 2125);
}

TEST_CASE("the command samples into a capture, and keeps an old one if it cannot start") {
    const Scratch scratch;
    const std::string command = "sample --count 3 --period 2ms -o " + scratch.path("a.gpum") + " -m ";
    const std::vector<json> printed =
        parse_lines(run(command + "'simulated:device.*' --format jsonl --codec dense").out);
    const std::string old = scratch.read("a.gpum");
    CHECK(run(command + "nonsense").status == 2);
    CHECK((scratch.read("a.gpum") == old));

    std::vector<json> exported = parse_lines(run("export " + scratch.path("a.gpum")).out);
    std::erase_if(exported, [](const json& line) { return line.at("type") != "sample"; });
    REQUIRE(std::pair(printed.size(), exported.size()) == std::pair<size_t, size_t>(3, 3));
    for (size_t i = 0; i < 3; ++i) {
        for (const char* field : {"sample", "pass", "start_ns", "end_ns", "values", "status"})
            CHECK(exported[i].at(field) == printed[i].at(field));
    }
    const std::string pid = std::to_string(getpid());
    CHECK(run(command + "process.resident_memory --pid " + pid).out.empty());
    CHECK(parse_csv(run("export --format csv " + scratch.path("a.gpum")).out).at(0).at("process_id") == pid);
    CHECK(contains(run("sample -o " + scratch.path("a.csv")).err, "-o writes a capture"));
}
