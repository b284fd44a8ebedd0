/* Readers, batches and rolling statistics. Include <gpumetrics/gpumetrics.h>, not this file. */
#ifndef GPUMETRICS_RESULTS_H
#define GPUMETRICS_RESULTS_H

#include "session.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One consumer's queue of batches. Readers never disturb each other. */
typedef struct gpum_reader {
    uint64_t id;
} gpum_reader;

typedef struct gpum_batch_handle {
    uint64_t id;
} gpum_batch_handle;

typedef struct gpum_reader_desc {
    uint32_t struct_size;
    uint32_t max_rows; /* Unread rows to keep. Past that the oldest batches are dropped. Default: 262,144. */
} gpum_reader_desc;

enum {
    GPUM_ROW_TIME_ESTIMATED = 1, /* The start and end do not come from a calibrated clock. */
    GPUM_ROW_SAMPLE = 2          /* It comes from a sampler. */
};

/* Marks a frame as complete. The three times cover its outermost recorded scopes, on all queues. */
typedef struct gpum_frame {
    uint64_t frame;
    uint64_t sum_ns;            /* Their durations added up, overlaps counted twice. */
    uint64_t busy_ns;           /* The time in which at least one was running. */
    uint64_t span_ns;           /* From the first start to the last end, gaps included. */
    uint64_t row_count;         /* In this batch and earlier ones, the frame's own row included. */
    uint64_t dropped_scopes;    /* Lost to a limit or an error. */
    uint64_t skipped_scopes;    /* Begun while paused. */
    uint32_t mismatched_scopes; /* In a replay: scopes that a pass lacked, or had too many of. */
    uint32_t pass;              /* The one that was current at its first submit. GPUM_NO_INDEX for a replay. */
    gpum_status time_status;    /* Of the three times. */
    uint8_t reserved[7];
} gpum_frame;

typedef uint32_t gpum_stream_kind;
enum { GPUM_STREAM_SESSION = 0, GPUM_STREAM_SAMPLER = 1, GPUM_STREAM_TIMELINE = 2 };

/* What made a batch. A capture can hold several. */
typedef struct gpum_stream {
    gpum_stream_kind kind;
    uint32_t index;      /* In a capture, counted from 0. Otherwise 0. */
    uint32_t process_id; /* That it is about. */
    uint32_t reserved;
    gpum_device_id device;   /* Zero if it is not known. */
    const char* device_name; /* Empty if there is no device. */
    const char* source;      /* Of a session: its graphics or compute API's source, such as "vulkan". Else empty. */
} gpum_stream;

/* The CPU's side of a submit whose rows are in the batch. */
typedef struct gpum_submit_record {
    uint64_t submit; /* As in the batch's `submits`. */
    int64_t time_ns; /* In GL and CUDA, where work starts at once: when its recording began. */
    uint32_t thread_id;
    uint32_t queue;
} gpum_submit_record;

typedef uint32_t gpum_event_kind;
enum {
    GPUM_EVENT_ZONE_BEGIN = 0,
    GPUM_EVENT_ZONE_END = 1,
    GPUM_EVENT_MARK = 2,
    GPUM_EVENT_I64 = 3,
    GPUM_EVENT_F64 = 4,
    /* A zone that may end on another thread. Its end has the same name and context id, which is never the thread's. */
    GPUM_EVENT_SPAN_BEGIN = 5,
    GPUM_EVENT_SPAN_END = 6,
    GPUM_EVENT_BUFFER = 7,
    GPUM_EVENT_ACTIVITY = 8 /* Work that a GPU's driver reports: a kernel, a copy, a task. */
};

enum {
    GPUM_TRACK_GPU = 1,           /* It is one of a GPU's engines or streams, and not a thread. */
    GPUM_TRACK_TIME_ESTIMATED = 2 /* The driver's clock has no known origin. Durations are exact. */
};

/* Where events happen. */
typedef struct gpum_track {
    uint64_t id; /* Unique in its stream, even where the system uses a thread id again. */
    const char* name;
    uint32_t flags;
    uint32_t process_id;
    uint32_t thread_id; /* 0 on a GPU. */
    int32_t priority;   /* A thread's, when its events were collected. On Linux, its nice value. */
} gpum_track;

typedef struct gpum_event {
    int64_t time_ns;     /* Of an activity or a buffer: its end. */
    int64_t start_ns;    /* Of an end whose begin was read, an activity or a buffer. Else GPUM_NO_TIME. */
    uint64_t context_id; /* Of a CUDA activity: its correlation id. */
    uint64_t value;      /* A value's bits, or the size of a buffer, copy or memset. Else GPUM_NO_VALUE. */
    const char* name;
    const void* data; /* A buffer's. */
    uint32_t name_id; /* Indexes the batch's `path_names`. */
    uint32_t track;   /* Indexes the batch's `tracks`. */
    uint32_t version; /* A buffer's. */
    uint16_t cpu;     /* The processor that recorded it, or GPUM_NO_CPU. */
    uint16_t kind;    /* A gpum_event_kind. */
} gpum_event;

#define GPUM_NO_CPU UINT16_MAX

/* Finished rows, as flat arrays that stay valid until gpum_batch_release. A queue's rows come in submit order, with
 * parents before children. Reserved scopes and then the frame's own row follow when the frame is complete. */
typedef struct gpum_batch {
    uint32_t struct_size;
    uint32_t row_count;
    gpum_batch_handle handle;
    uint64_t dropped_rows; /* Rows that this reader has lost so far by falling behind, or that its capture did. */

    /* One element per row. */
    const char* const* names;
    const uint64_t* frames;
    const uint64_t* submits; /* Counted from 0. GPUM_NO_VALUE for a frame or a reserved scope. */
    const uint32_t* queues;  /* Indexes `queue_names`. GPUM_NO_INDEX if the row has no one queue. */
    const uint64_t* ids;     /* Unique in the session, never 0. */
    const uint64_t* parents; /* The parent's id. An outermost scope's parent is its frame; a frame's is 0. */
    const uint32_t* paths;   /* The same for the same chain of names, all session long. 0 is the frame. */
    const gpum_boundary* boundaries;
    const uint32_t* indices; /* Among the frame's scopes of that boundary, counted from 0. */
    const uint64_t* tags;
    const int64_t* start_ns; /* On the host's monotonic clock, or GPUM_NO_TIME. */
    const int64_t* end_ns;
    const uint8_t* flags;

    /* The selected metrics. A column's value for a row is at [column * row_count + row]. */
    uint32_t column_count;
    uint32_t column_stride;
    const gpum_column* columns;
    const uint64_t* values;
    const gpum_status* statuses;

    uint32_t completed_frame_count;
    uint32_t completed_frame_stride;
    const gpum_frame* completed_frames;

    uint32_t path_count;
    uint32_t queue_count;
    const char* const* path_names; /* Each path's last name. */
    const uint32_t* path_parents;  /* Each path without its last name. GPUM_NO_INDEX for path 0. */
    const char* const* queue_names;

    const gpum_stream* stream;
    uint32_t submit_record_count;
    uint32_t submit_record_stride;
    const gpum_submit_record* submit_records;

    /* A timeline's batch has events and no rows. Each thread's come in the order in which it recorded them, and those
     * of different threads in order of time. */
    uint32_t event_count;
    uint32_t event_stride;
    const gpum_event* events;
    uint32_t track_count;
    uint32_t track_stride;
    const gpum_track* tracks;
    uint64_t
        dropped_events; /* Lost so far, by the timeline or by this reader. A zone is lost whole, and counts as one. */
} gpum_batch;

/* Creates a reader, which you destroy, of the rows that finish from now on. It may outlive the session. `desc` may be
 * null. Threads: any. */
GPUM_API gpum_result gpum_session_create_reader(gpum_session session, const gpum_reader_desc* desc,
                                                gpum_reader* out_reader);

/* Batches already taken stay valid. Threads: any. */
GPUM_API gpum_result gpum_reader_destroy(gpum_reader reader);

/* Takes the next batch, which you release. With none to give it empties `out_batch` and returns GPUM_NOT_READY,
 * GPUM_END after what it reads was destroyed, or GPUM_ERROR_DEVICE_LOST. Threads: any. */
GPUM_API gpum_result gpum_reader_poll(gpum_reader reader, gpum_batch* out_batch);

/* The same, waiting up to `timeout_ns` for a batch. Threads: any. */
GPUM_API gpum_result gpum_reader_wait(gpum_reader reader, uint64_t timeout_ns, gpum_batch* out_batch);

/* Ends the life of the batch's arrays and strings. Threads: any. */
GPUM_API gpum_result gpum_batch_release(gpum_batch_handle batch);

/* Writes one column as `row_count` doubles, with NaN for each value that is not valid. GPUM_INCOMPLETE if `capacity`
 * is too small. Threads: any. */
GPUM_API gpum_result gpum_batch_read_doubles(gpum_batch_handle batch, uint32_t column, double* out_values,
                                             uint32_t capacity);

/* Finds the row of a frame's scope by its boundary and its index among that boundary's scopes. GPUM_ERROR_NOT_FOUND if
 * it is not in this batch. Threads: any. */
GPUM_API gpum_result gpum_batch_find_row(gpum_batch_handle batch, uint64_t frame, gpum_boundary boundary,
                                         uint32_t index, uint32_t* out_row);

/* The lower-case name of an enumerator, or "unknown". The strings are static. Threads: any. */
GPUM_API const char* gpum_stream_kind_string(gpum_stream_kind value);
GPUM_API const char* gpum_event_kind_string(gpum_event_kind value);

/* ---- Statistics ---- */

/* Rolling statistics per path and metric. Each complete frame adds one sample: its total for that path. */
typedef struct gpum_stats {
    uint64_t id;
} gpum_stats;

enum {
    GPUM_STATS_BY_QUEUE = 1,    /* A path gets an entry for each queue that runs it. */
    GPUM_STATS_PAST_COLUMNS = 2 /* A snapshot also has the columns of earlier selections. */
};

typedef struct gpum_stats_desc {
    uint32_t struct_size;
    uint32_t window_frames; /* Default: 120. At most 16,777,216. */
    uint32_t flags;
    uint32_t reserved;
    /* Optional. Gives the name to list a scope under, which is copied, or null to keep its own. Siblings with one name
     * share an entry, as "frame 1" and "frame 2" might. gpum_stats_add calls it once for each path. It must not call
     * the library. */
    const char* (*rename)(void* user_data, const char* name);
    void* rename_user_data;
} gpum_stats_desc;

/* The doubles are NaN where there is no valid value. Percentiles interpolate between the two nearest samples. */
typedef struct gpum_summary {
    double last; /* In the snapshot's frame. */
    double mean;
    double min;
    double max;
    double median;
    double p95;
    double p99;
    uint32_t count; /* Valid samples in the window. */
    gpum_status last_status;
    uint8_t reserved[3];
} gpum_summary;

/* The last complete frame, and the window that ends with it. One entry per path seen in the window, in tree order. */
typedef struct gpum_snapshot {
    uint32_t struct_size;
    uint32_t entry_count;
    const gpum_frame* frame;

    /* One element per entry. */
    const char* const* names;
    const uint32_t* paths;          /* A stable key for a row of an overlay. */
    const uint32_t* depths;         /* 0 for the frame. */
    const uint32_t* calls;          /* Rows with this path in the frame. May be 0. */
    const char* const* queue_names; /* Empty if it has no one queue. */

    /* A column's summary for an entry is element [column * entry_count + entry]. */
    uint32_t column_count;
    uint32_t column_stride;
    const gpum_column* columns;
    const gpum_summary* summaries;
    uint32_t summary_stride;
    uint32_t frame_count; /* Frames in the window. */
} gpum_snapshot;

/* In place of a column, for gpum_stats_get_series. The times are in nanoseconds, and only entry 0 has them. */
enum {
    GPUM_SERIES_CALLS = 0x40000000, /* Rows with the entry's path. */
    GPUM_SERIES_BUSY = 0x40000001,  /* As in gpum_frame. */
    GPUM_SERIES_SPAN = 0x40000002,
    /* From a frame's first submit to the next frame's. Where either has no scope rows, between their start times. */
    GPUM_SERIES_INTERVAL = 0x40000003
};

/* What lies behind a summary: one element for each frame of the window that had the entry, in order of frame. */
typedef struct gpum_series {
    uint32_t struct_size;
    uint32_t count;
    const uint64_t* frames;
    const double* values; /* NaN unless valid. */
    const gpum_status* statuses;
    const gpum_summary* summary; /* Its `last` is the last element. */
} gpum_series;

/* Creates statistics, which you destroy. `desc` may be null. Threads: any. */
GPUM_API gpum_result gpum_stats_create(gpum_context context, const gpum_stats_desc* desc, gpum_stats* out_stats);

/* Threads: any. */
GPUM_API gpum_result gpum_stats_destroy(gpum_stats stats);

/* Adds the next batch of one session or sampler; you still release it. A frame whose rows did not all arrive is left
 * out. Threads: any. */
GPUM_API gpum_result gpum_stats_add(gpum_stats stats, gpum_batch_handle batch);

/* GPUM_NOT_READY, with an empty snapshot, until a frame is complete. The arrays live until the next snapshot of these
 * statistics, or their destruction. Threads: any, one reader of snapshots at a time. */
GPUM_API gpum_result gpum_stats_snapshot(gpum_stats stats, gpum_snapshot* out_snapshot);

/* Gives the series of an entry and a column of the latest snapshot. GPUM_NOT_READY if none has had entries. The arrays
 * live until the next series of these statistics, or their destruction. Threads: as for snapshots. */
GPUM_API gpum_result gpum_stats_get_series(gpum_stats stats, uint32_t entry, uint32_t column, gpum_series* out_series);

#ifdef __cplusplus
}
#endif

#endif
