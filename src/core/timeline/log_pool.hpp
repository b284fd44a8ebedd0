#pragma once

#include "core/results/event_log.hpp"

#include <algorithm>
#include <mutex>

namespace gpum {

// Keeps a few large logs for use again, since fresh pages cost more than filling them. Thread-safe.
class LogPool : public std::enable_shared_from_this<LogPool> {
public:
    LogPool() { spares_.reserve(max_spares); }

    // Empty, with no more than twice that capacity.
    std::shared_ptr<EventLog> take(size_t slots) {
        if (slots < min_slots || slots > max_slots) return std::make_shared<EventLog>(slots);
        std::unique_ptr<EventLog> log = take_spare(slots);
        if (!log) log = std::make_unique<EventLog>(slots + (slots / 8));
        return {log.release(),
                [pool = shared_from_this()](EventLog* used) { pool->give_back(std::unique_ptr<EventLog>(used)); }};
    }

    // The same log, in no more memory than `take` would give it.
    std::shared_ptr<EventLog> fit(std::shared_ptr<EventLog> log) {
        if (log->capacity() <= (2 * log->size()) + 8) return log;
        std::shared_ptr<EventLog> smaller = take(log->size());
        smaller->dropped = log->dropped;
        for (const EventLog::Run& run : log->runs())
            smaller->end_run(run.track, std::ranges::copy(log->records(run), smaller->next()).out);
        return smaller;
    }

private:
    static constexpr size_t min_slots = 256;
    static constexpr size_t max_slots = size_t{1} << 17U;
    static constexpr size_t max_spare_slots = size_t{1} << 19U;
    static constexpr size_t max_spares = 128;

    std::unique_ptr<EventLog> take_spare(size_t slots) {
        const std::scoped_lock lock(mutex_);
        const auto found = std::find_if(spares_.rbegin(), spares_.rend(), [slots](const auto& spare) {
            return spare->capacity() >= slots && spare->capacity() <= 2 * slots;
        });
        if (found == spares_.rend()) return nullptr;
        std::unique_ptr<EventLog> log = std::move(*found);
        spares_.erase(std::next(found).base());
        spare_slots_ -= log->capacity();
        return log;
    }

    void give_back(std::unique_ptr<EventLog> log) noexcept {
        log->clear();
        const std::scoped_lock lock(mutex_);
        spare_slots_ += log->capacity();
        while (spare_slots_ > max_spare_slots || spares_.size() == max_spares) {
            spare_slots_ -= spares_.front()->capacity();
            spares_.erase(spares_.begin());
        }
        spares_.push_back(std::move(log));
    }

    std::mutex mutex_;
    std::vector<std::unique_ptr<EventLog>> spares_; // The oldest first.
    size_t spare_slots_ = 0;
};

} // namespace gpum
