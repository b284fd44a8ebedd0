#include "core/results/event_log.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace gpum {
namespace {

struct Loose {
    Record head;
    uint64_t context_id;
    bool is_gone = false;
};

class Sieve {
public:
    Sieve(const EventLog* earlier, const EventLog& log) {
        if (earlier != nullptr) add(*earlier);
        add(log);
    }

    void add(const EventLog& log) {
        dropped_ += log.dropped;
        for (const EventLog::Run& run : log.runs()) {
            Thread& thread = threads_[run.track->id];
            thread.track = run.track;
            const std::span<const Record> records = log.records(run);
            uint64_t context_id = 0;
            for (const Record* head = records.data(); head < records.data() + records.size(); head += slots_of(head)) {
                const uint64_t own_id = head->has_payload() ? Payload::after(head).context_id : 0;
                if (head->kind() == Record::context_kind) {
                    context_id = static_cast<uint64_t>(head->time);
                } else {
                    add(thread, {*head, own_id != 0 || is_span(head->kind()) ? own_id : context_id});
                }
            }
        }
    }

    std::shared_ptr<const EventLog> finish(bool is_only_begins) {
        pair_spans();
        size_t count = 0;
        for (auto& [id, thread] : threads_) {
            std::erase_if(thread.kept, [=](const Loose& loose) {
                return loose.is_gone || (is_only_begins && is_end(loose.head.kind()));
            });
            count += thread.kept.size();
        }
        count = std::min(count, max_loose_ends);
        const auto log = std::make_shared<EventLog>(count * (1 + Payload::slots));
        for (const auto& [id, thread] : threads_) {
            Record* out = log->next();
            for (const Loose& loose : thread.kept) {
                if (count == 0 || log->runs().size() == EventLog::max_runs) {
                    ++dropped_;
                    continue;
                }
                --count;
                *out = {loose.head.time, loose.head.name, loose.head.tag | Record::payload_bit};
                Payload{.context_id = loose.context_id}.put_after(out);
                out += 1 + Payload::slots;
            }
            log->end_run(thread.track, out);
        }
        log->dropped = is_only_begins ? 0 : dropped_;
        return log;
    }

private:
    struct Thread {
        std::shared_ptr<const Track> track;
        std::vector<Loose> kept;
        std::vector<size_t> open; // Zones, among those.
    };

    void add(Thread& thread, const Loose& event) {
        const uint32_t kind = event.head.kind();
        if (kind == GPUM_EVENT_ZONE_END && !thread.open.empty() &&
            thread.kept[thread.open.back()].head.name == event.head.name) {
            thread.kept[thread.open.back()].is_gone = true;
            thread.open.pop_back();
            while (!thread.kept.empty() && thread.kept.back().is_gone) thread.kept.pop_back();
            ++dropped_;
        } else if (kind <= GPUM_EVENT_ZONE_END || is_span(kind)) {
            if (kind == GPUM_EVENT_ZONE_BEGIN) thread.open.push_back(thread.kept.size());
            thread.kept.push_back(event);
        } else {
            ++dropped_;
        }
    }

    void pair_spans() {
        std::vector<Loose*> spans;
        for (auto& [id, thread] : threads_) {
            for (Loose& loose : thread.kept) {
                if (is_span(loose.head.kind())) spans.push_back(&loose);
            }
        }
        const auto key_of = [](const Loose* loose) { return std::pair(loose->head.name, loose->context_id); };
        std::ranges::stable_sort(spans, {},
                                 [&](const Loose* loose) { return std::pair(key_of(loose), loose->head.time); });
        for (size_t i = 1; i < spans.size(); ++i) {
            if (key_of(spans[i - 1]) != key_of(spans[i]) || is_end(spans[i - 1]->head.kind()) ||
                !is_end(spans[i]->head.kind()))
                continue;
            spans[i - 1]->is_gone = spans[i]->is_gone = true;
            ++dropped_;
        }
    }

    std::map<uint64_t, Thread> threads_;
    uint64_t dropped_ = 0;
};

} // namespace

std::shared_ptr<const EventLog> loose_ends(const EventLog* earlier, const EventLog& log) {
    return Sieve(earlier, log).finish(false);
}

std::shared_ptr<const EventLog> open_begins(const EventLog* earlier, const EventLog& log) {
    return Sieve(earlier, log).finish(true);
}

} // namespace gpum
