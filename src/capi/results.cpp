#include "capi/call.hpp"
#include "core/results/statistics.hpp"
#include "core/sampler/sampler.hpp"
#include "core/session/session.hpp"
#include "core/timeline/timeline.hpp"

using namespace gpum;
using namespace gpum::capi;

namespace {

gpum_result take_batch(Call& call, gpum_reader reader, uint64_t timeout_ns, gpum_batch* out_batch) {
    const OutputStruct out(out_batch, "out_batch");
    const Reader::Taken taken = call.get(reader)->take(timeout_ns);
    if (!taken.batch) {
        out.set({.dropped_rows = taken.dropped_rows, .dropped_events = taken.dropped_events});
        if (taken.state == Producer::State::device_lost)
            fail(GPUM_ERROR_DEVICE_LOST, "The device is lost, and every row has been read.");
        return taken.state == Producer::State::ended ? GPUM_END : GPUM_NOT_READY;
    }
    gpum_batch view = taken.batch->view();
    view.handle = call.add<gpum_batch_handle>(taken.batch);
    view.dropped_rows = taken.dropped_rows;
    view.dropped_events = taken.dropped_events;
    out.set(view);
    return GPUM_SUCCESS;
}

template <class Handle>
void create_reader(Call& call, Handle handle, const gpum_reader_desc* desc, gpum_reader* out_reader) {
    gpum_reader& out = output(out_reader, "out_reader");
    const auto producer = call.get(handle);
    out = call.add<gpum_reader>(Reader::of(producer, optional_struct(desc, "desc").max_rows));
}

} // namespace

gpum_result gpum_session_create_reader(gpum_session session, const gpum_reader_desc* desc, gpum_reader* out_reader) {
    return guarded(__func__, [&](Call& call) { create_reader(call, session, desc, out_reader); });
}

gpum_result gpum_sampler_create_reader(gpum_sampler sampler, const gpum_reader_desc* desc, gpum_reader* out_reader) {
    return guarded(__func__, [&](Call& call) { create_reader(call, sampler, desc, out_reader); });
}

gpum_result gpum_timeline_create_reader(gpum_timeline timeline, const gpum_reader_desc* desc, gpum_reader* out_reader) {
    return guarded(__func__, [&](Call& call) { create_reader(call, timeline, desc, out_reader); });
}

gpum_result gpum_reader_destroy(gpum_reader reader) {
    return guarded(__func__, [&](Call& call) { call.remove(reader); });
}

gpum_result gpum_reader_poll(gpum_reader reader, gpum_batch* out_batch) {
    return guarded(__func__, [&](Call& call) { return take_batch(call, reader, 0, out_batch); });
}

gpum_result gpum_reader_wait(gpum_reader reader, uint64_t timeout_ns, gpum_batch* out_batch) {
    return guarded(__func__, [&](Call& call) { return take_batch(call, reader, timeout_ns, out_batch); });
}

gpum_result gpum_batch_release(gpum_batch_handle batch) {
    return guarded(__func__, [&](Call& call) { call.remove(batch)->let_go(); });
}

gpum_result gpum_batch_read_doubles(gpum_batch_handle batch, uint32_t column, double* out_values, uint32_t capacity) {
    return guarded(__func__, [&](Call& call) {
        const auto found = call.get(batch);
        required(out_values, "out_values");
        check_index("Column", column, found->columns().size());
        const gpum_storage storage = found->columns()[column].storage;
        const size_t count = std::min<size_t>(capacity, found->row_count());
        for (size_t row = 0; row < count; ++row) out_values[row] = to_double(found->value(column, row), storage);
        return count == found->row_count() ? GPUM_SUCCESS : GPUM_INCOMPLETE;
    });
}

gpum_result gpum_batch_find_row(gpum_batch_handle batch, uint64_t frame, gpum_boundary boundary, uint32_t index,
                                uint32_t* out_row) {
    return guarded(__func__, [&](Call& call) {
        uint32_t& out = *required(out_row, "out_row") = GPUM_NO_INDEX;
        out = call.get(batch)->find_row(frame, boundary, index);
    });
}

gpum_result gpum_stats_create(gpum_context context, const gpum_stats_desc* desc, gpum_stats* out_stats) {
    return guarded(__func__, [&](Call& call) {
        gpum_stats& out = output(out_stats, "out_stats");
        call.get(context);
        out = call.add<gpum_stats>(std::make_shared<Statistics>(optional_struct(desc, "desc")));
    });
}

gpum_result gpum_stats_destroy(gpum_stats stats) {
    return guarded(__func__, [&](Call& call) { call.remove(stats); });
}

gpum_result gpum_stats_add(gpum_stats stats, gpum_batch_handle batch) {
    return guarded(__func__, [&](Call& call) { call.get(stats)->add(*call.get(batch)); });
}

gpum_result gpum_stats_snapshot(gpum_stats stats, gpum_snapshot* out_snapshot) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_snapshot, "out_snapshot");
        const std::optional<gpum_snapshot> snapshot = call.get(stats)->snapshot();
        if (snapshot) out.set(*snapshot);
        return snapshot ? GPUM_SUCCESS : GPUM_NOT_READY;
    });
}

gpum_result gpum_stats_get_series(gpum_stats stats, uint32_t entry, uint32_t column, gpum_series* out_series) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_series, "out_series");
        const std::optional<gpum_series> series = call.get(stats)->series(entry, column);
        if (series) out.set(*series);
        return series ? GPUM_SUCCESS : GPUM_NOT_READY;
    });
}
