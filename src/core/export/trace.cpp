#include "core/export/trace.hpp"

#include "core/base/enum_names.hpp"

namespace gpum::exports {
namespace {

constexpr size_t max_lanes = 4096;
constexpr size_t max_depth = 1024;

// Viewers take no time before 0.
bool is_placeable(int64_t start_ns, int64_t end_ns) { return start_ns >= 0 && end_ns >= start_ns; }

} // namespace

TraceExporter::Program TraceExporter::program_in(Properties properties) {
    Program program;
    for (const gpum_property& property : properties) {
        const std::string_view name = property.name;
        if (name == "program") program.name = property.value;
        if (name == "process_id") program.process_id = to_number<uint32_t>(property.value).value_or(0);
    }
    return program;
}

// A session knows its device by name alone, and a sampler by more.
uint32_t TraceExporter::gpu_of(const gpum_stream& stream) {
    const std::string identity = identity_of(stream.device);
    const auto next = static_cast<uint32_t>(gpus_.size());
    if (identity.empty()) {
        const auto same = gpus_.lower_bound(concat(stream.device_name, "\n"));
        if (same != gpus_.end() && same->first.starts_with(concat(stream.device_name, "\n"))) return same->second;
    } else if (auto nameless = gpus_.extract(concat(stream.device_name, "\n"))) {
        return gpus_[nameless.key() + identity] = nameless.mapped();
    }
    return gpus_.try_emplace(concat(stream.device_name, "\n", identity), next).first->second;
}

TraceExporter::Lane& TraceExporter::thread(uint32_t process_id, uint32_t thread_id, const char* name) {
    Lane& lane = threads_[{process_id, thread_id}];
    if (lane.id != 0 && (name == nullptr || lane.name == name)) return lane;
    if (lane.id == 0) lane = {Lane::Kind::thread, new_id(), "", process_id, thread_id};
    lane.name = or_empty(name);
    define(lane);
    return lane;
}

TraceExporter::LaneGroup& TraceExporter::group(Lane::Kind kind, uint32_t process_id, uint32_t gpu, std::string name) {
    const auto [entry, is_new] = groups_.try_emplace({kind, process_id, gpu, name});
    if (is_new) entry->second.first = {.kind = kind, .name = std::move(name), .process_id = process_id, .gpu = gpu};
    return entry->second;
}

// It goes inside its parent, or after all else, in the first lane that allows either.
void TraceExporter::place(LaneGroup& group, const Slice& slice, uint64_t id, uint64_t parent) {
    const int64_t end_ns = slice.end_ns != GPUM_NO_TIME ? slice.end_ns : INT64_MAX;
    for (LaneGroup::Stack& stack : group.stacks) {
        auto& open = stack.open;
        for (; !open.empty() && open.back().first <= slice.start_ns; open.pop_back())
            stack.free_from_ns = std::max(stack.free_from_ns, open.back().first);
        const bool nests = open.empty() || (parent != 0 && open.back().second == parent && open.back().first >= end_ns);
        if (!nests || slice.start_ns < stack.free_from_ns || open.size() == max_depth) continue;
        stack.free_from_ns = slice.start_ns;
        open.emplace_back(end_ns, id);
        return add_slice(stack.lane, slice);
    }
    if (group.stacks.size() == max_lanes) {
        ++unplaced;
        return;
    }
    Lane lane = group.first;
    lane.id = new_id();
    if (!group.stacks.empty()) lane.name += concat(" (", group.stacks.size() + 1, ")");
    define(lane);
    add_slice(lane, slice);
    group.stacks.push_back({std::move(lane), {{end_ns, id}}, slice.start_ns});
}

void TraceExporter::count(const Counter& wanted, const Count& value) {
    if (const double* const real = std::get_if<double>(&value.number); real != nullptr && !std::isfinite(*real)) return;
    const auto [entry, is_new] = counters_.try_emplace({wanted.process_id, wanted.gpu, wanted.name}, wanted);
    if (is_new) {
        entry->second.id = new_id();
        define(entry->second);
    }
    add_count(entry->second, value);
}

// A value that was not measured leaves the last one standing, since a counter cannot have a gap.
void TraceExporter::add_counts(const Batch& batch, size_t row, const char* suffix) {
    const gpum_stream& stream = batch.stream->view();
    const uint32_t gpu = gpu_of(stream);
    for (size_t index = 0; index < batch.columns().size(); ++index) {
        const gpum_column& column = batch.columns()[index];
        const Value value = batch.value(index, row);
        if (!value.is_valid()) continue;
        const bool is_exact =
            column.storage == GPUM_STORAGE_I64 || (!is_float(column.storage) && value.bits <= INT64_MAX);
        const bool is_on_gpu = *stream.device_name != '\0' && !std::string_view(column.uri).starts_with("process:");
        count({0, concat(column.name, suffix), column.unit, stream.process_id,
               is_on_gpu ? std::optional(gpu) : std::nullopt},
              {batch.start_ns[row], batch.end_ns[row],
               is_exact ? Number(static_cast<int64_t>(value.bits)) : to_double(value, column.storage)});
    }
}

// An instant on the thread that submitted, with an arrow to a slice that covers its work.
void TraceExporter::add_submits(const Batch& batch, uint64_t first_submit) {
    const gpum_stream& stream = batch.stream->view();
    std::map<uint64_t, std::pair<int64_t, int64_t>> spans;
    for (size_t row = 0; row < batch.row_count(); ++row) {
        if (!is_placeable(batch.start_ns[row], batch.end_ns[row])) continue;
        auto& [start, end] = spans.try_emplace(batch.submits[row], INT64_MAX, 0).first->second;
        start = std::min(start, batch.start_ns[row]);
        end = std::max(end, batch.end_ns[row]);
    }
    for (const gpum_submit_record& record : batch.submit_records) {
        const uint64_t submit = first_submit++;
        const auto span = spans.find(record.submit);
        if (span == spans.end() || record.time_ns < 0) continue;
        const char* const queue = batch.queue_names[record.queue];
        arguments_ = {{"submit", record.submit}, {"queue", queue, false}};
        add_instant(thread(stream.process_id, record.thread_id),
                    {"submit", record.time_ns, record.time_ns, arguments_, submit, true});
        // A GPU's clock is placed only roughly, and a viewer draws no arrow back in time.
        const int64_t start_ns = std::max(span->second.first, record.time_ns);
        const Slice work{"submitted work", start_ns, std::max(span->second.second, start_ns), arguments_, submit, true};
        place(group(Lane::Kind::process, stream.process_id, gpu_of(stream), concat("Submits to ", queue)), work);
    }
}

void TraceExporter::add_scope(const Batch& batch, size_t row, LaneGroup& lanes, uint64_t submit) {
    std::string path;
    for (const uint32_t step : chain_of(batch, row))
        path.append(step != 0 ? "/" : "").append(batch.path_view.names[step]);
    arguments_ = {{"frame", batch.frames[row]}, {"path", std::move(path), false}};
    if (batch.tags[row] != 0) arguments_.push_back({"tag", batch.tags[row]});
    if ((batch.flags[row] & GPUM_ROW_TIME_ESTIMATED) != 0) arguments_.push_back({"clock", "estimated", false});
    for (size_t column = 0; column < batch.columns().size(); ++column) {
        const Value value = batch.value(column, row);
        if (value.status == GPUM_STATUS_NOT_COLLECTED) continue;
        const std::string number = number_text(value, batch.columns()[column].storage);
        const bool is_number = value.is_valid() && !number.empty();
        arguments_.push_back({batch.columns()[column].name,
                              is_number        ? number
                              : number.empty() ? names::statuses.at(value.status)
                                               : "at least " + number,
                              is_number});
    }
    const Slice slice{batch.names[row], batch.start_ns[row], batch.end_ns[row], arguments_, submit};
    place(lanes, slice, batch.ids[row], batch.parents[row]);
}

void TraceExporter::add_rows(const Batch& batch) {
    const gpum_stream& stream = batch.stream->view();
    const uint32_t gpu = gpu_of(stream);
    const uint64_t first_submit = submit_count_ + 1;
    std::map<uint64_t, uint64_t> submits;
    for (const gpum_submit_record& record : batch.submit_records) submits[record.submit] = ++submit_count_;
    add_submits(batch, first_submit);

    std::vector<LaneGroup*> queues(batch.queue_names.size());
    std::vector<size_t> summaries; // Frames and reserved scopes, which come after their parts.
    for (size_t row = 0; row < batch.row_count(); ++row) {
        if (!is_placeable(batch.start_ns[row], batch.end_ns[row])) {
            // A frame with no work has nothing to show.
            if (batch.boundaries[row] != GPUM_BOUNDARY_FRAME) ++unplaced;
        } else if (is_sample(batch, row)) {
            add_counts(batch, row, "");
        } else if (batch.submits[row] == GPUM_NO_VALUE || batch.queues[row] == GPUM_NO_INDEX) {
            summaries.push_back(row);
        } else {
            LaneGroup*& lanes = queues[batch.queues[row]];
            if (lanes == nullptr)
                lanes = &group(Lane::Kind::gpu, stream.process_id, gpu, batch.queue_names[batch.queues[row]]);
            const auto submit = submits.find(batch.submits[row]);
            add_scope(batch, row, *lanes, submit != submits.end() ? submit->second : 0);
        }
    }
    std::ranges::sort(summaries, {},
                      [&](size_t row) { return std::tuple(batch.frames[row], batch.start_ns[row], batch.paths[row]); });
    for (const size_t row : summaries) {
        add_scope(batch, row, group(Lane::Kind::gpu, stream.process_id, gpu, "Frames"), 0);
        if (batch.boundaries[row] == GPUM_BOUNDARY_FRAME) add_counts(batch, row, " per frame");
    }
}

void TraceExporter::open_zone(Lane& lane, const Slice& zone) {
    // Deeper ones are drawn when they end, as spans.
    if (lane.open_zones.size() == max_depth) return;
    lane.open_zones.emplace_back(zone.name, zone.start_ns);
    begin_zone(lane, zone);
}

// A viewer can end only the innermost, so those inside it are cut. They are drawn again, whole, if they end later.
void TraceExporter::close_zone(Lane& lane, const Slice& zone) {
    auto& open = lane.open_zones;
    const std::pair wanted(zone.name, zone.start_ns);
    if (std::find(open.rbegin(), open.rend(), wanted) == open.rend())
        return place(group(Lane::Kind::process, lane.process_id, 0, "Spans"), zone);
    for (; open.back() != wanted; open.pop_back(), ++crossed)
        end_zone(lane, {open.back().first, open.back().second, zone.end_ns});
    open.pop_back();
    end_zone(lane, zone);
}

// `own` is the track's lane, if it is a thread.
void TraceExporter::add_event(const gpum_event& event, const gpum_track& track, Lane* own) {
    arguments_.clear();
    if (event.cpu != GPUM_NO_CPU) arguments_.push_back({"cpu", uint64_t{event.cpu}});
    if (event.context_id != 0) arguments_.push_back({"context_id", event.context_id});
    if (event.kind >= GPUM_EVENT_BUFFER && event.value != GPUM_NO_VALUE) arguments_.push_back({"bytes", event.value});
    if (event.kind == GPUM_EVENT_BUFFER) arguments_.push_back({"version", uint64_t{event.version}});
    const Slice whole{event.name, event.start_ns, event.time_ns, arguments_};
    const bool is_open = is_end(event.kind) && event.time_ns == GPUM_NO_TIME;
    const bool has_times = is_placeable(event.start_ns, is_open ? event.start_ns : event.time_ns);

    if (event.kind == GPUM_EVENT_SPAN_BEGIN) return;
    if (event.kind > GPUM_EVENT_SPAN_BEGIN && has_times) {
        const bool is_activity = event.kind == GPUM_EVENT_ACTIVITY;
        LaneGroup& lanes = is_activity ? group(Lane::Kind::gpu, track.process_id, 0, track.name)
                                       : group(Lane::Kind::process, track.process_id, 0,
                                               event.kind == GPUM_EVENT_BUFFER ? "Buffers" : "Spans");
        place(lanes, whole);
    } else if (own != nullptr && event.kind == GPUM_EVENT_ZONE_END && event.start_ns >= 0) {
        if (!is_open)
            close_zone(*own, {event.name, event.start_ns, std::max(event.start_ns, event.time_ns), arguments_});
    } else if (own == nullptr || event.time_ns < 0) {
        ++unplaced;
    } else if (event.kind == GPUM_EVENT_ZONE_BEGIN) {
        open_zone(*own, {event.name, event.time_ns, GPUM_NO_TIME, arguments_});
    } else if (event.kind == GPUM_EVENT_I64 || event.kind == GPUM_EVENT_F64) {
        count({0, event.name, "", track.process_id},
              {event.time_ns, event.time_ns,
               event.kind == GPUM_EVENT_I64 ? Number(static_cast<int64_t>(event.value))
                                            : std::bit_cast<double>(event.value)});
    } else {
        if (is_end(event.kind))
            arguments_.push_back({"note", "The end of a zone that began before the capture", false});
        add_instant(*own, {event.name, event.time_ns, event.time_ns, arguments_});
    }
}

void TraceExporter::add_events(const Batch& batch) {
    std::vector<Lane*> lanes;
    lanes.reserve(batch.tracks.size());
    for (const gpum_track& track : batch.tracks)
        lanes.push_back((track.flags & GPUM_TRACK_GPU) == 0 ? &thread(track.process_id, track.thread_id, track.name)
                                                            : nullptr);
    for (const gpum_event& event : batch.events) add_event(event, batch.tracks[event.track], lanes[event.track]);
}

} // namespace gpum::exports
