// The real CUPTI, with no GPU and no driver.
#include "cli/run.hpp"

#include <nlohmann/json.hpp>

using nlohmann::json;

namespace {

std::string with(const std::string& package) {
    return "LD_LIBRARY_PATH= GPUMETRICS_CUPTI_LIBRARY=" GPUM_TOOLS_DIR "/" + package +
           "/targets/x86_64-linux/lib/libcupti.so";
}

json plan(const std::string& selection, const std::string& package = "cupti") {
    return run_json("plan --chip GH100 -m '" + selection + "'", with(package));
}

} // namespace

TEST_CASE("every base metric of a chip is a prototype", "[unsanitized]") {
    const json range = run_json("list --source nvidia.range --prototypes --chip GH100", with("cupti"));
    CHECK(range.size() == 3650);
    const auto bytes =
        std::ranges::find(range, "nvidia.range:dram__bytes_read", [](const json& row) { return row.at("uri"); });
    REQUIRE(bytes != range.end());
    CHECK(bytes->at("unit") == "bytes");
    CHECK(field_of(bytes->at("options"), "type") ==
          std::vector<std::string>{"average", "rate", "utilization", "vendor", "vendor", "vendor"});
    CHECK(run_json("list --source nvidia.range --prototypes --chip ' gh100'", with("cupti12")).size() ==
          3379 + 199 + 56);
    CHECK(run_json("list --source nvidia.pm --prototypes --chip AD102", with("cupti")).size() > 1000);
}

TEST_CASE("options and NVIDIA's own names come to the same metrics", "[unsanitized]") {
    const auto [options, symbol, unit, aggregation] =
        GENERATE(table<std::string, std::string, std::string, std::string>({
            {"dram__bytes_read", "dram__bytes_read.sum", "bytes", "sum"},
            {"dram__bytes_read?normalize=average", "dram__bytes_read.avg", "bytes", "sum"},
            {"dram__bytes_read?normalize=rate", "dram__bytes_read.sum.per_second", "bytes/s", "mean"},
            {"dram__bytes_read?rollup=max", "dram__bytes_read.max", "bytes", "mean"},
            {"sm__inst_executed?per=cycle&basis=active&rollup=avg", "sm__inst_executed.avg.per_cycle_active",
             "instruction/cycle", "mean"},
            {"sm__warps_active", "sm__warps_active.sum", "gpc_cycle*warp", "sum"},
            {"sm__throughput", "sm__throughput.avg.pct_of_peak_sustained_elapsed", "percent", "mean"},
            {"lts__t_sector_hit_rate?scale=percent", "lts__t_sector_hit_rate.pct", "percent", "mean"},
            {"gpu__time_duration", "gpu__time_duration.sum", "ns", "sum"},
        }));
    for (const std::string& name : {options, symbol}) {
        const json metric = run_json("describe --chip GH100 'nvidia.range:" + name + "'", with("cupti"));
        CAPTURE(name);
        CHECK((metric.at("symbol") == symbol || metric.at("prototype") == true));
        CHECK(metric.at("unit") == unit);
        CHECK(metric.at("aggregation") == aggregation);
    }
}

TEST_CASE("plans have CUPTI's own numbers of passes") {
    const std::string package = GENERATE("cupti", "cupti12");
    CHECK(plan("nvidia.range:sm__throughput?normalize=utilization", package).at("passes").size() == 8);
    const json basics = plan("gpu.duration, nvidia.range:sm__cycles_active, nvidia.range:sm__inst_executed.sum, "
                             "nvidia.range:dram__bytes_read, nvidia.range:dram__bytes_write",
                             package);
    CHECK(basics.at("passes").size() == 1);
    CHECK(basics.at("passes").at(0).at("metrics").at(2) == "nvidia.range:sm__inst_executed.sum");
}

TEST_CASE("metrics that cannot be combined, or cannot be had at all, are named") {
    const json ranges =
        plan("nvidia.range:sm__cycles_active, nvidia.range:nvlrx__bytes, nvidia.range:sm__inst_executed, "
             "nvidia.range:CTC.TriageCompute.ctc__throughput, x = nvidia.range:nvltx__bytes / 2");
    CHECK(ranges.at("passes").at(0).at("metrics").size() == 2);
    REQUIRE(ranges.at("rejected").size() == 3);
    const std::vector<std::string> reasons = field_of(ranges.at("rejected"), "reason");
    CHECK(contains(reasons[0], "cannot be combined with 'nvidia.range:sm__cycles_active'"));
    CHECK(contains(reasons[1], "cannot collect it"));
    CHECK(contains(reasons[2], "It needs 'nvidia.range:nvltx__bytes'. It cannot be combined"));

    const json samples = plan("nvidia.pm:sm__cycles_active, nvidia.pm:sm__throughput, nvidia.pm:pcie__read_bytes");
    CHECK(samples.at("passes").size() == 1);
    CHECK(contains(samples.at("rejected").at(0).at("reason").get<std::string>(), "passes over the same work"));
}

TEST_CASE("a wrong chip, library or name is refused with the cause") {
    const auto [arguments, environment, cause] = GENERATE(table<std::string, std::string, std::string>({
        {"list --chip GH100", with("cupti-crashing"), "CUPTI 13.2 crashes without a driver"},
        {"list --chip GH100", with("nowhere"), "set GPUMETRICS_CUPTI_LIBRARY"},
        {"list --chip GH100", "GPUMETRICS_CUPTI_LIBRARY=libm.so.6", "is not CUPTI 12.9 or later"},
        {"list --chip H100", with("cupti"), "It knows "},
        {"list --chip GH100 --source process", with("cupti"), "takes no chip"},
        {"list --source nvidia.range", with("cupti"), "--chip GH100"},
        {"plan --chip GH100 -m nvidia.range:sm__cycle_active", with("cupti"),
         "Did you mean 'nvidia.range:sm__cycles_active'"},
        {"plan --chip GH100 -m nvidia.range:sm__throughput.sum", with("cupti"), "has no form '.sum'"},
        {"plan --chip GH100 -m 'nvidia.range:sm__cycles_active?basis=active'", with("cupti"),
         "takes a basis only with"},
        {"plan --chip GH100 -m nvidia.pm:sm__cycles_active.max", with("cupti"), "has no form '.max'"},
    }));
    const Outcome outcome = run(arguments, environment);
    CAPTURE(arguments, outcome.err);
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, cause));
}
