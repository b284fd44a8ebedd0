#pragma once

#include "core/context.hpp"
#include "core/platform/platform.hpp"
#include "core/results/reader.hpp"
#include "core/sampler/meter_bank.hpp"

#include <gpumetrics/sampler.h>

namespace gpum {

// Turns a plan's meters into one batch per window. Thread-safe. Readers take no lock that is held in a driver.
class Sampler final : public Producer {
public:
    Sampler(std::shared_ptr<Context> context, const std::shared_ptr<IMetricsSource>& source,
            const gpum_sampler_desc& desc);

    void add_reader(const std::shared_ptr<Reader>& reader) override { publisher_.add_reader(reader); }
    [[nodiscard]] const std::shared_ptr<const Plan>& plan() const { return plan_; }
    [[nodiscard]] gpum_sampler_info info() const;

    void start();
    void stop();
    void tick();
    void close();

    State pump() override { return state_.load(); }
    [[nodiscard]] bool pushes() const override { return true; }

private:
    // These need `control_mutex_`.
    void require_usable() const;
    void join();

    // Called by the thread while it runs, and otherwise under `control_mutex_`.
    void take_sample();
    void run();
    bool sleep_until(int64_t deadline_ns);

    const std::shared_ptr<Context> context_;
    const uint64_t period_ns_;
    const std::shared_ptr<const Plan> plan_;
    const std::shared_ptr<PathTable> paths_;
    const std::shared_ptr<const Stream> stream_;
    Publisher publisher_;
    std::atomic<State> state_{State::running};
    std::atomic<uint64_t> samples_{0};
    std::atomic<uint64_t> missed_ticks_{0};

    std::unique_ptr<MeterBank> meters_;
    int64_t window_start_ns_ = 0;

    std::mutex control_mutex_;
    std::mutex sleep_mutex_;
    std::condition_variable woken_;
    std::atomic<bool> is_running_{false}; // Cleared under `sleep_mutex_`.
    std::optional<platform::BackgroundThread> thread_;
};

} // namespace gpum
