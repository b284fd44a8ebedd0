// What `gpumetrics run` and the code that it puts into a program say to each other.
#pragma once

#include <string_view>

namespace guest {

// The environment variables that carry the settings.
namespace variable {
inline constexpr const char* output = "GPUMETRICS_OUTPUT";
inline constexpr const char* metrics = "GPUMETRICS_METRICS";
inline constexpr const char* per = "GPUMETRICS_PER";
inline constexpr const char* warmup = "GPUMETRICS_WARMUP";
inline constexpr const char* frames = "GPUMETRICS_FRAMES";
inline constexpr const char* frame_end = "GPUMETRICS_FRAME_END";
inline constexpr const char* period_us = "GPUMETRICS_PERIOD_US";
inline constexpr const char* journal = "GPUMETRICS_JOURNAL";
} // namespace variable

// The journal is a file that every process of a run appends entries to: a kind, its text and a zero byte.
// A process that has a device or a context holds a read lock on `presence_byte`.
enum class Entry : char {
    api = 'a',     // It has a device or a context of the API that the text names.
    capture = 'c', // It writes to the path in the text. The first to do so has the output itself.
    message = 'm',
    done = 'd', // It has the frames that were asked for.
};

inline constexpr int presence_byte = 0;

inline constexpr std::string_view message_prefix = "gpumetrics: ";

// The GL preload library exports this, so that the layer leaves a GL driver's own Vulkan device alone.
inline constexpr const char* preload_marker = "gpumetrics_gl_is_preloaded";

} // namespace guest
