#include "sources/nvidia/pm_unit.hpp"

#include <utility>

namespace gpum::nvidia {
namespace {

constexpr size_t hardware_buffer_bytes = 64U << 20U;
constexpr uint32_t samples_per_decode = 128;
// The hardware keeps adding samples, so a drain that is slower than it must stop somewhere.
constexpr int most_decodes = 1024;

ReportWindow empty_window(const PmClient& client) { return ReportWindow(client.config->metrics().size()); }

} // namespace

void PmUnit::shut_down() noexcept {
    if (std::exchange(is_started_, false)) chip_.cupti->ignoring_failure(cupti::PmStop{.sampler = sampler_});
    if (sampler_ != nullptr)
        chip_.cupti->ignoring_failure(cupti::PmDisable{.sampler = std::exchange(sampler_, nullptr)});
}

void PmUnit::configure(std::shared_ptr<CounterConfig> config, uint64_t interval_ns) {
    const Cupti& call = *chip_.cupti;
    shut_down();
    config_ = std::move(config);
    interval_ns_ = interval_ns;
    // These chips count the interval in cycles, of about a nanosecond. Samples are weighted by their real lengths.
    const bool counts_cycles = chip_.name.starts_with("TU") || chip_.name == "GA100";
    cupti::PmEnable enable{.device_index = device_index_};
    const cupti::Result result = call.attempt(enable);
    if (result == cupti::Result::invalid_operation)
        fail(GPUM_ERROR_BUSY, "Other code in this process is using PM sampling on the GPU.");
    Cupti::check(result, cupti::PmEnable::symbol);
    sampler_ = enable.sampler;
    call(cupti::PmConfigure{.sampler = sampler_,
                            .config_size = config_->image().size(),
                            .config = config_->image().data(),
                            .buffer_size = hardware_buffer_bytes,
                            .interval = interval_ns,
                            .trigger = counts_cycles ? cupti::trigger_by_cycles : cupti::trigger_by_time,
                            .append_mode = cupti::keep_oldest});
    data_.resize(call(cupti::PmGetDataSize{.sampler = sampler_,
                                           .names = config_->names().data(),
                                           .count = config_->names().size(),
                                           .max_samples = samples_per_decode})
                     .size);
    call(cupti::PmClearData{.sampler = sampler_, .size = data_.size(), .data = data_.data()});
    call(cupti::PmStart{.sampler = sampler_});
    // The first starts at some time before the counters did.
    is_started_ = skips_next_sample_ = true;
    for (PmClient* client : clients_) client->window.has_gap = true;
}

void PmUnit::join(PmClient& client) {
    const std::scoped_lock lock(mutex_);
    if (is_started_) drain_locked();
    std::erase(clients_, &client);
    std::vector<std::string> wanted = client.config->metrics();
    uint64_t interval_ns = client.interval_ns;
    for (const PmClient* other : clients_) {
        interval_ns = std::min(interval_ns, other->interval_ns);
        for (const std::string& name : other->config->metrics()) {
            if (!std::ranges::contains(wanted, name)) wanted.push_back(name);
        }
    }
    const auto is_collected = [&](const std::string& name) { return std::ranges::contains(config_->metrics(), name); };
    const bool is_ready = is_started_ && interval_ns >= interval_ns_ && std::ranges::all_of(wanted, is_collected);
    std::shared_ptr<CounterConfig> config = is_ready ? config_ : client.config;
    if (!is_ready && wanted != config->metrics()) config = std::make_shared<CounterConfig>(chip_, wanted);
    if (config->passes() != 1) {
        fail(GPUM_ERROR_BUSY,
             "Another sampler in this process has the GPU's counters, and these metrics do not fit beside its own. "
             "Select them all in one sampler, which takes them in turns.");
    }

    client.window = empty_window(client);
    client.window.has_gap = skips_next_sample_;
    clients_.push_back(&client);
    for (PmClient* member : clients_) {
        member->places.clear();
        for (const std::string& name : member->config->metrics())
            member->places.push_back(
                static_cast<size_t>(std::ranges::find(config->metrics(), name) - config->metrics().begin()));
    }
    try {
        if (!is_ready) configure(std::move(config), interval_ns);
    } catch (...) {
        shut_down();
        throw;
    }
}

void PmUnit::leave(PmClient& client) noexcept {
    const std::scoped_lock lock(mutex_);
    std::erase(clients_, &client);
    if (clients_.empty()) shut_down();
}

void PmUnit::share_out(size_t sample) {
    if (std::exchange(skips_next_sample_, false)) return;
    const cupti::PmGetTimes times = (*chip_.cupti)(
        cupti::PmGetTimes{.sampler = sampler_, .data = data_.data(), .size = data_.size(), .index = sample});
    const double length = times.end_ns > times.start_ns ? static_cast<double>(times.end_ns - times.start_ns) : 0;
    const std::span<const double> values = config_->evaluate(data_, sample);
    for (PmClient* client : clients_) {
        for (size_t i = 0; i < client->places.size(); ++i) client->window.add(i, values[client->places[i]], length);
    }
}

void PmUnit::drain_locked() {
    const Cupti& call = *chip_.cupti;
    try {
        if (!is_started_) fail(GPUM_ERROR_FAILED, "PM sampling stopped after a failure in another sampler.");
        for (int round = 0; round < most_decodes; ++round) {
            cupti::PmDecode decode{.sampler = sampler_, .data = data_.data(), .size = data_.size()};
            const cupti::Result result = call.attempt(decode);
            if (result == cupti::Result::out_of_memory ||
                (result == cupti::Result::success && decode.has_overflowed != 0))
                break;
            Cupti::check(result, cupti::PmDecode::symbol);
            const size_t count = call(cupti::PmCount{.data = data_.data(), .size = data_.size()}).completed;
            for (size_t sample = 0; sample < count; ++sample) share_out(sample);
            call(cupti::PmClearData{.sampler = sampler_, .size = data_.size(), .data = data_.data()});
            if (decode.stop_reason != cupti::data_is_full) return;
        }
        // What is left in the buffer is old, and would be taken for the next window's.
        for (PmClient* client : clients_) client->window.is_lost = true;
        configure(config_, interval_ns_);
    } catch (...) {
        shut_down();
        for (PmClient* client : clients_) client->window.is_lost = true;
        throw;
    }
}

void PmUnit::drain() {
    const std::scoped_lock lock(mutex_);
    drain_locked();
}

ReportWindow PmUnit::take(PmClient& client) {
    const std::scoped_lock lock(mutex_);
    drain_locked();
    ReportWindow window = std::exchange(client.window, empty_window(client));
    client.window.has_gap = skips_next_sample_;
    return window;
}

} // namespace gpum::nvidia
