#include "core/base/enum_names.hpp"
#include "core/export/exporter.hpp"

namespace gpum::exports {
namespace {

// A line for each scope, sample and event, and a column for each metric.
class Csv final : public Exporter {
public:
    Csv(TextOutput& out, std::vector<std::string> columns) : out_(out), empty_values_(columns.size() + 1, ',') {
        out_.put("type,name,start_ns,end_ns,track,device,frame,boundary,path,process_id,thread_id,cpu,tag,value");
        for (std::string& name : columns) {
            out_.put(',', csv_field(name));
            places_.emplace(std::move(name), places_.size());
        }
        out_.put(",status\n");
    }

    void add_rows(const Batch& batch) override {
        const gpum_stream& stream = batch.stream->view();
        const std::string device = csv_field(stream.device_name);
        std::vector<size_t> columns(places_.size(), SIZE_MAX); // The batch's, by place.
        for (size_t column = 0; column < batch.columns().size(); ++column)
            columns[places_.at(batch.columns()[column].name)] = column;

        for (size_t row = 0; row < batch.row_count(); ++row) {
            const bool is_scope = !is_sample(batch, row);
            out_.put(is_scope ? "scope," : "sample,", name_(batch.names[row]));
            put_times(batch.start_ns[row], batch.end_ns[row]);
            if (batch.queues[row] != GPUM_NO_INDEX) out_.put(name_(batch.queue_names[batch.queues[row]]));
            out_.put(',', device, ',', batch.frames[row], ',');
            if (is_scope) {
                std::string path;
                for (const uint32_t step : chain_of(batch, row))
                    path.append(step != 0 ? "/" : "").append(batch.path_view.names[step]);
                out_.put(names::of_bit(names::boundaries, batch.boundaries[row]), ',', csv_field(path), ',',
                         stream.process_id, ",,,", batch.tags[row], ',');
            } else {
                out_.put(",,", stream.process_id, ",,,,");
            }
            put_values(batch, row, columns);
        }
    }

    void add_events(const Batch& batch) override {
        std::vector<std::string> tracks;
        tracks.reserve(batch.tracks.size());
        for (const gpum_track& track : batch.tracks) {
            tracks.push_back(concat(csv_field(track.name), ",,,,,", track.process_id, ",",
                                    (track.flags & GPUM_TRACK_GPU) != 0 ? "" : concat(track.thread_id), ","));
        }
        for (const gpum_event& event : batch.events) {
            const char* const type = type_of(event);
            if (type == nullptr) continue;
            const bool is_instant = event.kind >= GPUM_EVENT_MARK && event.kind <= GPUM_EVENT_F64;
            out_.put(type, ',', name_(event.name));
            put_times(is_instant ? event.time_ns : event.start_ns, event.time_ns);
            out_.put(tracks[event.track]);
            if (event.cpu != GPUM_NO_CPU) out_.put(event.cpu);
            out_.put(',', event.context_id, ',', number_text(event), empty_values_, '\n');
        }
    }

private:
    void put_times(int64_t start, int64_t end) {
        for (const int64_t time : {start, end}) time != GPUM_NO_TIME ? out_.put(',', time) : out_.put(',');
        out_.put(',');
    }

    void put_values(const Batch& batch, size_t row, std::span<const size_t> columns) {
        std::string statuses;
        for (const size_t column : columns) {
            out_.put(',');
            if (column == SIZE_MAX) continue;
            const Value value = batch.value(column, row);
            out_.put(number_text(value, batch.columns()[column].storage));
            if (!value.is_valid())
                statuses += concat(statuses.empty() ? "" : " ", batch.columns()[column].name, "=",
                                   names::statuses.at(value.status));
        }
        out_.put(',', csv_field(statuses), '\n');
    }

    TextOutput& out_;
    const std::string empty_values_;
    std::unordered_map<std::string, size_t> places_;
    EscapedNames name_{csv_field};
};

} // namespace

std::unique_ptr<Exporter> make_csv(TextOutput& out, std::vector<std::string> columns) {
    return std::make_unique<Csv>(out, std::move(columns));
}

} // namespace gpum::exports
