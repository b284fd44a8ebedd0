#pragma once

#include <gpumetrics/opengl.h>

// A GL 3.3 driver that does nothing and finishes at once. Each timestamp that is read is one nanosecond after the one
// before.
namespace null_gl {

gpum_gl_function get_proc_address(const char* name);
void* get_current_context();

template <class Function> Function function(const char* name) {
    return reinterpret_cast<Function>(get_proc_address(name));
}

inline gpum_gl_session_desc session_desc(const char* metrics = nullptr) {
    return {.struct_size = sizeof(gpum_gl_session_desc),
            .get_proc_address = get_proc_address,
            .get_current_context = get_current_context,
            .metrics = metrics};
}

} // namespace null_gl
