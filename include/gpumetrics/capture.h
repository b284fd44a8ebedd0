/* Capture files: writing, the flight recorder, reading and exporting. Include <gpumetrics/gpumetrics.h>, not this. */
#ifndef GPUMETRICS_CAPTURE_H
#define GPUMETRICS_CAPTURE_H

#include "events.h"
#include "sampler.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Takes the next bytes of the output, one call at a time, on any thread. Returns 0, or anything else to fail. It must
 * not call the library. */
typedef int32_t (*gpum_write_callback)(void* user_data, const void* bytes, uint64_t size);

/* Where bytes go. Set `path` or `write`. */
typedef struct gpum_output {
    const char* path;
    gpum_write_callback write;
    void* user_data;
} gpum_output;

typedef struct gpum_property {
    const char* name;
    const char* value;
} gpum_property;

/* ---- Writing ---- */

/* Encodes the results of sessions, samplers and the timeline, on a thread of its own. */
typedef struct gpum_capture {
    uint64_t id;
} gpum_capture;

typedef uint32_t gpum_codec;
enum {
    GPUM_CODEC_FAST = 0,
    GPUM_CODEC_DENSE = 1 /* Smaller, for more of the capture's own thread's time. */
};

typedef struct gpum_capture_desc {
    uint32_t struct_size;
    gpum_codec codec;
    /* A file that exists is replaced only when there is something to put in it. */
    gpum_output output;
    /* Yours, such as a build's number. They add to or replace those of the machine. At most 256, of 64 KiB each. */
    uint32_t property_count;
    uint32_t property_stride;
    const gpum_property* properties;
    /* In place of an output: makes it a flight recorder, which keeps this much of the past for gpum_capture_save. */
    uint64_t keep_ns;
    uint64_t keep_bytes; /* It keeps less if need be, to stay within this. Default: 64 MiB. At least 1 MiB. */
} gpum_capture_desc;

typedef struct gpum_capture_info {
    uint32_t struct_size;
    gpum_result error;       /* The write that failed, after which nothing more is written. Else GPUM_SUCCESS. */
    uint64_t bytes;          /* Written so far, or held by a flight recorder. */
    uint64_t dropped_rows;   /* Because it fell behind. */
    uint64_t dropped_events; /* For that reason, or by the timeline. */
} gpum_capture_info;

/* Creates a capture, which you close. Threads: any. */
GPUM_API gpum_result gpum_capture_create(gpum_context context, const gpum_capture_desc* desc,
                                         gpum_capture* out_capture);

/* From now on it takes all their results. They may be destroyed before it. Threads: any. */
GPUM_API gpum_result gpum_capture_add_session(gpum_capture capture, gpum_session session);
GPUM_API gpum_result gpum_capture_add_sampler(gpum_capture capture, gpum_sampler sampler);
GPUM_API gpum_result gpum_capture_add_timeline(gpum_capture capture, gpum_timeline timeline);

/* Encodes one batch from any reader, on the calling thread; you still release it. Threads: any. */
GPUM_API gpum_result gpum_capture_add_batch(gpum_capture capture, gpum_batch_handle batch);

/* Writes all that has finished, which otherwise takes up to 0.3 s. It does not wait for the GPU. Threads: any. */
GPUM_API gpum_result gpum_capture_flush(gpum_capture capture);

/* Writes what a flight recorder holds, up to now, as a capture. It goes on recording. Threads: any. */
GPUM_API gpum_result gpum_capture_save(gpum_capture capture, const gpum_output* output);

/* Threads: any. */
GPUM_API gpum_result gpum_capture_get_info(gpum_capture capture, gpum_capture_info* out_info);

/* Flushes, ends the file, and destroys the capture even if it fails. It reports any write that has failed, and gives
 * GPUM_ERROR_NO_METRICS if it kept an existing file because nothing was recorded. Threads: any. */
GPUM_API gpum_result gpum_capture_close(gpum_capture capture);

/* ---- Reading ---- */

/* Set `path`, or `data` and `size`. The bytes are copied. */
typedef struct gpum_file_desc {
    uint32_t struct_size;
    uint32_t reserved;
    const char* path;
    const void* data;
    uint64_t size;
} gpum_file_desc;

typedef struct gpum_file_info {
    uint32_t struct_size;
    uint32_t format_version;
    uint64_t size;
    uint64_t bytes_read;
    uint32_t is_cut_short; /* Known once the reader has given GPUM_END: the capture was never closed. */
    uint32_t property_count;
    uint32_t property_stride;
    uint32_t reserved;
    const gpum_property* properties; /* Of the machine and the program. They live as long as the reader. */
} gpum_file_info;

/* Creates a reader, which you destroy, of a capture. Polling it reads the file, and never gives GPUM_NOT_READY. After
 * the last intact batch it gives GPUM_END, or GPUM_ERROR_BAD_FILE if what follows is damaged. Threads: any. */
GPUM_API gpum_result gpum_file_open(gpum_context context, const gpum_file_desc* desc, gpum_reader* out_reader);

/* For a reader from gpum_file_open. Threads: any. */
GPUM_API gpum_result gpum_file_get_info(gpum_reader reader, gpum_file_info* out_info);

/* ---- Exporting ---- */

typedef uint32_t gpum_export_format;
enum { GPUM_EXPORT_PERFETTO = 0, GPUM_EXPORT_CHROME = 1, GPUM_EXPORT_JSONL = 2, GPUM_EXPORT_CSV = 3 };

typedef struct gpum_export_desc {
    uint32_t struct_size;
    gpum_export_format format;
    gpum_output output; /* A file that exists is replaced only at the end. */
    /* Optional. Called now and then on the calling thread, with a fraction from 0 to 1. Return nonzero to give up. */
    int32_t (*progress)(void* user_data, double fraction);
    void* progress_user_data;
} gpum_export_desc;

/* Converts the whole of a capture, wherever its reader has got to. GPUM_INCOMPLETE if it is cut short. If it is
 * damaged, the intact part is exported and the call fails. Threads: any. */
GPUM_API gpum_result gpum_file_export(gpum_reader reader, const gpum_export_desc* desc);

/* The lower-case name of an enumerator, or "unknown". The strings are static. Threads: any. */
GPUM_API const char* gpum_codec_string(gpum_codec value);
GPUM_API const char* gpum_export_format_string(gpum_export_format value);

#ifdef __cplusplus
}
#endif

#endif
