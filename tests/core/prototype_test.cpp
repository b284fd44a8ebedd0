#include "support/catch.hpp"

#include <set>

using gpumetrics::Context;
using gpumetrics::Source;

namespace {

struct Simulated {
    Context context;
    Source source{context, {.name = "simulated"}};
    uint32_t cycles = source.find_prototype("simulated:shader.active_cycles");
    uint32_t reads = source.find_prototype("simulated:memory.reads");
    uint32_t hits = source.find_prototype("simulated:cache.hits");
};

gpum_option_value option(gpum_option_type type, uint64_t value = 1, const char* symbol = nullptr) {
    return {type, 0, value, symbol};
}

} // namespace

TEST_CASE_METHOD(Simulated, "prototypes declare every option type, with 32- and 64-bit ranges") {
    std::set<gpum_option_type> types;
    for (const uint32_t prototype : source.match_prototypes("*")) {
        for (const gpum_option_info& declared : source.options(prototype)) types.insert(declared.type);
    }
    CHECK(types.size() == GPUM_OPTION_VENDOR + 1);

    const gpum_option_info address = source.options(hits).back();
    CHECK(address.storage == GPUM_STORAGE_U64);
    REQUIRE(address.range_count == 2);
    CHECK(GPUM_AT(gpum_option_range, address.ranges, address.range_stride, 1)->max == uint64_t{1} << 48U);
}

TEST_CASE_METHOD(Simulated, "options give an instance its URI, unit and value") {
    struct Case {
        uint32_t prototype;
        std::vector<gpum_option_value> options;
        const char* uri;
        const char* unit;
        double value;
    };
    const std::vector<Case> cases{
        {cycles, {}, "simulated:shader.active_cycles", "cycles", 3e6},
        {cycles,
         {option(GPUM_OPTION_NORMALIZE_AVERAGE)},
         "simulated:shader.active_cycles?normalize=average",
         "cycles",
         750e3},
        {cycles,
         {option(GPUM_OPTION_NORMALIZE_RATE)},
         "simulated:shader.active_cycles?normalize=rate",
         "cycles/s",
         3e9},
        {cycles,
         {option(GPUM_OPTION_NORMALIZE_UTILIZATION), option(GPUM_OPTION_DISAGGREGATION, 3)},
         "simulated:shader.active_cycles?disaggregation=3&normalize=utilization",
         "percent",
         80},
        {reads, {option(GPUM_OPTION_LATENCY)}, "simulated:memory.reads?latency=1", "cycles", 200},
        {hits,
         {option(GPUM_OPTION_VENDOR, uint64_t{1} << 40U, "address"), option(GPUM_OPTION_VENDOR, 2, "level")},
         "simulated:cache.hits?level=l2&address=1099511627776",
         "requests",
         9000},
    };
    for (const Case& given : cases) {
        const gpum_instance_info instance = source.instantiate(given.prototype, given.options);
        CHECK(std::string(instance.uri) == given.uri);
        CHECK(std::string(instance.unit) == given.unit);
        CHECK(instance.metric == GPUM_NO_INDEX);
    }
    CHECK_FAILS(NOT_FOUND, "not a metric yet", source.find_metric(cases[1].uri));
    source.prepare();
    for (const Case& given : cases) CHECK(source.read(source.find_metric(given.uri)) == Approx(given.value));
}

TEST_CASE_METHOD(Simulated, "illegal options are refused with the legal ones") {
    CHECK_FAILS(INVALID_PARAMETER, "disaggregation=0..3",
                source.instantiate(cycles, {option(GPUM_OPTION_DISAGGREGATION, 4)}));
    CHECK_FAILS(INVALID_PARAMETER, "'latency=1'", source.instantiate(cycles, {option(GPUM_OPTION_LATENCY)}));
    CHECK_FAILS(INVALID_PARAMETER, "'address=65536'",
                source.instantiate(hits, {option(GPUM_OPTION_VENDOR, 65'536, "address")}));
    CHECK_FAILS(INVALID_PARAMETER, "level=l1", source.instantiate(hits, {option(GPUM_OPTION_VENDOR)}));
    CHECK_FAILS(INVALID_PARAMETER, "'unknown=1'", source.instantiate(hits, {option(99)}));
    CHECK_FAILS(
        INVALID_PARAMETER, "both normalize=average and normalize=rate",
        source.instantiate(cycles, {option(GPUM_OPTION_NORMALIZE_RATE), option(GPUM_OPTION_NORMALIZE_AVERAGE)}));
    CHECK_FAILS(INVALID_PARAMETER, "cannot normalize a latency",
                source.instantiate(reads, {option(GPUM_OPTION_LATENCY), option(GPUM_OPTION_NORMALIZE_RATE)}));
    CHECK_FAILS(INVALID_PARAMETER, "out of range", source.instantiate(3, {}));
    CHECK(source.instances().empty());
}

TEST_CASE_METHOD(Simulated, "the four overrides reach the metric") {
    const gpum_instance_desc overrides{
        .name = "My cycles", .symbol = "MY_CYCLES", .description = "Mine \xF8", .unit = "ticks"};
    source.instantiate(cycles, {}, overrides);
    source.instantiate(cycles, {}, overrides);
    CHECK(source.instances().size() == 1);
    CHECK_FAILS(INVALID_OPERATION, "other overrides", source.instantiate(cycles, {}));

    // A selection takes the instance that is there.
    const gpumetrics::Selection selection(source, "simulated:shader.active_cycles");
    const gpum_metric_info metric = source.metric(source.instances().at(0).metric);
    CHECK(std::string(metric.name) == "My cycles");
    CHECK(std::string(metric.symbol) == "MY_CYCLES");
    CHECK(std::string(metric.description) == "Mine \uFFFD");
    CHECK(std::string(metric.unit) == "ticks");
}

TEST_CASE_METHOD(Simulated, "a removed instance's strings stay, and making it again takes no more room") {
    const char* const uri = source.instantiate(hits, {option(GPUM_OPTION_DISAGGREGATION, 2)}).uri;
    source.remove_instance(uri);
    CHECK(std::string(uri) == "simulated:cache.hits?disaggregation=2");
    CHECK(source.instances().empty());
    CHECK(static_cast<const void*>(source.instantiate(hits, {option(GPUM_OPTION_DISAGGREGATION, 2)}).uri) == uri);
    source.prepare();
    CHECK(source.read(source.instances().at(0).metric) == 3000);
}

TEST_CASE_METHOD(Simulated, "prepare packs instances into as many groups as they need, and shifts no index") {
    const bool through_composite = GENERATE(false, true);
    Source composite({source, Source(context, {.name = "process"})});
    Source& used = through_composite ? composite : source;
    const gpum_source_info before = composite.info();
    const char* const last_uri = composite.metric(before.metric_count - 1).uri;

    for (uint64_t unit = 0; unit < 7; ++unit) used.instantiate(hits, {option(GPUM_OPTION_DISAGGREGATION, unit)});
    used.remove_instance("simulated:cache.hits?disaggregation=2");
    CHECK_FAILS(NOT_FOUND, "no instance", used.remove_instance("simulated:cache.hits?disaggregation=2"));
    used.prepare("Cache ", "CACHE_");
    used.prepare("Nothing ", "NOTHING_");

    CHECK(composite.info().metric_count == before.metric_count + 6);
    REQUIRE(composite.info().group_count == before.group_count + 2);
    CHECK(std::string(composite.group(before.group_count).name) == "Cache 0");
    CHECK(std::string(composite.group(before.group_count + 1).symbol) == "CACHE_1");
    CHECK(composite.group(before.group_count).metric_count == 4);
    CHECK(composite.find_metric(last_uri) == before.metric_count - 1);
    for (const gpum_instance_info& instance : composite.instances())
        CHECK(std::string(composite.metric(instance.metric).uri) == instance.uri);
    CHECK(composite.read(composite.instances().back().metric) == 7000);
    CHECK_FAILS(INVALID_OPERATION, "is prepared", used.remove_instance("simulated:cache.hits?disaggregation=0"));
}
