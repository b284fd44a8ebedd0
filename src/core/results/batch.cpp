#include "core/results/batch.hpp"

#include "core/base/enum_names.hpp"
#include "core/base/error.hpp"

#include <numeric>
#include <utility>

namespace gpum {

std::shared_ptr<Batch> Batch::of_events(std::shared_ptr<const Stream> stream, PathTable::View names,
                                        std::shared_ptr<const EventLog> log) {
    auto batch = std::make_shared<Batch>();
    batch->stream = std::move(stream);
    batch->path_view = names;
    batch->log = std::move(log);
    return batch;
}

void Batch::reset(std::shared_ptr<const Selection> new_selection) {
    selection = std::move(new_selection);
    completed_frames.clear();
    submit_records.clear();
    lookup_.clear();
    row_count_ = value_stride_ = 0;
    is_derived_ = false;
}

void Batch::set_value_stride(size_t stride) {
    const size_t count = selection->columns().size();
    values_.resize(std::max(values_.size(), count * stride));
    statuses_.resize(std::max(statuses_.size(), count * stride));
    for (size_t i = 1; i < count && row_count_ > 0; ++i) {
        // In the order in which no column lands on one that has yet to move.
        const size_t column = stride > value_stride_ ? count - i : i;
        std::memmove(&values_[column * stride], values(column), row_count_ * sizeof(uint64_t));
        std::memmove(&statuses_[column * stride], statuses(column), row_count_);
    }
    value_stride_ = stride;
}

size_t Batch::add_rows(size_t count) {
    const size_t needed = row_count_ + count;
    if (needed > capacity()) {
        const size_t rows = needed + (needed / 4) + 8;
        for_each_row_column([rows](auto& column) { column.resize(rows); });
    }
    if (needed > value_stride_) set_value_stride(capacity());
    return std::exchange(row_count_, needed);
}

void Batch::move_row(size_t from, size_t to) {
    for_each_row_column([=](auto& column) { column[to] = column[from]; });
    for (size_t column = 0; column < selection->columns().size(); ++column) set_value(column, to, value(column, from));
}

void Batch::derive(size_t column) {
    const gpum_boundary selected = selection->columns()[column].boundaries;
    const Formula& formula = selection->recipe(column).formula;
    size_t row = 0;
    const std::function<Formula::Operand(uint32_t)> read = [this, &row](uint32_t input) {
        const Value operand = value(input, row);
        return Formula::Operand{to_double(operand, selection->columns()[input].storage), operand.status};
    };
    for (; row < row_count_; ++row) {
        if (is_derived_ && value(column, row).status != GPUM_STATUS_NOT_IN_THIS_PASS) continue;
        const bool is_selected = (selected & boundaries[row]) != 0;
        const Value result =
            selection->is_supported(column) ? formula.evaluate(read) : Value::missing(GPUM_STATUS_UNSUPPORTED);
        set_value(column, row, is_selected ? result : Value{});
    }
}

void Batch::derive() {
    for (const uint32_t column : selection->derived_columns()) derive(column);
    is_derived_ = true;
}

void Batch::seal() {
    if (!selection) return;
    if (!is_complete_) derive();
    set_value_stride(row_count_);
}

void Batch::hold() { holders_.fetch_add(1, std::memory_order_relaxed); }

void Batch::let_go() { holders_.fetch_sub(1, std::memory_order_release); }

bool Batch::is_held() const { return holders_.load(std::memory_order_acquire) != 0; }

uint32_t Batch::find_row(uint64_t frame, gpum_boundary boundary, uint32_t index) {
    if (!std::has_single_bit(boundary) || boundary > GPUM_BOUNDARY_CALL) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "`boundary` must be frame, region, draw or call, not ", boundary, ".");
    }
    const auto key_of = [this](uint32_t row) { return std::tuple(frames[row], boundaries[row], indices[row]); };
    const std::scoped_lock lock(lookup_mutex_);
    if (lookup_.empty()) {
        lookup_.resize(row_count_);
        std::iota(lookup_.begin(), lookup_.end(), 0);
        std::ranges::sort(lookup_, {}, key_of);
    }
    const auto found = std::ranges::equal_range(lookup_, std::tuple(frame, boundary, index), {}, key_of);
    if (!found.empty()) return found.front();
    fail(GPUM_ERROR_NOT_FOUND, "This batch has no ", gpum::names::of_bit(gpum::names::boundaries, boundary), " ", index,
         " of frame ", frame, ".");
}

gpum_batch Batch::view() const {
    return {.row_count = static_cast<uint32_t>(row_count_),
            .names = names.data(),
            .frames = frames.data(),
            .submits = submits.data(),
            .queues = queues.data(),
            .ids = ids.data(),
            .parents = parents.data(),
            .paths = paths.data(),
            .boundaries = boundaries.data(),
            .indices = indices.data(),
            .tags = tags.data(),
            .start_ns = start_ns.data(),
            .end_ns = end_ns.data(),
            .flags = flags.data(),
            .column_count = static_cast<uint32_t>(columns().size()),
            .column_stride = sizeof(gpum_column),
            .columns = columns().data(),
            .values = values_.data(),
            .statuses = statuses_.data(),
            .completed_frame_count = static_cast<uint32_t>(completed_frames.size()),
            .completed_frame_stride = sizeof(gpum_frame),
            .completed_frames = completed_frames.data(),
            .path_count = path_view.count,
            .queue_count = static_cast<uint32_t>(queue_names.size()),
            .path_names = path_view.names,
            .path_parents = path_view.parents,
            .queue_names = queue_names.data(),
            .stream = &stream->view(),
            .submit_record_count = static_cast<uint32_t>(submit_records.size()),
            .submit_record_stride = sizeof(gpum_submit_record),
            .submit_records = submit_records.data(),
            .event_count = static_cast<uint32_t>(events.size()),
            .event_stride = sizeof(gpum_event),
            .events = events.data(),
            .track_count = static_cast<uint32_t>(tracks.size()),
            .track_stride = sizeof(gpum_track),
            .tracks = tracks.data()};
}

} // namespace gpum
