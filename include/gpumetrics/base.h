/* Results, errors, values and the context. Include <gpumetrics/gpumetrics.h>, not this file. */
#ifndef GPUMETRICS_BASE_H
#define GPUMETRICS_BASE_H

#include <stdint.h>

#if defined(_WIN32) && defined(GPUM_BUILDING)
#define GPUM_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(__clang__) && defined(__ELF__)
#define GPUM_API __attribute__((visibility("default"), noplt)) /* Saves a jump in every call. */
#elif defined(__GNUC__) && !defined(_WIN32)
#define GPUM_API __attribute__((visibility("default")))
#else
#define GPUM_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A library runs programs built for the same major version and the same or an earlier minor version. */
#define GPUM_ABI_MAJOR 1
#define GPUM_ABI_MINOR 0

#define GPUM_WAIT_FOREVER UINT64_MAX
/* An index that refers to nothing. */
#define GPUM_NO_INDEX UINT32_MAX
/* The bits of a value that was not measured: never 0, and NaN as a float. */
#define GPUM_NO_VALUE UINT64_MAX
/* A start or end time that was not measured. */
#define GPUM_NO_TIME INT64_MIN

/* Errors are negative, and leave a message for gpum_last_error_message. */
typedef int32_t gpum_result;
enum {
    GPUM_SUCCESS = 0,
    GPUM_NOT_READY = 1,  /* Nothing yet, or the timeout passed. */
    GPUM_INCOMPLETE = 2, /* An output array was too short, or a replay's passes did not match. */
    GPUM_END = 3,        /* A reader has given all that it ever will. */
    GPUM_ERROR_FAILED = -1,
    GPUM_ERROR_NOT_FOUND = -2,
    GPUM_ERROR_INVALID_OPERATION = -3,
    GPUM_ERROR_INVALID_PARAMETER = -4,
    GPUM_ERROR_NO_METRICS = -5,
    GPUM_ERROR_OUT_OF_MEMORY = -6,
    GPUM_ERROR_UNSUPPORTED = -7,
    GPUM_ERROR_PERMISSION_DENIED = -8,
    GPUM_ERROR_BUSY = -9,
    GPUM_ERROR_DEVICE_LOST = -10,
    GPUM_ERROR_BAD_FILE = -11 /* It is not a capture, or is damaged. */
};

/* Every value has a status. Any but valid and partial comes with the bits GPUM_NO_VALUE. */
typedef uint8_t gpum_status;
enum {
    GPUM_STATUS_VALID = 0,
    GPUM_STATUS_UNSUPPORTED = 1,      /* The device, the queue or that place in the commands cannot measure it. */
    GPUM_STATUS_NOT_COLLECTED = 2,    /* Not asked for here: counting is off, or another boundary was selected. */
    GPUM_STATUS_NOT_IN_THIS_PASS = 3, /* Another counter pass measures it. */
    GPUM_STATUS_PARTIAL = 4,          /* Part of the work was missed. The value is a lower bound, or GPUM_NO_VALUE. */
    GPUM_STATUS_DISJOINT = 5,         /* The GPU's clock jumped or gave an impossible time. */
    GPUM_STATUS_DROPPED = 6,          /* A limit was reached, or the driver never delivered the result. */
    GPUM_STATUS_DEVICE_LOST = 7,
    GPUM_STATUS_UNDEFINED = 8, /* The driver gave an impossible value, or a formula divided by zero. */
    GPUM_STATUS_MISMATCH = 9   /* The replayed pass that measures it did not have the same scopes. */
};

/* How to read a value's eight bytes. Unsigned integers and booleans are zero-extended, and an f32 lies in the low
 * four bytes. */
typedef uint32_t gpum_storage;
enum {
    GPUM_STORAGE_U64 = 0,
    GPUM_STORAGE_U32 = 1,
    GPUM_STORAGE_I64 = 2,
    GPUM_STORAGE_F32 = 3,
    GPUM_STORAGE_F64 = 4,
    GPUM_STORAGE_BOOL = 5
};

typedef uint32_t gpum_log_level;
enum { GPUM_LOG_DEFAULT = 0, GPUM_LOG_DEBUG = 1, GPUM_LOG_INFO = 2, GPUM_LOG_WARNING = 3, GPUM_LOG_ERROR = 4 };

/* Called on the thread that caused the message, one call at a time. It must not call the library. */
typedef void (*gpum_log_callback)(void* user_data, gpum_log_level level, const char* message);

/* Owns the device list, interned names and the log. Several can coexist. */
typedef struct gpum_context {
    uint64_t id;
} gpum_context;

typedef struct gpum_context_desc {
    uint32_t struct_size;
    gpum_log_level log_level; /* The least severe level delivered. Default: warning. */
    gpum_log_callback log_callback;
    void* log_user_data;
    /* Comma-separated names of sources that must not query their driver. "vulkan" covers "vulkan.counters" too.
     * GPUMETRICS_DISABLE adds to them. */
    const char* disabled_sources;
    /* Where the kernel's files are, as in a container that has the host's. Default: "/proc" and "/sys". */
    const char* procfs;
    const char* sysfs;
} gpum_context_desc;

/* The loaded library's ABI version, as major << 16 | minor. Threads: any. */
GPUM_API uint32_t gpum_abi_version(void);

/* The loaded library's release, such as "0.1.0". The string is static. Threads: any. */
GPUM_API const char* gpum_version_string(void);

/* The code of the calling thread's latest failed call, or GPUM_SUCCESS if none has failed. Threads: any. */
GPUM_API gpum_result gpum_last_error(void);

/* What that call ran into, and what to do. Valid until the thread's next failed call. Threads: any. */
GPUM_API const char* gpum_last_error_message(void);

/* 1 if `handle_id` is the `id` of an object that has not been destroyed, released or used up; else 0. Scopes and
 * names are not objects. Threads: any. */
GPUM_API uint32_t gpum_handle_is_alive(uint64_t handle_id);

/* A value as a double, or NaN unless its status is valid. Threads: any. */
GPUM_API double gpum_value_to_double(uint64_t value, gpum_storage storage, gpum_status status);

/* The lower-case name of an enumerator, or "unknown". The strings are static. Threads: any. */
GPUM_API const char* gpum_result_string(gpum_result value);
GPUM_API const char* gpum_status_string(gpum_status value);
GPUM_API const char* gpum_storage_string(gpum_storage value);
GPUM_API const char* gpum_log_level_string(gpum_log_level value);

/* Creates a context, which you destroy. `desc` may be null. Starts no thread and loads no driver. Threads: any. */
GPUM_API gpum_result gpum_context_create(const gpum_context_desc* desc, gpum_context* out_context);

/* Objects made from the context keep working, but the log callback is never called again. Threads: any. */
GPUM_API gpum_result gpum_context_destroy(gpum_context context);

/* Copies the message of the latest failed call on the context or its objects, whichever thread made it: for
 * languages whose tasks move between threads. GPUM_INCOMPLETE if it was cut; 1,024 bytes always suffice.
 * Threads: any. */
GPUM_API gpum_result gpum_context_copy_last_error(gpum_context context, char* buffer, uint32_t capacity);

#ifdef __cplusplus
}
#endif

#endif
