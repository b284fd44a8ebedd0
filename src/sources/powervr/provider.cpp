// The `powervr` source.
#include "sources/powervr/provider.hpp"

#include "core/catalog/portable.hpp"
#include "sources/powervr/connection.hpp"
#include "sources/shared/process_wide.hpp"

#include <array>
#include <map>

namespace gpum::powervr {
namespace {

constexpr const char* source_name = "powervr";
constexpr uint32_t imagination_vendor_id = 0x1010;

// In the order of PVRScope's standard counters.
constexpr std::array portable_names{"device.frame_rate",           "device.transfer_utilization",
                                    "device.renderer_utilization", "device.tiler_utilization",
                                    "device.compute_utilization",  "device.fragment_shader_load",
                                    "device.vertex_shader_load",   "device.compute_shader_load"};

// PVRScope gives a counter no description, and no unit but percent.
MetricSpec describe(const Counter& counter) {
    MetricSpec metric =
        counter.standard ? portable_gauge(portable_names.at(*counter.standard), "")
                         : gauge("", "", counter.is_percentage ? "percent" : "", "PVRScope's average over the sample.");
    metric.key = snake_case(counter.name);
    if (metric.key.empty()) metric.key = "counter";
    metric.symbol = counter.name;
    metric.name = counter.name.empty() ? metric.key : counter.name;
    metric.storage = GPUM_STORAGE_F64;
    metric.aggregation = GPUM_AGGREGATION_MEAN;
    metric.categories = GPUM_CATEGORY_GRAPHICS | GPUM_CATEGORY_COMPUTE;
    metric.needs_window = true;
    return metric;
}

class ScopeMeter final : public Meter {
public:
    ScopeMeter(std::shared_ptr<Connection> connection, std::span<const Counter> counters, const MeterRequest& request)
        : connection_(std::move(connection)), counters_(counters), entries_(request.entries) {
        for (const MeterRequest::Entry& entry : entries_) {
            subscriber_.counters.push_back(entry.metric->ordinal);
            subscriber_.group = std::min(subscriber_.group, counters_[entry.metric->ordinal].group);
        }
        subscriber_.sampler = request.sampler;
        connection_->admit(subscriber_);
    }
    ~ScopeMeter() override { connection_->dismiss(subscriber_); }
    ScopeMeter(const ScopeMeter&) = delete;
    ScopeMeter& operator=(const ScopeMeter&) = delete;

    void start() override { connection_->join(subscriber_); }
    void stop() noexcept override { connection_->leave(subscriber_); }

    void measure(std::span<Value> values) override {
        const Subscriber taken = connection_->take(subscriber_);
        for (size_t i = 0; i < values.size(); ++i) {
            values[i] = taken.window.value(i, *entries_[i].metric);
            // A change of group is only a request, which the driver takes up later.
            if (values[i].status == GPUM_STATUS_NOT_COLLECTED && taken.saw_other_group &&
                counters_[entries_[i].metric->ordinal].group != api::every_group)
                values[i].status = GPUM_STATUS_NOT_IN_THIS_PASS;
        }
    }

private:
    std::shared_ptr<Connection> connection_;
    std::span<const Counter> counters_;
    std::vector<MeterRequest::Entry> entries_;
    Subscriber subscriber_;
};

class CountersAdapter final : public MeteredAdapter {
public:
    explicit CountersAdapter(std::shared_ptr<Connection> connection)
        : connection_(std::move(connection)), counters_(connection_->counters()) {}

    // From the definitions, since PVRScope's own "highest group" is really a count.
    std::vector<GroupSpec> groups() override {
        std::map<int64_t, GroupSpec> by_number;
        for (uint32_t i = 0; i < counters_.size(); ++i) {
            const uint32_t number = counters_[i].group;
            const bool is_in_all = number == api::every_group;
            const GroupSpec empty = is_in_all ? GroupSpec{"In every group", "every_group"}
                                              : GroupSpec{.name = concat("Group ", number),
                                                          .symbol = concat("group", number),
                                                          .exclusive_set = 1};
            GroupSpec& group = by_number.try_emplace(is_in_all ? -1 : int64_t{number}, empty).first->second;
            MetricSpec& metric = group.metrics.emplace_back(describe(counters_[i]));
            metric.id = metric.ordinal = i;
        }
        std::vector<GroupSpec> groups;
        groups.reserve(by_number.size());
        for (auto& [number, group] : by_number) groups.push_back(std::move(group));
        return groups;
    }

    std::unique_ptr<Meter> make_meter(const MeterRequest& request) override {
        return std::make_unique<ScopeMeter>(connection_, counters_, request);
    }

private:
    std::shared_ptr<Connection> connection_;
    std::vector<Counter> counters_;
};

class TaskFeed final : public ActivityFeed {
public:
    explicit TaskFeed(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {
        connection_->start_tasks();
    }
    ~TaskFeed() override { connection_->stop_tasks(); }
    TaskFeed(const TaskFeed&) = delete;
    TaskFeed& operator=(const TaskFeed&) = delete;

    Activities take(Urgency urgency) override { return connection_->take_tasks(urgency); }

private:
    std::shared_ptr<Connection> connection_;
};

// It stays connected only while a source is open, so that a program that only lists devices keeps no other client out.
class ScopeProvider final : public Provider {
public:
    [[nodiscard]] ProviderInfo info() const override {
        return {source_name, "A PowerVR GPU's counters over time, and its tasks, through PVRScope",
                GPUM_SOURCE_TIME_BASED};
    }

    std::vector<Device> devices() override {
        if (state().availability != GPUM_AVAILABLE) return {};
        return {{.id = {.uuid = "PowerVR"},
                 .type = GPUM_DEVICE_INTEGRATED,
                 .name = "PowerVR GPU",
                 .driver = state().library_version,
                 .vendor_id = imagination_vendor_id,
                 .is_only_platform_gpu = true}};
    }

    Probe probe(const Device* device) override {
        if (state().availability != GPUM_AVAILABLE) return state();
        if (device != nullptr && (device->vendor_id == imagination_vendor_id || is_same_device(*device, devices()[0])))
            return state();
        return {GPUM_UNAVAILABLE_NO_DEVICE, state().library_version, "This is not the PowerVR GPU.",
                "Choose that device."};
    }

    std::unique_ptr<Adapter> open(const Target& /*target*/) override {
        return std::make_unique<CountersAdapter>(connect());
    }

    std::unique_ptr<ActivityFeed> open_activity() override { return std::make_unique<TaskFeed>(connect()); }

private:
    static std::shared_ptr<Connection> connect() {
        std::shared_ptr<Connection> connection = ProcessWide<Connection>::get(0);
        if (connection->state().availability != GPUM_AVAILABLE) refuse_to_start(source_name, connection->state());
        return connection;
    }

    const Probe& state() { return state_ ? *state_ : state_.emplace(ProcessWide<Connection>::get(0)->state()); }

    std::optional<Probe> state_;
};

} // namespace

std::unique_ptr<Provider> make_provider() { return std::make_unique<ScopeProvider>(); }

} // namespace gpum::powervr
