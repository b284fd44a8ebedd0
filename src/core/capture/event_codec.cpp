#include "core/capture/codec.hpp"
#include "core/capture/step_codecs.hpp"

#include <unordered_map>
#include <utility>

namespace gpum::capture {
namespace {

constexpr size_t max_tracks = 4 * EventLog::max_runs;
constexpr uint32_t end_bit = Record::tag_of(GPUM_EVENT_ZONE_END, 0);
constexpr uint32_t context_code = 0xFF;

// What both sides know of a track from its earlier events in the chunk.
struct Position {
    // Its latest event's name, and whether that was an end.
    static constexpr uint32_t place_of(uint32_t name, uint32_t is_end) { return (2 * name) + is_end; }

    int64_t time = 0;
    uint32_t cpu = GPUM_NO_CPU;
    uint32_t place = 0;
    uint32_t depth = 0;
};

struct TrackState {
    // It wraps. An end that does not match then takes an escape, so no depth needs a check.
    uint32_t& open(uint32_t depth) { return names[depth % names.size()]; }

    void pass_plain(Position& at, uint32_t name, uint32_t is_end) {
        open(at.depth + 1) = name;
        at.depth += 1 - (2 * is_end);
        at.place = Position::place_of(name, is_end);
    }

    void pass_escape(Position& at, const Record& head) {
        at.time = head.time;
        at.cpu = head.cpu();
        at.place = Position::place_of(head.name, 0);
        if (head.kind() <= GPUM_EVENT_ZONE_END) pass_plain(at, head.name, head.kind());
    }

    std::shared_ptr<const Track> track;
    Position position;
    uint64_t context_id = 0;
    std::array<uint32_t, 64> names{};
};

template <class Steps> class EventEncoder final : public BatchEncoder {
public:
    explicit EventEncoder(Packer::Effort effort) : effort_(effort) {}

    std::optional<size_t> add(const Batch& batch, size_t /*first*/, uint64_t lost) override {
        const EventLog& log = *batch.log;
        outline_.number(log.dropped + lost);
        outline_.number(log.size());
        outline_.number(log.runs().size());
        for (const EventLog::Run& run : log.runs()) {
            TrackState& track = state_of(run.track);
            outline_.number(run.end - run.first);
            add(log.records(run), track);
        }
        return std::nullopt;
    }

    [[nodiscard]] size_t size() const override { return outline_.size() + escapes_.size() + steps_.size(); }
    [[nodiscard]] bool is_full() const override { return tracks_.size() + EventLog::max_runs > max_tracks; }

    ChunkType finish(ByteWriter& payload, Packer& packer) override {
        packer.add(payload, outline_.bytes(), effort_);
        packer.add(payload, escapes_.bytes(), effort_);
        steps_.finish(payload, packer);
        outline_.clear();
        escapes_.clear();
        tracks_.clear();
        numbers_.clear();
        return Steps::type;
    }

private:
    TrackState& state_of(const std::shared_ptr<const Track>& track) {
        const auto [known, is_new] = numbers_.try_emplace(track.get(), tracks_.size());
        outline_.number(known->second);
        if (!is_new) return tracks_[known->second];
        for (const uint64_t field : {track->id, uint64_t{track->flags}, uint64_t{track->process_id},
                                     uint64_t{track->thread_id}, zigzag(static_cast<uint64_t>(track->priority))})
            outline_.number(field);
        outline_.text(track->name);
        return tracks_.emplace_back(TrackState{track});
    }

    void add(std::span<const Record> records, TrackState& track) {
        auto cursor = steps_.start(records.size());
        Position at = track.position;
        for (const Record *head = records.data(), *const end = head + records.size(); head != end;) {
            __builtin_prefetch(head + 32);
            const Record record = *head;
            const uint32_t kind_bits = record.tag ^ at.cpu;
            const uint32_t is_end = kind_bits >> Record::kind_shift;
            const uint64_t delta = static_cast<uint64_t>(record.time) - static_cast<uint64_t>(at.time);
            const uint32_t misfit = (kind_bits & ~end_bit) | ((track.open(at.depth) ^ record.name) & (0 - is_end));
            if (misfit == 0 && delta <= Steps::max_delta && record.name <= Steps::max_name) [[likely]] {
                cursor.put({is_end, record.name, static_cast<uint32_t>(delta)}, at.place);
                at.time = record.time;
                track.pass_plain(at, record.name, is_end);
                ++head;
            } else {
                cursor.put(Step::escape(), at.place);
                track.position = at;
                head += add_escape(head, track);
                at = track.position;
            }
        }
        track.position = at;
        steps_.stop(cursor);
    }

    [[gnu::noinline]] size_t add_escape(const Record* head, TrackState& track) {
        const auto time = static_cast<uint64_t>(head->time);
        if (head->kind() == Record::context_kind) {
            escapes_.fixed(uint8_t{context_code});
            escapes_.number(zigzag(time - std::exchange(track.context_id, time)));
            return 1;
        }
        escapes_.fixed(static_cast<uint8_t>((2 * head->kind()) + (head->has_payload() ? 1 : 0)));
        escapes_.number(head->name);
        escapes_.number(head->cpu() ^ track.position.cpu);
        escapes_.number(zigzag(time - static_cast<uint64_t>(track.position.time)));
        track.pass_escape(track.position, *head);
        if (!head->has_payload()) return 1;
        const Payload payload = Payload::after(head);
        escapes_.number(payload.context_id);
        escapes_.number(zigzag(payload.value));
        if (head->kind() >= GPUM_EVENT_BUFFER) escapes_.number(payload.span_ns);
        if (head->kind() == GPUM_EVENT_BUFFER)
            escapes_.raw(
                {reinterpret_cast<const std::byte*>(head + 1 + Payload::slots), static_cast<uint32_t>(payload.value)});
        return slots_of(head);
    }

    const Packer::Effort effort_;
    ByteWriter outline_; // Logs, runs and tracks.
    ByteWriter escapes_;
    typename Steps::Encoder steps_;
    std::deque<TrackState> tracks_;
    std::unordered_map<const Track*, size_t> numbers_;
};

template <class Steps> class EventDecoder final : public BatchDecoder {
public:
    EventDecoder(Unpacker& sections, StreamState& state)
        : state_(state), outline_(sections.next()), escapes_(sections.next()), steps_(sections) {}

    std::shared_ptr<Batch> next() override {
        if (outline_.left() == 0) return nullptr;
        const uint64_t dropped = outline_.number();
        const size_t slots = outline_.at_most(EventLog::max_slots);
        auto log = std::make_shared<EventLog>(slots);
        log->dropped = dropped;
        for (size_t runs = outline_.at_most(EventLog::max_runs); runs > 0; --runs) {
            TrackState& track = next_track();
            Record* const end = log->next() + outline_.at_most(slots - log->size());
            read(log->next(), end, track);
            log->end_run(track.track, end);
        }
        return Batch::of_events(state_.stream, state_.paths, std::move(log));
    }

private:
    TrackState& next_track() {
        const size_t number = outline_.at_most(std::min(tracks_.size(), max_tracks - 1));
        if (number < tracks_.size()) return tracks_[number];
        Track track{.id = outline_.number()};
        for (uint32_t* field : {&track.flags, &track.process_id, &track.thread_id}) *field = outline_.at_most();
        track.priority = static_cast<int32_t>(unzigzag(outline_.at_most()));
        track.name = outline_.text();
        return tracks_.emplace_back(TrackState{std::make_shared<const Track>(std::move(track))});
    }

    [[nodiscard]] uint32_t checked(uint32_t name) const {
        if (name == 0 || name >= state_.paths.count) [[unlikely]]
            damaged("an event has a name that was never given");
        return name;
    }

    void read(Record* out, const Record* end, TrackState& track) {
        Position at = track.position;
        while (out != end) {
            const Step step = steps_.get(at.place);
            if (step.is_escape()) [[unlikely]] {
                track.position = at;
                out += read_escape(out, static_cast<size_t>(end - out), track);
                at = track.position;
                continue;
            }
            const uint32_t name = checked(step.name | (track.open(at.depth) & (0 - step.is_end)));
            at.time = static_cast<int64_t>(static_cast<uint64_t>(at.time) + step.delta);
            *out++ = {at.time, name, Record::tag_of(step.is_end, at.cpu)};
            track.pass_plain(at, name, step.is_end);
        }
        track.position = at;
    }

    [[gnu::noinline]] size_t read_escape(Record* head, size_t room, TrackState& track) {
        const uint32_t code = escapes_.fixed<uint8_t>();
        if (code == context_code) {
            *head = Record::context(track.context_id += unzigzag(escapes_.number()));
            return 1;
        }
        const uint32_t kind = code / 2;
        const bool has_payload = code % 2 != 0;
        if (kind > GPUM_EVENT_ACTIVITY || (kind > GPUM_EVENT_MARK && !has_payload))
            damaged("an event is of no known kind");
        head->name = checked(escapes_.at_most());
        head->tag = Record::tag_of(kind, escapes_.at_most<uint16_t>() ^ track.position.cpu);
        head->time = static_cast<int64_t>(static_cast<uint64_t>(track.position.time) + unzigzag(escapes_.number()));
        track.pass_escape(track.position, *head);
        if (!has_payload) return 1;

        Payload payload{.context_id = escapes_.number(), .value = unzigzag(escapes_.number())};
        if (kind >= GPUM_EVENT_BUFFER) payload.span_ns = escapes_.number();
        const Bytes data = escapes_.raw(kind == GPUM_EVENT_BUFFER ? static_cast<uint32_t>(payload.value) : 0);
        const size_t slots = 1 + Payload::slots + slots_for_bytes(data.size());
        if (slots > room) damaged("an event is larger than its run");
        head->tag |= Record::payload_bit;
        payload.put_after(head);
        std::ranges::copy(data, reinterpret_cast<std::byte*>(head + 1 + Payload::slots));
        return slots;
    }

    StreamState& state_;
    ByteReader outline_;
    ByteReader escapes_;
    typename Steps::Decoder steps_;
    std::deque<TrackState> tracks_;
};

} // namespace

std::unique_ptr<BatchEncoder> make_event_encoder(gpum_codec codec) {
    if (codec == GPUM_CODEC_DENSE) return std::make_unique<EventEncoder<DenseSteps>>(Packer::Effort::dense);
    return std::make_unique<EventEncoder<FastSteps>>(Packer::Effort::fast);
}

std::unique_ptr<BatchDecoder> make_event_decoder(ChunkType type, Unpacker& sections, StreamState& state) {
    if (type == ChunkType::dense_events) return std::make_unique<EventDecoder<DenseSteps>>(sections, state);
    return std::make_unique<EventDecoder<FastSteps>>(sections, state);
}

} // namespace gpum::capture
