#pragma once

#include "sources/nvidia/counter_config.hpp"
#include "sources/shared/report_window.hpp"

#include <mutex>

namespace gpum::nvidia {

// One meter's share of a device's samples. Guarded by the unit's lock while it has joined.
struct PmClient {
    std::shared_ptr<CounterConfig> config;
    uint64_t interval_ns = 0;
    std::vector<size_t> places; // Of its metrics, among those that the unit collects.
    ReportWindow window;
};

// A device's PM sampling. CUPTI allows it one user, so the process's meters share this. Thread-safe.
class PmUnit {
public:
    PmUnit(Chip chip, size_t device_index) : chip_(std::move(chip)), device_index_(device_index) {}

    // Opens its window. Fails if its metrics do not fit beside those of the others.
    void join(PmClient& client);
    void leave(PmClient& client) noexcept;
    void drain();
    // Closes its window, and opens the next.
    ReportWindow take(PmClient& client);

private:
    // These need `mutex_`.
    void configure(std::shared_ptr<CounterConfig> config, uint64_t interval_ns);
    void shut_down() noexcept;
    void drain_locked();
    void share_out(size_t sample);

    const Chip chip_;
    const size_t device_index_;

    std::mutex mutex_;
    std::vector<PmClient*> clients_;
    void* sampler_ = nullptr;
    bool is_started_ = false;
    bool skips_next_sample_ = false;
    std::shared_ptr<CounterConfig> config_;
    uint64_t interval_ns_ = 0;
    std::vector<uint8_t> data_;
};

} // namespace gpum::nvidia
