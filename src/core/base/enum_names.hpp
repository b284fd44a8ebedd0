#pragma once

#include <gpumetrics/gpumetrics.h>

#include <array>
#include <bit>
#include <cstddef>

// The spelling of enumerators, shared by the to-string calls and the parsers.
namespace gpum::names {

template <size_t N> const char* of_value(const std::array<const char*, N>& table, uint64_t value) {
    return value < N ? table[value] : "unknown";
}

template <size_t N> const char* of_bit(const std::array<const char*, N>& table, uint32_t bit) {
    return std::has_single_bit(bit) ? of_value(table, static_cast<uint64_t>(std::countr_zero(bit))) : "unknown";
}

inline constexpr std::array outcomes{"success", "not_ready", "incomplete", "end"};
inline constexpr std::array errors{"success",           "failed",     "not_found",     "invalid_operation",
                                   "invalid_parameter", "no_metrics", "out_of_memory", "unsupported",
                                   "permission_denied", "busy",       "device_lost",   "bad_file"};
inline constexpr std::array statuses{"valid",    "unsupported", "not_collected", "not_in_this_pass", "partial",
                                     "disjoint", "dropped",     "device_lost",   "undefined",        "mismatch"};
inline constexpr std::array storages{"u64", "u32", "i64", "f32", "f64", "bool"};
inline constexpr std::array log_levels{"default", "debug", "info", "warning", "error"};
inline constexpr std::array device_types{"other", "discrete", "integrated", "virtual", "software"};
inline constexpr std::array source_types{"any",       "api_query", "vendor_query", "time_based",
                                         "composite", "derived",   "activity"};
inline constexpr std::array graphics_apis{"none", "vulkan", "opengl", "d3d11", "d3d12"};
inline constexpr std::array availabilities{"available",   "no_library",        "no_device",
                                           "unsupported", "permission_denied", "disabled"};
inline constexpr std::array categories{"undefined", "compute", "graphics", "timestamp"};
inline constexpr std::array kinds{"generic", "count", "duration", "percent", "timestamp", "identifier", "other"};
inline constexpr std::array aggregations{"none", "sum", "mean", "last"};
inline constexpr std::array reaches{"scope", "process", "device"};
inline constexpr std::array directions{"none", "lower_is_better", "higher_is_better"};
inline constexpr std::array option_types{"disaggregation", "latency", "average", "rate", "utilization", "vendor"};
inline constexpr std::array boundaries{"frame", "region", "draw", "call"};
inline constexpr std::array pass_modes{"rotate", "replay", "resubmit"};
inline constexpr std::array clock_states{"estimated", "calibrated", "mismatched"};
inline constexpr std::array stream_kinds{"session", "sampler", "timeline"};
inline constexpr std::array event_kinds{"zone_begin", "zone_end", "mark",   "i64",     "f64",
                                        "span_begin", "span_end", "buffer", "activity"};
inline constexpr std::array codecs{"fast", "dense"};
inline constexpr std::array export_formats{"perfetto", "chrome", "jsonl", "csv"};

} // namespace gpum::names
