/* Sessions, recorders and scopes, for any graphics API. Include <gpumetrics/gpumetrics.h>, not this file. */
#ifndef GPUMETRICS_SESSION_H
#define GPUMETRICS_SESSION_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In place of a frame's number: the work runs, and its results are thrown away. For warming up. */
#define GPUM_NO_FRAME UINT64_MAX

/* Measures scopes on one device. See gpum_vk_session_create, gpum_gl_session_create and gpum_session_create. */
typedef struct gpum_session {
    uint64_t id;
} gpum_session;

/* Records scopes into one command buffer or GL context. It may move between threads, but only one uses it at a time. */
typedef struct gpum_recorder {
    uint64_t id;
} gpum_recorder;

typedef struct gpum_scope {
    uint64_t id;
} gpum_scope;

/* A name that was looked up ahead of time. Good for every session of its context. */
typedef struct gpum_name {
    uint64_t id;
} gpum_name;

/* How GPU times are placed on the host's monotonic clock. Durations do not depend on it. */
typedef uint32_t gpum_clock_state;
enum {
    GPUM_CLOCK_ESTIMATED = 0,  /* From when the work was submitted and when it was seen to be finished. */
    GPUM_CLOCK_CALIBRATED = 1, /* From the driver's paired reads of both clocks. */
    GPUM_CLOCK_MISMATCHED = 2  /* The driver's calibration contradicts its timestamps, so times are estimated. */
};

/* A bit mask of kinds of query. A graphics API allows one of each kind to be active. */
typedef uint32_t gpum_queries;
enum {
    GPUM_QUERIES_STATISTICS = 1,
    GPUM_QUERIES_OCCLUSION = 2,
    GPUM_QUERIES_ELAPSED_TIME = 4,
    GPUM_QUERIES_COUNTERS = 8 /* Every other kind that runs on the GPU. */
};

typedef struct gpum_session_info {
    uint32_t struct_size;
    gpum_clock_state clock_state;
    uint64_t clock_uncertainty_ns; /* Of the latest rows' start times. GPUM_NO_VALUE before the first. */
    uint64_t dropped_scopes;       /* Over all submitted work. */
    uint32_t submits_in_flight;
    uint32_t query_slots; /* Allocated from the driver, in use or not. */
    uint32_t is_device_lost;
    uint32_t pass_count;      /* Of the present selection. */
    uint64_t disjoint_events; /* Times that the driver has said its clock jumped, as far as the library has read. */
} gpum_session_info;

typedef struct gpum_scope_desc {
    uint32_t struct_size;
    gpum_boundary boundary; /* Region (the default), draw or call. */
    uint8_t reserved[3];
    /* Set exactly one of these three. */
    const char* name;
    gpum_name interned_name;
    gpum_scope reserved_scope; /* Records a part of a scope from gpum_scope_reserve. */
    /* A reserved scope, or an earlier scope of this recorder. Default: the innermost open scope. Counts go to the
     * parent, so an enclosing scope that is not an ancestor has this scope's time but not its counts. */
    gpum_scope parent;
    uint64_t tag; /* Yours. It comes back in the row. */
} gpum_scope_desc;

typedef struct gpum_session_desc {
    uint32_t struct_size;
    gpum_pass_mode pass_mode;
    const char* metrics;      /* A selection. Default: "gpu.duration", or with no timestamps "cpu.duration". */
    const char* clock_source; /* The custom source whose timestamps time the scopes. Default: the first that has any. */
    uint32_t max_scopes;      /* As in gpum_vk_session_desc. */
    uint32_t reserved;
} gpum_session_desc;

typedef struct gpum_submit_desc {
    uint32_t struct_size;
    uint32_t recorder_count;
    const gpum_recorder* recorders; /* In the order in which they run. */
    uint64_t frame;                 /* Default: the frame after the last that was ended. */
    const char* queue;              /* The name of the queue that runs them, in order. Default: "queue". */
} gpum_submit_desc;

/* Creates a session, which you destroy, that uses no graphics API: for your own sources, `simulated` and `process`.
 * Threads: any. */
GPUM_API gpum_result gpum_session_create(gpum_context context, const gpum_session_desc* desc,
                                         gpum_session* out_session);

/* Begins a recorder of such a session. `commands` is yours, and is passed to your sources. Threads: any. */
GPUM_API gpum_result gpum_recorder_begin(gpum_session session, void* commands, gpum_recorder* out_recorder);

/* Says that the work of such recorders, which have ended, is on its way, and uses them up. After an error they are
 * unchanged. Threads: any, one at a time for each queue. */
GPUM_API gpum_result gpum_session_submit(gpum_session session, const gpum_submit_desc* desc);

/* Waits up to `timeout_ns` for submitted work, gives its results to the readers, ends open frames and frees every
 * driver object and recorder. If work is still running it returns GPUM_ERROR_BUSY and the session stays usable.
 * Threads: any, while no thread records with the session. */
GPUM_API gpum_result gpum_session_destroy(gpum_session session, uint64_t timeout_ns);

/* Waits until the readers have the results of everything submitted. GPUM_NOT_READY after `timeout_ns`, and
 * GPUM_ERROR_DEVICE_LOST at once after a loss. Threads: any. */
GPUM_API gpum_result gpum_session_wait(gpum_session session, uint64_t timeout_ns);

/* Says that `frame` and all earlier frames get no more submits. This frame, and each earlier one that had a
 * submit, gets its row once its work has finished. Past 1,024 open frames the oldest is ended for you.
 * GPUM_NO_FRAME ends none, and throws away what a GL or CUDA recorder has recorded since the last. Threads: any. */
GPUM_API gpum_result gpum_session_end_frame(gpum_session session, uint64_t frame);

/* Changes the selection for recorders and frames that begin afterwards. An error keeps the old one. Threads: any. */
GPUM_API gpum_result gpum_session_select(gpum_session session, const char* metrics);

/* Gives the plan of the present selection, which you destroy. Threads: any. */
GPUM_API gpum_result gpum_session_get_plan(gpum_session session, gpum_plan* out_plan);

/* Begins a pass of a replay, in a session whose passes do not rotate. Take every pass in order, from 0, with the same
 * `frame`: a frame that has no submit yet, and that needs no gpum_session_end_frame. Threads: any. */
GPUM_API gpum_result gpum_session_begin_pass(gpum_session session, uint64_t frame, uint32_t pass);

/* Ends the pass and waits for its work. After GPUM_NOT_READY, call it again. The last pass gives the readers one batch
 * with the whole frame, and returns GPUM_INCOMPLETE if the passes' scopes differed: the log says where.
 * Threads: any. */
GPUM_API gpum_result gpum_session_end_pass(gpum_session session, uint64_t timeout_ns);

/* Recorders that begin while the session is paused start paused. Threads: any. */
GPUM_API gpum_result gpum_session_pause(gpum_session session);
GPUM_API gpum_result gpum_session_resume(gpum_session session);

/* Threads: any. */
GPUM_API gpum_result gpum_session_get_info(gpum_session session, gpum_session_info* out_info);

/* Looks a name up once, for gpum_scope_desc. It lives as long as the context's sessions. Threads: any. */
GPUM_API gpum_result gpum_name_intern(gpum_context context, const char* text, gpum_name* out_name);

/* Gives a scope that any of the session's recorders can record a part of, or use as a parent. `parent` is another
 * reserved scope, or zero. Each frame that uses it gets one row for it, when the frame is complete. Its time
 * spans its parts, gaps included; its exclusive time is the sum of theirs. It lives as long
 * as the session, and the same arguments give the same scope. Threads: any. */
GPUM_API gpum_result gpum_scope_reserve(gpum_session session, gpum_scope parent, const char* name,
                                        gpum_scope* out_scope);

/* Begins a region inside the innermost open scope. The name is copied. It takes no lock and allocates nothing once
 * the name has been seen and the pools have grown. On failure it sets gpum_last_error, and the scope is still safe to
 * end. Threads: the recorder's. */
GPUM_API gpum_scope gpum_scope_begin(gpum_recorder recorder, const char* name);

/* The same, for a name of `size` bytes that need not end in a NUL. It is cut at any that it has.
 * Threads: the recorder's. */
GPUM_API gpum_scope gpum_scope_begin_sized(gpum_recorder recorder, const char* name, uint64_t size);

/* The same, with every option and a result. `out_scope` is safe to end after a failure too. Threads: the recorder's. */
GPUM_API gpum_result gpum_scope_begin_with(gpum_recorder recorder, const gpum_scope_desc* desc, gpum_scope* out_scope);

/* Ends the innermost open scope, which must be `scope`. Threads: the recorder's. */
GPUM_API gpum_result gpum_scope_end(gpum_recorder recorder, gpum_scope scope);

/* Takes away the row of the innermost open scope, which must be `scope`. Its work and its children go to its parent,
 * so one around all of a recorder's commands makes the frame cover them. Threads: the recorder's. */
GPUM_API gpum_result gpum_scope_hide(gpum_recorder recorder, gpum_scope scope);

/* Says that the recorder has had no work or barrier since a scope last began or ended, so that the next begin or end
 * can use that one's timestamp and save the GPU its own. Call it straight before that one. Threads: the recorder's. */
GPUM_API gpum_result gpum_recorder_share_timestamp(gpum_recorder recorder);

/* Says which kinds of your own queries may be active from here on, or 0 for none. Call it before you begin one and
 * after you end it. Meanwhile the recorder has none of those kinds, and the counts that they give are partial. Times
 * and other counts are unaffected. Threads: the recorder's. */
GPUM_API gpum_result gpum_recorder_set_own_queries(gpum_recorder recorder, gpum_queries kinds);

/* While paused, a recorder has no query active and skips new scopes. Scopes that are open keep their time and get
 * partial counts. Threads: the recorder's. */
GPUM_API gpum_result gpum_recorder_pause(gpum_recorder recorder);
GPUM_API gpum_result gpum_recorder_resume(gpum_recorder recorder);

/* Ends recording; call it before the command buffer is ended. Scopes left open are an error, but they are ended and
 * the recorder can be submitted. Threads: the recorder's. */
GPUM_API gpum_result gpum_recorder_end(gpum_recorder recorder);

/* Frees a reusable recorder, or one that will never be submitted. Results in flight still arrive. Its command buffer
 * must not be submitted again. Threads: the recorder's. */
GPUM_API gpum_result gpum_recorder_release(gpum_recorder recorder);

/* The lower-case name of an enumerator, or "unknown". The strings are static. Threads: any. */
GPUM_API const char* gpum_clock_state_string(gpum_clock_state value);

#ifdef __cplusplus
}
#endif

#endif
