#pragma once

#include "commands.hpp"

#include <functional>
#include <span>

namespace cli {

struct SampledDevice {
    std::string name;
    std::string identity;
    gpumetrics::Source source;
    gpumetrics::Sampler sampler;
    gpumetrics::Plan plan;
    gpumetrics::Reader reader;
    bool is_done = false;
    bool is_lost = false;
};

// A sampler for each device that the command is about.
class Samplers {
public:
    Samplers(const gpumetrics::Context& context, const CommonOptions& common, const SamplingOptions& options);

    [[nodiscard]] std::span<SampledDevice> devices() { return devices_; }

    // Passes on each sample, with its device's index, until the process is told to end or `goes_on` says no.
    // Gives whether every device lasted.
    bool run(const std::function<void(size_t, const gpumetrics::Batch&)>& take, const std::function<bool()>& goes_on);

private:
    void add(const gpumetrics::Context& context, const gpum_device_id& id, const SamplingOptions& options);

    std::vector<SampledDevice> devices_;
};

} // namespace cli
