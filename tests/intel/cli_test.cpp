#include "cli/run.hpp"
#include "intel/machine.hpp"

#include <nlohmann/json.hpp>

#include <unistd.h>

using nlohmann::json;

namespace {

// The command switches Level Zero's metrics on for itself.
const std::string plain = "env -u ZET_ENABLE_METRICS ";

json diagnosis(const std::string& source, const std::string& environment) {
    const json report = run_json("doctor", plain + environment);
    for (const json& row : report.at("sources")) {
        if (row.at("name") == source) return row;
    }
    return {};
}

} // namespace

TEST_CASE_METHOD(BothLibraries, "the command lists, describes, plans and samples Intel's counters") {
    CHECK(diagnosis(source, "").at("library_version") == (source == "intel.md" ? "1.16.192" : "1.3"));
    CHECK(field_of(run_json("list '" + uri("*Signal'"), plain), "group") ==
          std::vector<std::string>{"RenderBasic", "ComputeBasic", "Memory"});
    CHECK(run_json("describe " + uri("gpubusy"), plain).at("unit") == "percent");
    const json plan = run_json("plan -m " + uris({"GpuBusy", "ComputeSignal", "MemorySignal"}), plain);
    CHECK(plan.at("passes").size() == 2);
    const Outcome sampled =
        run("sample --count 2 --period 50ms -m " + uris({"GpuBusy", "VsThreads", "GpuTime"}), plain);
    REQUIRE(sampled.status == 0);
    const json values = json::parse(sampled.out.substr(sampled.out.rfind("\n{"))).at("values");
    CHECK(values.at(uri("GpuBusy")) == 75);
    CHECK(values.at(uri("VsThreads")).get<uint64_t>() * 1000 == values.at(uri("GpuTime")));
}

TEST_CASE("doctor says what Intel's sources lack") {
    const std::string as_user = geteuid() == 0 ? " setpriv --bounding-set=-perfmon,-sys_admin" : "";
    const std::string paranoid = "SIMULATED_I915_PARANOID=1 LD_PRELOAD=\"$LD_PRELOAD " GPUM_I915_FILE "\"" + as_user;
    const auto [source, environment, state, advice] =
        GENERATE_COPY(table<std::string, std::string, std::string, std::string>({
            {"intel.md", "GPUMETRICS_INTEL_MD_LIBRARY=nowhere.so", "no_library", "GPUMETRICS_INTEL_MD_LIBRARY"},
            {"intel.md", "GPUMETRICS_INTEL_MD_LIBRARY=libm.so.6", "no_library", "Install Intel's Metrics Discovery"},
            {"intel.md", paranoid, "permission_denied", "perf_stream_paranoid=0`, or give the program CAP_PERFMON"},
            {"intel.ze", paranoid, "permission_denied", "perf_stream_paranoid=0"},
            {"intel.ze", "ZET_ENABLE_METRICS=0", "disabled", "Set ZET_ENABLE_METRICS=1"},
            {"intel.ze", "ZE_DOUBLE_LACKS_LIBRARIES=1", "no_library", "libigdml.so.1"},
            {"intel.ze", "ZE_ENABLE_ALT_DRIVERS=/nowhere.so", "no_device", "compute runtime"},
        }));
    const json row = diagnosis(source, environment);
    CAPTURE(environment, row);
    CHECK(row.at("state") == state);
    CHECK(contains(row.at("remedy").get<std::string>(), advice));
}

TEST_CASE("the Level Zero example runs") {
    const Outcome outcome = run("--version >/dev/null; " GPUM_EXAMPLE_FILE);
    CAPTURE(outcome.out);
    CHECK(outcome.err.empty());
    CHECK(contains(outcome.out, "4096000 ns"));
}
