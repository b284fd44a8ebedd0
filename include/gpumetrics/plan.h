/* Plans: which metrics are collected in which pass. Include <gpumetrics/gpumetrics.h>, not this file. */
#ifndef GPUMETRICS_PLAN_H
#define GPUMETRICS_PLAN_H

#include "catalog.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How a session gets through its passes. */
typedef uint32_t gpum_pass_mode;
enum {
    /* Each frame takes the next pass. Metrics of other passes have the status "not in this pass". */
    GPUM_PASSES_ROTATE = 0,
    /* You record and run the same work once per pass, between gpum_session_begin_pass and gpum_session_end_pass. */
    GPUM_PASSES_REPLAY = 1,
    /* The same, but you record reusable command buffers once and submit them in each pass. */
    GPUM_PASSES_RESUBMIT = 2
};

typedef struct gpum_plan {
    uint64_t id;
} gpum_plan;

/* Why a pass is needed: one of its metrics cannot join the first pass. */
typedef struct gpum_conflict {
    const char* metric;
    const char* other; /* A metric of the first pass. */
    const char* reason;
    uint32_t pass;
    uint32_t reserved;
} gpum_conflict;

typedef struct gpum_plan_info {
    uint32_t struct_size;
    uint32_t pass_count; /* At least 1. */
    /* 1 if each pass needs its commands recorded afresh; 0 if the same command buffers can be submitted again. */
    uint32_t needs_rerecording;
    uint32_t column_count;
    uint32_t column_stride;
    uint32_t conflict_count;
    uint32_t conflict_stride;
    uint32_t reserved;
    /* In the order of every batch. One that has an `unsupported_reason` is rejected, and is in no pass. */
    const gpum_column* columns;
    const gpum_conflict* conflicts;
} gpum_plan_info;

typedef struct gpum_pass_metric {
    const char* name;
    const char* uri; /* Of what is collected, with the group that the planner chose. */
    uint32_t column; /* GPUM_NO_INDEX if it is only a formula's input. */
    gpum_boundary boundaries;
    uint8_t reserved[3];
} gpum_pass_metric;

typedef struct gpum_pass_info {
    uint32_t struct_size;
    uint32_t metric_count;
    uint32_t metric_stride;
    uint32_t reserved;
    const gpum_pass_metric* metrics;
} gpum_pass_info;

/* Plans a selection, as gpum_selection_create resolves one. You destroy the plan. Threads: any. */
GPUM_API gpum_result gpum_plan_create(gpum_source source, const char* metrics, gpum_pass_mode mode,
                                      gpum_plan* out_plan);

/* Strings and arrays live as long as the plan. Threads: any. */
GPUM_API gpum_result gpum_plan_get_info(gpum_plan plan, gpum_plan_info* out_info);
GPUM_API gpum_result gpum_plan_get_pass(gpum_plan plan, uint32_t pass, gpum_pass_info* out_info);

/* Threads: any. */
GPUM_API gpum_result gpum_plan_destroy(gpum_plan plan);

/* The lower-case name of an enumerator, or "unknown". The strings are static. Threads: any. */
GPUM_API const char* gpum_pass_mode_string(gpum_pass_mode value);

#ifdef __cplusplus
}
#endif

#endif
