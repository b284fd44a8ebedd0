#include "support/rows.hpp"

#include "support/catch.hpp"

#include <algorithm>

namespace {

std::string path_text(const gpum_batch& batch, uint32_t path) {
    const uint32_t parent = batch.path_parents[path];
    return (parent == GPUM_NO_INDEX ? "" : path_text(batch, parent) + "/") + batch.path_names[path];
}

Row copy_row(const gpumetrics::Batch& batch, uint32_t i) {
    Row row{.name = batch->names[i],
            .path = path_text(*batch, batch->paths[i]),
            .queue = batch->queues[i] == GPUM_NO_INDEX ? "" : batch->queue_names[batch->queues[i]],
            .frame = batch->frames[i],
            .submit = batch->submits[i],
            .id = batch->ids[i],
            .parent = batch->parents[i],
            .tag = batch->tags[i],
            .path_id = batch->paths[i],
            .index = batch->indices[i],
            .boundary = batch->boundaries[i],
            .flags = batch->flags[i],
            .start_ns = batch->start_ns[i],
            .end_ns = batch->end_ns[i]};
    for (uint32_t column = 0; column < batch->column_count; ++column) {
        const uint64_t bits = batch.bits(column, i);
        const gpum_status status = batch.status(column, i);
        const bool is_right =
            status == GPUM_STATUS_PARTIAL ? bits != 0 : (status == GPUM_STATUS_VALID) == (bits != GPUM_NO_VALUE);
        if (!is_right)
            FAIL_CHECK(row.path << " has the bits " << bits << " with the status " << gpum_status_string(status));
        row.cells[gpumetrics::column_of(*batch, column).name] = {bits, status};
        row.storages[gpumetrics::column_of(*batch, column).name] = gpumetrics::column_of(*batch, column).storage;
    }
    return row;
}

} // namespace

uint64_t Row::value(const std::string& column) const {
    if (status(column) != "valid") FAIL_CHECK(column << " of " << path << " is " << status(column));
    return bits(column);
}

gpum_result Rows::take_from(gpum_reader reader) {
    while (true) {
        auto view = gpumetrics::sized<gpum_batch>();
        const gpum_result result = gpum_reader_poll(reader, &view);
        dropped_rows = view.dropped_rows;
        if (result != GPUM_SUCCESS) return result;
        const gpumetrics::Batch batch(view);
        for (uint32_t i = 0; i < batch->row_count; ++i) all.push_back(copy_row(batch, i));
        for (uint32_t i = 0; i < batch->completed_frame_count; ++i) frames.push_back(batch.completed_frame(i));
    }
}

std::vector<Row> Rows::named(const std::string& name) const {
    std::vector<Row> found;
    std::ranges::copy_if(all, std::back_inserter(found), [&](const Row& row) { return row.name == name; });
    return found;
}

Row Rows::only(const std::string& name) const {
    const std::vector<Row> found = named(name);
    INFO("rows named " << name);
    REQUIRE(found.size() == 1);
    return found.front();
}
