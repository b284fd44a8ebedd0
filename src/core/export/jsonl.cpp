#include "core/base/enum_names.hpp"
#include "core/capture/chunk.hpp"
#include "core/export/exporter.hpp"

#include <map>
#include <utility>

namespace gpum::exports {
namespace {

class JsonLines final : public Exporter {
public:
    JsonLines(TextOutput& out, Properties properties) : out_(out) {
        out_.put(R"({"type":"capture","format_version":)", capture::format_version, R"(,"properties":{)");
        for (const gpum_property& property : properties)
            out_.put(&property != properties.data() ? "," : "", json_string(property.name), ':',
                     json_string(property.value));
        out_.put("}}\n");
    }

    void add_rows(const Batch& batch) override {
        Known& known = introduce(batch);
        const uint32_t stream = batch.stream->view().index;
        for (const gpum_submit_record& record : batch.submit_records) {
            out_.put(R"({"type":"submit","stream":)", stream, R"(,"submit":)", record.submit, R"(,"queue":)",
                     name_(batch.queue_names[record.queue]), R"(,"thread_id":)", record.thread_id, R"(,"time_ns":)",
                     record.time_ns, "}\n");
        }
        for (size_t row = 0; row < batch.row_count(); ++row) {
            is_sample(batch, row) ? put_sample(batch, row, known) : put_scope(batch, row);
            put_time(R"(,"start_ns":)", batch.start_ns[row]);
            put_time(R"(,"end_ns":)", batch.end_ns[row]);
            put_values(batch, row, known);
        }
        if (batch.stream->view().kind == GPUM_STREAM_SAMPLER) return;
        for (const gpum_frame& frame : batch.completed_frames) {
            out_.put(R"({"type":"frame","stream":)", stream, R"(,"frame":)", frame.frame);
            put_unless(R"(,"pass":)", frame.pass, GPUM_NO_INDEX);
            put_unless(R"(,"sum_ns":)", frame.sum_ns, GPUM_NO_VALUE);
            put_unless(R"(,"busy_ns":)", frame.busy_ns, GPUM_NO_VALUE);
            put_unless(R"(,"span_ns":)", frame.span_ns, GPUM_NO_VALUE);
            out_.put(R"(,"time_status":")", names::of_value(names::statuses, frame.time_status), R"(","rows":)",
                     frame.row_count, R"(,"dropped_scopes":)", frame.dropped_scopes, R"(,"skipped_scopes":)",
                     frame.skipped_scopes, R"(,"mismatched_scopes":)", frame.mismatched_scopes, "}\n");
        }
    }

    void add_events(const Batch& batch) override {
        introduce(batch);
        std::vector<std::string> places;
        places.reserve(batch.tracks.size());
        for (const gpum_track& track : batch.tracks) {
            const std::string name = json_string(track.name);
            places.push_back((track.flags & GPUM_TRACK_GPU) != 0
                                 ? concat(R"(,"process_id":)", track.process_id, R"(,"engine":)", name,
                                          R"(,"time_estimated":)",
                                          (track.flags & GPUM_TRACK_TIME_ESTIMATED) != 0 ? "true" : "false")
                                 : concat(R"(,"process_id":)", track.process_id, R"(,"thread_id":)", track.thread_id,
                                          R"(,"thread":)", name, R"(,"priority":)", track.priority));
        }
        for (const gpum_event& event : batch.events) {
            const char* const type = type_of(event);
            if (type == nullptr) continue;
            out_.put(R"({"type":")", type, R"(","name":)", name_(event.name));
            if (event.kind >= GPUM_EVENT_MARK && event.kind <= GPUM_EVENT_F64) {
                put_time(R"(,"time_ns":)", event.time_ns);
            } else {
                put_time(R"(,"start_ns":)", event.start_ns);
                put_time(R"(,"end_ns":)", event.time_ns);
            }
            put_payload(event);
            out_.put(places[event.track]);
            if (event.cpu != GPUM_NO_CPU) out_.put(R"(,"cpu":)", event.cpu);
            if (event.context_id != 0) out_.put(R"(,"context_id":)", event.context_id);
            out_.put("}\n");
        }
    }

    void finish(const Ending& ending) override {
        out_.put(R"({"type":"end","cut_short":)", ending.is_cut_short ? "true" : "false", R"(,"dropped_rows":)",
                 ending.dropped_rows, R"(,"dropped_events":)", ending.dropped_events, "}\n");
    }

private:
    struct Known {
        std::string device; // As fields.
        std::shared_ptr<const Selection> selection;
        std::vector<std::string> keys;
    };

    Known& introduce(const Batch& batch) {
        const gpum_stream& stream = batch.stream->view();
        const auto [entry, is_new] = streams_.try_emplace(stream.index);
        Known& known = entry->second;
        if (is_new) {
            const auto or_null = [](std::string_view text) { return text.empty() ? "null" : json_string(text); };
            known.device = concat(R"(,"device":)", or_null(stream.device_name), R"(,"device_id":)",
                                  or_null(identity_of(stream.device)));
            out_.put(R"({"type":"stream","stream":)", stream.index, R"(,"kind":")", names::stream_kinds.at(stream.kind),
                     R"(","process_id":)", stream.process_id, R"(,"source":)", or_null(stream.source), known.device,
                     "}\n");
        }
        if (known.selection == batch.selection) return known;
        known.selection = batch.selection;
        known.keys.clear();
        for (const gpum_column& column : batch.columns()) {
            known.keys.push_back(json_string(column.name));
            out_.put(R"({"type":"metric","stream":)", stream.index, R"(,"name":)", known.keys.back(), R"(,"uri":)",
                     json_string(column.uri), R"(,"unit":)", json_string(column.unit), R"(,"aggregation":")",
                     names::aggregations.at(column.aggregation), R"(","direction":")",
                     names::directions.at(column.direction), R"(","description":)", json_string(column.description),
                     "}\n");
        }
        return known;
    }

    template <class Number> void put_unless(std::string_view key, Number number, std::type_identity_t<Number> none) {
        number != none ? out_.put(key, number) : out_.put(key, "null");
    }
    void put_time(std::string_view key, int64_t time) { put_unless(key, time, GPUM_NO_TIME); }

    void put_sample(const Batch& batch, size_t row, const Known& known) {
        const auto frame = std::ranges::find(batch.completed_frames, batch.frames[row], &gpum_frame::frame);
        out_.put(R"({"type":"sample","stream":)", batch.stream->view().index, R"(,"sample":)", batch.frames[row],
                 known.device);
        put_unless(R"(,"pass":)", frame != batch.completed_frames.end() ? frame->pass : GPUM_NO_INDEX, GPUM_NO_INDEX);
    }

    void put_scope(const Batch& batch, size_t row) {
        out_.put(R"({"type":"scope","stream":)", batch.stream->view().index, R"(,"frame":)", batch.frames[row],
                 R"(,"boundary":")", names::of_bit(names::boundaries, batch.boundaries[row]), R"(","index":)",
                 batch.indices[row], R"(,"name":)", name_(batch.names[row]), R"(,"path":)");
        for (const uint32_t path : chain_of(batch, row))
            out_.put(path == 0 ? '[' : ',', name_(batch.path_view.names[path]));
        out_.put(R"(],"id":)", batch.ids[row]);
        put_unless(R"(,"parent":)", batch.parents[row], 0);
        put_unless(R"(,"submit":)", batch.submits[row], GPUM_NO_VALUE);
        out_.put(R"(,"queue":)",
                 batch.queues[row] != GPUM_NO_INDEX ? std::string_view(name_(batch.queue_names[batch.queues[row]]))
                                                    : "null",
                 R"(,"tag":)", batch.tags[row], R"(,"time_estimated":)",
                 (batch.flags[row] & GPUM_ROW_TIME_ESTIMATED) != 0 ? "true" : "false");
    }

    void put_values(const Batch& batch, size_t row, const Known& known) {
        out_.put(R"(,"values":{)");
        for (size_t column = 0; column < known.keys.size(); ++column) {
            const std::string number = number_text(batch.value(column, row), batch.columns()[column].storage);
            out_.put(column != 0 ? "," : "", known.keys[column], ':', number.empty() ? "null" : number.c_str());
        }
        out_.put(R"(},"status":{)");
        const char* separator = "";
        for (size_t column = 0; column < known.keys.size(); ++column) {
            const gpum_status status = batch.value(column, row).status;
            if (status != GPUM_STATUS_VALID)
                out_.put(std::exchange(separator, ","), known.keys[column], ":\"", names::statuses.at(status), '"');
        }
        out_.put("}}\n");
    }

    void put_payload(const gpum_event& event) {
        if (event.kind == GPUM_EVENT_I64 || event.kind == GPUM_EVENT_F64) {
            const std::string number = number_text(event);
            out_.put(R"(,"value":)", number.empty() ? "null" : number.c_str());
        } else if (event.kind == GPUM_EVENT_BUFFER) {
            out_.put(R"(,"version":)", event.version, R"(,"hex":")",
                     to_hex({static_cast<const std::byte*>(event.data), event.value}), '"');
        } else if (event.kind == GPUM_EVENT_ACTIVITY) {
            put_unless(R"(,"bytes":)", event.value, GPUM_NO_VALUE);
        }
    }

    TextOutput& out_;
    EscapedNames name_{json_string};
    std::map<uint32_t, Known> streams_;
};

} // namespace

std::unique_ptr<Exporter> make_jsonl(TextOutput& out, Properties properties) {
    return std::make_unique<JsonLines>(out, properties);
}

} // namespace gpum::exports
