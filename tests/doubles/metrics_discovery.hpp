#pragma once

#include <cstdint>

// Metrics Discovery's structs, whole, for its double. They share nothing with the product's.
namespace md_double {

enum Code : uint32_t { // NOLINT(performance-enum-size): the library's size
    ok = 0,
    read_pending = 1,
    already_initialized = 2,
    still_initialized = 3,
    locked = 4,
    invalid_parameter = 40,
    general = 42,
    not_supported = 44,
};

constexpr uint32_t stream_api = 0x1;
constexpr uint32_t query_apis = 0x10 | 0x20 | 0x40 | 0x400;

struct TypedValue {
    uint32_t tag;
    union {
        uint32_t u32;
        uint64_t u64;
        float f32;
        bool boolean;
    };
};

struct ValidValue {
    uint32_t tag;
    union {
        uint32_t u32[2];
        uint64_t u64[2];
    };
};

struct GroupParams {
    uint32_t version[3];
    uint32_t adapter_count;
};

struct AdapterParams {
    const char* short_name;
    uint32_t system_id[3];
    uint32_t vendor, subvendor, device, platform, bus, device_number, function, type, capabilities, domain, subdevices;
};

struct DeviceParams {
    uint32_t version[3];
    uint32_t group_count;
    uint32_t other_counts[4];
    const char* name;
};

struct ConcurrentGroupParams {
    const char* symbol;
    const char* description;
    uint32_t measurement_types, set_count, measurement_information_count, context_information_count;
};

struct SetParams {
    const char* symbol;
    const char* short_name;
    uint32_t apis, categories, raw_report_size, query_report_size, metric_count, information_count, complement_count;
    struct {
        uint32_t direct3d[4];
        const char* direct3d_name;
        uint32_t gl_id;
        const char* gl_name;
        uint32_t others[4];
    } ids;
    uint32_t platforms;
};

struct MetricParams {
    uint32_t id, group_id;
    const char *symbol, *short_name, *group_name, *long_name, *alias;
    uint32_t usage, apis, result_type;
    const char* units;
    uint32_t type;
    uint64_t rest[8];
};

struct InformationParams {
    uint32_t id;
    const char* symbol;
    uint64_t rest[8];
};

struct PrototypeParams {
    const char *symbol, *short_name, *group_name, *long_name, *alias;
    uint32_t usage, apis, result_type;
    const char* units;
    uint32_t type, hardware_unit, option_count, disaggregation_mode, query_modes;
};

struct OptionDescriptor {
    uint32_t type;
    const char* symbol;
    const ValidValue* values;
    uint32_t value_count;
};

static_assert(sizeof(TypedValue) == 16 && sizeof(ValidValue) == 24 && sizeof(DeviceParams) == 40);
static_assert(sizeof(SetParams) == 112 && sizeof(MetricParams) == 144 && sizeof(InformationParams) == 80);
static_assert(sizeof(PrototypeParams) == 88 && sizeof(OptionDescriptor) == 32);

} // namespace md_double
