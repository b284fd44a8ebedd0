/* Hardware counters for scopes on Level Zero command lists: the "intel.ze" source. It needs no Level Zero header. */
#ifndef GPUMETRICS_LEVEL_ZERO_H
#define GPUMETRICS_LEVEL_ZERO_H

#include "gpumetrics.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpum_ze_session_desc {
    uint32_t struct_size;
    gpum_pass_mode pass_mode;
    void* context;       /* A ze_context_handle_t. */
    void* device;        /* A ze_device_handle_t: a GPU, or one of its tiles. */
    const char* metrics; /* A selection. Default: "gpu.duration". */
    uint32_t max_scopes; /* As in gpum_vk_session_desc. */
    uint32_t reserved;
} gpum_ze_session_desc;

/* Creates a session, which you destroy before the Level Zero context. Until then it holds the GPU's counters, and
 * chooses the context's active metric group; GPUM_ERROR_BUSY if they cannot be had.
 *
 * Give gpum_recorder_begin an open command list, end the recorder before you close the list, and call
 * gpum_session_submit once you have executed it. A list with a recorder runs once. Threads: any. */
GPUM_API gpum_result gpum_ze_session_create(gpum_context context, const gpum_ze_session_desc* desc,
                                            gpum_session* out_session);

#ifdef __cplusplus
}
#endif

#ifdef GPUM_DISABLE
#define gpum_ze_session_create(...) GPUM_SKIP(gpum_ze_session_create(__VA_ARGS__))
#endif

#endif
