#include "samplers.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <iostream>
#include <thread>

namespace cli {
namespace {

using namespace std::chrono_literals;

volatile std::sig_atomic_t is_told_to_end = 0;

// A second signal ends the process at once, in case a driver is stuck.
extern "C" void end_soon(int signal) {
    is_told_to_end = 1;
    std::signal(signal, SIG_DFL);
}

bool is_same(const gpum_device_id& a, const gpum_device_id& b) { return identity_of(a) == identity_of(b); }

void mention_own_process(const SampledDevice& device) {
    const gpum_plan_info info = device.plan.info();
    for (uint32_t i = 0; i < info.column_count; ++i) {
        const uint32_t metric = gpumetrics::column_of(info, i).metric;
        if (metric == GPUM_NO_INDEX || device.source.metric(metric).reach != GPUM_REACH_PROCESS) continue;
        std::cerr << "gpumetrics: The process is this command itself. Name another with --pid.\n";
        return;
    }
}

void mention_lower_bounds(const gpumetrics::Batch& batch) {
    for (uint32_t i = 0; i < batch->column_count && geteuid() != 0; ++i) {
        const gpum_column& column = gpumetrics::column_of(*batch, i);
        if (batch.status(i, 0) != GPUM_STATUS_PARTIAL || !std::string_view(column.uri).starts_with("drm:")) continue;
        std::cerr << "gpumetrics: Totals such as " << column.name
                  << " are partial. Only root sees other users' processes.\n";
        return;
    }
}

} // namespace

void Samplers::add(const gpumetrics::Context& context, const gpum_device_id& id, const SamplingOptions& options) {
    const char* const default_selection = options.pid != 0 ? "device.*, process.*" : "device.*";
    const std::string selection = options.metrics.empty() ? default_selection : selection_from(options.metrics);
    SampledDevice added;
    added.source = gpumetrics::Source(context, {.type = GPUM_SOURCE_TIME_BASED,
                                                .flags = GPUM_SOURCE_EXTRA_GROUPS,
                                                .process_id = options.pid,
                                                .device = id,
                                                .selection = selection.c_str()});
    const gpum_source_info info = added.source.info();
    const bool has_device = !is_same(info.device, {});
    added.identity = has_device ? identity_of(info.device) : added.source.metric(info.metric_count - 1).source;
    // Sources that need no GPU are the same for every one.
    if (std::ranges::contains(devices_, added.identity, &SampledDevice::identity)) return;
    added.name = added.identity;
    for (const gpum_device_info& device : has_device ? context.devices() : std::vector<gpum_device_info>()) {
        if (is_same(device.id, info.device)) added.name = device.name;
    }
    added.sampler = gpumetrics::Sampler(added.source, {.metrics = selection.c_str(), .period_ns = options.period_ns});
    added.plan = added.sampler.plan();
    added.reader = gpumetrics::Reader(added.sampler);
    const gpum_plan_info planned = added.plan.info();
    for (uint32_t i = 0; i < planned.column_count; ++i) {
        if (*gpumetrics::column_of(planned, i).unsupported_reason != '\0') continue;
        devices_.push_back(std::move(added));
        return;
    }
    throw UsageError("None of the selection can be sampled on " + added.name + ".");
}

Samplers::Samplers(const gpumetrics::Context& context, const CommonOptions& common, const SamplingOptions& options) {
    const std::vector<gpum_device_info> all = !common.device ? context.devices() : std::vector<gpum_device_info>();
    if (all.size() < 2) {
        try {
            add(context, chosen_device(context, common), options);
        } catch (const gpumetrics::Error& error) {
            if (error.code() == GPUM_ERROR_NOT_FOUND && std::strstr(error.what(), "no metric") != nullptr)
                mention_unavailable_sources(context, common, GPUM_SOURCE_TIME_BASED);
            throw;
        }
    } else {
        for (const gpum_device_info& device : all) {
            try {
                if (options.all_devices || devices_.empty()) add(context, device.id, options);
            } catch (const std::runtime_error& error) {
                std::cerr << "gpumetrics: " << device.name << " (" << identity_of(device.id) << ") is left out. "
                          << without_function(error.what()) << '\n';
            }
        }
        if (devices_.empty()) throw UsageError("No device has that selection.");
    }
    if (options.pid == 0) mention_own_process(devices_.front());
}

bool Samplers::run(const std::function<void(size_t, const gpumetrics::Batch&)>& take,
                   const std::function<bool()>& goes_on) {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, end_soon);
    // Unless under nohup.
    if (std::signal(SIGHUP, end_soon) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
    for (SampledDevice& device : devices_) device.sampler.start();
    const auto is_running = [](const SampledDevice& device) { return !device.is_done; };
    while (is_told_to_end == 0 && goes_on()) {
        // Only the first waits. The others' samples are on the same period, and keep.
        auto timeout = 100ms;
        for (size_t i = 0; i < devices_.size(); ++i) {
            SampledDevice& device = devices_[i];
            try {
                while (!device.is_done && is_told_to_end == 0 && goes_on()) {
                    const gpumetrics::Batch batch = device.reader.wait(std::exchange(timeout, 0ms));
                    if (!batch) break;
                    if (batch->frames[0] == 0) mention_lower_bounds(batch);
                    take(i, batch);
                }
            } catch (const gpumetrics::Error& error) {
                if (error.code() != GPUM_ERROR_DEVICE_LOST) throw;
                std::cerr << "gpumetrics: " << device.name << " (" << device.identity << ") is lost.\n";
                device.is_done = device.is_lost = true;
            }
        }
        if (std::ranges::none_of(devices_, is_running) && goes_on()) std::this_thread::sleep_for(100ms);
    }
    return std::ranges::none_of(devices_, &SampledDevice::is_lost);
}

} // namespace cli
