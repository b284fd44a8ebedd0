#pragma once

#include <cstdint>

// The part of Metrics Discovery's interface that is used here. Its objects are C++ interfaces, so a method is called
// through its slot in the table that the object starts with. Only the leading fields of a struct are declared.
namespace gpum::intel::md {

enum class Code : uint32_t {
    ok = 0,
    read_pending = 1,
    already_open = 2,
    no_memory = 41,
    not_supported = 44,
    access_denied = 45,
};

inline constexpr uint32_t api_stream = 0x1;
inline constexpr uint32_t api_opengl = 0x20;
inline constexpr uint32_t api_vulkan = 0x400;
inline constexpr uint32_t category_render = 1;
inline constexpr uint32_t category_compute = 2;
inline constexpr uint32_t result_float = 3;

enum class Tag : uint32_t { u32, u64, f32, boolean, string, bytes, u32_range, u64_range };

struct TypedValue {
    Tag tag;
    uint64_t bits; // A narrower value is in the low ones, and the rest are undefined.
};

struct ValidValue {
    Tag tag;
    uint64_t bits; // Both ends of a 32-bit range, or the start of a 64-bit one.
    uint64_t end;
};

struct GroupParams {
    uint32_t major, minor, build;
    uint32_t adapter_count;
};

struct AdapterParams {
    const char* file;
    uint32_t system_id[3];
    uint32_t vendor_id, subvendor_id, device_id, platform;
    uint32_t pci_bus, pci_device, pci_function;
    uint32_t type; // 1 is integrated, and 2 discrete.
    uint32_t capabilities;
    uint32_t pci_domain;
    uint32_t tile_count;
};

struct DeviceParams {
    uint32_t version[3];
    uint32_t unit_count;
};

struct UnitParams {
    const char* symbol;
    const char* description;
    uint32_t measurement_types;
    uint32_t set_count;
    uint32_t stream_flag_count;
};

struct SetParams {
    const char* symbol;
    const char* name;
    uint32_t apis, categories;
    uint32_t stream_report_bytes, query_report_bytes;
    uint32_t metric_count, information_count, complement_count;
    uint64_t other_query_ids[4];
    const char* gl_query_name;
};

// A prototype's parameters are these, and a metric's are two numbers and then these.
struct CounterParams {
    const char* symbol;
    const char* name;
    const char* component;
    const char* description;
    const char* alias;
    uint32_t usage, apis;
    uint32_t result_type;
    const char* unit;
    uint32_t type;
    uint32_t hardware_unit; // Only in a prototype's.
};

struct MetricParams {
    uint32_t id, component_id;
    CounterParams counter;
};

struct PrototypeParams {
    CounterParams counter;
    uint32_t option_count;
};

struct InformationParams {
    uint32_t id;
    const char* symbol;
};

struct OptionDescriptor {
    uint32_t type;
    const char* symbol;
    const ValidValue* values;
    uint32_t value_count;
};

// Slots 0 and 1 are the destructors.
class Object {
protected:
    template <int slot, class Result, class... Arguments> Result call(Arguments... arguments) {
        return reinterpret_cast<Result (*)(Object*, Arguments...)>(table_[slot])(this, arguments...);
    }

private:
    void* const* table_;
};

template <class Params> struct Described : Object {
    const Params* params() { return call<2, const Params*>(); }
};

using Metric = Described<MetricParams>;
using Information = Described<InformationParams>;

struct Prototype : Described<PrototypeParams> {
    Prototype* clone() { return call<3, Prototype*>(); }
    const OptionDescriptor* option(uint32_t index) { return call<4, const OptionDescriptor*>(index); }
    Code set_option(uint32_t type, const TypedValue* value) { return call<5, Code>(type, value); }
};

struct Enumerator : Object {
    uint32_t count() { return call<2, uint32_t>(); }
    Prototype* prototype(uint32_t index) { return call<3, Prototype*>(index); }
    Code remove_clone(Prototype* clone) { return call<5, Code>(clone); }
};

struct Set : Described<SetParams> {
    Metric* metric(uint32_t index) { return call<3, Metric*>(index); }
    Information* information(uint32_t index) { return call<4, Information*>(index); }
    Code activate() { return call<6, Code>(); }
    Code deactivate() { return call<7, Code>(); }
    Code filter(uint32_t apis) { return call<9, Code>(apis); }
    Code get_stream_flags(TypedValue* out, uint32_t out_bytes) { return call<11, Code>(out, out_bytes); }
    Code calculate(const void* raw, uint32_t raw_bytes, TypedValue* out, uint32_t out_bytes, uint32_t* rows) {
        return call<12, Code>(raw, raw_bytes, out, out_bytes, rows, static_cast<TypedValue*>(nullptr), uint32_t{0});
    }
    // From 1.13.
    Code open() { return call<13, Code>(); }
    Code add(Prototype* prototype) { return call<14, Code>(prototype); }
    Code remove(Prototype* prototype) { return call<15, Code>(prototype); }
    Code finalize() { return call<16, Code>(); }
};

// A "concurrent group".
struct Unit : Described<UnitParams> {
    Set* set(uint32_t index) { return call<3, Set*>(index); }
    Code open_stream(Set* set, uint32_t* interval_ns, uint32_t* buffer_bytes) {
        return call<4, Code>(set, uint32_t{0}, interval_ns, buffer_bytes);
    }
    Code read_stream(uint32_t* reports, void* data) { return call<5, Code>(reports, data, uint32_t{0}); }
    Code close_stream() { return call<6, Code>(); }
    Information* stream_flag(uint32_t index) { return call<8, Information*>(index); }
    // From 1.13.
    Enumerator* enumerator() { return call<11, Enumerator*>(); }
    Set* add_set(const char* symbol, const char* name) { return call<13, Set*>(symbol, name); }
    Code remove_set(Set* set) { return call<14, Code>(set); }
};

struct Device : Described<DeviceParams> {
    Unit* unit(uint32_t index) { return call<3, Unit*>(index); }
};

struct Adapter : Described<AdapterParams> {
    Code open_device(Device** device) { return call<4, Code>(device); }
    Code close_device(Device* device) { return call<6, Code>(device); }
};

struct AdapterGroup : Described<GroupParams> {
    Adapter* adapter(uint32_t index) { return call<3, Adapter*>(index); }
    Code close() { return call<4, Code>(); }
};

using OpenAdapterGroup = Code (*)(AdapterGroup**);

} // namespace gpum::intel::md
