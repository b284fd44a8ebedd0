#pragma once

#include "core/results/event_merger.hpp"

#include <condition_variable>

namespace gpum {

class Reader;

// Whatever makes batches.
class Producer {
public:
    enum class State : uint8_t { running, ended, device_lost };

    virtual ~Producer() = default;

    // Publishes what is ready, without waiting. Any state but running means that all so far has been published.
    virtual State pump() = 0;
    // Whether batches come with no pump. Such a producer wakes its readers when its state changes.
    [[nodiscard]] virtual bool pushes() const { return false; }
    [[nodiscard]] virtual bool has_events() const { return false; }
    // Publishes what it would otherwise hold back for a moment.
    virtual void flush() {}
    virtual void add_reader(const std::shared_ptr<Reader>& reader) = 0;
    [[nodiscard]] virtual uint32_t default_max_rows() const { return 262'144; }
};

// One consumer's bounded queue of batches. Thread-safe.
class Reader {
public:
    struct Taken {
        std::shared_ptr<Batch> batch; // The taker now is one of its holders. Null if there is none.
        Producer::State state = Producer::State::running;
        uint64_t dropped_rows = 0;
        uint64_t dropped_events = 0;
    };

    // Of what it publishes from now on. A `max_rows` of 0 is its default.
    static std::shared_ptr<Reader> of(const std::shared_ptr<Producer>& producer, uint32_t max_rows = 0);

    Reader(std::shared_ptr<Producer> producer, uint32_t max_rows);
    ~Reader();

    [[nodiscard]] Producer& producer() const { return *producer_; }

    Taken take(uint64_t timeout_ns);
    // It does not wait, and leaves a log as it is.
    Taken take_raw();
    [[nodiscard]] std::vector<std::shared_ptr<Batch>> unfinished_zones();

    void deliver(const std::shared_ptr<Batch>& batch) noexcept;
    void wake();

private:
    Taken pop();
    Taken pop_and_merge();
    template <class Pop> Taken take(uint64_t timeout_ns, Pop pop_next);
    void drop(const Batch& batch) noexcept;
    std::shared_ptr<Batch> pop_locked();

    const std::shared_ptr<Producer> producer_;
    const size_t max_rows_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::shared_ptr<Batch>> batches_; // Unread from `first_` on.
    size_t first_ = 0;
    size_t queued_rows_ = 0;
    std::shared_ptr<Batch> loose_ends_; // Of the logs that were dropped. It comes before `batches_`.
    uint64_t dropped_rows_ = 0;
    uint64_t dropped_events_ = 0;

    // Taken in this order, and before `mutex_`.
    std::mutex turn_mutex_;
    std::mutex merge_mutex_;
    EventMerger merger_;
};

// Hands a producer's batches to its readers, and recycles them.
class Publisher {
public:
    // Any thread.
    void add_reader(const std::shared_ptr<Reader>& reader);
    void wake_readers();

    // One thread at a time.
    std::shared_ptr<Batch> empty_batch(std::shared_ptr<const Selection> selection, size_t expected_rows);
    void publish(const std::shared_ptr<Batch>& batch);

private:
    template <class Visit> void for_each_reader(Visit visit);

    std::mutex mutex_;
    std::vector<std::weak_ptr<Reader>> readers_;
    std::array<std::shared_ptr<Batch>, 16> recent_;
    size_t next_replaced_ = 0;
};

} // namespace gpum
