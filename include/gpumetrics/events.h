/* CPU events and the timeline that collects them. Include <gpumetrics/gpumetrics.h>, not this file.
 *
 * Events belong to the process, so the calls that record them take no handle. They may be made on any thread at any
 * time, and do nothing while there is no timeline. Once any call in this file has been made, but for gpum_now_ns, the
 * library stays loaded until the process ends.
 */
#ifndef GPUMETRICS_EVENTS_H
#define GPUMETRICS_EVENTS_H

#include "results.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The timeline ---- */

/* Collects the process's events, and the GPUs' activity, on a thread of its own. A process has one at a time. */
typedef struct gpum_timeline {
    uint64_t id;
} gpum_timeline;

typedef struct gpum_timeline_desc {
    uint32_t struct_size;
    uint32_t is_paused; /* 1 to start paused. */
    /* For all threads' events until they are collected. Past it events are dropped. Default: 32 MiB. At least 1 MiB. */
    uint64_t buffer_bytes;
    /* Comma-separated sources of GPU activity: "nvidia.activity", "powervr". It is an error if one cannot start. */
    const char* activity;
} gpum_timeline_desc;

typedef struct gpum_timeline_info {
    uint32_t struct_size;
    uint32_t is_paused;
    uint64_t dropped_events; /* For lack of room, here or in a driver, as far as collected. A zone counts as one. */
    uint64_t buffer_bytes_used;
} gpum_timeline_info;

/* Creates the timeline, which you destroy. GPUM_ERROR_BUSY if there is one. `desc` may be null. Threads: any. */
GPUM_API gpum_result gpum_timeline_create(gpum_context context, const gpum_timeline_desc* desc,
                                          gpum_timeline* out_timeline);

/* Gives the readers all that was recorded, and stops. Other threads may go on making events. Threads: any. */
GPUM_API gpum_result gpum_timeline_destroy(gpum_timeline timeline);

/* As gpum_session_create_reader. `max_rows` counts events, and its default is 2,097,152. Threads: any. */
GPUM_API gpum_result gpum_timeline_create_reader(gpum_timeline timeline, const gpum_reader_desc* desc,
                                                 gpum_reader* out_reader);

/* Gives the readers all that has been recorded, which they otherwise get within about 10 ms. Threads: any. */
GPUM_API gpum_result gpum_timeline_flush(gpum_timeline timeline);

/* While it is paused nothing is recorded, but for the ends of zones that are open. Threads: any. */
GPUM_API gpum_result gpum_timeline_pause(gpum_timeline timeline);
GPUM_API gpum_result gpum_timeline_resume(gpum_timeline timeline);

/* Threads: any. */
GPUM_API gpum_result gpum_timeline_get_info(gpum_timeline timeline, gpum_timeline_info* out_info);

/* The clock of every time in this ABI. Threads: any. */
GPUM_API int64_t gpum_now_ns(void);

/* ---- Events ---- */

/* An interned name, never 0. It is good in every timeline, until the process ends. */
typedef uint32_t gpum_event_name;

/* An open zone. Its `id` is 0 if it is not being recorded; it is safe to end all the same. */
typedef struct gpum_zone {
    uint32_t id;
} gpum_zone;

/* Copies the text the first time, and takes no lock afterwards, so it suits names that are made at run time too. On
 * failure it sets gpum_last_error and gives 0. An event with that name is counted as dropped. */
GPUM_API gpum_event_name gpum_event_name_intern(const char* text);

/* A zone ends on the thread that began it, before the zone around it. For other work, see GPUM_EVENT_SPAN_BEGIN. */
GPUM_API gpum_zone gpum_zone_begin(gpum_event_name name);
GPUM_API void gpum_zone_end(gpum_zone zone);

/* Ends one zone and begins the next, with one read of the clock. */
GPUM_API gpum_zone gpum_zone_next(gpum_zone zone, gpum_event_name name);

GPUM_API void gpum_mark(gpum_event_name name);
GPUM_API void gpum_value_i64(gpum_event_name name, int64_t value);
GPUM_API void gpum_value_f64(gpum_event_name name, double value);

/* Names the calling thread. The text is copied. Default: the system's name for it at its first event. */
GPUM_API gpum_result gpum_thread_set_name(const char* text);

/* Gives the calling thread's later events a context id, such as the number of a job. 0 is none. */
GPUM_API void gpum_thread_set_context(uint64_t context_id);

#define GPUM_MAX_BUFFER_BYTES (4u << 20u)

enum { GPUM_EVENT_HAS_TIME = 1 /* Use `time_ns`, and not the present time. */ };

typedef struct gpum_event_desc {
    uint32_t struct_size;
    gpum_event_kind kind; /* Any but GPUM_EVENT_ACTIVITY. */
    gpum_event_name name;
    uint32_t flags;
    int64_t time_ns;
    uint64_t context_id; /* Default: the thread's, except for a span. */
    uint64_t value;      /* The bits of a value. */
    /* A buffer: bytes that are copied and never looked into, in a format of yours or a vendor's. */
    const void* data;
    uint32_t size;
    uint32_t version;
    uint64_t span_ns; /* How long before `time_ns` its contents start. */
} gpum_event_desc;

/* Records any event, with every option. GPUM_INCOMPLETE if it was dropped, and GPUM_NOT_READY if nothing is being
 * recorded. Record a zone's end only if its begin succeeded. */
GPUM_API gpum_result gpum_event_record(const gpum_event_desc* desc);

/* ---- Macros. `text` is a string literal. While nothing is being recorded they make no call. ---- */

/* What a macro keeps between uses. The library holds no pointer to it. */
typedef struct gpum_site {
    const uint32_t* state; /* Points to a GPUM_SITE_ value. */
    const char* text;
    gpum_event_name name;
    uint32_t unresolved;
} gpum_site;

enum { GPUM_SITE_OFF = 0, GPUM_SITE_ON = 1, GPUM_SITE_UNRESOLVED = 2 };

/* Interns the site's text, and points it to the library's state. Gives that state. */
GPUM_API uint32_t gpum_site_resolve(gpum_site* site);

#ifdef __cplusplus
}
#endif

#ifdef __GNUC__
#define GPUM_LOAD(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define GPUM_LIKELY(condition) (__builtin_expect((condition), 1) != 0)
#else
#define GPUM_LOAD(place) (*(place))
#define GPUM_LIKELY(condition) (condition)
#endif

static inline uint32_t gpum_site_is_on(gpum_site* site) {
#ifdef GPUM_DISABLE
    (void)site;
    return 0;
#else
    const uint32_t state = GPUM_LOAD(GPUM_LOAD(&site->state));
    if (GPUM_LIKELY(state == GPUM_SITE_ON)) return 1;
    return GPUM_LIKELY(state == GPUM_SITE_OFF) ? 0 : gpum_site_resolve(site);
#endif
}

static inline gpum_zone gpum_site_begin(gpum_site* site) {
    const gpum_zone none = {0};
#ifdef GPUM_DISABLE
    (void)site;
    return none;
#else
    return gpum_site_is_on(site) != 0 ? gpum_zone_begin(GPUM_LOAD(&site->name)) : none;
#endif
}

#define GPUM_SITE_NAMED(site, name) static gpum_site site = {&(site).unresolved, name, 0, GPUM_SITE_UNRESOLVED}
#define GPUM_SITE(site, text) GPUM_SITE_NAMED(site, "" text)

/* Declares the variable `zone`, and begins it. */
#define GPUM_ZONE_BEGIN(zone, text)       \
    GPUM_SITE(gpum_site_of_##zone, text); \
    gpum_zone zone = gpum_site_begin(&gpum_site_of_##zone) /* NOLINT(bugprone-macro-parentheses): it declares */

#define GPUM_ZONE_END(zone) ((zone).id != 0 ? gpum_zone_end(zone) : (void)0)

#define GPUM_IF_ON(text, statement, otherwise)      \
    do {                                            \
        GPUM_SITE(gpum_own_site, text);             \
        if (gpum_site_is_on(&gpum_own_site) != 0) { \
            statement;                              \
        } else {                                    \
            otherwise;                              \
        }                                           \
    } while (0)
#define GPUM_OWN_NAME GPUM_LOAD(&gpum_own_site.name)

#define GPUM_ZONE_NEXT(zone, text) \
    GPUM_IF_ON(text, (zone) = gpum_zone_next(zone, GPUM_OWN_NAME), (GPUM_ZONE_END(zone), (zone).id = 0))
#define GPUM_MARK(text) GPUM_IF_ON(text, gpum_mark(GPUM_OWN_NAME), (void)0)
/* `value` is evaluated only while events are being recorded. */
#define GPUM_VALUE_I64(text, value) GPUM_IF_ON(text, gpum_value_i64(GPUM_OWN_NAME, value), (void)0)
#define GPUM_VALUE_F64(text, value) GPUM_IF_ON(text, gpum_value_f64(GPUM_OWN_NAME, value), (void)0)

#endif
