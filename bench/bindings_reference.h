/* The C side of the bindings' benchmarks. Each loads this library, and times these calls in turns with its own. */
#pragma once

#include <gpumetrics/opengl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Begins and ends `count` zones of one interned name. Create a timeline first. */
void reference_zones(uint32_t count);

/* A GL driver that does nothing, for gpum_gl_session_desc. */
gpum_gl_function reference_gl_get_proc_address(const char* name);
void* reference_gl_get_current_context(void);

/* Begins and ends `count` scopes of one string name. The caller ends the frame. */
void reference_scopes(gpum_recorder recorder, uint32_t count);

/* Writes a capture of gpu.duration, in frames of 1,000 rows. Each scope takes 1 ns. */
void reference_write(const char* path, uint32_t rows);

/* Opens a capture, and adds up the valid values of its first column. */
uint64_t reference_read(gpum_context context, const char* path);

#ifdef __cplusplus
}
#endif
