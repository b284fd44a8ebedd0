// A libigdmd.so.1. Methods are declared in the order of the real library's tables. Streams come from intel_gpu.hpp,
// and queries from Mesa on the simulated i915, to which it hands its sets as the real library does.
#include "doubles/metrics_discovery.hpp"

#include "doubles/intel_gpu.hpp"
#include "i915/control.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <i915_drm.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <list>
#include <span>
#include <utility>

namespace {

using namespace md_double;
using intel_double::Counter;
using intel_double::gpu;
using intel_double::Report;

// Takes a place in the table.
#define UNUSED(name) \
    virtual void name() { gpu().require(false, "The double has no " #name); }

constexpr uint32_t query_report_size = 672;

uint32_t apis_of(const Counter& counter) {
    return (counter.streams ? stream_api : 0) | (counter.queries ? query_apis : 0);
}

// The bits that a value does not fill are not 0.
TypedValue typed(const Counter& counter, double number) {
    TypedValue value{.tag = 1, .u64 = 0xDEADBEEF'DEADBEEF};
    if (counter.type == intel_double::flag) {
        value.tag = 3;
        value.boolean = number != 0;
    } else if (counter.is_float) {
        value.tag = 2;
        value.f32 = static_cast<float>(number);
    } else {
        value.u64 = static_cast<uint64_t>(number);
    }
    return value;
}

intel_double::Span span_in_query(const uint8_t* report) {
    std::array<uint64_t, query_report_size / 8> words{};
    std::memcpy(words.data(), report, query_report_size);
    constexpr size_t first_a = 2;
    constexpr size_t first_b = first_a + 36;
    const double busy = words[1] == 0 ? 0 : 100 * static_cast<double>(words[first_a]) / static_cast<double>(words[1]);
    return {words[0], busy, words[first_a + 1], words[first_b], gpu().spoils_queries};
}

bool hand_to_kernel(uint32_t key) {
    constexpr std::string_view guid = "2f01b241-7014-42a7-9eb6-a925cad3daba";
    if (dlsym(RTLD_DEFAULT, "simulated_i915_set_busy") == nullptr) return false;
    const int node = open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC);
    uint64_t old_id = 0;
    if (std::ifstream("/sys/class/drm/card0/metrics/" + std::string(guid) + "/id") >> old_id)
        ioctl(node, DRM_IOCTL_I915_PERF_REMOVE_CONFIG, &old_id);
    const std::array<uint32_t, 2> registers{simulated_i915_key_register, key};
    drm_i915_perf_oa_config config{.n_boolean_regs = 1,
                                   .boolean_regs_ptr = reinterpret_cast<uintptr_t>(registers.data())};
    guid.copy(config.uuid, sizeof config.uuid);
    const bool is_added = ioctl(node, DRM_IOCTL_I915_PERF_ADD_CONFIG, &config) > 0;
    close(node);
    return is_added;
}

template <class Params> struct Described {
    virtual ~Described() = default;
    virtual const Params* get_params() { return &params; }
    Params params{};
};

struct Prototype : Described<PrototypeParams> {
    Prototype(Counter from, std::list<Prototype>& list, bool cloned)
        : counter(std::move(from)), all(list), is_clone(cloned) {
        refresh();
    }

    virtual Prototype* clone() { return &all.emplace_back(counter, all, true); }
    virtual const OptionDescriptor* get_option(uint32_t index) {
        return index < options.size() ? &options[index] : nullptr;
    }
    virtual Code set_option(uint32_t type, const TypedValue* value) {
        gpu().require(is_clone, "An option was set on a prototype that is not a clone");
        if (sets > 0) return general;
        const bool is_taken = value->tag <= 1 && counter.apply(static_cast<intel_double::Option>(type), value->u32);
        refresh();
        return is_taken ? ok : invalid_parameter;
    }

    void refresh() {
        static constexpr std::array<ValidValue, 3> instances{
            {{.tag = 0, .u32 = {0, 99}}, {.tag = 0, .u32 = {1, 99}}, {.tag = 6, .u32 = {2, 7}}}};
        options.clear();
        for (const intel_double::Option option : counter.options) {
            const bool takes_instance = option == intel_double::disaggregation;
            options.push_back({option, "Option", &instances[takes_instance ? 0 : 1], takes_instance ? 3U : 1U});
        }
        params = {.symbol = counter.symbol.c_str(),
                  .short_name = counter.symbol.c_str(),
                  .long_name = "A prototype.",
                  .apis = apis_of(counter),
                  .result_type = counter.is_float ? 3U : 1U,
                  .units = counter.unit.c_str(),
                  .type = counter.type,
                  .option_count = static_cast<uint32_t>(options.size())};
    }

    Counter counter;
    std::list<Prototype>& all;
    bool is_clone;
    int sets = 0;
    std::vector<OptionDescriptor> options;
};

// Clones join its list.
struct Enumerator {
    Enumerator() {
        for (const Counter& counter : intel_double::prototypes()) all.emplace_back(counter, all, false);
    }
    virtual ~Enumerator() = default;
    virtual uint32_t count() { return static_cast<uint32_t>(all.size()); }
    virtual Prototype* get(uint32_t index) { return index < all.size() ? &*std::next(all.begin(), index) : nullptr; }
    UNUSED(get_many)
    virtual Code remove(Prototype* clone) {
        if (!clone->is_clone || clone->sets > 0) return invalid_parameter;
        all.remove_if([clone](const Prototype& known) { return &known == clone; });
        return ok;
    }

    std::list<Prototype> all;
};

struct Set;

// A concurrent group's one lock, and what its last read found.
struct Hardware {
    Set* holder = nullptr;
    std::array<bool, 3> flags{};
};

struct Set : Described<SetParams> {
    Set(intel_double::Set from, Hardware& shared, bool built)
        : model(std::move(from)), hardware(shared), is_flexible(built) {
        apply_filter(0);
    }

    virtual Described<MetricParams>* get_metric(uint32_t index) {
        return index < metrics.size() ? &metrics[index] : nullptr;
    }
    virtual Described<InformationParams>* get_information(uint32_t index) {
        return index < information.size() ? &information[index] : nullptr;
    }
    UNUSED(get_complement)
    virtual Code activate() {
        gpu().require(hardware.holder == nullptr, "A set was activated while the group was locked");
        if (hardware.holder != nullptr) return locked;
        if (is_open || !hand_to_kernel(model.key)) return general;
        is_flexible = false;
        hardware.holder = this;
        return ok;
    }
    virtual Code deactivate() {
        gpu().require(std::exchange(hardware.holder, nullptr) == this, "A set that was not active was deactivated");
        return ok;
    }
    UNUSED(add_custom_metric)
    virtual Code set_filter(uint32_t apis) {
        if (is_open) return general;
        if ((apis & stream_api) != 0 && (apis & query_apis) != 0) return invalid_parameter;
        apply_filter(apis);
        return ok;
    }
    UNUSED(calculate_without_maxima)
    virtual Code calculate_measurement_information(TypedValue* out, uint32_t size) {
        if (size < hardware.flags.size() * sizeof *out) return invalid_parameter;
        for (const bool flag : hardware.flags) *out++ = typed({.type = intel_double::flag}, flag ? 1 : 0);
        return ok;
    }
    virtual Code calculate(const uint8_t* raw, uint32_t raw_size, TypedValue* out, uint32_t out_size, uint32_t* rows,
                           TypedValue* /*maxima*/, uint32_t /*maxima_size*/) {
        const size_t report_size = filter == stream_api ? sizeof(Report) : query_report_size;
        const size_t row_size = row.size() * sizeof *out;
        if (filter == 0) return general;
        if (raw_size % report_size != 0 || out_size % row_size != 0 || out_size / row_size < raw_size / report_size)
            return invalid_parameter;
        *rows = 0;
        for (const uint8_t* report = raw; report != raw + raw_size; report += report_size) {
            const std::optional<intel_double::Span> span =
                filter == stream_api ? span_in_stream(report) : span_in_query(report);
            if (!span) continue;
            for (const Counter* counter : row) *out++ = typed(*counter, counter->value(*span));
            ++*rows;
        }
        return ok;
    }
    virtual Code open() {
        is_open = is_flexible;
        return is_open ? ok : not_supported;
    }
    virtual Code add(Prototype* prototype) {
        if (!is_open) return general;
        const auto is_same = [&](const Prototype* other) { return other->counter.symbol == prototype->counter.symbol; };
        if (members.size() == intel_double::room_in_a_set || std::ranges::any_of(members, is_same))
            return invalid_parameter;
        ++members.emplace_back(prototype)->sets;
        return ok;
    }
    virtual Code remove(Prototype* prototype) {
        if (!is_open || std::erase(members, prototype) == 0) return invalid_parameter;
        --prototype->sets;
        return ok;
    }
    virtual Code finalize() {
        is_open = false;
        if (members.empty()) return general;
        model.counters = intel_double::leading_counters();
        for (const Prototype* member : members) model.counters.push_back(member->counter);
        apply_filter(0);
        return ok;
    }

    std::optional<intel_double::Span> span_in_stream(const uint8_t* bytes) {
        Report report;
        std::memcpy(&report, bytes, sizeof report);
        const std::optional<Report> before = std::exchange(last_report, report);
        return before ? std::optional(between(*before, report, model.key)) : std::nullopt;
    }

    void apply_filter(uint32_t apis) {
        filter = apis;
        row.clear();
        metrics.clear();
        information.clear();
        const auto passes = [&](const Counter& counter) { return apis == 0 || (apis_of(counter) & apis) != 0; };
        for (const Counter& counter : model.counters) {
            if (!passes(counter)) continue;
            row.push_back(&counter);
            metrics.emplace_back().params = {.symbol = counter.symbol.c_str(),
                                             .short_name = counter.symbol.c_str(),
                                             .long_name = "A counter.",
                                             .apis = apis_of(counter),
                                             .result_type = counter.is_float ? 3U : 1U,
                                             .units = counter.unit.c_str(),
                                             .type = counter.type};
        }
        for (const Counter& item : intel_double::information()) {
            if (!passes(item)) continue;
            row.push_back(&item);
            information.emplace_back().params.symbol = item.symbol.c_str();
        }
        params = {model.symbol.c_str(),
                  model.symbol.c_str(),
                  apis != 0 ? apis : stream_api | query_apis,
                  model.categories,
                  sizeof(Report),
                  query_report_size,
                  static_cast<uint32_t>(metrics.size()),
                  static_cast<uint32_t>(information.size())};
        params.ids.gl_name = "Intel_Raw_Hardware_Counters_Set_0_Query";
    }

    intel_double::Set model;
    Hardware& hardware;
    bool is_flexible;
    bool is_open = false;
    uint32_t filter = 0;
    std::vector<Prototype*> members;
    std::vector<const Counter*> row;
    std::vector<Described<MetricParams>> metrics;
    std::vector<Described<InformationParams>> information;
    std::optional<Report> last_report;
};

struct ConcurrentGroup : Described<ConcurrentGroupParams> {
    explicit ConcurrentGroup(const char* symbol) {
        params = {.symbol = symbol, .measurement_information_count = static_cast<uint32_t>(flags.size())};
        flags[0].params.symbol = "FrequencyChanged";
        flags[1].params.symbol = "ReportLost";
        flags[2].params.symbol = "BufferOverflow";
        if (symbol != std::string_view("OA")) return;
        for (const intel_double::Set& set : intel_double::listed_sets()) sets.emplace_back(set, hardware, false);
    }
    ~ConcurrentGroup() override {
        gpu().require(hardware.holder == nullptr, "The device was closed with a set active");
        gpu().require(std::ranges::none_of(sets, &Set::is_flexible), "The device was closed with a built set left");
    }

    const ConcurrentGroupParams* get_params() override {
        params.set_count = static_cast<uint32_t>(sets.size());
        return &params;
    }
    virtual Set* get_set(uint32_t index) { return index < sets.size() ? &*std::next(sets.begin(), index) : nullptr; }
    virtual Code open_stream(Set* set, uint32_t process, uint32_t* interval_ns, uint32_t* buffer_size) {
        gpu().require(hardware.holder == nullptr, "A stream was opened while the group was locked");
        gpu().require(set->filter == stream_api, "A stream was opened on a set that is not filtered for it");
        if (process != 0) return not_supported;
        const std::optional<uint32_t> granted = gpu().open_stream(*interval_ns);
        if (!granted) return general;
        *interval_ns = *granted;
        *buffer_size = 0;
        set->last_report.reset();
        hardware.holder = set;
        return ok;
    }
    virtual Code read_stream(uint32_t* count, char* data, uint32_t /*flags*/) {
        const std::scoped_lock lock(gpu().mutex);
        if (!gpu().is_streaming || gpu().is_lost) return general;
        const std::vector<Report> reports = gpu().read(*count);
        std::ranges::copy(std::as_bytes(std::span(reports)), reinterpret_cast<std::byte*>(data));
        hardware.flags = {true, std::exchange(gpu().has_lost_reports, false),
                          std::exchange(gpu().has_overflowed, false)};
        return std::exchange(*count, static_cast<uint32_t>(reports.size())) > reports.size() ? read_pending : ok;
    }
    virtual Code close_stream() {
        const std::scoped_lock lock(gpu().mutex);
        gpu().require(std::exchange(gpu().is_streaming, false), "A stream that was not open was closed");
        hardware.holder = nullptr;
        return ok;
    }
    UNUSED(wait_for_reports)
    virtual Described<InformationParams>* get_measurement_information(uint32_t index) { return &flags.at(index); }
    UNUSED(get_context_information)
    UNUSED(set_sampling_type)
    virtual Enumerator* get_enumerator() { return &enumerator; }
    UNUSED(get_enumerator_from_file)
    virtual Set* add_set(const char* symbol, const char* /*short_name*/) {
        return &sets.emplace_back(intel_double::Set{symbol, 3, 50}, hardware, true);
    }
    virtual Code remove_set(Set* set) {
        if (!set->is_flexible || set->is_open) return invalid_parameter;
        for (Prototype* member : set->members) --member->sets;
        sets.remove_if([set](const Set& known) { return &known == set; });
        return ok;
    }

    Hardware hardware;
    Enumerator enumerator;
    std::list<Set> sets;
    std::array<Described<InformationParams>, 3> flags;
};

struct Device : Described<DeviceParams> {
    Device() { params.group_count = 2; }
    virtual ConcurrentGroup* get_group(uint32_t index) { return &groups.at(index); }

    std::array<ConcurrentGroup, 2> groups{ConcurrentGroup("PipelineStatistics"), ConcurrentGroup("OA")};
};

// Something that every opener shares.
template <class T> struct Counted {
    Code open(T** out) {
        ++gpu().live_objects;
        *out = users++ == 0 ? &object.emplace() : &*object; // NOLINT(bugprone-unchecked-optional-access)
        return users == 1 ? ok : already_initialized;
    }
    Code close() {
        --gpu().live_objects;
        if (--users > 0) return still_initialized;
        object.reset();
        return ok;
    }

    std::optional<T> object;
    int users = 0;
};

struct Adapter : Described<AdapterParams> {
    Adapter() {
        params = {.vendor = 0x8086, .device = 0x9A49, .device_number = 2, .type = 1, .subdevices = gpu().tiles};
    }
    UNUSED(reset)
    virtual Code open_device(Device** out) { return device.open(out); }
    UNUSED(open_device_from_file)
    virtual Code close_device(Device* /*device*/) { return device.close(); }

    Counted<Device> device;
};

struct AdapterGroup : Described<GroupParams> {
    AdapterGroup() { params = {{1, 16, 192}, 1}; }
    virtual Adapter* get_adapter(uint32_t index) { return index == 0 ? &adapter : nullptr; }
    virtual Code close();

    Adapter adapter;
};

Counted<AdapterGroup>& adapter_group() {
    static Counted<AdapterGroup> group;
    return group;
}

Code AdapterGroup::close() {
    gpu().require(adapter_group().users > 1 || adapter.device.users == 0, "The library was closed before its device");
    return adapter_group().close();
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the library's name
extern "C" Code OpenAdapterGroup(void** out) {
    AdapterGroup* group = nullptr;
    const Code code = adapter_group().open(&group);
    *out = group;
    return code;
}
