#include "support/catch.hpp"

#include <cmath>
#include <set>

using gpumetrics::Context;
using gpumetrics::Source;

namespace {

std::vector<std::string> uris_of(const Source& source, const char* pattern = "*") {
    std::vector<std::string> uris;
    for (const uint32_t index : source.match_metrics(pattern)) uris.emplace_back(source.metric(index).uri);
    return uris;
}

double read(const Source& source, const char* name) { return source.read(source.find_metric(name)); }

} // namespace

TEST_CASE("a catalogue's groups, metrics and lookups agree") {
    const Context context;
    const std::string name = GENERATE("simulated", "process", "vulkan", "");
    const Source source(context, {.flags = GPUM_SOURCE_EXTRA_GROUPS, .name = name.empty() ? nullptr : name.c_str()});
    const gpum_source_info info = source.info();
    std::set<std::string> uris;
    uint32_t index = 0;
    for (uint32_t group_index = 0; group_index < info.group_count; ++group_index) {
        const gpum_group_info group = source.group(group_index);
        CHECK(group.first_metric == index);
        CHECK(group.metric_count > 0);
        for (; index < group.first_metric + group.metric_count; ++index) {
            const gpum_metric_info metric = source.metric(index);
            INFO(metric.uri);
            CHECK(uris.insert(metric.uri).second);
            CHECK(std::string(metric.uri).starts_with(std::string(group.source) + ":"));
            CHECK(metric.group == group_index);
            CHECK((metric.categories & group.categories) == metric.categories);
            CHECK(source.find_metric(metric.uri) == index);
            uint32_t by_id = 0;
            CHECK(gpum_source_find_metric_by_id(source, group_index, metric.id, &by_id) == GPUM_SUCCESS);
            CHECK(by_id == index);
            for (const char* text : {metric.name, metric.symbol, metric.description}) CHECK(*text != '\0');
        }
    }
    CHECK(index == info.metric_count);
    CHECK_FAILS(INVALID_PARAMETER, "out of range", source.metric(index));
    CHECK_FAILS(NOT_FOUND, "no metric with id 999", gpum_source_find_metric_by_id(source, 0, 999, &index));
}

TEST_CASE("the simulated source is had only by name, and never stands in for a real one") {
    const Context context;
    for (const gpum_provider_info& provider : context.providers()) CHECK(std::string(provider.name) != "simulated");
    CHECK(uris_of(Source(context), "simulated:*").empty());

    const Source both(context, {.selection = "process.*, simulated:window"});
    CHECK(read(both, "simulated:device.power") == 120.5);
    CHECK_FAILS(NOT_FOUND, "'device.power'", both.find_metric("device.power"));
    CHECK(read(Source(context, {.name = "simulated"}), "device.power") == 120.5);
    CHECK(Source(context, {.selection = "simulated:*"}).info().child_count == 1);
}

TEST_CASE("values of every storage type are read exactly") {
    const Context context;
    const Source source(context, {.flags = GPUM_SOURCE_EXTRA_GROUPS, .name = "simulated"});
    CHECK(read(source, "device.memory_total") == 8589934592.0);
    CHECK(read(source, "device.utilization") == 75);
    CHECK(read(source, "device.temperature") == 65);
    CHECK(read(source, "simulated:triangles") == 20'000);
    CHECK(read(source, "simulated:voltage_offset") == -25);
    CHECK(read(source, "simulated:throttled") == 0);
    for (gpum_storage storage = 0; storage <= GPUM_STORAGE_BOOL; ++storage)
        CHECK(std::isnan(gpum_value_to_double(1, storage, GPUM_STATUS_PARTIAL)));
    CHECK(std::isnan(read(Source(context, {.name = "vulkan"}), "gpu.duration")));
}

TEST_CASE("process memory grows by what the process touches") {
    const Context context;
    const Source source(context, {.name = "process"});
    constexpr double size = 64 << 20;
    const double resident = read(source, "process.resident_memory");
    const std::vector<char> block(static_cast<size_t>(size), 1);
    // A sanitizer's shadow memory comes on top.
    CHECK(read(source, "process.resident_memory") - resident >= 0.95 * size);
    CHECK(read(source, "process.resident_memory") - resident < 10 * size);
    CHECK(read(source, "process.virtual_memory") > read(source, "process.resident_memory"));
}

TEST_CASE("categories and extra groups filter a source, and change no URI") {
    const Context context;
    const Source plain(context, {.name = "simulated"});
    CHECK(plain.info().group_count == 3);
    CHECK(plain.group(1).max_metrics_per_pass == 2);
    const Source expert(context, {.flags = GPUM_SOURCE_EXTRA_GROUPS, .name = "simulated"});
    CHECK(expert.group(3).is_extra == 1);

    const Source compute(context, {.categories = GPUM_CATEGORY_COMPUTE | GPUM_CATEGORY_TIMESTAMP, .name = "simulated"});
    CHECK(uris_of(compute) == std::vector<std::string>{"simulated:window", "simulated:compute/cycles",
                                                       "simulated:threads", "simulated:occupancy"});
    CHECK(compute.info().prototype_count == 2);
}

TEST_CASE("a name that two groups share is qualified, and its short form takes the first") {
    const Context context;
    const Source source(context, {.name = "simulated"});
    CHECK(read(source, "simulated:render/cycles") == 900'000);
    CHECK(read(source, "simulated:compute/cycles") == 225'000);
    CHECK(source.find_metric(" Simulated:CYCLES ") == source.find_metric("simulated:render/cycles"));

    uint32_t first = 0;
    uint32_t count = 0;
    CHECK(gpum_source_match_metrics(source, "*cycles", nullptr, 0, &count) == GPUM_SUCCESS);
    CHECK(count == 2);
    CHECK(gpum_source_match_metrics(source, "*cycles", &first, 1, &count) == GPUM_INCOMPLETE);
    CHECK(first == source.find_metric("simulated:cycles"));
}

TEST_CASE("a composite leads back to its children, and outlives their handles") {
    const Context context;
    const Source composite({Source(context, {.name = "simulated"}), Source(context, {.name = "process"})});
    CHECK(composite.info().type == GPUM_SOURCE_COMPOSITE);
    REQUIRE(composite.info().child_count == 2);
    for (uint32_t i = 0; i < composite.info().metric_count; ++i) {
        const gpum_metric_info metric = composite.metric(i);
        gpum_source handle{};
        REQUIRE(gpum_source_get_child(composite, metric.child, &handle) == GPUM_SUCCESS);
        const Source child(handle);
        CHECK(std::string(child.info().name) == metric.source);
        CHECK(std::string(child.metric(metric.child_index).uri) == metric.uri);
    }

    const Source process(context, {.name = "process"});
    CHECK_FAILS(INVALID_PARAMETER, "cannot hold a composite", Source({composite, process}));
    CHECK_FAILS(INVALID_PARAMETER, "would clash", Source({process, process}));
    const Context other;
    CHECK_FAILS(INVALID_PARAMETER, "different contexts", Source({process, Source(other, {.name = "simulated"})}));
}

TEST_CASE("creation data chooses sources by type and API") {
    const Context context;
    CHECK(uris_of(Source(context, {.type = GPUM_SOURCE_TIME_BASED})) == uris_of(Source(context, {.name = "process"})));
    CHECK(uris_of(Source(context, {.graphics_api = GPUM_GRAPHICS_OPENGL}), "vulkan:*").empty());
    CHECK(Source(context).info().graphics_api == GPUM_GRAPHICS_NONE);
    CHECK(Source(context, {.selection = "gpu.duration, opengl:*"}).info().graphics_api == GPUM_GRAPHICS_OPENGL);
    CHECK_FAILS(NO_METRICS, "No source of that kind", Source(context, {.type = GPUM_SOURCE_VENDOR_QUERY}));
    CHECK_FAILS(INVALID_PARAMETER, "of another type",
                Source(context, {.type = GPUM_SOURCE_API_QUERY, .name = "process"}));
    CHECK_FAILS(NOT_FOUND, "The sources are vulkan, vulkan.counters, opengl,", Source(context, {.name = "vulcan"}));
}

TEST_CASE("a source that cannot start is still listed, with the reason and the remedy") {
    const Context context({.disabled_sources = "vulkan, opengl, derived"});
    CHECK(context.providers().at(1).availability == GPUM_UNAVAILABLE_DISABLED);
    const gpum_provider_info vulkan = context.providers().at(0);
    CHECK(std::string(vulkan.name) == "vulkan");
    CHECK(vulkan.availability == GPUM_UNAVAILABLE_DISABLED);
    CHECK(contains(vulkan.reason, "switched off"));
    CHECK(contains(vulkan.remedy, "GPUMETRICS_DISABLE"));
    CHECK(context.devices().empty());
    CHECK(Source(context).info().child_count == 1);
    CHECK_FAILS(UNSUPPORTED, "switched off", Source(context, {.name = "vulkan"}));
    CHECK_FAILS(UNSUPPORTED, "switched off", Source(context, {.selection = "vulkan:gpu.duration"}));
    CHECK_FAILS(NOT_FOUND, "no source 'vulcan'", Context({.disabled_sources = "vulcan"}));
}
