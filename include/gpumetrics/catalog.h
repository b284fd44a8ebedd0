/* Devices, sources, metrics, prototypes and selections. Include <gpumetrics/gpumetrics.h>, not this file. */
#ifndef GPUMETRICS_CATALOG_H
#define GPUMETRICS_CATALOG_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ---- */

/* Two ids name one GPU if their UUIDs or their PCI addresses match. All zeros means the default GPU. */
typedef struct gpum_device_id {
    uint8_t uuid[16];
    uint32_t has_pci_address;
    uint32_t pci_domain;
    uint32_t pci_bus;
    uint32_t pci_device;
    uint32_t pci_function;
    uint32_t reserved;
} gpum_device_id;

typedef uint32_t gpum_device_type;
enum {
    GPUM_DEVICE_OTHER = 0,
    GPUM_DEVICE_DISCRETE = 1,
    GPUM_DEVICE_INTEGRATED = 2,
    GPUM_DEVICE_VIRTUAL = 3,
    GPUM_DEVICE_SOFTWARE = 4
};

typedef struct gpum_device_info {
    uint32_t struct_size;
    gpum_device_type type;
    gpum_device_id id;
    const char* name;
    const char* driver;
    uint32_t vendor_id;
    uint32_t product_id;
} gpum_device_info;

/* Counts the GPUs. The first call on a context loads the drivers. Threads: any. */
GPUM_API gpum_result gpum_device_count(gpum_context context, uint32_t* out_count);

/* Device 0 is the default GPU: hardware comes before software. Strings live as long as the context. Threads: any. */
GPUM_API gpum_result gpum_device_get_info(gpum_context context, uint32_t index, gpum_device_info* out_info);

/* ---- Providers: the kinds of source that this library can start ---- */

typedef uint32_t gpum_source_type;
enum {
    GPUM_SOURCE_ANY = 0,
    GPUM_SOURCE_API_QUERY = 1,    /* Measures scopes through the graphics API. */
    GPUM_SOURCE_VENDOR_QUERY = 2, /* Measures scopes through a vendor's library. */
    GPUM_SOURCE_TIME_BASED = 3,
    GPUM_SOURCE_COMPOSITE = 4,
    GPUM_SOURCE_DERIVED = 5, /* Formulas over other sources' metrics. */
    GPUM_SOURCE_ACTIVITY = 6 /* Has no metrics: it gives a timeline the GPU's work. */
};

typedef uint32_t gpum_graphics_api;
enum {
    GPUM_GRAPHICS_NONE = 0,
    GPUM_GRAPHICS_VULKAN = 1,
    GPUM_GRAPHICS_OPENGL = 2,
    GPUM_GRAPHICS_D3D11 = 3,
    GPUM_GRAPHICS_D3D12 = 4
};

typedef uint32_t gpum_availability;
enum {
    GPUM_AVAILABLE = 0,
    GPUM_UNAVAILABLE_NO_LIBRARY = 1,
    GPUM_UNAVAILABLE_NO_DEVICE = 2,
    GPUM_UNAVAILABLE_UNSUPPORTED = 3,
    GPUM_UNAVAILABLE_PERMISSION_DENIED = 4,
    GPUM_UNAVAILABLE_DISABLED = 5
};

typedef struct gpum_provider_info {
    uint32_t struct_size;
    gpum_availability availability;
    gpum_source_type type;
    gpum_graphics_api graphics_api;
    const char* name;
    const char* description;
    const char* library_version; /* Empty if it uses no library, or found none. */
    const char* reason;          /* Why it cannot start. Empty if it can. */
    const char* remedy;
} gpum_provider_info;

/* Counts the providers, available or not. "simulated" is left out: it is had only by name. Threads: any. */
GPUM_API gpum_result gpum_provider_count(gpum_context context, uint32_t* out_count);

/* Finds out whether a provider can start on a device; null means the default GPU. Strings live as long as the
 * context. Threads: any. */
GPUM_API gpum_result gpum_provider_probe(gpum_context context, uint32_t index, const gpum_device_id* device,
                                         gpum_provider_info* out_info);

/* ---- Sources ---- */

/* One provider on one device, or a composite of several. Its indices never shift: it only grows. */
typedef struct gpum_source {
    uint64_t id;
} gpum_source;

/* A bit mask. */
typedef uint32_t gpum_category;
enum {
    GPUM_CATEGORY_UNDEFINED = 1,
    GPUM_CATEGORY_COMPUTE = 2,
    GPUM_CATEGORY_GRAPHICS = 4,
    GPUM_CATEGORY_TIMESTAMP = 8
};

enum { GPUM_SOURCE_EXTRA_GROUPS = 1 /* Include the expert groups that are left out by default. */ };

typedef struct gpum_source_desc {
    uint32_t struct_size;
    gpum_source_type type;          /* Default: any. */
    gpum_graphics_api graphics_api; /* Leaves out sources of other APIs. Default: any. */
    gpum_category categories;       /* Keeps metrics that have one of these bits. Default: all. */
    uint32_t flags;
    uint32_t process_id; /* Whose `process.*` metrics it gives. Default: this process. */
    gpum_device_id device;
    /* The provider, such as "vulkan". Default: a composite of every available provider that fits, but for
     * "nvidia.range" and "nvidia.pm", which are slow to load. */
    const char* name;
    /* A selection that the composite is meant for. A provider that it names by URI is included, even "simulated",
     * and it is an error if that one cannot start. Other graphics APIs than that provider's are left out, and if
     * it holds only URIs, no other provider is started. */
    const char* selection;
    /* An NVIDIA chip such as "GH100", to list and plan its counters with no GPU. Only those two providers take one. */
    const char* chip;
} gpum_source_desc;

typedef struct gpum_source_info {
    uint32_t struct_size;
    gpum_source_type type;
    gpum_graphics_api graphics_api;
    uint32_t child_count;
    uint32_t metric_count;
    uint32_t group_count;
    uint32_t prototype_count;
    uint32_t instance_count;
    gpum_device_id device;
    const char* name;
} gpum_source_info;

/* Creates a source, which you destroy. `desc` may be null. Threads: any. */
GPUM_API gpum_result gpum_source_create(gpum_context context, const gpum_source_desc* desc, gpum_source* out_source);

/* Joins sources of one context and device, none of them a composite. It shares them: destroy yours
 * whenever you like. Threads: any. */
GPUM_API gpum_result gpum_source_create_composite(const gpum_source* children, uint32_t child_count,
                                                  gpum_source* out_source);

/* Ends the life of the strings and arrays that were read from the source. Threads: any. */
GPUM_API gpum_result gpum_source_destroy(gpum_source source);

/* Strings live as long as the source. Threads: any. */
GPUM_API gpum_result gpum_source_get_info(gpum_source source, gpum_source_info* out_info);

/* Gives a new handle, which you destroy, to a composite's child. Threads: any. */
GPUM_API gpum_result gpum_source_get_child(gpum_source source, uint32_t index, gpum_source* out_child);

/* ---- Metrics and groups ---- */

typedef uint32_t gpum_kind;
enum {
    GPUM_KIND_GENERIC = 0,
    GPUM_KIND_COUNT = 1,
    GPUM_KIND_DURATION = 2,
    GPUM_KIND_PERCENT = 3,
    GPUM_KIND_TIMESTAMP = 4,
    GPUM_KIND_IDENTIFIER = 5,
    GPUM_KIND_OTHER = 6
};

/* How several values of a metric combine into one. */
typedef uint32_t gpum_aggregation;
enum { GPUM_AGGREGATION_NONE = 0, GPUM_AGGREGATION_SUM = 1, GPUM_AGGREGATION_MEAN = 2, GPUM_AGGREGATION_LAST = 3 };

/* Whose work a metric sees. */
typedef uint32_t gpum_reach;
enum { GPUM_REACH_SCOPE = 0, GPUM_REACH_PROCESS = 1, GPUM_REACH_DEVICE = 2 };

typedef uint32_t gpum_direction;
enum { GPUM_DIRECTION_NONE = 0, GPUM_DIRECTION_LOWER_IS_BETTER = 1, GPUM_DIRECTION_HIGHER_IS_BETTER = 2 };

/* Describes a metric or a prototype. */
typedef struct gpum_metric_info {
    uint32_t struct_size;
    gpum_category categories;
    gpum_kind kind;
    gpum_storage storage;
    gpum_aggregation aggregation;
    gpum_reach reach;
    gpum_direction direction;
    uint32_t group;        /* GPUM_NO_INDEX for a prototype. */
    uint32_t id;           /* The driver's number for it, unique within its group. */
    uint32_t option_count; /* 0 unless it is a prototype. */
    uint32_t child;        /* In a composite, the child that it comes from; else GPUM_NO_INDEX. */
    uint32_t child_index;  /* Its index in that child, or GPUM_NO_INDEX. */
    const char* uri;
    const char* portable_name; /* Such as "gpu.duration". Empty if it has none. */
    const char* name;          /* For display. */
    const char* symbol;        /* What the driver calls it. */
    const char* description;
    const char* unit;
    const char* source;
    const char* unsupported_reason; /* Empty if the device can measure it. */
    const char* formula;            /* Empty unless it is derived from other metrics. */
} gpum_metric_info;

/* Metrics that the hardware collects together. Its members have consecutive indices. */
typedef struct gpum_group_info {
    uint32_t struct_size;
    uint32_t first_metric;
    uint32_t metric_count;
    uint32_t max_metrics_per_pass; /* 0 if all fit in one pass. */
    uint32_t is_extra;
    gpum_category categories;
    uint32_t exclusive_set; /* A source's groups that share a number other than 0 need a pass each. */
    uint32_t reserved;
    const char* name;
    const char* symbol;
    const char* source;
} gpum_group_info;

/* Strings live as long as the source. Threads: any. */
GPUM_API gpum_result gpum_source_get_metric(gpum_source source, uint32_t index, gpum_metric_info* out_info);
GPUM_API gpum_result gpum_source_get_group(gpum_source source, uint32_t index, gpum_group_info* out_info);

/* Finds a metric by URI or portable name, in any letter case. The message suggests near matches. Threads: any. */
GPUM_API gpum_result gpum_source_find_metric(gpum_source source, const char* name, uint32_t* out_index);

/* Finds a metric by its group's index and its `id`. Threads: any. */
GPUM_API gpum_result gpum_source_find_metric_by_id(gpum_source source, uint32_t group, uint32_t id,
                                                   uint32_t* out_index);

/* Writes the indices of the metrics, or prototypes, whose URI or portable name matches a `*` pattern, supported or
 * not. `out_count` gets the number of matches. `out_indices` may be null to ask for that alone; if it is too short
 * the result is GPUM_INCOMPLETE. Threads: any. */
GPUM_API gpum_result gpum_source_match_metrics(gpum_source source, const char* pattern, uint32_t* out_indices,
                                               uint32_t capacity, uint32_t* out_count);
GPUM_API gpum_result gpum_source_match_prototypes(gpum_source source, const char* pattern, uint32_t* out_indices,
                                                  uint32_t capacity, uint32_t* out_count);

/* Reads a time-based metric now. One that needs a session, or a sampler's window, has the status "unsupported".
 * Threads: any. */
GPUM_API gpum_result gpum_source_read(gpum_source source, uint32_t metric, uint64_t* out_value,
                                      gpum_status* out_status);

/* ---- Prototypes: templates that become metrics once they have option values ---- */

typedef uint32_t gpum_option_type;
enum {
    GPUM_OPTION_DISAGGREGATION = 0,
    GPUM_OPTION_LATENCY = 1,
    GPUM_OPTION_NORMALIZE_AVERAGE = 2,
    GPUM_OPTION_NORMALIZE_RATE = 3,
    GPUM_OPTION_NORMALIZE_UTILIZATION = 4,
    GPUM_OPTION_VENDOR = 5
};

/* Legal values from `min` to `max`, both included. */
typedef struct gpum_option_range {
    uint64_t min;
    uint64_t max;
    const char* name; /* How a URI spells this value. Empty for a number. */
} gpum_option_range;

typedef struct gpum_option_info {
    uint32_t struct_size;
    gpum_option_type type;
    gpum_storage storage; /* u32 or u64. */
    uint32_t range_count;
    uint32_t range_stride;
    uint32_t reserved;
    const gpum_option_range* ranges;
    const char* symbol; /* Its key in a URI. Options that share a key exclude each other. */
} gpum_option_info;

typedef struct gpum_option_value {
    gpum_option_type type;
    uint32_t reserved;
    uint64_t value;     /* 1 switches on a latency or a normalization. */
    const char* symbol; /* Needed for a vendor option only. */
} gpum_option_value;

typedef struct gpum_instance_desc {
    uint32_t struct_size;
    uint32_t prototype;
    uint32_t option_count;
    uint32_t option_stride; /* sizeof(gpum_option_value) */
    const gpum_option_value* options;
    /* Overrides. Null keeps the source's text. */
    const char* name;
    const char* symbol;
    const char* description;
    const char* unit;
} gpum_instance_desc;

typedef struct gpum_instance_info {
    uint32_t struct_size;
    uint32_t prototype;
    uint32_t metric; /* GPUM_NO_INDEX until it is prepared. */
    uint32_t reserved;
    const char* uri;
    const char* name;
    const char* symbol;
    const char* description;
    const char* unit;
} gpum_instance_info;

/* Strings and arrays live as long as the source. Threads: any. */
GPUM_API gpum_result gpum_source_get_prototype(gpum_source source, uint32_t index, gpum_metric_info* out_info);
GPUM_API gpum_result gpum_source_get_option(gpum_source source, uint32_t prototype, uint32_t index,
                                            gpum_option_info* out_info);

/* Finds a prototype by URI, as gpum_source_find_metric finds a metric. Threads: any. */
GPUM_API gpum_result gpum_source_find_prototype(gpum_source source, const char* name, uint32_t* out_index);

/* Adds a pending instance, or gives the one that has the same URI and overrides. `out_info` may be null. Strings live
 * as long as the source, even if the instance is removed. Threads: any. */
GPUM_API gpum_result gpum_source_instantiate(gpum_source source, const gpum_instance_desc* desc,
                                             gpum_instance_info* out_info);

/* Lists instances, pending and prepared. Strings live as for gpum_source_instantiate. Threads: any. */
GPUM_API gpum_result gpum_source_get_instance(gpum_source source, uint32_t index, gpum_instance_info* out_info);

/* Removes a pending instance. A prepared one stays, so that no index shifts. Threads: any. */
GPUM_API gpum_result gpum_source_remove_instance(gpum_source source, const char* uri);

/* Packs all pending instances into new groups, after which they are ordinary metrics. The prefixes, which may be
 * null, start those groups' names and symbols. Threads: any. */
GPUM_API gpum_result gpum_source_prepare(gpum_source source, const char* name_prefix, const char* symbol_prefix);

/* ---- Selections: text such as "gpu.duration, pipeline.*@region, ms=gpu.duration/1e6" ---- */

typedef struct gpum_selection {
    uint64_t id;
} gpum_selection;

/* What a row measures. A bit mask where it says which rows a metric is selected for. */
typedef uint8_t gpum_boundary;
enum { GPUM_BOUNDARY_FRAME = 1, GPUM_BOUNDARY_REGION = 2, GPUM_BOUNDARY_DRAW = 4, GPUM_BOUNDARY_CALL = 8 };

/* One selected metric. */
typedef struct gpum_column {
    const char* name; /* As selected: a portable name stays portable, and "@exclusive" is kept. */
    const char* uri;
    const char* unit;
    const char* unsupported_reason; /* Empty if the device can measure it. */
    uint32_t metric;                /* Its index in the source. GPUM_NO_INDEX for a formula in the selection. */
    gpum_storage storage;
    gpum_aggregation aggregation;
    gpum_boundary boundaries;
    uint8_t is_exclusive; /* 1 if a scope's value leaves out its children's. */
    uint16_t reserved;
    const char* description;
    gpum_kind kind;
    gpum_direction direction;
} gpum_column;

typedef struct gpum_selection_info {
    uint32_t struct_size;
    uint32_t column_count;
    uint32_t column_stride;
    uint32_t reserved;
    const gpum_column* columns;
} gpum_selection_info;

/* Resolves a selection, which you destroy. Naming a prototype's URI instantiates and prepares it. An error leaves the
 * source unchanged. Threads: any. */
GPUM_API gpum_result gpum_selection_create(gpum_source source, const char* text, gpum_selection* out_selection);

/* Copies the entries of a selection that are for a session of `api` to `out_scopes`, and those for a sampler to
 * `out_samples`. Either may be left empty. An entry is sampled if its source can be, unless it names a boundary; one
 * for another graphics API goes to neither. It starts no source. Each buffer has `capacity` bytes, and the text's
 * length plus 1 always suffices. Threads: any. */
GPUM_API gpum_result gpum_selection_split(gpum_context context, const char* text, gpum_graphics_api api,
                                          char* out_scopes, char* out_samples, uint32_t capacity);

/* The columns live as long as the selection. Threads: any. */
GPUM_API gpum_result gpum_selection_get_info(gpum_selection selection, gpum_selection_info* out_info);

/* Threads: any. */
GPUM_API gpum_result gpum_selection_destroy(gpum_selection selection);

/* The lower-case name of an enumerator or of a single bit, or "unknown". The strings are static. Threads: any. */
GPUM_API const char* gpum_device_type_string(gpum_device_type value);
GPUM_API const char* gpum_source_type_string(gpum_source_type value);
GPUM_API const char* gpum_graphics_api_string(gpum_graphics_api value);
GPUM_API const char* gpum_availability_string(gpum_availability value);
GPUM_API const char* gpum_category_string(gpum_category value);
GPUM_API const char* gpum_kind_string(gpum_kind value);
GPUM_API const char* gpum_aggregation_string(gpum_aggregation value);
GPUM_API const char* gpum_reach_string(gpum_reach value);
GPUM_API const char* gpum_direction_string(gpum_direction value);
GPUM_API const char* gpum_option_type_string(gpum_option_type value);
GPUM_API const char* gpum_boundary_string(gpum_boundary value);

/* Element `index` of an array whose stride the library gave. */
#define GPUM_AT(type, array, stride, index) \
    ((const type*)(const void*)((const char*)(array) + (uint64_t)(stride) * (index)))

#ifdef __cplusplus
}
#endif

#endif
