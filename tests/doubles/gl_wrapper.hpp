#pragma once

#include "headless_gl.h"

#include <gpumetrics/opengl.h>

#include <map>
#include <set>
#include <string>

// Stands between the library and the real GL driver, and can change what the driver says. One exists at a time.
class GlWrapper {
public:
    GlWrapper();
    ~GlWrapper();
    GlWrapper(const GlWrapper&) = delete;
    GlWrapper& operator=(const GlWrapper&) = delete;

    static gpum_gl_function get_proc_address(const char* name);

    std::map<GLenum, GLint> counter_bits; // In place of the driver's, for these targets.
    std::set<std::string> hidden_extensions;
    const char* version = nullptr;
    const char* renderer = nullptr;
    uint64_t timestamp_offset = 0;
    uint64_t elapsed_ns = 0;  // If not 0, the result of every query but a timestamp.
    bool is_disjoint = false; // Until it is read.
    bool is_stalled = false;  // No fence is signalled and no query is available.
    bool is_lost = false;     // As KHR_robustness has it: everything is finished, and nothing else is answered.

    uint64_t query_calls = 0;
    uint64_t error_reads = 0;
    uint64_t clock_reads = 0;
    int64_t live_queries = 0;
    int64_t live_fences = 0;
};
