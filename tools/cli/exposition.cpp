#include "exposition.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

namespace cli {
namespace {

// OpenTelemetry's hardware metrics, as Prometheus spells them.
struct StandardName {
    std::string_view key;
    const char* family;
    const char* labels;
    const char* help;
};

constexpr const char* utilization_help = "The share of time that the GPU spent on the task.";
constexpr auto standard_names = std::to_array<StandardName>({
    {"device.utilization", "hw_gpu_utilization_ratio", R"(,hw_gpu_task="general")", utilization_help},
    {"encoder_utilization", "hw_gpu_utilization_ratio", R"(,hw_gpu_task="encoder")", utilization_help},
    {"decoder_utilization", "hw_gpu_utilization_ratio", R"(,hw_gpu_task="decoder")", utilization_help},
    {"device.memory_used", "hw_gpu_memory_usage_bytes", "", "The GPU's memory that is in use."},
    {"device.memory_total", "hw_gpu_memory_limit_bytes", "", "The size of the GPU's memory."},
    {"device.power", "hw_power_watts", R"(,hw_type="gpu")", "The power that the GPU draws."},
    {"energy", "hw_energy_joules_total", R"(,hw_type="gpu")",
     "The energy that the GPU has used since this server started."},
    {"device.temperature", "hw_temperature_celsius", "", "The GPU's temperature."},
});

struct BaseUnit {
    std::string_view unit;
    const char* suffix;
    double scale = 1;
};

constexpr auto base_units = std::to_array<BaseUnit>({
    {"percent", "_ratio", 100},
    {"ns", "_seconds", 1e9},
    {"us", "_seconds", 1e6},
    {"ms", "_seconds", 1e3},
    {"s", "_seconds"},
    {"bytes", "_bytes"},
    {"bytes/s", "_bytes_per_second"},
    {"Hz", "_hertz"},
    {"W", "_watts"},
    {"J", "_joules"},
    {"°C", "_celsius"},
    {"V", "_volts"},
    {"mV", "_volts", 1e3},
    {"rpm", "_rpm"},
});

std::string escaped(std::string_view text, bool is_label) {
    std::string out;
    for (const char c : text) {
        if (c == '\\' || c == '\n' || (c == '"' && is_label)) out += '\\';
        out += c == '\n' ? 'n' : c;
    }
    return out;
}

std::string label(std::string_view name, std::string_view value) {
    return "," + std::string(name) + "=\"" + escaped(value, true) + '"';
}

std::string as_name(std::string_view text) {
    std::string name = "gpumetrics_";
    for (const char c : text) {
        const char plain = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
        if ((plain >= 'a' && plain <= 'z') || (plain >= '0' && plain <= '9')) {
            name += plain;
        } else if (name.back() != '_') {
            name += '_';
        }
    }
    if (name.back() == '_') name.pop_back();
    return name;
}

// Every device's lines of one name must stand together, under one heading.
class Families {
public:
    void add(const std::string& family, std::string_view help, const std::string& labels, double value) {
        std::string& text = texts_[family];
        if (text.empty())
            text = "# HELP " + family + ' ' + escaped(help, false) + "\n# TYPE " + family +
                   (family.ends_with("_total") ? " counter\n" : " gauge\n");
        std::array<char, 32> number{};
        text.append(family).append("{").append(labels, 1).append("} ");
        text.append(number.data(), std::to_chars(number.data(), number.data() + number.size(), value).ptr).append("\n");
    }

    [[nodiscard]] std::string text() const {
        std::string all;
        for (const auto& [family, text] : texts_) all += text;
        return all;
    }

private:
    std::map<std::string, std::string> texts_;
};

} // namespace

Exposition::Series Exposition::series_for(const SampledDevice& device, const gpum_column& column, uint32_t pid,
                                          std::span<const Series> earlier) {
    Series series{
        .column = column.name, .help = "A formula.", .is_counter = column.aggregation == GPUM_AGGREGATION_SUM};
    const auto* const unit = std::ranges::find(base_units, column.unit, &BaseUnit::unit);
    if (unit != base_units.end()) series.scale = unit->scale;

    const std::string_view uri = column.uri;
    const auto* const standard = std::ranges::find(standard_names, uri.substr(uri.find(':') + 1), &StandardName::key);
    const auto is_taken = [&](const Series& other) {
        return other.family == standard->family && other.labels == standard->labels;
    };
    if (standard != standard_names.end() && std::ranges::none_of(earlier, is_taken)) {
        series.family = standard->family;
        series.labels = standard->labels;
        series.help = standard->help;
        return series;
    }
    series.family = as_name(column.name);
    if (unit != base_units.end() && !series.family.ends_with(unit->suffix)) series.family += unit->suffix;
    // Prometheus reads a type into these endings.
    for (const char* ending : {"_total", "_count", "_sum", "_bucket", "_info"}) {
        if (!series.is_counter && series.family.ends_with(ending)) series.family += "_value";
    }
    if (series.is_counter) series.family += "_total";
    // Two columns may come to one name.
    series.labels = label("metric", column.name);
    if (column.metric == GPUM_NO_INDEX) return series;
    const gpum_metric_info metric = device.source.metric(column.metric);
    series.help = *metric.description != '\0' ? metric.description : metric.name;
    if (metric.reach == GPUM_REACH_PROCESS && pid != 0) series.labels += label("pid", std::to_string(pid));
    return series;
}

Exposition::Exposition(std::span<const SampledDevice> devices, uint32_t pid) {
    for (const SampledDevice& device : devices) {
        const std::chrono::nanoseconds period(device.sampler.info().period_ns);
        Device& added = devices_.emplace_back(Device{device.sampler,
                                                     label("hw_id", device.identity) + label("hw_name", device.name),
                                                     (2 * period) + std::chrono::seconds(1)});
        const gpum_plan_info info = device.plan.info();
        for (uint32_t i = 0; i < info.column_count; ++i)
            added.series.push_back(series_for(device, gpumetrics::column_of(info, i), pid, added.series));
        std::vector<uint32_t> passes_with(info.column_count);
        for (uint32_t pass = 0; pass < info.pass_count; ++pass) {
            for (const gpum_pass_metric& metric : device.plan.pass(pass)) {
                if (metric.column != GPUM_NO_INDEX) ++passes_with[metric.column];
            }
        }
        for (uint32_t i = 0; i < info.column_count; ++i) added.series[i].takes_turns = passes_with[i] < info.pass_count;
    }
}

void Exposition::add(size_t device, const gpumetrics::Batch& batch) {
    const std::scoped_lock lock(mutex_);
    devices_[device].sampled_at = std::chrono::nanoseconds(batch->end_ns[0]);
    for (uint32_t i = 0; i < batch->column_count; ++i) {
        Series& series = devices_[device].series[i];
        const gpum_status status = batch.status(i, 0);
        if (status == GPUM_STATUS_NOT_IN_THIS_PASS) continue;
        series.status = status;
        series.gaps += status != GPUM_STATUS_VALID ? 1 : 0;
        series.has_value = status == GPUM_STATUS_VALID || batch.bits(i, 0) != GPUM_NO_VALUE;
        if (!series.has_value) continue;
        const double value =
            gpum_value_to_double(batch.bits(i, 0), gpumetrics::column_of(*batch, i).storage, GPUM_STATUS_VALID);
        series.value = value + (series.is_counter ? series.value : 0);
    }
}

std::string Exposition::text() const {
    const std::scoped_lock lock(mutex_);
    Families families;
    for (const Device& device : devices_) {
        const auto info = gpumetrics::info_from<gpum_sampler_info>(
            [&](auto* out) { return gpum_sampler_get_info(device.sampler, out); });
        // A driver that hangs must not leave its last values looking current.
        const bool is_up = info.is_device_lost == 0 && device.sampled_at &&
                           std::chrono::steady_clock::now().time_since_epoch() - *device.sampled_at < device.shelf_life;
        families.add("gpumetrics_up", "1 if the device has a current sample.", device.labels, is_up ? 1 : 0);
        families.add("gpumetrics_samples_total", "Samples taken.", device.labels, static_cast<double>(info.samples));
        families.add("gpumetrics_missed_ticks_total", "Periods that passed with no sample.", device.labels,
                     static_cast<double>(info.missed_ticks));
        std::array<std::optional<double>, 2> memory;
        for (const Series& series : is_up ? std::span(device.series) : std::span<const Series>()) {
            if (series.status != GPUM_STATUS_VALID) {
                families.add("gpumetrics_metric_status", "1 for a metric whose latest value is not valid, and why.",
                             device.labels + label("metric", series.column) +
                                 label("status", gpum_status_string(series.status)),
                             1);
            }
            if (series.is_counter) {
                families.add("gpumetrics_metric_gaps_total", "Windows that a counter lacks, in whole or in part.",
                             device.labels + label("metric", series.column), static_cast<double>(series.gaps));
            }
            if (!series.has_value) continue;
            // A counter's labels must not change, or its total would seem to jump.
            const bool is_partial = series.is_counter ? series.takes_turns : series.status != GPUM_STATUS_VALID;
            families.add(series.family, series.help,
                         device.labels + series.labels + (is_partial ? label("partial", "true") : ""),
                         series.value / series.scale);
            if (!is_partial && series.family.starts_with("hw_gpu_memory"))
                memory[series.family.ends_with("limit_bytes") ? 1 : 0] = series.value;
        }
        if (memory[0] && memory[1] > 0)
            families.add("hw_gpu_memory_utilization_ratio", "The share of the GPU's memory that is in use.",
                         device.labels, memory[0].value_or(0) / memory[1].value_or(1));
    }
    return families.text();
}

} // namespace cli
