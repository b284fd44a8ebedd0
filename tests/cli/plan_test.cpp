// Plans and catalogues through the command, on the simulated source and on real drivers with no hardware.
#include "cli/run.hpp"

#include <nlohmann/json.hpp>

#include <set>

using nlohmann::json;
using Names = std::vector<std::string>;

namespace {

constexpr const char* on_intel =
    "LD_PRELOAD=\"$LD_PRELOAD " GPUM_I915_FILE "\" VK_ICD_FILENAMES='" GPUM_INTEL_DRIVER "'";
constexpr const char* on_radeon =
    "GPUMETRICS_DISABLE=opengl RADV_FORCE_FAMILY=navi21 VK_ICD_FILENAMES='" GPUM_RADEON_DRIVER "'";

std::set<std::string> distinct(const Names& names) { return {names.begin(), names.end()}; }

std::set<std::string> planned_in(const json& plan) {
    std::set<std::string> names;
    for (const json& pass : plan.at("passes")) names.merge(distinct(pass.at("metrics")));
    return names;
}

} // namespace

TEST_CASE("plan shows passes, why each is needed, and what cannot be had") {
    const std::string selection =
        "-m 'simulated:triangles, simulated:pixels, simulated:texels, gpu.duration' -m pipeline.mesh_invocations";
    const json plan =
        run_json("plan --api opengl -m 'simulated:triangles, simulated:pixels, simulated:texels' -m gpu.duration");
    REQUIRE(plan["passes"].size() == 2);
    CHECK(plan["passes"][0]["metrics"] == Names{"simulated:triangles", "simulated:pixels", "gpu.duration"});
    CHECK(plan["passes"][0]["details"][2]["uri"] == "opengl:gpu.duration");
    CHECK(plan["passes"][1]["metrics"].back() == "gpu.duration");
    CHECK(plan["conflicts"][0]["metric"] == "simulated:texels");
    CHECK(plan["needs_rerecording"] == true);
    CHECK(plan["rejected"].empty());

    const char* const with_null_driver = "LD_LIBRARY_PATH='" GPUM_NULL_LOADER_DIR "'";
    const json rejected = run_json("plan " + selection, with_null_driver)["rejected"];
    CHECK(field_of(rejected, "metric") == Names{"pipeline.mesh_invocations"});
    const Outcome table = run("plan " + selection, with_null_driver);
    CHECK(table.out.starts_with("2 passes\n"));
    CHECK(contains(table.out, "The group 'render' gives 2 at a time."));
    CHECK(contains(table.out, rejected[0]["reason"].get<std::string>()));
    CHECK(contains(run("plan --format csv " + selection, with_null_driver).out, "\n1,simulated:texels,"));
}

TEST_CASE("anv's counters are listed, and planned in no more passes than the driver's own") {
    const Names uris = field_of(run_json("list --source vulkan.counters", on_intel), "uri");
    CHECK(distinct(uris).size() == 181);
    for (const std::string mode : {"rotate", "resubmit"}) {
        const json plan = run_json("plan -m 'vulkan.counters:*' --mode " + mode, on_intel);
        CHECK(plan["passes"].size() <= 25);
        CHECK(plan["needs_rerecording"] == (mode == "rotate"));
        CHECK(planned_in(plan) == distinct(uris));
    }
    const json busy = run_json("describe 'vulkan.counters:GPU Busy'", on_intel);
    CHECK(busy["unit"] == "percent");
    CHECK(busy["aggregation"] == "mean");
}

TEST_CASE("iris's sets are listed and planned through both extensions") {
    const json intel = run_json("list --all --source opengl.intel", on_intel);
    CHECK(intel.size() == 694);
    CHECK(distinct(field_of(intel, "group")).size() == 29);
    CHECK(run_json("list --source opengl.amd", on_intel).size() == 202);
    for (const std::string source : {"opengl.intel", "opengl.amd"}) {
        const json plan = run_json("plan -m '" + source + ":*'", on_intel);
        CHECK(plan["passes"].size() <= 29);
        CHECK(planned_in(plan) == distinct(field_of(run_json("list --source " + source, on_intel), "uri")));
    }
    // Most sets have the first two, so the planner takes the set that has the third.
    const json plan = run_json(
        "plan -m 'gpu.duration, opengl.intel:gpu_busy, opengl.intel:gpu_time_elapsed, opengl.intel:vf_bottleneck'",
        on_intel);
    CHECK(plan["passes"].size() == 1);
    CHECK(plan["passes"][0]["details"][0]["uri"] == "opengl:gpu.duration");
}

TEST_CASE("Vulkan's and GL's views of a GPU are one device") {
    const json report = run_json("doctor", on_intel);
    CHECK(contains(report["devices"][0]["name"].get<std::string>(), "TGL"));
    CHECK(field_of(report["devices"], "type") == Names{"integrated", "software"});
    for (const json& source : report["sources"])
        CHECK((source["available"] == true || source["graphics_api"] == "none"));
}

TEST_CASE("without permission, every Intel counter source names the sysctl") {
    const std::string environment = std::string("SIMULATED_I915_PARANOID=1 ") + on_intel;
    const json report = run_json("doctor", environment);
    for (const json& source : report["sources"]) {
        const std::string name = source["name"];
        if (source["graphics_api"] == "none") continue;
        CHECK(source["state"] == (contains(name, ".") ? "permission_denied" : "available"));
        if (!contains(name, ".")) continue;
        const Outcome outcome = run("plan -m '" + name + ":*'", environment);
        CHECK(outcome.status == 2);
        CHECK(contains(outcome.err, "sudo sysctl dev.i915.perf_stream_paranoid=0"));
    }
}

TEST_CASE("radv's counters are listed, and planned in two passes") {
    const json counters = run_json("list --source vulkan.counters", on_radeon);
    CHECK(counters.size() == 17);
    const json plan = run_json("plan -m 'vulkan.counters:*'", on_radeon);
    CHECK(plan["passes"].size() == 2);
    CHECK(planned_in(plan) == distinct(field_of(counters, "uri")));
    CHECK(run_json("describe vulkan.counters:l2_cache_hit_ratio", on_radeon)["unit"] == "percent");
    CHECK(run_json("describe vulkan.counters:waves", on_radeon)["aggregation"] == "sum");
}
