/* Samplers: metrics over time. Include <gpumetrics/gpumetrics.h>, not this file. */
#ifndef GPUMETRICS_SAMPLER_H
#define GPUMETRICS_SAMPLER_H

#include "results.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Measures a selection over one window of time after another. Each sample is a frame of one row, flagged
 * GPUM_ROW_SAMPLE, whose start and end are its window's. A selection of several passes takes the next with each. */
typedef struct gpum_sampler {
    uint64_t id;
} gpum_sampler;

typedef struct gpum_sampler_desc {
    uint32_t struct_size;
    uint32_t reserved;
    const char* metrics; /* A selection. Default: "device.*". */
    uint64_t period_ns;  /* Default: 100 ms. From 100 microseconds to a day. */
} gpum_sampler_desc;

typedef struct gpum_sampler_info {
    uint32_t struct_size;
    uint32_t is_running;
    uint64_t period_ns;
    uint64_t samples;
    uint64_t missed_ticks; /* Periods that ended while the thread was late. The next sample's window covers them. */
    uint32_t is_device_lost;
    uint32_t reserved;
} gpum_sampler_info;

/* Creates a sampler, which you destroy, takes any hardware that it needs, and opens the first window. It shares the
 * source. `desc` may be null. Threads: any. */
GPUM_API gpum_result gpum_sampler_create(gpum_source source, const gpum_sampler_desc* desc, gpum_sampler* out_sampler);

/* Stops it, and waits for a driver call in progress. Readers keep the samples that they have. Threads: any. */
GPUM_API gpum_result gpum_sampler_destroy(gpum_sampler sampler);

/* As gpum_session_create_reader. Create it before you start the sampler, to get every sample. Threads: any. */
GPUM_API gpum_result gpum_sampler_create_reader(gpum_sampler sampler, const gpum_reader_desc* desc,
                                                gpum_reader* out_reader);

/* Opens a new window, and starts a thread that takes a sample each period until it is stopped or the device is lost.
 * Neither call minds being repeated. Threads: any. */
GPUM_API gpum_result gpum_sampler_start(gpum_sampler sampler);
GPUM_API gpum_result gpum_sampler_stop(gpum_sampler sampler);

/* Takes a sample on the calling thread, of the time since the last. For a sampler that is not running. Threads: any. */
GPUM_API gpum_result gpum_sampler_tick(gpum_sampler sampler);

/* It never waits for a driver. Threads: any. */
GPUM_API gpum_result gpum_sampler_get_info(gpum_sampler sampler, gpum_sampler_info* out_info);

/* Gives its columns and passes as a plan, which you destroy. Threads: any. */
GPUM_API gpum_result gpum_sampler_get_plan(gpum_sampler sampler, gpum_plan* out_plan);

#ifdef __cplusplus
}
#endif

#endif
