#include "sources/drm/sensors.hpp"

#include "core/catalog/portable.hpp"
#include "core/platform/platform.hpp"

#include <utility>

namespace gpum::drm {
namespace {

// That of the first entry in `folder`, or nothing.
std::string first_in(const std::string& folder) {
    const std::vector<std::string> names = platform::list_directory(folder).names;
    return names.empty() ? std::string() : concat(folder, "/", std::ranges::min(names), "/");
}

class Finder {
public:
    // Adds the metric if it is new and the file exists.
    void add(MetricSpec metric, const std::string& folder, const std::string& file, double scale = 1,
             Sensor::Form form = Sensor::Form::level) {
        const auto is_same = [&](const Sensor& known) { return known.metric.key == metric.key; };
        if (folder.empty() || !platform::exists(folder + file) || std::ranges::any_of(sensors, is_same)) return;
        metric.symbol = file;
        metric.needs_window = form != Sensor::Form::level;
        sensors.push_back({std::move(metric), folder + file, scale, form});
    }

    std::vector<Sensor> sensors;
};

void add_hwmon(Finder& finder, const std::string& hwmon) {
    constexpr int most_temperatures = 8;
    const MetricSpec power = portable_gauge("device.power", "On an APU it includes the CPU.");
    finder.add(power, hwmon, "power1_average", 1e-6);
    finder.add(power, hwmon, "power1_input", 1e-6);
    // xe numbers the card 1 and the chip 2, and some cards have only the second.
    for (const char* file : {"energy1_input", "energy2_input"}) {
        finder.add(portable_gauge("device.power", "The mean over the window."), hwmon, file, 1e-6, Sensor::Form::rate);
        finder.add(gauge("energy", "Energy", "J", "The energy that the GPU used in the window."), hwmon, file, 1e-6,
                   Sensor::Form::increase);
    }
    for (int i = 1; i <= most_temperatures && !hwmon.empty(); ++i) {
        const std::string file = concat("temp", i, "_input");
        finder.add(portable_gauge("device.temperature", "From its first sensor."), hwmon, file, 1e-3);
        const std::string label = snake_case(platform::read_small_file(concat(hwmon, "temp", i, "_label")));
        if (label.empty()) continue;
        finder.add(gauge("temperature." + label, "Temperature: " + label, "°C",
                         concat("The sensor that the driver calls '", label, "'.")),
                   hwmon, file, 1e-3);
    }
    finder.add(portable_gauge("device.clock", ""), hwmon, "freq1_input");
    finder.add(portable_gauge("device.memory_clock", ""), hwmon, "freq2_input");
    finder.add(gauge("voltage", "Voltage", "V", "The voltage of the GPU's cores."), hwmon, "in0_input", 1e-3);
    finder.add(gauge("fan_speed", "Fan speed", "rpm", "The speed of the first fan."), hwmon, "fan1_input");
}

} // namespace

std::vector<Sensor> find_sensors(const Card& card) {
    if (card.folder.empty()) return {};
    const std::string device = card.folder + "/device/";
    Finder finder;
    finder.add(portable_gauge("device.utilization", "The firmware's figure for the last moment."), device,
               "gpu_busy_percent");
    finder.add(portable_gauge("device.memory_used", ""), device, "mem_info_vram_used");
    finder.add(portable_gauge("device.memory_total", ""), device, "mem_info_vram_total");
    add_hwmon(finder, first_in(device + "hwmon"));
    const MetricSpec clock = portable_gauge("device.clock", "0 while they are idle and switched off.");
    finder.add(clock, card.folder + "/", "gt_act_freq_mhz", 1e6);
    finder.add(clock, device, "tile0/gt0/freq0/act_freq", 1e6);
    finder.add(portable_gauge("device.clock", ""), first_in(device + "devfreq"), "cur_freq");
    finder.add(
        gauge("memory_utilization", "Memory utilization", "percent", "The share of time in which the memory was busy."),
        device, "mem_busy_percent");
    return std::move(finder.sensors);
}

void SensorWatcher::start(bool is_suspended) {
    before_.reset();
    if (sensor_.form != Sensor::Form::level) measure(is_suspended);
}

Value SensorWatcher::measure(bool is_suspended) {
    // Reading would wake the GPU. amdgpu keeps its memory's figures on the host.
    const bool is_asleep = is_suspended && sensor_.metric.unit != "bytes";
    const auto now = is_asleep ? std::nullopt : to_number<int64_t>(trim(platform::read_small_file(sensor_.path)));
    const std::optional<int64_t> before = std::exchange(before_, now);
    const int64_t before_ns = std::exchange(before_ns_, platform::monotonic_ns());
    if (!now) return Value::missing(is_asleep ? GPUM_STATUS_NOT_COLLECTED : GPUM_STATUS_DROPPED);
    if (*now < 0 && sensor_.metric.unit != "°C") return Value::missing(GPUM_STATUS_UNDEFINED);

    auto number = static_cast<double>(*now);
    if (sensor_.form != Sensor::Form::level) {
        if (!before || *before < 0) return Value::missing(GPUM_STATUS_NOT_COLLECTED);
        if (*now < *before) return Value::missing(GPUM_STATUS_DISJOINT);
        number = static_cast<double>(*now - *before);
        if (sensor_.form == Sensor::Form::rate) number *= 1e9 / static_cast<double>(before_ns_ - before_ns);
    }
    number = scaled(number, sensor_.scale);
    return number < 0x1p62 ? Value::valid(to_bits(number, sensor_.metric.storage))
                           : Value::missing(GPUM_STATUS_UNDEFINED);
}

} // namespace gpum::drm
