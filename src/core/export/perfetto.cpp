// Perfetto's protobuf trace. The field numbers are those of its trace_packet.proto and the files that it imports.
#include "core/export/trace.hpp"

#include <protozero/pbf_writer.hpp>

#include <utility>

namespace gpum::exports {
namespace {

using Message = protozero::pbf_writer;

namespace packet {
enum : uint8_t {
    clock_snapshot = 6,
    timestamp = 8,
    sequence_id = 10,
    track_event = 11,
    interned_data = 12,
    sequence_flags = 13,
    gpu_counter_event = 52,
    gpu_render_stage_event = 53,
    defaults = 59,
    track_descriptor = 60
};
constexpr uint32_t state_cleared = 1;
constexpr uint32_t needs_state = 2;
} // namespace packet
namespace interned {
enum : uint8_t { event_names = 2, annotation_names = 3, graphics_contexts = 23, gpu_specifications = 24 };
} // namespace interned
namespace track {
enum : uint8_t { uuid = 1, name = 2, process = 3, thread = 4, parent_uuid = 5, counter = 8 };
} // namespace track
namespace event {
enum : uint16_t {
    annotations = 4,
    type = 9,
    name_iid = 10,
    track_uuid = 11,
    counter_value = 30,
    double_counter_value = 44,
    flow_ids = 47,
    terminating_flow_ids = 48
};
enum : uint8_t { begin = 1, end = 2, instant = 3, counter = 4 };
} // namespace event
namespace annotation {
enum : uint8_t { name_iid = 1, uint_value = 3, string_value = 6 };
} // namespace annotation
namespace stage {
enum : uint8_t {
    event_id = 1,
    duration = 2,
    context = 5,
    extra_data = 6,
    submission_id = 10,
    gpu_id = 11,
    queue_iid = 13,
    stage_iid = 14
};
} // namespace stage
namespace gpu_counter {
enum : uint8_t { descriptor = 1, counters = 2, gpu_id = 3 };
enum : uint8_t { id = 1, name = 2, numerator_units = 7, denominator_units = 8, direction = 11 };
enum : uint8_t { int_value = 2, double_value = 3 };
constexpr uint32_t forwards = 2;
} // namespace gpu_counter

constexpr uint32_t monotonic_clock = 3;

std::optional<uint32_t> unit_number(std::string_view unit) {
    constexpr std::array<std::pair<std::string_view, uint32_t>, 10> units{{{"bytes", 7},
                                                                           {"Hz", 13},
                                                                           {"ns", 19},
                                                                           {"s", 22},
                                                                           {"vertices", 25},
                                                                           {"W", 29},
                                                                           {"°C", 34},
                                                                           {"percent", 37},
                                                                           {"primitives", 38},
                                                                           {"fragments", 39}}};
    for (const auto& [name, number] : units) {
        if (name == unit) return number;
    }
    return std::nullopt;
}

class PerfettoTrace final : public TraceExporter {
public:
    PerfettoTrace(TextOutput& out, Properties properties) : out_(out), program_(program_in(properties)) {
        put_packet(packet::state_cleared, [](Message& fields) {
            constexpr uint32_t timestamp_clock_id = 58;
            Message(fields, packet::defaults).add_uint32(timestamp_clock_id, monotonic_clock);
            Message snapshot(fields, packet::clock_snapshot);
            {
                Message clock(snapshot, 1);
                clock.add_uint32(1, monotonic_clock);
                clock.add_uint64(2, 0);
            }
            snapshot.add_uint32(2, monotonic_clock);
        });
    }

private:
    template <class Fill> void put_packet(uint32_t flags, Fill fill) {
        body_.clear();
        Message fields(body_);
        fields.add_uint32(packet::sequence_id, 1);
        fields.add_uint32(packet::sequence_flags, flags);
        fill(fields);
        std::array<char, 1 + protozero::max_varint_length> head{'\x0A'};
        const int length = protozero::add_varint_to_buffer(&head[1], body_.size());
        out_.put(std::string_view(head.data(), 1 + length), body_);
    }

    template <class Fill> void put_at(int64_t time_ns, uint32_t field, Fill fill) {
        put_packet(packet::needs_state, [&](Message& fields) {
            fields.add_uint64(packet::timestamp, time_ns);
            Message content(fields, field);
            fill(content);
        });
    }

    template <class Fill> void put_interned(uint32_t table, uint64_t iid, Fill fill) {
        put_packet(packet::needs_state, [&](Message& fields) {
            Message data(fields, packet::interned_data);
            Message entry(data, table);
            entry.add_uint64(1, iid);
            fill(entry);
        });
    }

    // Queues and stages share their numbers, so names take theirs from the lanes'.
    uint64_t iid_of(std::unordered_map<const char*, uint64_t>& known, uint32_t table, const char* name) {
        uint64_t& iid = known[name];
        if (iid == 0) put_interned(table, iid = new_id(), [&](Message& entry) { entry.add_string(2, name); });
        return iid;
    }

    template <class Fill> void put_track(uint64_t uuid, Fill fill) {
        put_packet(packet::needs_state, [&](Message& fields) {
            Message descriptor(fields, packet::track_descriptor);
            descriptor.add_uint64(track::uuid, uuid);
            fill(descriptor);
        });
    }

    // It numbers both the process's track and its graphics context.
    uint64_t process(uint32_t process_id) {
        uint64_t& id = processes_[process_id];
        if (id != 0) return id;
        put_track(id = new_id(), [&](Message& descriptor) {
            constexpr uint32_t process_name = 6;
            Message about(descriptor, track::process);
            about.add_uint32(1, process_id);
            if (process_id == program_.process_id) about.add_string(process_name, program_.name);
        });
        put_interned(interned::graphics_contexts, id, [&](Message& entry) { entry.add_uint32(2, process_id); });
        return id;
    }

    void define(const Lane& lane) override {
        const uint64_t parent = process(lane.process_id);
        if (lane.kind == Lane::Kind::gpu)
            return put_interned(interned::gpu_specifications, lane.id,
                                [&](Message& entry) { entry.add_string(2, lane.name); });
        put_track(lane.id, [&](Message& descriptor) {
            if (lane.kind == Lane::Kind::process) {
                descriptor.add_uint64(track::parent_uuid, parent);
                descriptor.add_string(track::name, lane.name);
                return;
            }
            constexpr uint32_t thread_name = 5;
            Message about(descriptor, track::thread);
            about.add_uint32(1, lane.process_id);
            about.add_uint32(2, lane.thread_id);
            if (!lane.name.empty()) about.add_string(thread_name, lane.name);
        });
    }

    // A GPU's counter is described with its first value, which gives the packet a time.
    void define(const Counter& counter) override {
        if (counter.gpu) return;
        const uint64_t parent = process(counter.process_id);
        put_track(counter.id, [&](Message& descriptor) {
            constexpr uint32_t unit_name = 6;
            descriptor.add_uint64(track::parent_uuid, parent);
            descriptor.add_string(track::name, counter.name);
            Message(descriptor, track::counter).add_string(unit_name, counter.unit);
        });
    }

    static void describe(Message& content, const Counter& counter) {
        Message descriptor(content, gpu_counter::descriptor);
        Message spec(descriptor, 1);
        spec.add_uint64(gpu_counter::id, counter.id);
        spec.add_string(gpu_counter::name, counter.name);
        const std::string_view unit = counter.unit;
        const size_t slash = std::min(unit.find('/'), unit.size());
        const auto numerator = unit_number(unit.substr(0, slash));
        const auto denominator = slash < unit.size() ? unit_number(unit.substr(slash + 1)) : std::nullopt;
        if (numerator && (denominator || slash == unit.size()))
            spec.add_uint32(gpu_counter::numerator_units, *numerator);
        if (numerator && denominator) spec.add_uint32(gpu_counter::denominator_units, *denominator);
        spec.add_uint32(gpu_counter::direction, gpu_counter::forwards);
    }

    static void add_number(Message& to, Number number, uint32_t integer_field, uint32_t real_field) {
        const double* const real = std::get_if<double>(&number);
        real != nullptr ? to.add_double(real_field, *real) : to.add_int64(integer_field, std::get<int64_t>(number));
    }

    void put_gpu_count(const Counter& counter, int64_t time_ns, Number number, bool is_first = false) {
        put_at(time_ns, packet::gpu_counter_event, [&](Message& content) {
            if (is_first) describe(content, counter);
            content.add_uint32(gpu_counter::gpu_id, counter.gpu.value_or(0));
            Message value(content, gpu_counter::counters);
            value.add_uint64(gpu_counter::id, counter.id);
            add_number(value, number, gpu_counter::int_value, gpu_counter::double_value);
        });
    }

    void add_count(const Counter& counter, const Count& value) override {
        if (!counter.gpu) {
            return put_at(value.start_ns, packet::track_event, [&](Message& content) {
                content.add_uint32(event::type, event::counter);
                content.add_uint64(event::track_uuid, counter.id);
                add_number(content, value.number, event::counter_value, event::double_counter_value);
            });
        }
        // Perfetto 47 shows a GPU's value from its time on, and 52 up to its time. At both ends it is right in either.
        const auto [entry, is_first] = last_counts_.try_emplace(counter.id, &counter, value);
        const Count last = std::exchange(entry->second.second, value);
        if (!is_first) put_gpu_count(counter, std::max(value.start_ns, last.start_ns), last.number);
        put_gpu_count(counter, value.start_ns, value.number, is_first);
    }

    void finish(const Ending& /*ending*/) override {
        for (const auto& [id, last] : last_counts_) put_gpu_count(*last.first, last.second.end_ns, last.second.number);
    }

    void put_event(uint32_t type, const Lane& lane, const Slice& slice) {
        const uint64_t name = iid_of(event_names_, interned::event_names, slice.name);
        const bool is_end = type == event::end;
        const std::span<const Argument> arguments = is_end ? std::span<const Argument>() : slice.arguments;
        argument_iids_.clear();
        for (const Argument& argument : arguments)
            argument_iids_.push_back(iid_of(annotation_names_, interned::annotation_names, argument.name));
        put_at(is_end ? slice.end_ns : slice.start_ns, packet::track_event, [&](Message& content) {
            content.add_uint32(event::type, type);
            content.add_uint64(event::track_uuid, lane.id);
            content.add_uint64(event::name_iid, name);
            for (size_t i = 0; i < arguments.size(); ++i) {
                Message note(content, event::annotations);
                note.add_uint64(annotation::name_iid, argument_iids_[i]);
                const uint64_t* const number = std::get_if<uint64_t>(&arguments[i].value);
                number != nullptr
                    ? note.add_uint64(annotation::uint_value, *number)
                    : note.add_string(annotation::string_value, std::get<std::string>(arguments[i].value));
            }
            if (!slice.is_submit || is_end) return;
            content.add_fixed64(type == event::instant ? event::flow_ids : event::terminating_flow_ids, slice.submit);
        });
    }

    void put_stage(const Lane& lane, const Slice& slice) {
        const uint64_t name = iid_of(stage_names_, interned::gpu_specifications, slice.name);
        const uint64_t context = process(lane.process_id);
        put_at(slice.start_ns, packet::gpu_render_stage_event, [&](Message& content) {
            content.add_uint64(stage::event_id, ++stage_count_);
            content.add_uint64(stage::duration, slice.end_ns - slice.start_ns);
            content.add_uint64(stage::context, context);
            content.add_uint32(stage::gpu_id, lane.gpu);
            content.add_uint64(stage::queue_iid, lane.id);
            content.add_uint64(stage::stage_iid, name);
            if (slice.submit != 0) content.add_uint32(stage::submission_id, static_cast<uint32_t>(slice.submit));
            for (const Argument& argument : slice.arguments) {
                Message extra(content, stage::extra_data);
                extra.add_string(1, argument.name);
                const uint64_t* const number = std::get_if<uint64_t>(&argument.value);
                extra.add_string(2, number != nullptr ? concat(*number) : std::get<std::string>(argument.value));
            }
        });
    }

    void begin_zone(const Lane& lane, const Slice& zone) override { put_event(event::begin, lane, zone); }
    void end_zone(const Lane& lane, const Slice& zone) override { put_event(event::end, lane, zone); }
    void add_instant(const Lane& lane, const Slice& instant) override { put_event(event::instant, lane, instant); }

    void add_slice(const Lane& lane, const Slice& slice) override {
        if (lane.kind == Lane::Kind::gpu) return put_stage(lane, slice);
        begin_zone(lane, slice);
        if (slice.end_ns != GPUM_NO_TIME) end_zone(lane, slice);
    }

    TextOutput& out_;
    const Program program_;
    std::string body_;
    std::unordered_map<uint32_t, uint64_t> processes_;
    std::unordered_map<const char*, uint64_t> event_names_;
    std::unordered_map<const char*, uint64_t> annotation_names_;
    std::unordered_map<const char*, uint64_t> stage_names_;
    std::vector<uint64_t> argument_iids_;
    std::map<uint64_t, std::pair<const Counter*, Count>> last_counts_;
    uint64_t stage_count_ = 0;
};

} // namespace

std::unique_ptr<Exporter> make_perfetto(TextOutput& out, Properties properties) {
    return std::make_unique<PerfettoTrace>(out, properties);
}

} // namespace gpum::exports
