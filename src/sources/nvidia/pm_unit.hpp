#pragma once

#include "sources/nvidia/counter_config.hpp"

#include <mutex>

namespace gpum::nvidia {

// One meter's share of a device's samples. Guarded by the unit's lock while it has joined.
struct PmClient {
    struct Tally {
        double sum = 0;
        double weighted_sum = 0; // By each sample's length.
        double weight = 0;
        bool has_gap = false; // A sample had no value for it.
    };

    struct Window {
        std::vector<Tally> tallies;
        size_t samples = 0;
        bool has_gap = false; // Of a sample or two, while the hardware was set up.
        bool has_overflowed = false;
        bool has_failed = false;
    };

    std::shared_ptr<CounterConfig> config;
    uint64_t interval_ns = 0;
    std::vector<size_t> places; // Of its metrics, among those that the unit collects.
    Window window;
};

// A device's PM sampling. CUPTI allows it one user, so the process's meters share this. Thread-safe.
class PmUnit : public std::enable_shared_from_this<PmUnit> {
public:
    static std::shared_ptr<PmUnit> of(const Chip& chip, size_t device_index);

    PmUnit(Chip chip, size_t device_index) : chip_(std::move(chip)), device_index_(device_index) {}
    ~PmUnit();
    PmUnit(const PmUnit&) = delete;
    PmUnit& operator=(const PmUnit&) = delete;

    // Opens its window. Fails if its metrics do not fit beside those of the others.
    void join(PmClient& client);
    void leave(PmClient& client) noexcept;
    void drain();
    // Closes its window, and opens the next.
    PmClient::Window take(PmClient& client);

private:
    // These need `mutex_`.
    void configure(std::shared_ptr<CounterConfig> config, uint64_t interval_ns);
    void shut_down() noexcept;
    void drain_locked();
    void share_out(size_t sample);

    const Chip chip_;
    const size_t device_index_;
    PmUnit* next_ = nullptr; // In the process's list.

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
