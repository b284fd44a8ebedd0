#include "cli/run.hpp"

#include <nlohmann/json.hpp>

#include <sstream>

using nlohmann::json;

namespace {

// RFC 4180, with nothing forgiven.
std::vector<std::vector<std::string>> parse_csv(const std::string& text) {
    std::vector<std::vector<std::string>> rows(1, {""});
    bool is_quoted = false;
    for (size_t i = 0; i < text.size(); ++i) {
        std::string& field = rows.back().back();
        if (text[i] == '"' && is_quoted && text[i + 1] == '"') {
            field += text[++i];
        } else if (text[i] == '"') {
            REQUIRE((is_quoted ? text[i + 1] == ',' || text[i + 1] == '\n' : field.empty()));
            is_quoted = !is_quoted;
        } else if (!is_quoted && text[i] == ',') {
            rows.back().emplace_back();
        } else if (!is_quoted && text[i] == '\n') {
            rows.push_back({""});
        } else {
            field += text[i];
        }
    }
    rows.pop_back();
    return rows;
}

constexpr const char* with_null_driver = "LD_LIBRARY_PATH='" GPUM_NULL_LOADER_DIR "'";

} // namespace

TEST_CASE("doctor shows the devices and every source") {
    const json report = run_json("doctor");
    CHECK(contains(report["devices"][0]["name"].get<std::string>(), "llvmpipe"));
    CHECK(field_of(report["sources"], "name") ==
          std::vector<std::string>{"vulkan", "vulkan.counters", "opengl", "opengl.intel", "opengl.amd", "nvidia.nvml",
                                   "nvidia.range", "nvidia.pm", "nvidia.activity", "drm", "intel.md", "intel.ze",
                                   "powervr", "process", "derived"});
    // Both APIs see the one software renderer.
    CHECK(report["devices"].size() == 1);
    for (const json& source : report["sources"]) {
        const bool is_vendors = contains(source.at("name").get<std::string>(), ".") || source.at("name") == "drm" ||
                                source.at("name") == "powervr";
        CHECK(source.at("available") == !is_vendors);
        CHECK(source.at("reason").is_null() == !is_vendors);
    }
    const Outcome table = run("doctor");
    CHECK(contains(table.out, "llvmpipe"));
    CHECK(table.err.empty());
}

TEST_CASE("doctor says why Vulkan cannot start, and what to do") {
    const auto [setting, state, remedy] = GENERATE(table<std::string, std::string, std::string>({
        {"VK_ICD_FILENAMES=/nonexistent.json", "no_device", "mesa-vulkan-drivers"},
        {"LD_LIBRARY_PATH='" GPUM_BROKEN_LOADER_DIR "'", "no_library", "libvulkan1"},
        {"GPUMETRICS_DISABLE=VULKAN,opengl,derived", "disabled", "GPUMETRICS_DISABLE"},
    }));
    const std::string environment = "GPUMETRICS_DISABLE=opengl,derived " + setting;
    const json report = run_json("doctor", environment);
    const json& vulkan = report["sources"][0];
    CHECK(report["devices"].empty());
    CHECK(vulkan["available"] == false);
    CHECK(vulkan["state"] == state);
    CHECK(contains(vulkan["remedy"].get<std::string>(), remedy));
    CHECK(contains(run("doctor", environment).out, vulkan["reason"].get<std::string>()));

    CHECK(field_of(run_json("list", environment), "source") == std::vector<std::string>(5, "process"));
    for (const char* command : {"list --source vulkan", "describe gpu.duration", "describe vulkan:gpu.duration"}) {
        const Outcome outcome = run(command, environment);
        CHECK(outcome.status == 2);
        CHECK(contains(outcome.err, vulkan["reason"].get<std::string>()));
    }
}

TEST_CASE("a driver's awkward device name stays text") {
    const std::string name = run_json("doctor", with_null_driver)["devices"][0]["name"];
    CHECK(name.starts_with("=Null \uFFFD, \"GPU\"\n\x1Bxxx"));
    CHECK(name.ends_with("xxx\uFFFD"));
    CHECK(contains(run("doctor", with_null_driver).out, "=Null \uFFFD, \"GPU\"??xxx"));
}

TEST_CASE("list filters by pattern, source and category") {
    using Uris = std::vector<std::string>;
    const json all = run_json("list");
    for (const char* field : {"uri", "name", "source", "group", "unit", "description"})
        CHECK(all[0].at(field).is_string());
    CHECK(all[0]["options"].is_array());
    CHECK(!contains(all.dump(), "simulated"));
    CHECK(field_of(run_json("list 'pipeline.input*'"), "uri") ==
          Uris{"vulkan:pipeline.input_vertices", "vulkan:pipeline.input_primitives", "opengl:pipeline.input_vertices",
               "opengl:pipeline.input_primitives"});
    CHECK(field_of(run_json("list ' Resident '"), "uri") ==
          Uris{"process:resident_memory", "process:resident_memory_change"});
    CHECK(field_of(run_json("list --source vulkan --category Compute,timestamp"), "uri") ==
          Uris{"vulkan:gpu.duration", "vulkan:pipeline.compute_invocations"});
    CHECK(field_of(run_json("list --category compute 'simulated:*cycles'"), "uri") == Uris{"simulated:compute/cycles"});
    CHECK(run_json("list --source simulated --all").size() == run_json("list --source simulated").size() + 2);
    CHECK(field_of(run_json("list --prototypes"), "uri") == Uris{"derived:overdraw"});
    CHECK(run_json("list --source simulated --prototypes")[0]["options"][0]["values"][0]["max"] == 3);

    CHECK(run_json("list --source vulkan", with_null_driver).size() == 1);
    CHECK(contains(run_json("list --all input_vertices", with_null_driver)[0]["unsupported_reason"].get<std::string>(),
                   "pipelineStatisticsQuery"));
}

TEST_CASE("every format carries the same rows") {
    const json expected = run_json("list --source simulated");
    json lines = json::array();
    std::istringstream jsonl(run("list --source simulated --format jsonl").out);
    for (std::string line; std::getline(jsonl, line);) lines.push_back(json::parse(line));
    CHECK(lines == expected);

    const auto csv = parse_csv(run("list --source simulated --format CSV").out);
    REQUIRE(csv.size() == expected.size() + 1);
    for (size_t row = 0; row < expected.size(); ++row) {
        REQUIRE(csv[row + 1].size() == csv[0].size());
        for (size_t column = 0; column < csv[0].size(); ++column) {
            const json& value = expected[row].at(csv[0][column]);
            if (value.is_string()) CHECK(csv[row + 1][column] == value.get<std::string>());
        }
    }
}

TEST_CASE("describe shows a metric, a prototype or an instance") {
    const json metric = run_json("describe GPU.Duration");
    CHECK(metric["uri"] == "vulkan:gpu.duration");
    CHECK(metric["unit"] == "ns");
    CHECK(metric["direction"] == "lower_is_better");
    CHECK(contains(run("describe simulated:cache.hits").out, "level=l1|l2"));
    CHECK(run_json("describe 'simulated:shader.active_cycles?normalize=utilization'")["unit"] == "percent");
    CHECK(run_json("describe simulated:voltage_offset")["storage"] == "i64");
}

TEST_CASE("a mistake exits with 2, says what it was on stderr, and prints no data") {
    const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
        {"", "doctor"},
        {"lisst", "lisst"},
        {"list --format xml", "csv|json|jsonl|table"},
        {"list --category audio", "'audio' is not one of"},
        {"list --source vulcan", "The sources are"},
        {"list --device 7", "no device 7"},
        {"list gpu.duraton", "Did you mean 'gpu.duration'"},
        {"plan", "--metrics is required"},
        {"plan -m gpu.duraton", "Did you mean 'gpu.duration'"},
        {"plan -m 'x = gpu.duration / (1 +'", "at column 24"},
        {"plan -m gpu.duration --mode twice", "replay|resubmit|rotate"},
        {"plan -m 'vulkan.counters:*'", "VK_KHR_performance_query"},
        {"describe x=gpu.duration", "is a formula"},
        {"describe", "METRIC"},
        {"describe ''", "empty"},
        {"describe gpu.duraton", "Did you mean 'gpu.duration'"},
        {"describe 'pipeline.*'", "Describe one"},
        {"describe 'simulated:cache.hits?level=l3'", "level=l1, level=l2"},
    }));
    const Outcome outcome = run(arguments);
    CAPTURE(arguments, outcome.err);
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    CHECK(contains(outcome.err, cause));
}

TEST_CASE("a closed pipe ends quietly, and a full disk does not") {
    for (const char* setup : {"", "trap '' PIPE;"}) CHECK(run("list --format json | true", setup).err.empty());
    const Outcome full = run("list --format json >/dev/full");
    CHECK(full.status == 1);
    CHECK(contains(full.err, "No space left"));
}
