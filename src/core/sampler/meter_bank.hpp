#pragma once

#include "core/base/log.hpp"
#include "core/plan/plan.hpp"
#include "core/results/batch.hpp"

namespace gpum {

// The meters of a plan, of which one pass's run at a time. Not thread-safe.
class MeterBank {
public:
    // Starts pass 0, or fails.
    MeterBank(const Plan& plan, uint64_t period_ns, Log& log);

    [[nodiscard]] uint32_t pass() const { return pass_; }
    // 0 if no meter asks for it.
    [[nodiscard]] uint64_t drain_period_ns() const { return drain_period_ns_; }

    void restart();
    void drain();
    // Fills in the batch's one row, and moves on to the next pass. Returns whether the device is lost.
    bool measure(Batch& batch);

private:
    // A meter that is in several passes keeps running through them.
    struct Station {
        MeterRequest request;
        std::unique_ptr<Meter> meter;
        std::vector<Value> values;
        std::vector<std::pair<uint32_t, uint32_t>> columns; // Each with its place in `values`.
        gpum_status failure = GPUM_STATUS_VALID;            // Of the open window.
        bool has_warned = false;
    };

    Station& station_for(Adapter& adapter, std::span<const Plan::Entry> entries, uint64_t period_ns);
    template <class Call> void attempt(Station& station, Call call);
    void start(Station& station);
    void move_to(uint32_t next);

    const Selection& selection_;
    Log& log_;
    std::deque<Station> stations_;
    std::vector<std::vector<Station*>> passes_;
    std::vector<Value> unmeasured_; // By column.
    uint32_t pass_ = 0;
    uint64_t drain_period_ns_ = 0;
};

} // namespace gpum
