#pragma once

#include "core/results/batch.hpp"

#include <map>

namespace gpum {

// Turns one reader's logs into events: the tracks merged by time, and each end given its start. Not thread-safe.
class EventMerger {
public:
    std::shared_ptr<Batch> merge(const Batch& raw);

    // For each stream, an end with no time for each zone and span that is still open.
    [[nodiscard]] std::vector<std::shared_ptr<Batch>> unfinished() const;

private:
    struct Open {
        int64_t start_ns;
        uint64_t context_id;
        uint32_t name;
        uint16_t cpu;
    };

    struct Thread {
        std::shared_ptr<const Track> track;
        std::vector<Open> zones;
    };

    struct StreamState {
        std::shared_ptr<const Stream> stream;
        PathTable::View names;
        std::map<uint64_t, Thread> threads; // By track. Only those with a zone open.
        std::multimap<std::pair<uint64_t, uint32_t>, std::pair<Open, std::shared_ptr<const Track>>> spans;
    };

    struct Cursor;

    void take(Cursor& cursor, StreamState& state, gpum_event& event);
    void end_zone(Thread& thread, gpum_event& event);
    void end_span(StreamState& state, gpum_event& event);

    std::map<uint32_t, StreamState> streams_;
    std::vector<gpum_event*> early_ends_; // Of the batch that is being made.
    size_t open_count_ = 0;
};

} // namespace gpum
