/* Sources of your own: a console, Metal, an engine's timestamps. They are listed, planned and recorded like any other.
 * EXPERIMENTAL: this header is outside the ABI promise. */
#ifndef GPUMETRICS_SOURCE_H
#define GPUMETRICS_SOURCE_H

#include "gpumetrics.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpum_custom_group {
    const char* symbol;
    const char* name;              /* Default: the symbol. */
    uint32_t max_metrics_per_pass; /* Default: no limit. */
    uint32_t exclusive_set;        /* Groups that share a number other than 0 need a pass each. */
} gpum_custom_group;

typedef struct gpum_custom_metric {
    const char* key; /* Its URI is the source's name, a colon and this. */
    const char* portable_name;
    const char* name; /* Default: the key. */
    const char* description;
    const char* unit;
    uint32_t group; /* Indexes `groups`, if there are any. */
    gpum_category categories;
    gpum_kind kind;
    gpum_storage storage;         /* A sum of U32 is listed as U64. */
    gpum_aggregation aggregation; /* Only a sum has a value for a scope that is measured in several pieces. */
    gpum_direction direction;
} gpum_custom_metric;

/* One measurement of the metrics of one pass. */
typedef struct gpum_custom_query {
    uint32_t slot;
    uint32_t metric_count;
    const uint32_t* metrics; /* Indexes the source's `metrics`. */
} gpum_custom_query;

enum {
    /* Several queries can be active at once. Otherwise a scope's query is ended around each child's. */
    GPUM_CUSTOM_NESTS = 1,
    /* Queries record no command, so they need no counting recorder, and run on through passes and pauses. */
    GPUM_CUSTOM_ON_HOST = 2
};

/* The library numbers the slots, from 0 to `slot_count` - 1, and reuses one only after its result has been read or
 * abandoned. A recorder takes them 128 at a time, for its timestamps and again for its queries. `commands` is what
 * gpum_recorder_begin was given, a VkCommandBuffer, or null in a GL session.
 *
 * Callbacks that record run on the recorder's thread, and those that read on whichever thread collects. None may call
 * the library. A read returns GPUM_SUCCESS, GPUM_NOT_READY to be asked again, GPUM_ERROR_DEVICE_LOST, or any other
 * error to drop the result. It must not wait, and may be repeated. A value left as GPUM_NO_VALUE gets a status. */
typedef struct gpum_custom_source_desc {
    uint32_t struct_size;
    uint32_t flags;
    const char* name; /* Letters, digits, '_' and '.'. */
    const char* description;
    void* user_data;
    void (*destroy)(void* user_data); /* Optional. Called once nothing uses the source, unless adding it failed. */
    uint32_t slot_count;              /* Default: 65,536. From 256 to 16,777,216. */

    /* Timestamps, which give gpu.duration and start times in a session from gpum_session_create. Optional. */
    uint32_t timestamp_bits;    /* Default: 64. */
    double timestamp_period_ns; /* Default: 1. */
    void (*write_timestamp)(void* user_data, void* commands, uint32_t slot);
    gpum_result (*read_timestamps)(void* user_data, uint32_t first_slot, uint32_t count, uint64_t* out_ticks);
    gpum_result (*read_clock)(void* user_data, uint64_t* out_ticks); /* The ticks now. Optional: for exact starts. */

    /* Other metrics. Optional. */
    uint32_t group_count;
    uint32_t group_stride; /* sizeof(gpum_custom_group) */
    const gpum_custom_group* groups;
    uint32_t metric_count;
    uint32_t metric_stride; /* sizeof(gpum_custom_metric) */
    const gpum_custom_metric* metrics;
    /* To measure them per scope, set these three. Values are in each metric's storage type. */
    void (*begin_query)(void* user_data, void* commands, const gpum_custom_query* query);
    void (*end_query)(void* user_data, void* commands, const gpum_custom_query* query);
    gpum_result (*read_query)(void* user_data, const gpum_custom_query* query, uint64_t* out_values);
    /* For gpum_source_read, and for samplers, each of which may call it on a thread of its own. A value that no
     * counter gives, such as NaN, a count with its top bit set or 200%, gets the status `undefined`. */
    gpum_result (*read_now)(void* user_data, uint32_t metric, uint64_t* out_value);
} gpum_custom_source_desc;

/* Adds a provider to the context, for sources and sessions that are created afterwards. It holds at most 8.
 * Threads: any. */
GPUM_API gpum_result gpum_context_add_source(gpum_context context, const gpum_custom_source_desc* desc);

#ifdef __cplusplus
}
#endif

#ifdef GPUM_DISABLE
#define gpum_context_add_source(...) GPUM_SKIP(gpum_context_add_source(__VA_ARGS__))
#endif

#endif
