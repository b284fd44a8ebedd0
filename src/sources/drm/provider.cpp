// The `drm` source: what the kernel says of a GPU, in its clients' fdinfo and in sysfs.
#include "sources/drm/provider.hpp"

#include "core/catalog/portable.hpp"
#include "sources/drm/clients.hpp"
#include "sources/drm/sensors.hpp"

namespace gpum::drm {
namespace {

// Where a metric's value comes from. A metric's `ordinal` is its place in a list of these.
struct Tap {
    enum class Kind : uint8_t { sensor, load, memory, clients };

    Kind kind;
    std::string name; // Of the engine or the region.
    size_t index = 0; // Of the sensor, or the kind of memory.
};

struct Subject {
    Card card;
    std::string procfs;
    WatchedProcess process;
    std::vector<Sensor> sensors;
    std::vector<Tap> taps;
};

class DrmMeter final : public Meter {
public:
    DrmMeter(const Subject& subject, const MeterRequest& request) : subject_(subject), entries_(request.entries) {
        for (const MeterRequest::Entry& entry : entries_) {
            const Tap& tap = subject.taps[entry.metric->ordinal];
            if (tap.kind == Tap::Kind::sensor) {
                sensors_.emplace_back(subject.sensors[tap.index]);
            } else if (entry.metric->reach == GPUM_REACH_DEVICE) {
                if (!everyone_) everyone_.emplace(subject.card, subject.procfs, nullptr);
            } else if (!process_) {
                process_.emplace(subject.card, subject.procfs, &subject.process);
            }
        }
        if (process_ && files_of(subject.process.folder(), subject.card.foreign_nodes).state ==
                            platform::Directory::State::forbidden) {
            fail(GPUM_ERROR_PERMISSION_DENIED, "The open files of ", in_quotes(subject.process.folder()),
                 " may not be read. Run as that process's user, or as root.");
        }
    }

    void start() override {
        if (everyone_) everyone_->start();
        if (process_) process_->start();
        const bool is_suspended = subject_.card.is_suspended();
        for (SensorWatcher& sensor : sensors_) sensor.start(is_suspended);
    }

    void measure(std::span<Value> values) override {
        const Card& card = subject_.card;
        if (card.is_gone()) fail(GPUM_ERROR_DEVICE_LOST, in_quotes(card.folder), " is gone.");
        const bool is_suspended = card.is_suspended();
        const Activity of_everyone = everyone_ ? everyone_->measure(is_suspended) : Activity();
        const Activity of_process = process_ ? process_->measure(is_suspended) : Activity();
        auto sensor = sensors_.begin();
        for (size_t i = 0; i < values.size(); ++i) {
            const Tap& tap = subject_.taps[entries_[i].metric->ordinal];
            const Activity& activity = entries_[i].metric->reach == GPUM_REACH_DEVICE ? of_everyone : of_process;
            switch (tap.kind) {
            case Tap::Kind::sensor: values[i] = (sensor++)->measure(is_suspended); break;
            case Tap::Kind::load: values[i] = activity.utilization(tap.name, card); break;
            case Tap::Kind::memory: values[i] = activity.memory(tap.name, tap.index); break;
            case Tap::Kind::clients: values[i] = activity.client_count();
            }
        }
    }

private:
    const Subject& subject_;
    std::vector<MeterRequest::Entry> entries_;
    std::vector<SensorWatcher> sensors_;
    std::optional<ClientWatcher> everyone_;
    std::optional<ClientWatcher> process_;
};

class DrmAdapter final : public MeteredAdapter {
public:
    explicit DrmAdapter(Subject subject) : subject_(std::move(subject)) {
        for (size_t i = 0; i < subject_.sensors.size(); ++i)
            add(groups_[0], subject_.sensors[i].metric, {Tap::Kind::sensor, "", i});
        // Each driver names its own engines and regions, so its present clients are asked for them.
        const Card& card = subject_.card;
        const KnownDriver* const known = card.known_driver();
        const bool may_ask = known == nullptr || !known->wakes_to_report || !card.is_suspended();
        Activity seen = may_ask ? ClientWatcher(card, subject_.procfs, nullptr).start() : Activity();
        if (known != nullptr && (seen.clients == 0 || known->omits_idle_engines)) {
            for (const std::string_view name : split(known->engines, " ")) seen.loads[std::string(name)];
            for (const std::string_view name : split(known->regions, " ")) {
                const bool is_on_cards_only = name == "local0" || name == "vram0";
                if (!is_on_cards_only || card.device.type == GPUM_DEVICE_DISCRETE)
                    seen.regions[std::string(name)][0] = 0;
            }
        }
        add_clients_metrics(groups_[1], false, seen);
        add_clients_metrics(groups_[2], true, seen);
        for (const char* name :
             {"device.memory_total", "device.power", "device.temperature", "device.clock", "device.memory_clock"}) {
            MetricSpec missing = portable_gauge(name, "");
            missing.unsupported_reason = "The driver has no file for it in sysfs.";
            add(groups_[0], std::move(missing), {Tap::Kind::sensor});
        }
    }

    std::vector<GroupSpec> groups() override { return groups_; }
    std::unique_ptr<Meter> make_meter(const MeterRequest& request) override {
        return std::make_unique<DrmMeter>(subject_, request);
    }

private:
    // Unless a sensor has it.
    void add(GroupSpec& group, MetricSpec metric, Tap tap) {
        if (std::ranges::contains(groups_[0].metrics, metric.key, &MetricSpec::key)) return;
        metric.id = metric.ordinal = static_cast<uint32_t>(subject_.taps.size());
        metric.needs_window = metric.needs_window || tap.kind == Tap::Kind::load;
        group.metrics.push_back(std::move(metric));
        subject_.taps.push_back(std::move(tap));
    }

    void add_clients_metrics(GroupSpec& group, bool is_of_process, const Activity& seen) {
        const bool may_report =
            !seen.has_silent_client && (seen.clients > 0 || subject_.card.known_driver() != nullptr);
        MetricSpec load = portable_gauge(is_of_process ? "process.gpu_utilization" : "device.utilization",
                                         "That of the busiest engine.");
        MetricSpec memory = portable_gauge(
            is_of_process ? "process.gpu_memory" : "device.memory_used",
            "Its clients' resident buffers, in video memory if it has any. A shared buffer counts for each client.");
        if (!may_report || seen.loads.empty())
            load.unsupported_reason = "No client shows engine times. The kernel may be too old, the driver may have "
                                      "none, or its `profiling` file in sysfs may be 0.";
        if (!may_report || (seen.clients > 0 && seen.regions.empty()))
            memory.unsupported_reason = "No client shows its memory. The kernel may be too old for this driver.";
        add(group, std::move(load), {Tap::Kind::load});
        add(group, std::move(memory), {Tap::Kind::memory});
        if (!may_report) return;

        const std::string prefix = is_of_process ? "process." : "";
        const std::string whose = is_of_process ? "one process's clients" : "all clients";
        add(group, gauge(prefix + "clients", "Clients", "", "Open connections to the GPU."), {Tap::Kind::clients});
        for (const auto& [name, unused] : seen.loads) {
            add(group,
                gauge(concat(prefix, "engine.", snake_case(name), ".utilization"), "Engine utilization: " + name,
                      "percent", concat("The share of time in which such engines worked for ", whose, ".")),
                {Tap::Kind::load, name});
        }
        for (const auto& [name, sizes] : seen.regions) {
            for (size_t kind = 0; kind < sizes.size(); ++kind) {
                if (!sizes[kind]) continue;
                add(group,
                    gauge(concat(prefix, "memory.", snake_case(name), ".", memory_kinds[kind]),
                          concat("Memory: ", name, ", ", memory_kinds[kind]), "bytes",
                          concat("The ", memory_kinds[kind], " size of the buffers of ", whose, " in that region.")),
                    {Tap::Kind::memory, name, kind});
            }
        }
    }

    Subject subject_;
    std::vector<GroupSpec> groups_{{"Sensors", "sensors"}, {"All clients", "clients"}, {"One process", "process"}};
};

class DrmProvider final : public Provider {
public:
    explicit DrmProvider(SystemRoots roots) : roots_(std::move(roots)) {}

    [[nodiscard]] ProviderInfo info() const override {
        return {"drm", "Engine load, memory and sensors, from the Linux kernel", GPUM_SOURCE_TIME_BASED};
    }

    std::vector<Device> devices() override {
        std::vector<Device> found;
        for (const Card& card : cards()) found.push_back(card.device);
        return found;
    }

    Probe probe(const Device* device) override {
        if (card_for(device) != nullptr) return {};
        return {GPUM_UNAVAILABLE_NO_DEVICE, "",
                cards().empty() ? concat("There is no GPU in ", in_quotes(roots_.sysfs + "/class/drm"),
                                         " that reports to the kernel.")
                                : "This GPU does not report to the kernel.",
                cards().empty()
                    ? "Load its kernel driver, and in a container mount /sys. For NVIDIA's own driver use nvidia.nvml."
                    : "Choose another device."};
    }

    std::unique_ptr<Adapter> open(const Target& target) override {
        const Card& card = *card_for(target.device);
        return std::make_unique<DrmAdapter>(
            Subject{card, roots_.procfs, WatchedProcess(roots_, target.process_id), find_sensors(card)});
    }

private:
    const std::vector<Card>& cards() { return cards_ ? *cards_ : cards_.emplace(find_cards(roots_)); }

    const Card* card_for(const Device* device) {
        for (const Card& card : cards()) {
            if (device != nullptr && is_same_device(card.device, *device)) return &card;
        }
        return nullptr;
    }

    const SystemRoots roots_;
    std::optional<std::vector<Card>> cards_;
};

} // namespace

std::unique_ptr<Provider> make_provider(const SystemRoots& roots) { return std::make_unique<DrmProvider>(roots); }

} // namespace gpum::drm
