#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The part of Level Zero's core and tools interfaces that is used here.
namespace gpum::intel::ze {

using Handle = void*;

enum class Result : uint32_t {
    success = 0,
    not_ready = 1,
    device_lost = 0x70000001,
    out_of_host_memory = 0x70000002,
    out_of_device_memory = 0x70000003,
    insufficient_permissions = 0x70010000,
    not_available = 0x70010001,
    dependency_unavailable = 0x70020000,
    dropped_data = 0x70020001,
    unsupported_feature = 0x78000003,
    object_in_use = 0x78000006,
    invalid_null_pointer = 0x78000007,
    invalid_size = 0x78000008,
    unknown = 0x7FFFFFFE,
};

inline constexpr uint32_t device_gpu = 1;
inline constexpr uint32_t device_is_integrated = 1;
inline constexpr uint32_t event_based = 1;
inline constexpr uint32_t time_based = 2;

template <uint32_t stype> struct Typed {
    uint32_t structure_type = stype;
    void* next = nullptr;
};

template <size_t size> using Text = std::array<char, size>;

struct DeviceProperties {
    Typed<0x3> head;
    uint32_t type, vendor_id, device_id, flags, tile, clock_rate;
    uint64_t max_allocation;
    std::array<uint32_t, 7> limits;
    uint64_t timer_resolution;
    std::array<uint32_t, 2> timestamp_bits;
    std::array<uint8_t, 16> uuid;
    Text<256> name;
};

struct PciProperties {
    Typed<0x10008> head;
    uint32_t domain, bus, device, function;
    std::array<int64_t, 2> speed;
};

struct ContextDesc {
    Typed<0xD> head;
    uint32_t flags = 0;
};

struct EventPoolDesc {
    Typed<0x10> head;
    uint32_t flags = 1; // Visible to the host.
    uint32_t count;
};

struct EventDesc {
    Typed<0x11> head;
    uint32_t index;
    uint32_t signal_scope = 4; // The host.
    uint32_t wait_scope = 4;
};

struct GroupProperties {
    Typed<0x1> head;
    Text<256> name, description;
    uint32_t sampling, domain, metric_count;
};

enum class ValueType : uint32_t { u32, u64, f32, f64, boolean };

struct MetricProperties {
    Typed<0x2> head;
    Text<256> name, description, component;
    uint32_t tier, type;
    ValueType value_type;
    Text<256> unit;
};

struct TypedValue {
    ValueType type;
    uint64_t bits; // A narrower value is in the low ones, and the rest are undefined.
};

struct StreamerDesc {
    Typed<0x3> head;
    uint32_t reports_per_notice;
    uint32_t interval_ns;
};

struct QueryPoolDesc {
    Typed<0x4> head;
    uint32_t type = 0; // Performance.
    uint32_t count;
};

struct ProgrammableProperties {
    Typed<0x10003> head;
    Text<128> name, description, component;
    uint32_t tier, domain, parameter_count, sampling, source_id;
};

enum class ValueInfoType : uint32_t { u32, u64, f32, f64, boolean, u8, u16, u64_range, f64_range };

struct ParameterInfo {
    Typed<0x10004> head;
    uint32_t type;
    Text<128> name;
    ValueInfoType value_type;
    uint64_t default_value;
    uint32_t value_count;
};

struct ValueInfo {
    Typed<0x10005> head;
    uint64_t bits, end;
    Text<128> description;
};

// clang-format off
#define GPUM_ZE_FUNCTIONS(X) \
    X(zeInit, uint32_t) \
    X(zeDriverGet, uint32_t*, Handle*) \
    X(zeDeviceGet, Handle, uint32_t*, Handle*) \
    X(zeDeviceGetSubDevices, Handle, uint32_t*, Handle*) \
    X(zeDeviceGetProperties, Handle, DeviceProperties*) \
    X(zeDevicePciGetPropertiesExt, Handle, PciProperties*) \
    X(zeDriverGetApiVersion, Handle, uint32_t*) \
    X(zeContextCreate, Handle, const ContextDesc*, Handle*) \
    X(zeContextDestroy, Handle) \
    X(zeEventPoolCreate, Handle, const EventPoolDesc*, uint32_t, Handle*, Handle*) \
    X(zeEventPoolDestroy, Handle) \
    X(zeEventCreate, Handle, const EventDesc*, Handle*) \
    X(zeEventDestroy, Handle) \
    X(zeEventQueryStatus, Handle) \
    X(zeEventHostReset, Handle) \
    X(zeCommandListAppendBarrier, Handle, Handle, uint32_t, Handle*) \
    X(zetMetricGroupGet, Handle, uint32_t*, Handle*) \
    X(zetMetricGroupGetProperties, Handle, GroupProperties*) \
    X(zetMetricGet, Handle, uint32_t*, Handle*) \
    X(zetMetricGetProperties, Handle, MetricProperties*) \
    X(zetContextActivateMetricGroups, Handle, Handle, uint32_t, Handle*) \
    X(zetMetricGroupCalculateMultipleMetricValuesExp, Handle, uint32_t, size_t, const void*, uint32_t*, uint32_t*, \
      uint32_t*, TypedValue*) \
    X(zetMetricStreamerOpen, Handle, Handle, Handle, StreamerDesc*, Handle, Handle*) \
    X(zetMetricStreamerReadData, Handle, uint32_t, size_t*, void*) \
    X(zetMetricStreamerClose, Handle) \
    X(zetMetricQueryPoolCreate, Handle, Handle, Handle, const QueryPoolDesc*, Handle*) \
    X(zetMetricQueryPoolDestroy, Handle) \
    X(zetMetricQueryCreate, Handle, uint32_t, Handle*) \
    X(zetMetricQueryDestroy, Handle) \
    X(zetMetricQueryReset, Handle) \
    X(zetMetricQueryGetData, Handle, size_t*, void*) \
    X(zetCommandListAppendMetricQueryBegin, Handle, Handle) \
    X(zetCommandListAppendMetricQueryEnd, Handle, Handle, Handle, uint32_t, Handle*)

// Older loaders lack these.
#define GPUM_ZE_PROGRAMMABLE_FUNCTIONS(X) \
    X(zetMetricProgrammableGetExp, Handle, uint32_t*, Handle*) \
    X(zetMetricProgrammableGetPropertiesExp, Handle, ProgrammableProperties*) \
    X(zetMetricProgrammableGetParamInfoExp, Handle, uint32_t*, ParameterInfo*) \
    X(zetMetricProgrammableGetParamValueInfoExp, Handle, uint32_t, uint32_t*, ValueInfo*) \
    X(zetMetricCreateFromProgrammableExp2, Handle, uint32_t, uint64_t*, const char*, const char*, uint32_t*, Handle*) \
    X(zetDeviceCreateMetricGroupsFromMetricsExp, Handle, uint32_t, Handle*, const char*, const char*, uint32_t*, Handle*) \
    X(zetMetricGroupDestroyExp, Handle) \
    X(zetMetricDestroyExp, Handle)
// clang-format on

struct Functions {
#define GPUM_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
    GPUM_ZE_FUNCTIONS(GPUM_DECLARE)
    GPUM_ZE_PROGRAMMABLE_FUNCTIONS(GPUM_DECLARE)
#undef GPUM_DECLARE
};

} // namespace gpum::intel::ze
