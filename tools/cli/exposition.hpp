#pragma once

#include "samplers.hpp"

#include <mutex>

namespace cli {

// The devices' latest samples, in Prometheus's text format. Thread-safe.
class Exposition {
public:
    // `pid` is 0 if none was named.
    Exposition(std::span<const SampledDevice> devices, uint32_t pid);

    void add(size_t device, const gpumetrics::Batch& batch);
    [[nodiscard]] std::string text() const;

private:
    struct Series {
        std::string column;
        std::string family;
        std::string help;
        std::string labels;
        double scale = 1;
        bool is_counter = false;
        double value = 0;
        gpum_status status = GPUM_STATUS_NOT_COLLECTED;
        bool has_value = false;
        bool takes_turns = false; // With other passes' metrics.
        uint64_t gaps = 0;        // Windows whose count is missing or short.
    };

    struct Device {
        gpum_sampler sampler;
        std::string labels;
        std::chrono::nanoseconds shelf_life;
        std::vector<Series> series;
        std::optional<std::chrono::nanoseconds> sampled_at;
    };

    static Series series_for(const SampledDevice& device, const gpum_column& column, uint32_t pid,
                             std::span<const Series> earlier);

    mutable std::mutex mutex_;
    std::vector<Device> devices_;
};

} // namespace cli
