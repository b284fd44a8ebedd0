"""The ABI's enumerations. `str` and `format` give the library's lower-case names."""

from enum import IntEnum, IntFlag
from typing import Any

from .raw import ffi, lib


class _Named(IntEnum):
    def __str__(self) -> str:
        return _name_of(self, self.value)

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


class _NamedFlag(IntFlag):
    def __str__(self) -> str:
        return "|".join(_name_of(self, bit.value) for bit in type(self) if bit in self)

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


def _name_of(member: int, value: int) -> str:
    return str(ffi.string(_TO_STRING[type(member)](value)), "ascii")


class Result(_Named):
    SUCCESS = lib.GPUM_SUCCESS
    NOT_READY = lib.GPUM_NOT_READY
    INCOMPLETE = lib.GPUM_INCOMPLETE
    END = lib.GPUM_END
    FAILED = lib.GPUM_ERROR_FAILED
    NOT_FOUND = lib.GPUM_ERROR_NOT_FOUND
    INVALID_OPERATION = lib.GPUM_ERROR_INVALID_OPERATION
    INVALID_PARAMETER = lib.GPUM_ERROR_INVALID_PARAMETER
    NO_METRICS = lib.GPUM_ERROR_NO_METRICS
    OUT_OF_MEMORY = lib.GPUM_ERROR_OUT_OF_MEMORY
    UNSUPPORTED = lib.GPUM_ERROR_UNSUPPORTED
    PERMISSION_DENIED = lib.GPUM_ERROR_PERMISSION_DENIED
    BUSY = lib.GPUM_ERROR_BUSY
    DEVICE_LOST = lib.GPUM_ERROR_DEVICE_LOST
    BAD_FILE = lib.GPUM_ERROR_BAD_FILE


class Status(_Named):
    VALID = lib.GPUM_STATUS_VALID
    UNSUPPORTED = lib.GPUM_STATUS_UNSUPPORTED
    NOT_COLLECTED = lib.GPUM_STATUS_NOT_COLLECTED
    NOT_IN_THIS_PASS = lib.GPUM_STATUS_NOT_IN_THIS_PASS
    PARTIAL = lib.GPUM_STATUS_PARTIAL
    DISJOINT = lib.GPUM_STATUS_DISJOINT
    DROPPED = lib.GPUM_STATUS_DROPPED
    DEVICE_LOST = lib.GPUM_STATUS_DEVICE_LOST
    UNDEFINED = lib.GPUM_STATUS_UNDEFINED
    MISMATCH = lib.GPUM_STATUS_MISMATCH


class Storage(_Named):
    U64 = lib.GPUM_STORAGE_U64
    U32 = lib.GPUM_STORAGE_U32
    I64 = lib.GPUM_STORAGE_I64
    F32 = lib.GPUM_STORAGE_F32
    F64 = lib.GPUM_STORAGE_F64
    BOOL = lib.GPUM_STORAGE_BOOL


class LogLevel(_Named):
    DEBUG = lib.GPUM_LOG_DEBUG
    INFO = lib.GPUM_LOG_INFO
    WARNING = lib.GPUM_LOG_WARNING
    ERROR = lib.GPUM_LOG_ERROR


class DeviceType(_Named):
    OTHER = lib.GPUM_DEVICE_OTHER
    DISCRETE = lib.GPUM_DEVICE_DISCRETE
    INTEGRATED = lib.GPUM_DEVICE_INTEGRATED
    VIRTUAL = lib.GPUM_DEVICE_VIRTUAL
    SOFTWARE = lib.GPUM_DEVICE_SOFTWARE


class SourceType(_Named):
    ANY = lib.GPUM_SOURCE_ANY
    API_QUERY = lib.GPUM_SOURCE_API_QUERY
    VENDOR_QUERY = lib.GPUM_SOURCE_VENDOR_QUERY
    TIME_BASED = lib.GPUM_SOURCE_TIME_BASED
    COMPOSITE = lib.GPUM_SOURCE_COMPOSITE
    DERIVED = lib.GPUM_SOURCE_DERIVED
    ACTIVITY = lib.GPUM_SOURCE_ACTIVITY


class GraphicsApi(_Named):
    NONE = lib.GPUM_GRAPHICS_NONE
    VULKAN = lib.GPUM_GRAPHICS_VULKAN
    OPENGL = lib.GPUM_GRAPHICS_OPENGL
    D3D11 = lib.GPUM_GRAPHICS_D3D11
    D3D12 = lib.GPUM_GRAPHICS_D3D12


class Availability(_Named):
    AVAILABLE = lib.GPUM_AVAILABLE
    NO_LIBRARY = lib.GPUM_UNAVAILABLE_NO_LIBRARY
    NO_DEVICE = lib.GPUM_UNAVAILABLE_NO_DEVICE
    UNSUPPORTED = lib.GPUM_UNAVAILABLE_UNSUPPORTED
    PERMISSION_DENIED = lib.GPUM_UNAVAILABLE_PERMISSION_DENIED
    DISABLED = lib.GPUM_UNAVAILABLE_DISABLED


class Category(_NamedFlag):
    UNDEFINED = lib.GPUM_CATEGORY_UNDEFINED
    COMPUTE = lib.GPUM_CATEGORY_COMPUTE
    GRAPHICS = lib.GPUM_CATEGORY_GRAPHICS
    TIMESTAMP = lib.GPUM_CATEGORY_TIMESTAMP


class Kind(_Named):
    GENERIC = lib.GPUM_KIND_GENERIC
    COUNT = lib.GPUM_KIND_COUNT
    DURATION = lib.GPUM_KIND_DURATION
    PERCENT = lib.GPUM_KIND_PERCENT
    TIMESTAMP = lib.GPUM_KIND_TIMESTAMP
    IDENTIFIER = lib.GPUM_KIND_IDENTIFIER
    OTHER = lib.GPUM_KIND_OTHER


class Aggregation(_Named):
    NONE = lib.GPUM_AGGREGATION_NONE
    SUM = lib.GPUM_AGGREGATION_SUM
    MEAN = lib.GPUM_AGGREGATION_MEAN
    LAST = lib.GPUM_AGGREGATION_LAST


class Reach(_Named):
    SCOPE = lib.GPUM_REACH_SCOPE
    PROCESS = lib.GPUM_REACH_PROCESS
    DEVICE = lib.GPUM_REACH_DEVICE


class Direction(_Named):
    NONE = lib.GPUM_DIRECTION_NONE
    LOWER_IS_BETTER = lib.GPUM_DIRECTION_LOWER_IS_BETTER
    HIGHER_IS_BETTER = lib.GPUM_DIRECTION_HIGHER_IS_BETTER


class OptionType(_Named):
    DISAGGREGATION = lib.GPUM_OPTION_DISAGGREGATION
    LATENCY = lib.GPUM_OPTION_LATENCY
    NORMALIZE_AVERAGE = lib.GPUM_OPTION_NORMALIZE_AVERAGE
    NORMALIZE_RATE = lib.GPUM_OPTION_NORMALIZE_RATE
    NORMALIZE_UTILIZATION = lib.GPUM_OPTION_NORMALIZE_UTILIZATION
    VENDOR = lib.GPUM_OPTION_VENDOR


class Boundary(_NamedFlag):
    FRAME = lib.GPUM_BOUNDARY_FRAME
    REGION = lib.GPUM_BOUNDARY_REGION
    DRAW = lib.GPUM_BOUNDARY_DRAW
    CALL = lib.GPUM_BOUNDARY_CALL


class PassMode(_Named):
    ROTATE = lib.GPUM_PASSES_ROTATE
    REPLAY = lib.GPUM_PASSES_REPLAY
    RESUBMIT = lib.GPUM_PASSES_RESUBMIT


class ClockState(_Named):
    ESTIMATED = lib.GPUM_CLOCK_ESTIMATED
    CALIBRATED = lib.GPUM_CLOCK_CALIBRATED
    MISMATCHED = lib.GPUM_CLOCK_MISMATCHED


class StreamKind(_Named):
    SESSION = lib.GPUM_STREAM_SESSION
    SAMPLER = lib.GPUM_STREAM_SAMPLER
    TIMELINE = lib.GPUM_STREAM_TIMELINE


class EventKind(_Named):
    ZONE_BEGIN = lib.GPUM_EVENT_ZONE_BEGIN
    ZONE_END = lib.GPUM_EVENT_ZONE_END
    MARK = lib.GPUM_EVENT_MARK
    I64 = lib.GPUM_EVENT_I64
    F64 = lib.GPUM_EVENT_F64
    SPAN_BEGIN = lib.GPUM_EVENT_SPAN_BEGIN
    SPAN_END = lib.GPUM_EVENT_SPAN_END
    BUFFER = lib.GPUM_EVENT_BUFFER
    ACTIVITY = lib.GPUM_EVENT_ACTIVITY


class Codec(_Named):
    FAST = lib.GPUM_CODEC_FAST
    DENSE = lib.GPUM_CODEC_DENSE


class ExportFormat(_Named):
    PERFETTO = lib.GPUM_EXPORT_PERFETTO
    CHROME = lib.GPUM_EXPORT_CHROME
    JSONL = lib.GPUM_EXPORT_JSONL
    CSV = lib.GPUM_EXPORT_CSV


class Queries(IntFlag):
    NONE = 0
    STATISTICS = lib.GPUM_QUERIES_STATISTICS
    OCCLUSION = lib.GPUM_QUERIES_OCCLUSION
    ELAPSED_TIME = lib.GPUM_QUERIES_ELAPSED_TIME
    COUNTERS = lib.GPUM_QUERIES_COUNTERS


class RowFlags(IntFlag):
    TIME_ESTIMATED = lib.GPUM_ROW_TIME_ESTIMATED
    SAMPLE = lib.GPUM_ROW_SAMPLE


class TrackFlags(IntFlag):
    GPU = lib.GPUM_TRACK_GPU
    TIME_ESTIMATED = lib.GPUM_TRACK_TIME_ESTIMATED


class FrameSeries(IntEnum):
    """In place of a column, for `Stats.series`."""

    CALLS = lib.GPUM_SERIES_CALLS
    BUSY = lib.GPUM_SERIES_BUSY
    SPAN = lib.GPUM_SERIES_SPAN
    INTERVAL = lib.GPUM_SERIES_INTERVAL


_TO_STRING: dict[type, Any] = {
    Result: lib.gpum_result_string,
    Status: lib.gpum_status_string,
    Storage: lib.gpum_storage_string,
    LogLevel: lib.gpum_log_level_string,
    DeviceType: lib.gpum_device_type_string,
    SourceType: lib.gpum_source_type_string,
    GraphicsApi: lib.gpum_graphics_api_string,
    Availability: lib.gpum_availability_string,
    Category: lib.gpum_category_string,
    Kind: lib.gpum_kind_string,
    Aggregation: lib.gpum_aggregation_string,
    Reach: lib.gpum_reach_string,
    Direction: lib.gpum_direction_string,
    OptionType: lib.gpum_option_type_string,
    Boundary: lib.gpum_boundary_string,
    PassMode: lib.gpum_pass_mode_string,
    ClockState: lib.gpum_clock_state_string,
    StreamKind: lib.gpum_stream_kind_string,
    EventKind: lib.gpum_event_kind_string,
    Codec: lib.gpum_codec_string,
    ExportFormat: lib.gpum_export_format_string,
}
