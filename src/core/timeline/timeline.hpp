#pragma once

#include "core/base/periodic_thread.hpp"
#include "core/context.hpp"
#include "core/results/reader.hpp"
#include "core/timeline/event_hub.hpp"
#include "core/timeline/log_pool.hpp"
#include "core/timeline/tick_map.hpp"

namespace gpum {

// Moves the threads' events and the drivers' activity into logs, on one clock, and publishes them. Thread-safe.
class Timeline final : public Producer {
public:
    Timeline(std::shared_ptr<Context> context, const gpum_timeline_desc& desc);
    ~Timeline() override { close(); }
    Timeline(const Timeline&) = delete;
    Timeline& operator=(const Timeline&) = delete;

    [[nodiscard]] gpum_timeline_info info() const;
    void set_paused(bool is_paused);
    void close() noexcept;

    void add_reader(const std::shared_ptr<Reader>& reader) override;
    State pump() override { return state_.load(); }
    void flush() override;
    [[nodiscard]] bool pushes() const override { return true; }
    [[nodiscard]] bool has_events() const override { return true; }
    [[nodiscard]] uint32_t default_max_rows() const override { return 1U << 21U; }

private:
    using Urgency = ActivityFeed::Urgency;

    // The hub's, as a batch gives them: paths that have no parents.
    struct Names {
        void add(const char* text) {
            texts.make_room();
            parents.push_back(GPUM_NO_INDEX);
            texts.push_back(text);
        }
        [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(texts.size()); }

        AppendOnlyArray<const char*> texts;
        AppendOnlyArray<uint32_t> parents;
    };

    // These need `mutex_`.
    void collect(Urgency urgency) noexcept;
    bool collect_some_events();
    Record* convert(EventHub::Stretch& stretch, int64_t cutoff, Record* out, uint64_t& dropped);
    void refresh_priority(EventHub::Stretch& stretch, int64_t now_ns);
    void collect_activity(ActivityFeed& feed, Urgency urgency);
    [[nodiscard]] bool was_paused_at(int64_t time_ns) const;
    void publish(std::shared_ptr<EventLog> log);

    const std::shared_ptr<Context> context_;
    EventHub& hub_ = EventHub::get();
    const std::shared_ptr<Names> names_ = std::make_shared<Names>();
    const std::shared_ptr<const Stream> stream_;
    const std::shared_ptr<LogPool> logs_ = std::make_shared<LogPool>();
    Publisher publisher_;
    std::atomic<State> state_{State::running};
    std::atomic<uint64_t> dropped_{0};

    std::mutex mutex_;
    TickMap clock_{hub_.uses_counter()};
    std::vector<EventHub::Stretch> stretches_;
    std::vector<std::unique_ptr<ActivityFeed>> feeds_;
    std::map<std::pair<uint32_t, std::string>, std::shared_ptr<const Track>> engines_;
    std::deque<std::pair<int64_t, int64_t>> pauses_; // The latest, since a driver reports its work late.
    bool has_warned_ = false;
    std::optional<PeriodicThread> thread_;
};

} // namespace gpum
