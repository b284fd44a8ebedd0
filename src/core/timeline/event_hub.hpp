#pragma once

#include "core/base/brief_mutex.hpp"
#include "core/base/name_table.hpp"
#include "core/timeline/thread_buffer.hpp"

#include <set>

namespace gpum {

// The process's event names and its threads' buffers. It is never destroyed, so threads can outlive everything else.
class EventHub {
public:
    enum class State : uint8_t { closed, paused, recording };

    // The unread records of one thread's oldest block.
    struct Stretch {
        ThreadBuffer* buffer;
        EventBlock* block;
        std::shared_ptr<const Track> track;
        const Record* first; // The collector advances it.
        const Record* end;
        bool has_more; // In later blocks.
        bool has_exited;
    };

    static EventHub& get();
    // Null until something has called `get`.
    static EventHub* existing() { return instance.load(std::memory_order_acquire); }

    // An event's name is its number here plus one.
    NameTable& names() { return names_; }
    [[nodiscard]] bool uses_counter() const { return uses_counter_; }
    [[nodiscard]] const uint32_t* site_state() const { return &site_state_; }
    [[nodiscard]] State state() const { return state_.load(); }

    // For the calling thread. `record` gives gpum_event_record's results.
    gpum_result record(uint32_t kind, gpum_event_name name, const Payload* payload = nullptr,
                       const void* data = nullptr) noexcept;
    // Whether the next zone is recorded.
    bool record_next(gpum_event_name ended, gpum_event_name begun) noexcept;
    void set_thread_name(std::string name);
    void set_context(uint64_t context_id) noexcept;

    // For the timeline. `open` fails if there is one already.
    void open(uint64_t budget_bytes);
    void set_state(State state);
    void close() noexcept;
    void list_unread(std::vector<Stretch>& stretches);
    void mark_read(std::span<const Stretch> stretches) noexcept;
    std::shared_ptr<const Track> set_priority(ThreadBuffer& buffer, int32_t priority);
    uint64_t take_dropped() { return dropped_.exchange(0); }
    uint64_t new_track_id() { return ++last_track_id_; }
    [[nodiscard]] uint64_t used_bytes() const { return used_bytes_.load(); }

private:
    using SpanKey = std::pair<uint64_t, gpum_event_name>;

    EventHub();

    static void on_thread_exit(void* buffer);
    void forget_all_in_child();

    ThreadBuffer& own_buffer();
    [[nodiscard]] bool has_room_for(size_t bytes, bool is_for_end) const;
    // Null if it is dropped.
    Record* reserve(size_t slots, bool is_for_end) noexcept;
    bool add_block(ThreadBuffer& buffer, size_t slots, bool is_for_end);
    void publish(Record* end) noexcept;
    [[nodiscard]] int64_t read_ticks() const;
    void note_dropped_span(const SpanKey& key) noexcept;
    bool forget_dropped_span(const SpanKey& key) noexcept;

    // These need `mutex_`.
    static void seal(ThreadBuffer& buffer);
    EventBlock* allocate(size_t slots);
    void free_first_block(ThreadBuffer& buffer);
    void free_spares(uint64_t down_to_bytes);
    void remove_exited();

    static constinit inline std::atomic<EventHub*> instance{nullptr};

    NameTable names_;
    const bool uses_counter_ = platform::has_steady_counter();
    const platform::ThreadExit thread_exit_{on_thread_exit};
    std::atomic<State> state_{State::closed};
    uint32_t site_state_ = GPUM_SITE_OFF; // Users' macros read it.
    alignas(64) std::atomic<uint64_t> dropped_{0};
    std::atomic<uint64_t> last_track_id_{0};
    std::atomic<bool> has_dropped_spans_{false};

    BriefMutex mutex_;
    bool has_timeline_ = false;
    std::multiset<SpanKey> dropped_spans_; // So that their ends are dropped too.
    std::vector<ThreadBuffer*> buffers_;
    std::atomic<uint64_t> budget_bytes_{0};
    std::atomic<uint64_t> used_bytes_{0};
    size_t full_block_slots_ = 0;
    EventBlock* spares_ = nullptr; // Full blocks, whose pages are already there.
    uint64_t spare_bytes_ = 0;
};

} // namespace gpum
