#include "core/results/event_merger.hpp"

namespace gpum {
namespace {

// Begins that never end must not take all memory. At this many, all are forgotten.
constexpr size_t max_open = size_t{1} << 20U;
// How far below the innermost zone an end that comes out of order is looked for.
constexpr size_t max_search = 256;

} // namespace

struct EventMerger::Cursor {
    // Whether there is an event.
    bool skip_contexts() {
        for (; next != end && next->kind() == Record::context_kind; ++next)
            context_id = static_cast<uint64_t>(next->time);
        return next != end;
    }

    const Record* next;
    const Record* end;
    Thread* thread;
    uint32_t track;
    uint64_t context_id = 0;
};

void EventMerger::end_zone(Thread& thread, gpum_event& event) {
    std::vector<Open>& zones = thread.zones;
    for (size_t back = 1; back <= std::min(zones.size(), max_search); ++back) {
        const size_t i = zones.size() - back;
        if (zones[i].name != event.name_id) continue;
        event.start_ns = zones[i].start_ns;
        event.context_id = zones[i].context_id;
        zones.erase(zones.begin() + static_cast<ptrdiff_t>(i));
        --open_count_;
        return;
    }
}

void EventMerger::end_span(StreamState& state, gpum_event& event) {
    const std::pair key(event.context_id, event.name_id);
    const auto oldest = state.spans.lower_bound(key);
    if (oldest == state.spans.end() || oldest->first != key) return;
    event.start_ns = oldest->second.first.start_ns;
    state.spans.erase(oldest);
    --open_count_;
}

void EventMerger::take(Cursor& cursor, StreamState& state, gpum_event& event) {
    const Record* const head = cursor.next;
    cursor.next += slots_of(head);
    event = {.time_ns = head->time,
             .start_ns = GPUM_NO_TIME,
             .context_id = cursor.context_id,
             .value = GPUM_NO_VALUE,
             .name = state.names.names[head->name],
             .name_id = head->name,
             .track = cursor.track,
             .cpu = head->cpu(),
             .kind = static_cast<uint16_t>(head->kind())};
    if (head->has_payload()) {
        const Payload payload = Payload::after(head);
        if (payload.context_id != 0 || is_span(event.kind)) event.context_id = payload.context_id;
        event.value = payload.value;
        if (event.kind >= GPUM_EVENT_BUFFER)
            event.start_ns = static_cast<int64_t>(static_cast<uint64_t>(head->time) - payload.span_ns);
        if (event.kind == GPUM_EVENT_BUFFER) {
            event.value = static_cast<uint32_t>(payload.value);
            event.version = static_cast<uint32_t>(payload.value >> 32U);
            event.data = head + 1 + Payload::slots;
        }
    }
    const Open open{event.time_ns, event.context_id, event.name_id, event.cpu};
    if (event.kind == GPUM_EVENT_ZONE_END) {
        end_zone(*cursor.thread, event);
    } else if (event.kind == GPUM_EVENT_ZONE_BEGIN) {
        cursor.thread->zones.push_back(open);
        ++open_count_;
    } else if (event.kind == GPUM_EVENT_SPAN_END) {
        end_span(state, event);
        if (event.start_ns == GPUM_NO_TIME) early_ends_.push_back(&event);
    } else if (event.kind == GPUM_EVENT_SPAN_BEGIN) {
        state.spans.insert({{open.context_id, open.name}, {open, cursor.thread->track}});
        ++open_count_;
    }
}

std::shared_ptr<Batch> EventMerger::merge(const Batch& raw) {
    if (open_count_ >= max_open) {
        streams_.clear();
        open_count_ = 0;
    }
    const auto batch = Batch::of_events(raw.stream, raw.path_view, raw.log);
    StreamState& state = streams_[raw.stream->view().index];
    state.stream = raw.stream;
    state.names = raw.path_view;

    early_ends_.clear();
    std::vector<Cursor> cursors;
    for (const EventLog::Run& run : raw.log->runs()) {
        Thread& thread = state.threads[run.track->id];
        thread.track = run.track;
        const std::span<const Record> records = raw.log->records(run);
        Cursor cursor{records.data(), records.data() + records.size(), &thread,
                      static_cast<uint32_t>(batch->tracks.size())};
        batch->tracks.push_back(run.track->view());
        if (cursor.skip_contexts()) cursors.push_back(cursor);
    }
    batch->events.reserve(raw.log->size());

    // A span's begin comes before an end of the same time.
    const auto is_later = [](const Cursor* a, const Cursor* b) {
        return std::tuple(a->next->time, a->next->kind(), a->track) >
               std::tuple(b->next->time, b->next->kind(), b->track);
    };
    std::vector<Cursor*> heap;
    heap.reserve(cursors.size());
    for (Cursor& cursor : cursors) heap.push_back(&cursor);
    std::ranges::make_heap(heap, is_later);
    while (!heap.empty()) {
        std::ranges::pop_heap(heap, is_later);
        Cursor& first = *heap.back();
        const int64_t until = heap.size() > 1 ? heap.front()->next->time : INT64_MAX;
        bool has_more = true;
        do {
            take(first, state, batch->events.emplace_back());
            has_more = first.skip_contexts();
        } while (has_more && first.next->time < until);
        has_more ? static_cast<void>(std::ranges::push_heap(heap, is_later)) : heap.pop_back();
    }
    // A time of the caller's own can hold a begin back behind its end.
    for (gpum_event* end : early_ends_) {
        const auto oldest = state.spans.lower_bound({end->context_id, end->name_id});
        if (oldest != state.spans.end() && oldest->second.first.start_ns <= end->time_ns) end_span(state, *end);
    }
    for (const EventLog::Run& run : raw.log->runs()) {
        const auto thread = state.threads.find(run.track->id);
        if (thread != state.threads.end() && thread->second.zones.empty()) state.threads.erase(thread);
    }
    return batch;
}

std::vector<std::shared_ptr<Batch>> EventMerger::unfinished() const {
    std::vector<std::shared_ptr<Batch>> batches;
    for (const auto& entry : streams_) {
        const StreamState& state = entry.second;
        Batch& batch = *batches.emplace_back(Batch::of_events(state.stream, state.names, nullptr));
        const auto add = [&](const Open& open, const Track& track, uint16_t kind) {
            if (batch.tracks.empty() || batch.tracks.back().id != track.id) batch.tracks.push_back(track.view());
            batch.events.push_back({.time_ns = GPUM_NO_TIME,
                                    .start_ns = open.start_ns,
                                    .context_id = open.context_id,
                                    .value = GPUM_NO_VALUE,
                                    .name = state.names.names[open.name],
                                    .name_id = open.name,
                                    .track = static_cast<uint32_t>(batch.tracks.size() - 1),
                                    .cpu = open.cpu,
                                    .kind = kind});
        };
        for (const auto& [id, thread] : state.threads) {
            for (const Open& open : thread.zones) add(open, *thread.track, GPUM_EVENT_ZONE_END);
        }
        for (const auto& [key, span] : state.spans) add(span.first, *span.second, GPUM_EVENT_SPAN_END);
    }
    return batches;
}

} // namespace gpum
