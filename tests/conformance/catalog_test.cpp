// What every source's catalogue must hold to.
#include "conformance/subject.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace {

std::string upper(std::string text) {
    for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    return text;
}

bool is_named(const char* enumerator) { return enumerator != std::string_view("unknown"); }

void check_entry(const gpum_metric_info& metric, const std::string& source) {
    CHECK(metric.source == source);
    CHECK(std::string_view(metric.uri).starts_with(source + ":"));
    CHECK(std::string_view(metric.uri).find_first_of(" ,*@") == std::string_view::npos);
    CHECK(*metric.name != '\0');
    CHECK(metric.categories != 0);
    CHECK((is_named(gpum_kind_string(metric.kind)) && is_named(gpum_storage_string(metric.storage)) &&
           is_named(gpum_aggregation_string(metric.aggregation)) && is_named(gpum_reach_string(metric.reach))));
    if (metric.kind == GPUM_KIND_PERCENT) CHECK(metric.unit == std::string("percent"));
    if (metric.kind == GPUM_KIND_PERCENT) CHECK(metric.aggregation != GPUM_AGGREGATION_SUM);
    if (metric.kind == GPUM_KIND_DURATION) CHECK(metric.unit == std::string("ns"));
}

// A portable name means one unit everywhere.
void check_portable_unit(std::string_view name, const std::string& unit) {
    for (const auto& [ending, expected] : {std::pair("duration", "ns"),
                                           {"utilization", "percent"},
                                           {"_load", "percent"},
                                           {"memory", "bytes"},
                                           {"memory_used", "bytes"},
                                           {"memory_total", "bytes"},
                                           {"clock", "Hz"},
                                           {"power", "W"},
                                           {"temperature", "°C"}}) {
        if (name.ends_with(ending)) CHECK(unit == expected);
    }
}

std::vector<std::string> uris_in(const gpumetrics::Source& source, gpum_category categories = ~0U) {
    std::vector<std::string> uris;
    const uint32_t count = source.info().metric_count;
    for (uint32_t i = 0; i < count; ++i) {
        if ((source.metric(i).categories & categories) != 0) uris.emplace_back(source.metric(i).uri);
    }
    return uris;
}

} // namespace

TEST_CASE_METHOD(Subject, "each metric is in one group, and is found again in every way") {
    const gpumetrics::Source source = open();
    const gpum_source_info info = source.info();
    REQUIRE(info.metric_count + info.prototype_count > 0);
    uint32_t next = 0;
    for (uint32_t group_index = 0; group_index < info.group_count; ++group_index) {
        const gpum_group_info group = source.group(group_index);
        REQUIRE(group.first_metric == next);
        CHECK(group.metric_count > 0);
        for (; next < group.first_metric + group.metric_count; ++next) {
            const gpum_metric_info metric = source.metric(next);
            CAPTURE(metric.uri);
            check_entry(metric, name);
            CHECK(metric.group == group_index);
            CHECK((metric.categories & ~group.categories) == 0);
            CHECK(source.find_metric(metric.uri) == next);
            CHECK(upper(source.metric(source.find_metric(upper(metric.uri).c_str())).uri) == upper(metric.uri));
            uint32_t by_id = GPUM_NO_INDEX;
            gpum_source_find_metric_by_id(source, group_index, metric.id, &by_id);
            CHECK(by_id == next);
            if (*metric.portable_name == '\0') continue;
            CHECK(source.metric(source.find_metric(metric.portable_name)).portable_name ==
                  std::string(metric.portable_name));
            check_portable_unit(metric.portable_name, metric.unit);
        }
    }
    CHECK(next == info.metric_count);
    CHECK(source.match_metrics("*").size() == info.metric_count);
}

TEST_CASE_METHOD(Subject, "a filter only leaves metrics out") {
    const gpumetrics::Source whole = open();
    for (const gpum_category category : {GPUM_CATEGORY_COMPUTE, GPUM_CATEGORY_TIMESTAMP})
        CHECK(uris_in(open({.categories = category, .flags = GPUM_SOURCE_EXTRA_GROUPS})) == uris_in(whole, category));
    std::vector<std::string> ordinary = uris_in(whole);
    std::erase_if(ordinary, [&](const std::string& uri) {
        return whole.group(whole.metric(whole.find_metric(uri.c_str())).group).is_extra != 0;
    });
    CHECK(uris_in(open({})) == ordinary);
}

TEST_CASE_METHOD(Subject, "each option of a prototype gives an instance, and preparing shifts no index") {
    gpumetrics::Source source = open();
    const std::vector<std::string> before = uris_in(source);
    std::set<std::string> made;
    for (const uint32_t index : spread_over(source.info().prototype_count)) {
        const gpum_metric_info prototype = source.prototype(index);
        CAPTURE(prototype.uri);
        check_entry(prototype, name);
        CHECK(source.find_prototype(prototype.uri) == index);
        // Some options need each other. A refusal must name the prototype, and leave nothing behind.
        const auto instantiate = [&](const std::vector<gpum_option_value>& values) -> std::string {
            try {
                return source.instantiate(index, values).uri;
            } catch (const gpumetrics::Error& error) {
                CHECK((error.code() == GPUM_ERROR_INVALID_PARAMETER && contains(error.what(), prototype.uri)));
                return "";
            }
        };
        if (const std::string plain = instantiate({}); !plain.empty()) source.remove_instance(plain.c_str());
        for (const gpum_option_info& option : source.options(index)) {
            REQUIRE(option.range_count > 0);
            const gpum_option_value value{.type = option.type, .value = option.ranges->max, .symbol = option.symbol};
            if (const std::string uri = instantiate({value}); !uri.empty()) CHECK(made.insert(uri).second);
        }
    }
    CHECK(source.info().instance_count == made.size());
    source.prepare();
    const std::vector<std::string> after = uris_in(source);
    REQUIRE(after.size() == before.size() + made.size());
    CHECK(std::ranges::equal(before, std::span(after).first(before.size())));
    for (const std::string& uri : made) {
        CAPTURE(uri);
        check_entry(source.metric(source.find_metric(uri.c_str())), name);
    }
}

TEST_CASE("every built-in source of metrics is under this suite somewhere", "[.built-in]") {
    const gpumetrics::Context context;
    for (const gpum_provider_info& provider : context.providers()) {
        CAPTURE(provider.name);
        CHECK(std::ranges::count(sources_under_test(), provider.name) ==
              (provider.type != GPUM_SOURCE_ACTIVITY ? 1 : 0));
    }
}
