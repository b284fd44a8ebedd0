#pragma once

#include "core/base/value.hpp"

#include <gpumetrics/catalog.h>

#include <cmath>
#include <span>
#include <string>
#include <vector>

namespace gpum {

constexpr gpum_category all_categories =
    GPUM_CATEGORY_UNDEFINED | GPUM_CATEGORY_COMPUTE | GPUM_CATEGORY_GRAPHICS | GPUM_CATEGORY_TIMESTAMP;

constexpr gpum_boundary all_boundaries =
    GPUM_BOUNDARY_FRAME | GPUM_BOUNDARY_REGION | GPUM_BOUNDARY_DRAW | GPUM_BOUNDARY_CALL;

// A vendor's own way to write some option values: as an ending to the prototype's name.
struct Suffix {
    std::string text;
    std::string options;
};

// What an adapter says about a metric or a prototype.
struct MetricSpec {
    std::string key; // The part of the URI after the source.
    std::string portable_name;
    std::string name;
    std::string symbol;
    std::string description;
    std::string unit;
    std::string unsupported_reason;
    std::string formula;              // Of a derived metric.
    std::string request;              // What the adapter asks its driver for, if a number will not do.
    std::span<const Suffix> suffixes; // Of a prototype. The adapter owns them.
    uint32_t id = 0;                  // The driver's number for it.
    uint32_t ordinal = 0;             // The adapter's own, to find it again.
    gpum_category categories = GPUM_CATEGORY_UNDEFINED;
    gpum_kind kind = GPUM_KIND_COUNT;
    gpum_storage storage = GPUM_STORAGE_U64;
    gpum_aggregation aggregation = GPUM_AGGREGATION_SUM;
    gpum_reach reach = GPUM_REACH_SCOPE;
    gpum_direction direction = GPUM_DIRECTION_NONE;
    gpum_boundary boundaries = all_boundaries; // Those that the driver can measure it for.
    bool is_from_timestamps = false;           // The time between a scope's two timestamps.
    bool is_on_host = false;                   // Measured while a scope is recorded, not while it runs.
    bool needs_window = false;                 // It has a value only over a stretch of time.
    bool is_elapsed_time = false; // Like a time from timestamps, it covers what a scope encloses, whoever's child.
};

// False for what drivers give in place of a value: a marker, a difference that wrapped, NaN, 655%.
inline bool is_plausible(uint64_t bits, const MetricSpec& metric) {
    // Counters that are not read at quite the same moment as their clock can pass 100%.
    constexpr double max_percent = 110;
    if (metric.kind == GPUM_KIND_PERCENT) {
        const double percent = to_double(Value::valid(bits), metric.storage);
        return percent >= 0 && percent <= max_percent;
    }
    switch (metric.storage) {
    case GPUM_STORAGE_U64: return bits >> 63U == 0 || (metric.kind == GPUM_KIND_IDENTIFIER && bits != GPUM_NO_VALUE);
    case GPUM_STORAGE_U32: return bits < UINT32_MAX;
    case GPUM_STORAGE_BOOL: return bits <= 1;
    case GPUM_STORAGE_I64: return true;
    default: return std::isfinite(to_double(Value::valid(bits), metric.storage));
    }
}

inline Value if_plausible(Value value, const MetricSpec& metric) {
    const bool has_bits = value.is_valid() || (value.is_measured() && value.bits != GPUM_NO_VALUE);
    return !has_bits || is_plausible(value.bits, metric) ? value : Value::missing(GPUM_STATUS_UNDEFINED);
}

struct GroupSpec {
    std::string name;
    std::string symbol;
    uint32_t max_metrics_per_pass = 0;
    bool is_extra = false;
    uint32_t exclusive_set = 0;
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
    std::string grouped_uri; // With its group, which finds it even where its URI leaves that out.
    uint32_t group = GPUM_NO_INDEX;
    Origin origin;
    std::vector<Option> options; // Of a prototype.

    // Without its group.
    [[nodiscard]] std::string short_uri() const { return source + ":" + key; }
};

struct Group {
    std::string source;
    std::string name;
    std::string symbol;
    uint32_t first_metric = 0;
    uint32_t metric_count = 0;
    uint32_t max_metrics_per_pass = 0;
    uint32_t exclusive_set = 0;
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
