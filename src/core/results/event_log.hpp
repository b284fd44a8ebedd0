#pragma once

#include <gpumetrics/events.h>

#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gpum {

// One slot of a thread's buffer or of a log. An event is one slot, or that and a payload and its data.
struct Record {
    static constexpr uint32_t kind_shift = 16;
    static constexpr uint32_t cpu_mask = 0xFFFF;
    static constexpr uint32_t payload_bit = 1U << 24U;
    // Not an event: `time` is the context id of the thread's later events.
    static constexpr uint32_t context_kind = 0xFF;

    static constexpr uint32_t tag_of(uint32_t kind, uint32_t cpu) { return kind << kind_shift | cpu; }
    static constexpr Record context(uint64_t id) { return {static_cast<int64_t>(id), 0, tag_of(context_kind, 0)}; }

    [[nodiscard]] uint32_t kind() const { return (tag >> kind_shift) & 0xFFU; }
    [[nodiscard]] uint16_t cpu() const { return static_cast<uint16_t>(tag); }
    [[nodiscard]] bool has_payload() const { return (tag & payload_bit) != 0; }

    int64_t time;
    uint32_t name;
    uint32_t tag;
};

struct Payload {
    static constexpr size_t slots = 2;

    static Payload after(const Record* head) {
        Payload payload;
        std::memcpy(static_cast<void*>(&payload), head + 1, sizeof payload);
        return payload;
    }
    void put_after(Record* head) const { std::memcpy(head + 1, this, sizeof *this); }

    int64_t own_time = GPUM_NO_TIME; // In a thread's buffer, the time that the caller gave.
    uint64_t span_ns = 0;            // Of an activity or a buffer.
    uint64_t context_id = 0;         // 0 for the thread's.
    uint64_t value = GPUM_NO_VALUE;  // Of a buffer: version << 32 | size.
};
static_assert(sizeof(Payload) == Payload::slots * sizeof(Record));

constexpr size_t slots_for_bytes(size_t bytes) { return (bytes + sizeof(Record) - 1) / sizeof(Record); }

inline size_t slots_of(const Record* head) {
    if (!head->has_payload()) return 1;
    const bool has_data = head->kind() == GPUM_EVENT_BUFFER;
    return 1 + Payload::slots + (has_data ? slots_for_bytes(static_cast<uint32_t>(Payload::after(head).value)) : 0);
}

constexpr bool is_end(uint32_t kind) { return kind == GPUM_EVENT_ZONE_END || kind == GPUM_EVENT_SPAN_END; }

// Its two halves can be on threads with different context ids, so it has only its own.
constexpr bool is_span(uint32_t kind) { return kind == GPUM_EVENT_SPAN_BEGIN || kind == GPUM_EVENT_SPAN_END; }

struct Track {
    uint64_t id = 0;
    std::string name;
    uint32_t flags = 0;
    uint32_t process_id = 0;
    uint32_t thread_id = 0;
    int32_t priority = 0;

    [[nodiscard]] gpum_track view() const { return {id, name.c_str(), flags, process_id, thread_id, priority}; }
};

// The events of a stretch of time, one track's after another's. Times are in nanoseconds.
class EventLog {
public:
    static constexpr size_t max_slots = size_t{1} << 20U;
    static constexpr size_t max_runs = 4096;

    struct Run {
        std::shared_ptr<const Track> track;
        size_t first = 0;
        size_t end = 0;
    };

    explicit EventLog(size_t capacity)
        : records_(std::make_unique_for_overwrite<Record[]>(capacity)), capacity_(capacity) {}

    [[nodiscard]] size_t capacity() const { return capacity_; }
    void clear() {
        runs_.clear();
        dropped = 0;
    }

    // The caller writes from here on, within the capacity, and then ends the run.
    Record* next() { return records_.get() + size(); }
    void end_run(std::shared_ptr<const Track> track, const Record* end) {
        if (end != next()) runs_.push_back({std::move(track), size(), static_cast<size_t>(end - records_.get())});
    }

    [[nodiscard]] size_t size() const { return runs_.empty() ? 0 : runs_.back().end; }
    [[nodiscard]] std::span<const Run> runs() const { return runs_; }
    [[nodiscard]] std::span<const Record> records(const Run& run) const {
        return {records_.get() + run.first, run.end - run.first};
    }

    uint64_t dropped = 0;

private:
    std::unique_ptr<Record[]> records_;
    size_t capacity_;
    std::vector<Run> runs_;
};

constexpr size_t max_loose_ends = 16'384;
constexpr size_t max_loose_slots = max_loose_ends * (1 + Payload::slots);

// What must be kept of a log that is dropped, so that zones are lost whole: the ends whose begins came earlier, and the
// begins whose ends are yet to come. `earlier` is what was kept of the logs before it, or null.
std::shared_ptr<const EventLog> loose_ends(const EventLog* earlier, const EventLog& log);
// The same, with only the begins, and no count of the rest.
std::shared_ptr<const EventLog> open_begins(const EventLog* earlier, const EventLog& log);

} // namespace gpum
