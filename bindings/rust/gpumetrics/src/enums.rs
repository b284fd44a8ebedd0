//! Enumerations and bit masks. Each wraps an integer, so that a newer library's values can be held and named too.

use crate::{ffi, sys};
use std::fmt;

macro_rules! constants {
    ($(#[$meta:meta])* $name:ident($raw:ty); $($member:ident = $constant:ident,)*) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name($raw);

        impl $name {
            $(pub const $member: Self = Self(sys::$constant as $raw);)*

            pub const fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            pub const fn as_raw(self) -> $raw {
                self.0
            }
        }

        impl ffi::FromRaw<$raw> for $name {
            unsafe fn from_c(raw: $raw) -> Self {
                Self(raw)
            }
        }
    };
}

macro_rules! named {
    ($name:ident, $function:ident) => {
        impl $name {
            /// The lower-case name of a value or of a single bit, or "unknown".
            pub fn name(self) -> &'static str {
                unsafe { ffi::text(sys::$function(self.0)) }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

macro_rules! enumeration {
    ($(#[$meta:meta])* $name:ident($raw:ty), $function:ident; $($members:tt)*) => {
        constants!($(#[$meta])* $name($raw); $($members)*);
        named!($name, $function);

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

macro_rules! mask {
    ($(#[$meta:meta])* $name:ident($raw:ty) $(, $function:ident)?; $($members:tt)*) => {
        constants!($(#[$meta])* #[derive(Debug)] $name($raw); $($members)*);
        $(named!($name, $function);)?

        impl $name {
            pub const NONE: Self = Self(0);

            /// Whether it has every bit of `other`.
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    };
}

enumeration! {
    /// How a call that did not fail went.
    Outcome(i32), gpum_result_string;
    SUCCESS = GPUM_SUCCESS,
    NOT_READY = GPUM_NOT_READY,
    INCOMPLETE = GPUM_INCOMPLETE,
    END = GPUM_END,
}

enumeration! {
    /// Why a call failed.
    ErrorKind(i32), gpum_result_string;
    FAILED = GPUM_ERROR_FAILED,
    NOT_FOUND = GPUM_ERROR_NOT_FOUND,
    INVALID_OPERATION = GPUM_ERROR_INVALID_OPERATION,
    INVALID_PARAMETER = GPUM_ERROR_INVALID_PARAMETER,
    NO_METRICS = GPUM_ERROR_NO_METRICS,
    OUT_OF_MEMORY = GPUM_ERROR_OUT_OF_MEMORY,
    UNSUPPORTED = GPUM_ERROR_UNSUPPORTED,
    PERMISSION_DENIED = GPUM_ERROR_PERMISSION_DENIED,
    BUSY = GPUM_ERROR_BUSY,
    DEVICE_LOST = GPUM_ERROR_DEVICE_LOST,
    BAD_FILE = GPUM_ERROR_BAD_FILE,
}

enumeration! {
    /// Whether a value was measured, or why not.
    Status(u8), gpum_status_string;
    VALID = GPUM_STATUS_VALID,
    UNSUPPORTED = GPUM_STATUS_UNSUPPORTED,
    NOT_COLLECTED = GPUM_STATUS_NOT_COLLECTED,
    NOT_IN_THIS_PASS = GPUM_STATUS_NOT_IN_THIS_PASS,
    PARTIAL = GPUM_STATUS_PARTIAL,
    DISJOINT = GPUM_STATUS_DISJOINT,
    DROPPED = GPUM_STATUS_DROPPED,
    DEVICE_LOST = GPUM_STATUS_DEVICE_LOST,
    UNDEFINED = GPUM_STATUS_UNDEFINED,
    MISMATCH = GPUM_STATUS_MISMATCH,
}

enumeration! {
    /// The type of a metric's values.
    Storage(u32), gpum_storage_string;
    U64 = GPUM_STORAGE_U64,
    U32 = GPUM_STORAGE_U32,
    I64 = GPUM_STORAGE_I64,
    F32 = GPUM_STORAGE_F32,
    F64 = GPUM_STORAGE_F64,
    BOOL = GPUM_STORAGE_BOOL,
}

enumeration! {
    /// How severe a message is.
    LogLevel(u32), gpum_log_level_string;
    DEFAULT = GPUM_LOG_DEFAULT,
    DEBUG = GPUM_LOG_DEBUG,
    INFO = GPUM_LOG_INFO,
    WARNING = GPUM_LOG_WARNING,
    ERROR = GPUM_LOG_ERROR,
}

enumeration! {
    /// What sort of GPU a device is.
    DeviceType(u32), gpum_device_type_string;
    OTHER = GPUM_DEVICE_OTHER,
    DISCRETE = GPUM_DEVICE_DISCRETE,
    INTEGRATED = GPUM_DEVICE_INTEGRATED,
    VIRTUAL = GPUM_DEVICE_VIRTUAL,
    SOFTWARE = GPUM_DEVICE_SOFTWARE,
}

enumeration! {
    /// How a source measures.
    SourceType(u32), gpum_source_type_string;
    ANY = GPUM_SOURCE_ANY,
    API_QUERY = GPUM_SOURCE_API_QUERY,
    VENDOR_QUERY = GPUM_SOURCE_VENDOR_QUERY,
    TIME_BASED = GPUM_SOURCE_TIME_BASED,
    COMPOSITE = GPUM_SOURCE_COMPOSITE,
    DERIVED = GPUM_SOURCE_DERIVED,
    ACTIVITY = GPUM_SOURCE_ACTIVITY,
}

enumeration! {
    /// The API that a source belongs to.
    GraphicsApi(u32), gpum_graphics_api_string;
    NONE = GPUM_GRAPHICS_NONE,
    VULKAN = GPUM_GRAPHICS_VULKAN,
    OPENGL = GPUM_GRAPHICS_OPENGL,
    D3D11 = GPUM_GRAPHICS_D3D11,
    D3D12 = GPUM_GRAPHICS_D3D12,
}

enumeration! {
    /// Whether a provider can start, or why not.
    Availability(u32), gpum_availability_string;
    AVAILABLE = GPUM_AVAILABLE,
    NO_LIBRARY = GPUM_UNAVAILABLE_NO_LIBRARY,
    NO_DEVICE = GPUM_UNAVAILABLE_NO_DEVICE,
    UNSUPPORTED = GPUM_UNAVAILABLE_UNSUPPORTED,
    PERMISSION_DENIED = GPUM_UNAVAILABLE_PERMISSION_DENIED,
    DISABLED = GPUM_UNAVAILABLE_DISABLED,
}

enumeration! {
    /// What a metric's number stands for.
    Kind(u32), gpum_kind_string;
    GENERIC = GPUM_KIND_GENERIC,
    COUNT = GPUM_KIND_COUNT,
    DURATION = GPUM_KIND_DURATION,
    PERCENT = GPUM_KIND_PERCENT,
    TIMESTAMP = GPUM_KIND_TIMESTAMP,
    IDENTIFIER = GPUM_KIND_IDENTIFIER,
    OTHER = GPUM_KIND_OTHER,
}

enumeration! {
    /// How several values of a metric combine into one.
    Aggregation(u32), gpum_aggregation_string;
    NONE = GPUM_AGGREGATION_NONE,
    SUM = GPUM_AGGREGATION_SUM,
    MEAN = GPUM_AGGREGATION_MEAN,
    LAST = GPUM_AGGREGATION_LAST,
}

enumeration! {
    /// Whose work a metric sees.
    Reach(u32), gpum_reach_string;
    SCOPE = GPUM_REACH_SCOPE,
    PROCESS = GPUM_REACH_PROCESS,
    DEVICE = GPUM_REACH_DEVICE,
}

enumeration! {
    /// Which way a metric improves.
    Direction(u32), gpum_direction_string;
    NONE = GPUM_DIRECTION_NONE,
    LOWER_IS_BETTER = GPUM_DIRECTION_LOWER_IS_BETTER,
    HIGHER_IS_BETTER = GPUM_DIRECTION_HIGHER_IS_BETTER,
}

enumeration! {
    /// What an option of a prototype does.
    OptionType(u32), gpum_option_type_string;
    DISAGGREGATION = GPUM_OPTION_DISAGGREGATION,
    LATENCY = GPUM_OPTION_LATENCY,
    NORMALIZE_AVERAGE = GPUM_OPTION_NORMALIZE_AVERAGE,
    NORMALIZE_RATE = GPUM_OPTION_NORMALIZE_RATE,
    NORMALIZE_UTILIZATION = GPUM_OPTION_NORMALIZE_UTILIZATION,
    VENDOR = GPUM_OPTION_VENDOR,
}

enumeration! {
    /// How a session gets through its passes.
    PassMode(u32), gpum_pass_mode_string;
    ROTATE = GPUM_PASSES_ROTATE,
    REPLAY = GPUM_PASSES_REPLAY,
    RESUBMIT = GPUM_PASSES_RESUBMIT,
}

enumeration! {
    /// How GPU times are placed on the host's clock.
    ClockState(u32), gpum_clock_state_string;
    ESTIMATED = GPUM_CLOCK_ESTIMATED,
    CALIBRATED = GPUM_CLOCK_CALIBRATED,
    MISMATCHED = GPUM_CLOCK_MISMATCHED,
}

enumeration! {
    /// What made a batch.
    StreamKind(u32), gpum_stream_kind_string;
    SESSION = GPUM_STREAM_SESSION,
    SAMPLER = GPUM_STREAM_SAMPLER,
    TIMELINE = GPUM_STREAM_TIMELINE,
}

enumeration! {
    /// What an event records.
    EventKind(u32), gpum_event_kind_string;
    ZONE_BEGIN = GPUM_EVENT_ZONE_BEGIN,
    ZONE_END = GPUM_EVENT_ZONE_END,
    MARK = GPUM_EVENT_MARK,
    I64 = GPUM_EVENT_I64,
    F64 = GPUM_EVENT_F64,
    SPAN_BEGIN = GPUM_EVENT_SPAN_BEGIN,
    SPAN_END = GPUM_EVENT_SPAN_END,
    BUFFER = GPUM_EVENT_BUFFER,
    ACTIVITY = GPUM_EVENT_ACTIVITY,
}

enumeration! {
    /// How a capture is compressed.
    Codec(u32), gpum_codec_string;
    FAST = GPUM_CODEC_FAST,
    DENSE = GPUM_CODEC_DENSE,
}

enumeration! {
    /// What a capture is converted to.
    ExportFormat(u32), gpum_export_format_string;
    PERFETTO = GPUM_EXPORT_PERFETTO,
    CHROME = GPUM_EXPORT_CHROME,
    JSONL = GPUM_EXPORT_JSONL,
    CSV = GPUM_EXPORT_CSV,
}

mask! {
    /// The work that a metric is about.
    Category(u32), gpum_category_string;
    UNDEFINED = GPUM_CATEGORY_UNDEFINED,
    COMPUTE = GPUM_CATEGORY_COMPUTE,
    GRAPHICS = GPUM_CATEGORY_GRAPHICS,
    TIMESTAMP = GPUM_CATEGORY_TIMESTAMP,
}

mask! {
    /// What a row measures, or which rows a metric is selected for.
    Boundary(u8), gpum_boundary_string;
    FRAME = GPUM_BOUNDARY_FRAME,
    REGION = GPUM_BOUNDARY_REGION,
    DRAW = GPUM_BOUNDARY_DRAW,
    CALL = GPUM_BOUNDARY_CALL,
}

mask! {
    /// Kinds of query. A graphics API allows one of each to be active.
    Queries(u32);
    STATISTICS = GPUM_QUERIES_STATISTICS,
    OCCLUSION = GPUM_QUERIES_OCCLUSION,
    ELAPSED_TIME = GPUM_QUERIES_ELAPSED_TIME,
    COUNTERS = GPUM_QUERIES_COUNTERS,
}

mask! {
    /// Facts about a row.
    RowFlags(u8);
    TIME_ESTIMATED = GPUM_ROW_TIME_ESTIMATED,
    SAMPLE = GPUM_ROW_SAMPLE,
}

mask! {
    /// Facts about a track.
    TrackFlags(u32);
    GPU = GPUM_TRACK_GPU,
    TIME_ESTIMATED = GPUM_TRACK_TIME_ESTIMATED,
}

mask! {
    /// What a GL session collects, and which queries are yours.
    GlFlags(u32);
    COUNT = GPUM_GL_COUNT,
    OWN_STATISTICS = GPUM_GL_OWN_STATISTICS,
    OWN_OCCLUSION = GPUM_GL_OWN_OCCLUSION,
    OWN_TIMERS = GPUM_GL_OWN_TIMERS,
    NO_CALIBRATION = GPUM_GL_NO_CALIBRATION,
}

mask! {
    /// What a `VkDevice` has enabled.
    VkFeatures(u32);
    PIPELINE_STATISTICS = GPUM_VK_FEATURE_PIPELINE_STATISTICS,
    PRECISE_OCCLUSION = GPUM_VK_FEATURE_PRECISE_OCCLUSION,
    HOST_QUERY_RESET = GPUM_VK_FEATURE_HOST_QUERY_RESET,
    CALIBRATED_TIMESTAMPS = GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS,
    GEOMETRY_SHADER = GPUM_VK_FEATURE_GEOMETRY_SHADER,
    TESSELLATION_SHADER = GPUM_VK_FEATURE_TESSELLATION_SHADER,
    MESH_SHADER_QUERIES = GPUM_VK_FEATURE_MESH_SHADER_QUERIES,
    DEVICE_GROUP = GPUM_VK_FEATURE_DEVICE_GROUP,
    COUNTERS = GPUM_VK_FEATURE_COUNTERS,
    MULTIPLE_COUNTER_POOLS = GPUM_VK_FEATURE_MULTIPLE_COUNTER_POOLS,
    INTEL_REPORTS = GPUM_VK_FEATURE_INTEL_REPORTS,
}

mask! {
    /// What a command buffer holds, and how it is used.
    VkRecorderFlags(u32);
    COUNT = GPUM_VK_RECORDER_COUNT,
    MESH_DRAWS = GPUM_VK_RECORDER_MESH_DRAWS,
    OWN_STATISTICS = GPUM_VK_RECORDER_OWN_STATISTICS,
    OWN_OCCLUSION = GPUM_VK_RECORDER_OWN_OCCLUSION,
    REUSABLE = GPUM_VK_RECORDER_REUSABLE,
    SECONDARY = GPUM_VK_RECORDER_SECONDARY,
    CONTINUES_PASS = GPUM_VK_RECORDER_CONTINUES_PASS,
    RESUMES_PASS = GPUM_VK_RECORDER_RESUMES_PASS,
    NO_QUERIES = GPUM_VK_RECORDER_NO_QUERIES,
    WHOLE_BUFFER = GPUM_VK_RECORDER_WHOLE_BUFFER,
    DECLARES_PASSES = GPUM_VK_RECORDER_DECLARES_PASSES,
}

mask! {
    /// Facts about a declared render pass.
    VkPassFlags(u32);
    SECONDARIES = GPUM_VK_PASS_SECONDARIES,
    SUSPENDING = GPUM_VK_PASS_SUSPENDING,
}

mask! {
    /// How the queries of your own source behave.
    CustomFlags(u32);
    NESTS = GPUM_CUSTOM_NESTS,
    ON_HOST = GPUM_CUSTOM_ON_HOST,
}
