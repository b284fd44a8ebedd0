// GL_AMD_performance_monitor: a monitor measures chosen counters, up to a limit for each group.
#include "sources/opengl/counter_api.hpp"
#include "sources/shared/counters.hpp"

#include <map>

namespace gpum::opengl {
namespace {

constexpr Enum unsigned_int = 0x1405;
constexpr Enum float_type = 0x1406;
constexpr Enum counter_type = 0x8BC0;
constexpr Enum counter_range = 0x8BC1;
constexpr Enum unsigned_int64 = 0x8BC2;
constexpr Enum percentage = 0x8BC3;
constexpr Enum result_available = 0x8BC4;
constexpr Enum result_size = 0x8BC5;
constexpr Enum result = 0x8BC6;

// The extension has no word for groups that exclude each other, and drivers that have them do not check.
uint32_t exclusive_set_of(const std::string& group, const Driver& driver) {
    // radeonsi has a group of its shader counters for each stage, and one stage mask.
    const bool is_for_a_stage =
        group == "SQ" || group.starts_with("SQ_") || (group.starts_with("SQ") && is_digit(group[2]));
    return driver.is_mesa_intel || is_for_a_stage ? 1 : 0;
}

class AmdApi final : public CounterApi {
public:
    explicit AmdApi(const Driver& driver)
        : intel_(driver.is_mesa_intel && driver.has(vendors[0].extension) ? open_intel(driver) : nullptr) {
        void (*list_groups)(int32_t*, int32_t, uint32_t*) = nullptr;
        driver.load(list_groups, "glGetPerfMonitorGroupsAMD");
        driver.load(list_counters_, "glGetPerfMonitorCountersAMD");
        driver.load(get_group_name_, "glGetPerfMonitorGroupStringAMD");
        driver.load(get_counter_name_, "glGetPerfMonitorCounterStringAMD");
        driver.load(get_counter_info_, "glGetPerfMonitorCounterInfoAMD");
        driver.load(generate_, "glGenPerfMonitorsAMD");
        driver.load(destroy_, "glDeletePerfMonitorsAMD");
        driver.load(select_, "glSelectPerfMonitorCountersAMD");
        driver.load(begin_, "glBeginPerfMonitorAMD");
        driver.load(end_, "glEndPerfMonitorAMD");
        driver.load(get_data_, "glGetPerfMonitorCounterDataAMD");
        int32_t count = 0;
        list_groups(&count, 0, nullptr);
        std::vector<uint32_t> ids(static_cast<size_t>(std::max(count, 0)));
        list_groups(&count, static_cast<int32_t>(ids.size()), ids.data());
        for (const uint32_t id : ids) add_group(id, driver);
    }

    Object create(std::span<const Counter> wanted) override {
        std::map<uint32_t, std::vector<uint32_t>> by_group;
        for (const Counter& counter : wanted) by_group[counter.group].push_back(counter.id);
        Object monitor = 0;
        generate_(1, &monitor);
        for (auto& [group, ids] : by_group) select_(monitor, 1, group, static_cast<int32_t>(ids.size()), ids.data());
        return monitor;
    }
    void destroy(Object monitor) override { destroy_(1, &monitor); }

    // iris hides a begin that fails, and its end then makes the GPU write to address 0. So an empty query through
    // Intel's extension, which does report a failure, takes the counter unit first.
    bool begin(Object monitor, std::span<const Counter> wanted, bool holds_unit, const ErrorTrap& trap) override {
        if (!intel_ || holds_unit) {
            begin_(monitor);
            return !trap.has_failed();
        }
        // Mesa numbers the same sets from 0 here, and from 1 there.
        const std::array set{Counter{.group = wanted.front().group + 1}};
        uint64_t unused = 0;
        const Object pilot = intel_->create(set);
        bool is_ours = pilot != 0 && intel_->begin(pilot, set, false, trap);
        if (is_ours) {
            intel_->end(pilot);
            intel_->read(pilot, set, &unused);
            is_ours = !trap.has_failed() && begin(monitor, wanted, true, trap);
        }
        if (pilot != 0) intel_->destroy(pilot);
        return is_ours;
    }

    void end(Object monitor) override { end_(monitor); }

    // The result is records of group, counter and value, in the driver's order.
    bool read(Object monitor, std::span<const Counter> wanted, uint64_t* values) override {
        if (ask(monitor, result_available) == 0) return false;
        data_.assign((ask(monitor, result_size) / sizeof(uint32_t)) + 1, 0);
        int32_t written = 0;
        get_data_(monitor, result, static_cast<int32_t>(data_.size() * sizeof(uint32_t)), data_.data(), &written);
        std::fill_n(values, wanted.size(), GPUM_NO_VALUE);
        const size_t words = std::min(static_cast<size_t>(std::max(written, 0)) / sizeof(uint32_t), data_.size());
        for (size_t at = 0; at + 2 < words;) {
            const auto found = std::ranges::find_if(wanted, [&](const Counter& counter) {
                return counter.group == data_[at] && counter.id == data_[at + 1];
            });
            if (found == wanted.end() || at + 2 + (found->bytes / sizeof(uint32_t)) > words) break;
            values[found - wanted.begin()] = bits_at(reinterpret_cast<const std::byte*>(&data_[at + 2]), *found);
            at += 2 + (found->bytes / sizeof(uint32_t));
        }
        return true;
    }

private:
    [[nodiscard]] uint32_t ask(Object monitor, Enum question) const {
        uint32_t answer = 0;
        int32_t written = 0;
        get_data_(monitor, question, sizeof answer, &answer, &written);
        return answer;
    }

    void add_group(uint32_t id, const Driver& driver) {
        std::array<char, 256> name{};
        int32_t length = 0;
        get_group_name_(id, name.size() - 1, &length, name.data());
        int32_t count = 0;
        int32_t limit = 0;
        list_counters_(id, &count, &limit, 0, nullptr);
        std::vector<uint32_t> members(static_cast<size_t>(std::max(count, 0)));
        list_counters_(id, &count, &limit, static_cast<int32_t>(members.size()), members.data());

        GroupSpec group{.name = text_of(name),
                        .symbol = snake_case(text_of(name)),
                        .max_metrics_per_pass = limit > 0 && limit < count ? static_cast<uint32_t>(limit) : 0,
                        .exclusive_set = exclusive_set_of(text_of(name), driver)};
        for (const uint32_t member : members) add_counter(group, id, member);
        for (MetricSpec& metric : group.metrics) {
            if (limit <= 0) metric.unsupported_reason = "The driver lets no counter of its group be active.";
            // radeonsi's facts about the chip.
            if (group.name == "GPIN") metric.aggregation = GPUM_AGGREGATION_LAST;
        }
        groups.push_back(std::move(group));
    }

    void add_counter(GroupSpec& group, uint32_t group_id, uint32_t id) {
        std::array<char, 256> name{};
        int32_t length = 0;
        get_counter_name_(group_id, id, name.size() - 1, &length, name.data());
        Enum type = 0;
        get_counter_info_(group_id, id, counter_type, &type);
        const bool is_integer = type == unsigned_int || type == unsigned_int64;
        if (!is_integer && type != float_type && type != percentage) return;
        std::array<float, 4> range{};
        if (type == float_type) get_counter_info_(group_id, id, counter_range, range.data());
        const bool is_percent = type == percentage || range[1] == 100;
        add(group,
            counters::describe(text_of(name), "", is_percent ? "percent" : "",
                               is_integer ? GPUM_STORAGE_U64 : GPUM_STORAGE_F32),
            {group_id, id, 0, type == unsigned_int64 ? 8U : 4U, is_integer});
    }

    std::unique_ptr<CounterApi> intel_;
    void (*list_counters_)(uint32_t, int32_t*, int32_t*, int32_t, uint32_t*) = nullptr;
    void (*get_group_name_)(uint32_t, int32_t, int32_t*, char*) = nullptr;
    void (*get_counter_name_)(uint32_t, uint32_t, int32_t, int32_t*, char*) = nullptr;
    void (*get_counter_info_)(uint32_t, uint32_t, Enum, void*) = nullptr;
    void (*generate_)(int32_t, Object*) = nullptr;
    void (*destroy_)(int32_t, Object*) = nullptr;
    void (*select_)(Object, uint8_t, uint32_t, int32_t, uint32_t*) = nullptr;
    void (*begin_)(Object) = nullptr;
    void (*end_)(Object) = nullptr;
    void (*get_data_)(Object, Enum, int32_t, uint32_t*, int32_t*) = nullptr;
    std::vector<uint32_t> data_;
};

} // namespace

std::unique_ptr<CounterApi> open_amd(const Driver& driver) { return std::make_unique<AmdApi>(driver); }

} // namespace gpum::opengl
