#pragma once

#include "core/catalog/metric.hpp"
#include "sources/drm/card.hpp"

namespace gpum::drm {

// One number in sysfs.
struct Sensor {
    enum class Form : uint8_t { level, increase, rate };

    MetricSpec metric;
    std::string path;
    double scale = 1; // To the metric's unit.
    Form form = Form::level;
};

// Reads no sensor, so it wakes no GPU.
std::vector<Sensor> find_sensors(const Card& card);

// Follows one sensor. Not thread-safe.
class SensorWatcher {
public:
    explicit SensorWatcher(const Sensor& sensor) : sensor_(sensor) {}

    void start(bool is_suspended);
    Value measure(bool is_suspended);

private:
    const Sensor& sensor_;
    std::optional<int64_t> before_;
    int64_t before_ns_ = 0;
};

} // namespace gpum::drm
