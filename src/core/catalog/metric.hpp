#pragma once

#include <gpumetrics/catalog.h>

#include <string>
#include <vector>

namespace gpum {

constexpr gpum_category all_categories =
    GPUM_CATEGORY_UNDEFINED | GPUM_CATEGORY_COMPUTE | GPUM_CATEGORY_GRAPHICS | GPUM_CATEGORY_TIMESTAMP;

// What an adapter says about a metric or a prototype.
struct MetricSpec {
    std::string key; // The part of the URI after the source.
    std::string portable_name;
    std::string name;
    std::string symbol;
    std::string description;
    std::string unit;
    std::string unsupported_reason;
    uint32_t id = 0; // The adapter's own number for it.
    gpum_category categories = GPUM_CATEGORY_UNDEFINED;
    gpum_kind kind = GPUM_KIND_COUNT;
    gpum_storage storage = GPUM_STORAGE_U64;
    gpum_aggregation aggregation = GPUM_AGGREGATION_SUM;
    gpum_reach reach = GPUM_REACH_SCOPE;
    gpum_direction direction = GPUM_DIRECTION_NONE;
};

struct GroupSpec {
    std::string name;
    std::string symbol;
    uint32_t max_metrics_per_pass = 0;
    bool is_extra = false;
    std::vector<MetricSpec> metrics;
};

struct Option {
    gpum_option_type type = GPUM_OPTION_VENDOR;
    std::string symbol;
    gpum_storage storage = GPUM_STORAGE_U32;
    std::vector<gpum_option_range> ranges; // Their names are static.
};

struct PrototypeSpec {
    MetricSpec metric;
    std::vector<Option> options;
    bool is_extra = false;
};

// A value for one of a prototype's options.
struct OptionValue {
    uint32_t option = 0;
    uint64_t value = 0;
};

// Where a composite's entry comes from.
struct Origin {
    uint32_t child = GPUM_NO_INDEX;
    uint32_t index = GPUM_NO_INDEX;
};

// A catalogue's entry for a metric or a prototype.
struct Metric : MetricSpec {
    std::string source;
    std::string uri;
    uint32_t group = GPUM_NO_INDEX;
    Origin origin;
    std::vector<Option> options; // Of a prototype.
};

struct Group {
    std::string source;
    std::string name;
    std::string symbol;
    uint32_t first_metric = 0;
    uint32_t metric_count = 0;
    uint32_t max_metrics_per_pass = 0;
    gpum_category categories = 0;
    bool is_extra = false;
};

// A prototype with option values.
struct Instance {
    uint32_t prototype = 0;
    std::vector<OptionValue> options;
    Metric metric;
    uint32_t metric_index = GPUM_NO_INDEX; // Once it is prepared.
};

} // namespace gpum
