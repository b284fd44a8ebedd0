/* Hardware counters for scopes around CUDA work: the "nvidia.range" source. This header needs no CUDA header. */
#ifndef GPUMETRICS_CUDA_H
#define GPUMETRICS_CUDA_H

#include "gpumetrics.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpum_cuda_session_desc {
    uint32_t struct_size;
    gpum_pass_mode pass_mode; /* A selection of several passes needs GPUM_PASSES_REPLAY. */
    const char* metrics;      /* A selection. Default: "gpu.duration". */
    /* In one frame. A scope takes one, and its parent another after it. Rounded up to a multiple of 128.
     * Default: 1,024. At most 65,536. */
    uint32_t max_ranges;
    uint32_t reserved;
} gpum_cuda_session_desc;

/* Creates a session on the current CUDA context, and its one recorder, as gpum_gl_session_create does. Destroy the
 * session before the context. `desc` may be null.
 *
 * The context must be current for the recorder's calls, and to select, wait, end a frame, or begin or end a pass.
 * The last three wait for the work in the frame's scopes, whatever the timeout. Threads: the context's. */
GPUM_API gpum_result gpum_cuda_session_create(gpum_context context, const gpum_cuda_session_desc* desc,
                                              gpum_session* out_session, gpum_recorder* out_recorder);

#ifdef __cplusplus
}
#endif

#ifdef GPUM_DISABLE
#define gpum_cuda_session_create(...) GPUM_SKIP(gpum_cuda_session_create(__VA_ARGS__))
#endif

#endif
