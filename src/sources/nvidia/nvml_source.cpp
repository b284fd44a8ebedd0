// The `nvidia.nvml` source.
#include "sources/nvidia/nvml_source.hpp"

#include "core/catalog/portable.hpp"
#include "sources/nvidia/gpm.hpp"
#include "sources/nvidia/nvml_poll.hpp"
#include "sources/shared/watched_process.hpp"

#include <utility>

namespace gpum::nvidia {
namespace {

using nvml::Result;

struct Question {
    const char* key;
    const char* name; // Null for a portable metric.
    const char* unit;
    const char* description;
    Reading (*ask)(NvmlPoll& poll); // Null if only GPM has it.
    double scale = 1;
    uint32_t gpm_id = 0; // Preferred, where there is GPM.
};

constexpr double mebibyte = 1 << 20U;

// clang-format off
constexpr auto questions = std::to_array<Question>({
    {"device.utilization", nullptr, "", "Over the driver's last period, of 1/6 s to 1 s, however few cores worked.",
     [](NvmlPoll& p) { return p.utilization(&nvml::Utilization::gpu); }},
    {"memory_utilization", "Memory utilization", "percent", "The share of time in which the memory was read or written.",
     [](NvmlPoll& p) { return p.utilization(&nvml::Utilization::memory); }},
    {"encoder_utilization", "Encoder utilization", "percent", "The load on the video encoder.",
     [](NvmlPoll& p) { return p.codec(p.call.encoder); }},
    {"decoder_utilization", "Decoder utilization", "percent", "The load on the video decoder.",
     [](NvmlPoll& p) { return p.codec(p.call.decoder); }},
    {"device.memory_used", nullptr, "", "It leaves out what the driver reserves.",
     [](NvmlPoll& p) { return p.memory(&nvml::Memory::used); }},
    {"device.memory_total", nullptr, "", "", [](NvmlPoll& p) { return p.memory(&nvml::Memory::total); }},
    {"memory_reserved", "Memory reserved", "bytes", "The memory that the driver and the firmware keep.",
     [](NvmlPoll& p) { return p.memory(&nvml::Memory::reserved); }},
    {"memory_free", "Memory free", "bytes", "The memory that can be allocated.",
     [](NvmlPoll& p) { return p.memory(&nvml::Memory::free); }},
    {"device.clock", nullptr, "", "", [](NvmlPoll& p) { return p.ask(p.call.clock, nvml::graphics_clock); }, 1e6},
    {"device.memory_clock", nullptr, "", "", [](NvmlPoll& p) { return p.ask(p.call.clock, nvml::memory_clock); }, 1e6},
    {"sm_clock", "SM clock", "Hz", "The frequency of the streaming multiprocessors.",
     [](NvmlPoll& p) { return p.ask(p.call.clock, nvml::sm_clock); }, 1e6},
    {"video_clock", "Video clock", "Hz", "The frequency of the video engines.",
     [](NvmlPoll& p) { return p.ask(p.call.clock, nvml::video_clock); }, 1e6},
    {"device.power", nullptr, "", "The whole board's. A mean over 1 s on GA10x and later.",
     [](NvmlPoll& p) { return p.ask(p.call.power); }, 1e-3},
    {"instant_power", "Instant power", "W", "The board's power at the driver's last reading.",
     [](NvmlPoll& p) { return p.field(nvml::instant_power_field); }, 1e-3},
    {"power_limit", "Power limit", "W", "The limit that the driver enforces.",
     [](NvmlPoll& p) { return p.ask(p.call.power_limit); }, 1e-3},
    {"energy", "Energy", "J", "The energy that the driver added to its count in the window. It counts in steps.",
     [](NvmlPoll& p) { return p.ask<uint64_t>(p.call.energy); }, 1e-3},
    {"device.temperature", nullptr, "", "", [](NvmlPoll& p) { return p.temperature(); }},
    {"memory_temperature", "Memory temperature", "°C", "The temperature of the GPU's memory.",
     [](NvmlPoll& p) { return p.field(nvml::memory_temperature_field); }},
    {"fan_speed", "Fan speed", "percent", "The speed that the first fan is set to.",
     [](NvmlPoll& p) { return p.ask(p.call.fan_speed); }},
    {"pcie.sent", "PCIe sent", "bytes/s", "Traffic from the GPU. Without GPM, a reading takes 20 ms and covers only that.",
     [](NvmlPoll& p) { return p.ask(p.call.pcie_throughput, nvml::pcie_sent); }, 1024, nvml::gpm::pcie_sent},
    {"pcie.received", "PCIe received", "bytes/s", "Traffic to the GPU. Without GPM, a reading takes 20 ms and covers only that.",
     [](NvmlPoll& p) { return p.ask(p.call.pcie_throughput, nvml::pcie_received); }, 1024, nvml::gpm::pcie_received},
    {"pcie.generation", "PCIe generation", "", "That of the link now. An idle GPU lowers it.",
     [](NvmlPoll& p) { return p.ask(p.call.pcie_generation); }},
    {"pcie.width", "PCIe width", "", "The lanes of the link now.", [](NvmlPoll& p) { return p.ask(p.call.pcie_width); }},
    {"throttle_reasons", "Throttle reasons", "", "NVML's bit mask of the reasons that hold the clocks down, idleness included.",
     [](NvmlPoll& p) { return p.clock_reasons(0); }},
    {"throttled.power", "Throttled by power", "", "Whether the power limit or the supply's brake holds the clocks down.",
     [](NvmlPoll& p) { return p.clock_reasons(nvml::power_cap | nvml::power_brake); }},
    {"throttled.thermal", "Throttled by heat", "", "Whether the temperature holds the clocks down.",
     [](NvmlPoll& p) { return p.clock_reasons(nvml::software_thermal | nvml::hardware_thermal); }},
    {"throttled.hardware", "Throttled by hardware", "", "Whether the hardware has at least halved the clocks.",
     [](NvmlPoll& p) { return p.clock_reasons(nvml::hardware_slowdown); }},
    {"process.gpu_memory", nullptr, "", "", [](NvmlPoll& p) { return p.process_memory(); }},
    {"process.gpu_utilization", nullptr, "", "Over the driver's last period, of up to 1 s.",
     [](NvmlPoll& p) { return p.process_load(&nvml::ProcessLoad::sm); }},
    {"process.memory_utilization", "Process memory utilization", "percent", "One process's load on the GPU's memory.",
     [](NvmlPoll& p) { return p.process_load(&nvml::ProcessLoad::memory); }},
    {"process.encoder_utilization", "Process encoder utilization", "percent", "One process's load on the video encoder.",
     [](NvmlPoll& p) { return p.process_load(&nvml::ProcessLoad::encoder); }},
    {"process.decoder_utilization", "Process decoder utilization", "percent", "One process's load on the video decoder.",
     [](NvmlPoll& p) { return p.process_load(&nvml::ProcessLoad::decoder); }},
    {"gpm.active", "GPU active", "percent", "The share of time in which any work ran.", nullptr, 1, nvml::gpm::graphics},
    {"gpm.sm_activity", "SM activity", "percent", "The share of the multiprocessors that were busy.", nullptr, 1, nvml::gpm::sm},
    {"gpm.sm_occupancy", "SM occupancy", "percent", "Active warps, out of the most that fit.", nullptr, 1, nvml::gpm::occupancy},
    {"gpm.tensor", "Tensor activity", "percent", "The share of time in tensor operations.", nullptr, 1, nvml::gpm::tensor},
    {"gpm.integer", "Integer activity", "percent", "The share of time in integer operations.", nullptr, 1, nvml::gpm::integer},
    {"gpm.fp16", "FP16 activity", "percent", "The share of time in other 16-bit arithmetic.", nullptr, 1, nvml::gpm::fp16},
    {"gpm.fp32", "FP32 activity", "percent", "The share of time in other 32-bit arithmetic.", nullptr, 1, nvml::gpm::fp32},
    {"gpm.fp64", "FP64 activity", "percent", "The share of time in other 64-bit arithmetic.", nullptr, 1, nvml::gpm::fp64},
    {"gpm.dram", "DRAM bandwidth", "percent", "The share of the memory's bandwidth that was used.", nullptr, 1, nvml::gpm::dram},
    {"gpm.nvlink_sent", "NVLink sent", "bytes/s", "Traffic from the GPU on all links.", nullptr, 1, nvml::gpm::nvlink_sent},
    {"gpm.nvlink_received", "NVLink received", "bytes/s", "Traffic to the GPU on all links.", nullptr, 1, nvml::gpm::nvlink_received},
});
// clang-format on

struct Subject {
    std::shared_ptr<const Nvml> library;
    nvml::Gpu gpu;
    WatchedProcess process;
    ListedProcess listed;
    bool has_gpm = false;

    [[nodiscard]] bool uses_gpm(const Question& question) const { return has_gpm && question.gpm_id != 0; }
};

class NvmlMeter final : public Meter {
public:
    NvmlMeter(const Subject& subject, const MeterRequest& request) : subject_(subject), entries_(request.entries) {
        std::vector<uint32_t> ids;
        for (const MeterRequest::Entry& entry : entries_) {
            const Question& question = questions[entry.metric->ordinal];
            if (subject.uses_gpm(question)) ids.push_back(question.gpm_id);
        }
        if (!ids.empty()) gpm_.emplace(*subject.library, subject.gpu, ids);
    }

    void start() override {
        if (gpm_) gpm_->start();
        NvmlPoll poll(*subject_.library, subject_.gpu, subject_.listed);
        energy_.reset();
        for (const MeterRequest::Entry& entry : entries_) {
            if (entry.metric->aggregation == GPUM_AGGREGATION_SUM) value_of(*entry.metric, poll);
        }
    }

    void measure(std::span<Value> values) override {
        if (gpm_) gpm_->measure();
        NvmlPoll poll(*subject_.library, subject_.gpu, subject_.listed);
        for (size_t i = 0; i < values.size(); ++i) values[i] = value_of(*entries_[i].metric, poll);
    }

private:
    Value value_of(const Metric& metric, NvmlPoll& poll) {
        const Question& question = questions[metric.ordinal];
        if (gpm_ && subject_.uses_gpm(question))
            return gpm_->value(question.gpm_id, metric.kind == GPUM_KIND_PERCENT ? 1 : mebibyte);
        if (metric.reach == GPUM_REACH_PROCESS && !subject_.process.is_running())
            return Value::missing(GPUM_STATUS_NOT_COLLECTED);
        auto [result, number] = question.ask(poll);
        if (metric.aggregation == GPUM_AGGREGATION_SUM) {
            const auto before =
                std::exchange(energy_, result == Result::success ? std::optional(number) : std::nullopt);
            if (energy_ && (!before || number < *before))
                return Value::missing(before ? GPUM_STATUS_DISJOINT : GPUM_STATUS_NOT_COLLECTED);
            number -= before.value_or(0);
        }
        if (result != Result::success) return Value::missing(status_of(result));
        if (number == UINT32_MAX && metric.unit != "bytes") return Value::missing(GPUM_STATUS_UNDEFINED);
        if (!is_float(metric.storage)) return Value::valid(number * static_cast<uint64_t>(question.scale));
        return Value::valid(
            to_bits(scaled(static_cast<double>(static_cast<int64_t>(number)), question.scale), metric.storage));
    }

    const Subject& subject_;
    std::vector<MeterRequest::Entry> entries_;
    std::optional<GpmWindow> gpm_;
    std::optional<uint64_t> energy_; // The only running total.
};

class NvmlAdapter final : public MeteredAdapter {
public:
    explicit NvmlAdapter(Subject subject) : subject_(std::move(subject)) {}

    std::vector<GroupSpec> groups() override {
        std::vector<GroupSpec> groups{
            {"Device", "device"}, {"One process", "process"}, {"Performance monitoring", "gpm"}};
        // As a process that is never listed, so that only the driver's own refusals count.
        const ListedProcess nobody;
        NvmlPoll poll(*subject_.library, subject_.gpu, nobody);
        for (uint32_t i = 0; i < questions.size(); ++i) {
            const Question& question = questions[i];
            MetricSpec metric = question.name != nullptr
                                    ? gauge(question.key, question.name, question.unit, question.description)
                                    : portable_gauge(question.key, question.description);
            metric.id = metric.ordinal = i;
            metric.needs_window = metric.needs_window || subject_.uses_gpm(question);
            metric.unsupported_reason = why_unsupported(question, poll);
            if (metric.key.starts_with("throttle")) metric.kind = GPUM_KIND_OTHER;
            if (metric.key.starts_with("throttled")) metric.storage = GPUM_STORAGE_BOOL;
            const size_t group = metric.reach == GPUM_REACH_PROCESS ? 1 : 0;
            groups[question.ask == nullptr ? 2 : group].metrics.push_back(std::move(metric));
        }
        return groups;
    }

    std::unique_ptr<Meter> make_meter(const MeterRequest& request) override {
        return std::make_unique<NvmlMeter>(subject_, request);
    }

private:
    const char* why_unsupported(const Question& question, NvmlPoll& poll) const {
        if (subject_.uses_gpm(question)) return "";
        if (question.ask == nullptr) return "It needs GPM, which Hopper and later data-centre GPUs have.";
        const Result result = question.ask(poll).result;
        if (result == Result::no_permission) return "NVML keeps it from this user. Run as root.";
        if (result == Result::function_not_found) return "The driver is too old for it.";
        return status_of(result) == GPUM_STATUS_UNSUPPORTED ? "NVML does not have it for this GPU." : "";
    }

    Subject subject_;
};

} // namespace

std::unique_ptr<Adapter> make_nvml_adapter(std::shared_ptr<const Nvml> library, const SystemRoots& roots,
                                           const Target& target) {
    const WatchedProcess process(roots, target.process_id);
    // The kernel gives the first PID namespace a fixed number.
    const std::string space = platform::read_link(roots.procfs + (target.process_id != 0 ? "/1" : "/self") + "/ns/pid");
    const bool is_first_space =
        (space.empty() ? platform::read_link("/proc/self/ns/pid") : space) == "pid:[4026531836]";
    const nvml::Gpu gpu = library->find(target.device)->handle;
    nvml::GpmSupport gpm;
    const bool has_gpm = library->call.gpm_support(gpu, &gpm) == Result::success && gpm.is_supported != 0;
    return std::make_unique<NvmlAdapter>(
        Subject{std::move(library), gpu, process, {process.id(), !is_first_space}, has_gpm});
}

} // namespace gpum::nvidia
