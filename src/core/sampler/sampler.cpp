#include "core/sampler/sampler.hpp"

#include <utility>

namespace gpum {
namespace {

uint64_t checked_period(uint64_t period_ns) {
    if (period_ns == 0) return 100'000'000;
    if (period_ns >= 100'000 && period_ns <= 86'400'000'000'000) return period_ns;
    fail(GPUM_ERROR_INVALID_PARAMETER, "The period is ", period_ns, " ns. It must be from 100 microseconds to a day.");
}

std::shared_ptr<const Plan> plan_for(Context& context, const std::shared_ptr<IMetricsSource>& source,
                                     const char* metrics) {
    const auto lock = context.lock_catalogs();
    return std::make_shared<const Plan>(
        source, metrics != nullptr ? metrics : "device.*", GPUM_PASSES_ROTATE,
        [](const Metric& metric, const Supplier& supplier) {
            return supplier.adapter->measures_time(metric)
                       ? ""
                       : "It is measured per scope, or is only listed here. A sampler cannot have it.";
        });
}

std::shared_ptr<const Stream> stream_for(const IMetricsSource& source, std::shared_ptr<const PathTable> paths) {
    return std::make_shared<const Stream>(
        gpum_stream{.kind = GPUM_STREAM_SAMPLER,
                    .process_id = source.info().process_id != 0 ? source.info().process_id : platform::process_id(),
                    .device = source.info().device,
                    .device_name = source.info().device_name.c_str(),
                    .source = ""},
        std::move(paths));
}

} // namespace

Sampler::Sampler(std::shared_ptr<Context> context, const std::shared_ptr<IMetricsSource>& source,
                 const gpum_sampler_desc& desc)
    : context_(std::move(context)), period_ns_(checked_period(desc.period_ns)),
      plan_(plan_for(*context_, source, desc.metrics)),
      paths_(std::make_shared<PathTable>(context_->names(), "sample")), stream_(stream_for(*source, paths_)),
      meters_(std::make_unique<MeterBank>(*plan_, period_ns_, context_->log())),
      window_start_ns_(platform::monotonic_ns()) {
    for (const std::string& warning : plan_->selection().warnings()) context_->log().write(GPUM_LOG_WARNING, warning);
}

gpum_sampler_info Sampler::info() const {
    const bool is_lost = state_.load() == State::device_lost;
    return {.is_running = is_running_.load() && !is_lost ? 1U : 0U,
            .period_ns = period_ns_,
            .samples = samples_.load(),
            .missed_ticks = missed_ticks_.load(),
            .is_device_lost = is_lost ? 1U : 0U};
}

void Sampler::take_sample() {
    const std::shared_ptr<Batch> batch = publisher_.empty_batch({plan_, &plan_->selection()}, 1);
    const uint64_t number = samples_.load();
    batch->add_rows(1);
    batch->completed_frames.push_back({.frame = number,
                                       .sum_ns = GPUM_NO_VALUE,
                                       .busy_ns = GPUM_NO_VALUE,
                                       .span_ns = GPUM_NO_VALUE,
                                       .row_count = 1,
                                       .pass = meters_->pass(),
                                       .time_status = GPUM_STATUS_NOT_COLLECTED});
    batch->stream = stream_;
    batch->path_view = paths_->view();
    batch->names[0] = batch->path_view.names[0];
    batch->frames[0] = number;
    batch->submits[0] = GPUM_NO_VALUE;
    batch->queues[0] = GPUM_NO_INDEX;
    batch->ids[0] = number + 1;
    batch->parents[0] = batch->tags[0] = batch->paths[0] = batch->indices[0] = 0;
    batch->boundaries[0] = GPUM_BOUNDARY_FRAME;
    batch->flags[0] = GPUM_ROW_SAMPLE;
    batch->end_ns[0] = platform::monotonic_ns();
    batch->start_ns[0] = std::exchange(window_start_ns_, batch->end_ns[0]);

    const bool is_lost = meters_->measure(*batch);
    ++samples_;
    publisher_.publish(batch);
    if (!is_lost) return;
    state_.store(State::device_lost);
    publisher_.wake_readers();
}

// Whether the sampler is still running.
bool Sampler::sleep_until(int64_t deadline_ns) {
    const std::chrono::nanoseconds rest(deadline_ns - platform::monotonic_ns());
    // A plain sleep costs less, and one this short keeps no caller of `stop` waiting.
    if (rest <= std::chrono::milliseconds(2)) {
        std::this_thread::sleep_for(rest);
        return is_running_.load();
    }
    std::unique_lock lock(sleep_mutex_);
    return !woken_.wait_for(lock, rest, [this] { return !is_running_.load(); });
}

// Ticks stay on one grid, so that lateness does not add up.
void Sampler::run() {
    const auto period = static_cast<int64_t>(period_ns_);
    const auto drain_period = static_cast<int64_t>(meters_->drain_period_ns());
    int64_t tick_ns = window_start_ns_ + period;
    while (state_.load() == State::running) {
        const int64_t wake_ns =
            drain_period != 0 ? std::min(tick_ns, platform::monotonic_ns() + drain_period) : tick_ns;
        if (!sleep_until(wake_ns)) return;
        try {
            wake_ns == tick_ns ? take_sample() : meters_->drain();
        } catch (...) {
            ++missed_ticks_; // It is out of memory, or a user's source has thrown.
        }
        if (wake_ns != tick_ns) continue;
        // A tick that is due too soon would give a sliver of a window.
        const int64_t earliest_ns = std::max(platform::monotonic_ns(), window_start_ns_ + (period / 4));
        const int64_t missed = std::max<int64_t>(earliest_ns - tick_ns, 0) / period;
        missed_ticks_ += static_cast<uint64_t>(missed);
        tick_ns += (missed + 1) * period;
    }
}

void Sampler::require_usable() const {
    if (state_.load() == State::ended) fail(GPUM_ERROR_INVALID_OPERATION, "The sampler has been destroyed.");
    if (state_.load() == State::device_lost) fail(GPUM_ERROR_DEVICE_LOST, "The device is lost. Destroy the sampler.");
}

void Sampler::start() {
    const std::scoped_lock lock(control_mutex_);
    require_usable();
    if (thread_) return;
    meters_->restart();
    window_start_ns_ = platform::monotonic_ns();
    is_running_.store(true);
    try {
        thread_.emplace("gpum sampler", [this] { run(); });
    } catch (...) {
        is_running_.store(false);
        throw;
    }
}

void Sampler::join() {
    {
        const std::scoped_lock lock(sleep_mutex_);
        is_running_.store(false);
    }
    woken_.notify_one();
    thread_.reset();
}

void Sampler::stop() {
    const std::scoped_lock lock(control_mutex_);
    join();
}

void Sampler::tick() {
    const std::scoped_lock lock(control_mutex_);
    require_usable();
    if (thread_) fail(GPUM_ERROR_INVALID_OPERATION, "The sampler is running. Stop it first.");
    take_sample();
    require_usable();
}

void Sampler::close() {
    const std::scoped_lock lock(control_mutex_);
    join();
    meters_.reset();
    if (state_.load() == State::running) state_.store(State::ended);
    publisher_.wake_readers();
}

} // namespace gpum
