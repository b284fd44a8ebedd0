#include "intel/machine.hpp"

namespace {

struct Prototypes : BothLibraries {
    // Where the loader has none, the sets must still be there.
    bool are_missing() {
        if (source == "intel.md" || has_current_loader()) return false;
        CHECK(catalog.info().prototype_count == 0);
        CHECK(catalog.info().metric_count > 0);
        return true;
    }

    gpumetrics::Source catalog{context, {.name = source.c_str()}};
};

} // namespace

TEST_CASE_METHOD(Prototypes, "Intel's options keep their meaning, though their numbers differ") {
    if (are_missing()) return;
    const auto types_of = [&](const std::string& name) {
        std::vector<gpum_option_type> types;
        for (const gpum_option_info& option : catalog.options(catalog.find_prototype(uri(name).c_str())))
            types.push_back(option.type);
        return types;
    };
    using Types = std::vector<gpum_option_type>;
    CHECK(types_of("XVE_ACTIVE_CYCLES") ==
          Types{GPUM_OPTION_DISAGGREGATION, GPUM_OPTION_NORMALIZE_UTILIZATION, GPUM_OPTION_NORMALIZE_AVERAGE});
    CHECK(types_of("L3_READ") == Types{GPUM_OPTION_LATENCY, GPUM_OPTION_NORMALIZE_RATE, GPUM_OPTION_VENDOR});

    // The value, or for a sum what a microsecond adds, and the unit.
    const auto [name, expected, unit] = GENERATE(table<std::string, double, std::string>({
        {"XVE_ACTIVE_CYCLES", 6400, "cycles"},
        {"XVE_ACTIVE_CYCLES?normalize=average", 800, "cycles"},
        {"XVE_ACTIVE_CYCLES?normalize=utilization", 75, "percent"},
        {"XVE_ACTIVE_CYCLES?disaggregation=0", 100, "cycles"},
        {"XVE_ACTIVE_CYCLES?disaggregation=7&normalize=average", 100, "cycles"},
        {"L3_READ?latency=1", 6, "events"},
        {"L3_READ?bytes=1", 128, "bytes"},
        {"L3_READ?normalize=rate", 2e6, "events/s"},
        {"MEMORY_BYTE_READ?normalize=rate", 4e9, "bytes/s"},
    }));
    Sampling sampling(context, uris({name, "GpuTime"}));
    const gpumetrics::Plan plan = sampling.sampler.plan();
    const gpum_column& column = gpumetrics::column_of(plan.info(), 0);
    after(2, sampling);
    const Row row = after(1, sampling);
    CHECK(column.unit == unit);
    CHECK(row.number(uri(name)) == Approx(column.aggregation == GPUM_AGGREGATION_SUM ? expected * 1024 : expected));
    CHECK(row.value(uri("GpuTime")) == 1'024'000);
}

TEST_CASE_METHOD(Prototypes, "values that a prototype cannot take are refused") {
    if (are_missing()) return;
    const auto select = [&](const std::string& name) { return gpumetrics::Selection(catalog, uri(name).c_str()); };
    CHECK_FAILS(INVALID_PARAMETER, "disaggregation=0..7", select("XVE_ACTIVE_CYCLES?disaggregation=8"));
    CHECK_FAILS(INVALID_PARAMETER, "cannot take both",
                select("XVE_ACTIVE_CYCLES?normalize=average&normalize=utilization"));
    CHECK_FAILS(INVALID_PARAMETER, "Divide by GpuTime", select("L3_READ?bytes=1&normalize=rate"));
    CHECK(catalog.info().instance_count == 0);
}

TEST_CASE_METHOD(Prototypes, "prepare packs instances into as many sets as they need, under their overrides") {
    if (are_missing()) return;
    const uint32_t prototype = catalog.find_prototype(uri("XVE_ACTIVE_CYCLES").c_str());
    const uint32_t listed_groups = catalog.info().group_count;
    std::string selection;
    for (uint64_t core = 0; core < 8; ++core) {
        const std::string name = "Core " + std::to_string(core);
        // The same symbol for all, since it is the user's and must not be what finds a column.
        const gpum_instance_desc overrides{
            .name = name.c_str(), .symbol = "GpuTime", .description = "Mine", .unit = "ticks"};
        selection +=
            catalog.instantiate(prototype, {{.type = GPUM_OPTION_DISAGGREGATION, .value = core}}, overrides).uri +
            std::string(",");
    }
    catalog.prepare("Cores ", "cores");
    REQUIRE(catalog.info().group_count == listed_groups + 3);
    const gpum_group_info last = catalog.group(listed_groups + 2);
    const gpum_metric_info metric = catalog.metric(last.first_metric + 1);
    CHECK(
        std::vector<std::string>{last.name, last.symbol, metric.name, metric.symbol, metric.description, metric.unit} ==
        std::vector<std::string>{"Cores 2", "cores2", "Core 7", "GpuTime", "Mine", "ticks"});

    gpumetrics::Sampler sampler(catalog, {.metrics = selection.c_str()});
    const gpumetrics::Reader reader(sampler);
    REQUIRE(sampler.plan().info().pass_count == 3);
    for (int pass = 0; pass < 3; ++pass) {
        gpu.run(2);
        sampler.tick();
    }
    Rows rows;
    rows.take_from(reader);
    for (uint64_t core = 0; core < 8; ++core) {
        const std::string name = uri("XVE_ACTIVE_CYCLES?disaggregation=" + std::to_string(core));
        const auto is_measured = [&](const Row& row) { return row.status(name) == "valid"; };
        REQUIRE(std::ranges::count_if(rows.all, is_measured) == 1);
        CHECK(std::ranges::find_if(rows.all, is_measured)->bits(name) == 102'400 * (core + 1));
    }
}

TEST_CASE_METHOD(Prototypes, "averages that were rounded down in each report add up to a lower bound") {
    if (are_missing()) return;
    const std::string name = uri("XVE_ACTIVE_CYCLES?disaggregation=7&normalize=average");
    Sampling sampling(context, name);
    CHECK(after(2, sampling).status(name) == "valid");
    gpu.run(50, 75, 0.0005);
    CHECK(sampling.tick().status(name) == "partial");
}
