// GL_INTEL_performance_query: a monitor measures one whole set of counters.
#include "sources/opengl/counter_api.hpp"
#include "sources/shared/counters.hpp"

#include <map>
#include <utility>

namespace gpum::opengl {
namespace {

constexpr Enum do_not_flush = 0x83F9;
constexpr uint32_t global_context = 1;
constexpr Enum normalized_duration = 0x94F1;
constexpr Enum timestamp_counter = 0x94F5;
constexpr Enum data_uint32 = 0x94F8;
constexpr Enum data_bool32 = 0x94FC;

// Mesa ends a description with "Unit: bytes."
std::string unit_in(std::string_view description) {
    constexpr std::string_view label = "Unit: ";
    const size_t start = description.rfind(label);
    if (start == std::string_view::npos) return {};
    std::string unit = snake_case(description.substr(start + label.size()));
    if (unit == "hz") return "Hz";
    return unit == "number" ? "" : unit;
}

class IntelApi final : public IntelMonitors {
public:
    explicit IntelApi(const Driver& driver) : IntelMonitors(driver) {
        void (*first_set)(uint32_t*) = nullptr;
        void (*next_set)(uint32_t, uint32_t*) = nullptr;
        driver.load(first_set, "glGetFirstPerfQueryIdINTEL");
        driver.load(next_set, "glGetNextPerfQueryIdINTEL");
        driver.load(get_counter_, "glGetPerfCounterInfoINTEL");
        uint32_t set = 0;
        for (first_set(&set); set != 0 && !data_bytes_.contains(set); next_set(std::exchange(set, 0), &set))
            add_set(set, driver);
    }

    bool read(Object monitor, std::span<const Counter> wanted, uint64_t* values) override {
        const std::span<const std::byte> data = fetch(monitor, data_bytes_.at(wanted.front().group));
        for (const Counter& counter : wanted) {
            const bool is_there = counter.bytes != 0 && counter.offset + counter.bytes <= data.size();
            *values++ = is_there ? bits_at(&data[counter.offset], counter) : GPUM_NO_VALUE;
        }
        return !data.empty();
    }

private:
    void add_set(uint32_t set, const Driver& driver) {
        const SetInfo info = describe_set(set);
        data_bytes_[set] = info.data_bytes;
        GroupSpec group{.name = text_of(info.name), .symbol = snake_case(text_of(info.name)), .exclusive_set = 1};
        for (uint32_t id = 1; id <= info.counter_count; ++id) add_counter(group, set, id);
        for (MetricSpec& metric : group.metrics) {
            if ((info.capabilities & global_context) != 0) metric.reach = GPUM_REACH_DEVICE;
            if (driver.is_mesa_intel && group.symbol.starts_with("intel_raw_hardware")) {
                metric.unsupported_reason = "It is a raw report, which the source intel.md programs and decodes.";
            }
        }
        groups.push_back(std::move(group));
    }

    void add_counter(GroupSpec& group, uint32_t set, uint32_t id) {
        // In the order of the extension's data types. 32-bit integers are widened, so that sums of them cannot wrap.
        constexpr std::array<gpum_storage, 5> storages{GPUM_STORAGE_U64, GPUM_STORAGE_U64, GPUM_STORAGE_F32,
                                                       GPUM_STORAGE_F64, GPUM_STORAGE_BOOL};
        constexpr std::array<uint32_t, 5> sizes{4, 8, 4, 8, 4};
        std::array<char, 256> name{};
        std::array<char, 1024> description{};
        uint32_t offset = 0;
        uint32_t bytes = 0;
        Enum type = 0;
        Enum data_type = 0;
        uint64_t max = 0;
        get_counter_(set, id, name.size(), name.data(), description.size(), description.data(), &offset, &bytes, &type,
                     &data_type, &max);
        if (data_type < data_uint32 || data_type > data_bool32) return;
        const gpum_storage storage = storages[data_type - data_uint32];
        bytes = sizes[data_type - data_uint32];
        if (uint64_t{offset} + bytes > data_bytes_[set]) return;

        std::string unit = unit_in(text_of(description));
        if (unit.empty() && type == normalized_duration) unit = "percent";
        MetricSpec metric = counters::describe(text_of(name), text_of(description), unit, storage);
        if (type == timestamp_counter && metric.unit != "ns") metric.aggregation = GPUM_AGGREGATION_NONE;
        add(group, std::move(metric), {set, id, offset, bytes, !is_float(storage)});
    }

    void (*get_counter_)(uint32_t, uint32_t, uint32_t, char*, uint32_t, char*, uint32_t*, uint32_t*, Enum*, Enum*,
                         uint64_t*) = nullptr;
    std::map<uint32_t, uint32_t> data_bytes_; // By set.
};

} // namespace

IntelMonitors::IntelMonitors(const Driver& driver) {
    driver.load(get_set_, "glGetPerfQueryInfoINTEL");
    driver.load(create_, "glCreatePerfQueryINTEL");
    driver.load(destroy_, "glDeletePerfQueryINTEL");
    driver.load(begin_, "glBeginPerfQueryINTEL");
    driver.load(end_, "glEndPerfQueryINTEL");
    driver.load(get_data_, "glGetPerfQueryDataINTEL");
    rules.nests = true;
}

Object IntelMonitors::create(std::span<const Counter> wanted) {
    Object monitor = 0;
    create_(wanted.front().group, &monitor);
    return monitor;
}

bool IntelMonitors::begin(Object monitor, std::span<const Counter> /*wanted*/, bool /*holds_unit*/,
                          const ErrorTrap& trap) {
    begin_(monitor);
    return !trap.has_failed();
}

// No output is null, which some drivers cannot take.
IntelMonitors::SetInfo IntelMonitors::describe_set(uint32_t set) const {
    SetInfo info;
    uint32_t instances = 0;
    get_set_(set, static_cast<uint32_t>(info.name.size()), info.name.data(), &info.data_bytes, &info.counter_count,
             &instances, &info.capabilities);
    return info;
}

std::span<const std::byte> IntelMonitors::fetch(Object monitor, uint32_t data_bytes) {
    data_.assign(data_bytes, {});
    uint32_t written = 0;
    get_data_(monitor, do_not_flush, static_cast<int32_t>(data_bytes), data_.data(), &written);
    return std::span(data_).first(std::min(written, data_bytes));
}

std::unique_ptr<CounterApi> open_intel(const Driver& driver) { return std::make_unique<IntelApi>(driver); }

} // namespace gpum::opengl
