#include "core/session/collector.hpp"

#include "core/base/error.hpp"
#include "core/platform/platform.hpp"
#include "core/session/recorder.hpp"

namespace gpum {

Collector::Collector(Backend& backend, std::shared_ptr<NameTable> names)
    : backend_(backend), paths_(std::make_shared<PathTable>(std::move(names))), clock_(backend.clock()),
      row_writer_(*paths_, registry_, clock_) {
    const Device device = backend.identity();
    const std::vector<SourceFactory> sources = backend.sources();
    stream_ =
        std::make_shared<const Stream>(gpum_stream{.kind = GPUM_STREAM_SESSION,
                                                   .process_id = platform::process_id(),
                                                   .device = device.id,
                                                   .device_name = device.name.c_str(),
                                                   .source = sources.empty() ? "" : sources.front().info.name.c_str()},
                                       paths_);
}

uint32_t Collector::reserve_scope(uint32_t parent, const Name& name) {
    const uint64_t key = uint64_t{parent} << 32U | name.number;
    if (const auto known = reserved_by_parent_and_name_.find(key); known != reserved_by_parent_and_name_.end()) {
        return known->second;
    }
    const ReservedScope above = registry_.reserved[parent];
    if (above.depth == Recorder::max_depth) {
        fail(GPUM_ERROR_INVALID_OPERATION, "Reserved scopes nest at most ", Recorder::max_depth, " deep.");
    }
    const auto number = static_cast<uint32_t>(registry_.reserved.size());
    if (number > max_reserved_scopes) {
        fail(GPUM_ERROR_OUT_OF_MEMORY, "A session holds at most ", max_reserved_scopes, " reserved scopes.");
    }
    registry_.reserved.push_back(
        {name.text.c_str(), paths_->child(above.path, name.number).path, parent, above.depth + 1});
    reserved_by_parent_and_name_.emplace(key, number);
    return number;
}

// Whether the submit's results are now as good as they will get.
bool Collector::read_results(Submission& submission, bool& device_lost) {
    constexpr uint32_t min_attempts = 16;
    constexpr int64_t patience_ns = 1'000'000'000;
    const int64_t now = platform::monotonic_ns();
    if (submission.read_attempts++ == 0) submission.first_read_ns = now;
    submission.window.finished_ns = now;
    if (!submission.has_run) return true;

    const Readout readout = submission.read();
    // A result may trail its fence. Until it comes, its bits are not a value.
    const bool is_overdue = submission.read_attempts >= min_attempts && now - submission.first_read_ns >= patience_ns;
    switch (readout) {
    case Readout::complete: break;
    case Readout::pending:
        if (!is_overdue) return false;
        break;
    case Readout::some_unavailable:
        if (!is_overdue) return false;
        submission.outcome = GPUM_STATUS_DROPPED;
        break;
    case Readout::failed: submission.outcome = GPUM_STATUS_DROPPED; break;
    case Readout::lost: device_lost = true; return false;
    }
    const Recording& first = *submission.executions.front().recording;
    if (!first.traits.runs_at_once) return true;
    // zink can signal a fence before the work that it follows has run.
    submission.window.finished_ns = platform::monotonic_ns();
    if (backend_.poll_disjoint() != first.disjoint_events) submission.time_outcome = GPUM_STATUS_DISJOINT;
    return true;
}

size_t Collector::count_finished(std::span<Submission* const> queue, bool& device_lost) {
    size_t finished = 0;
    for (size_t i = 0; i < queue.size() && !device_lost; ++i) {
        const Submission::Progress progress = queue[i]->poll();
        device_lost = progress == Submission::Progress::lost;
        if (progress == Submission::Progress::unknown) {
            queue[i]->outcome = GPUM_STATUS_DROPPED;
            continue;
        }
        // One that never ran says nothing about those before it.
        if (!queue[i]->has_run && finished != i) continue;
        if (progress != Submission::Progress::finished || !read_results(*queue[i], device_lost)) break;
        finished = i + 1;
    }
    return finished;
}

Batch& Collector::batch_for(const Frame& frame, size_t expected_rows) {
    if (frame.own_batch) return *frame.own_batch;
    if (batch_ && batch_->selection != frame.selection) {
        publish();
        batch_.reset();
    }
    if (!batch_) batch_ = publisher_.empty_batch(frame.selection, expected_rows);
    return *batch_;
}

void Collector::write(std::span<Submission* const> finished) {
    size_t remaining_rows = 0;
    for (const Submission* submission : finished) remaining_rows += submission->scope_count;
    if (const auto measured = std::ranges::find(finished, GPUM_STATUS_VALID, &Submission::outcome);
        measured != finished.end()) {
        clock_.refresh((*measured)->window.finished_ns, [this] { return backend_.read_clocks(); });
    }

    for (const Submission* submission : finished) {
        if (!submission->has_run || submission->frame->number == GPUM_NO_FRAME) continue;
        FrameTotals& totals = submission->frame->totals;
        for (const Execution& execution : submission->executions) {
            totals.dropped_scopes += execution.recording->dropped_scopes;
            totals.skipped_scopes += execution.recording->skipped_scopes;
            totals.lacked_slots = totals.lacked_slots || execution.recording->timestamps.is_exhausted() ||
                                  std::ranges::any_of(execution.recording->lanes, &SlotLane::is_exhausted);
        }
        if (submission->executions.front().recording->plan->whole == 0 && submission->scope_count == 0 &&
            submission->word_count == 0)
            continue;
        std::optional<size_t> rows_before;
        try {
            Batch& batch = batch_for(*submission->frame, remaining_rows);
            rows_before = batch.row_count();
            batch.submit_records.push_back(
                {submission->number, submission->window.submitted_ns, submission->thread_id, submission->queue});
            row_writer_.write(*submission, batch);
        } catch (const std::bad_alloc&) {
            if (rows_before) batch_for(*submission->frame, 0).truncate(*rows_before);
            totals.dropped_scopes += submission->scope_count;
        }
        remaining_rows -= submission->scope_count;
    }
}

void Collector::complete(Frame& frame) {
    frame.totals.complete(frame.number, frame.pass, frame.rows_per_boundary[boundary_number(GPUM_BOUNDARY_REGION)],
                          registry_, batch_for(frame, 1));
    if (frame.own_batch) label(*frame.own_batch);
}

void Collector::label(Batch& batch) const {
    batch.queue_names = queue_names;
    batch.stream = stream_;
    batch.path_view = paths_->view();
}

void Collector::publish(const std::shared_ptr<Batch>& batch) {
    label(*batch);
    publisher_.publish(batch);
}

void Collector::publish() {
    if (!batch_) return;
    // Submits whose scopes have no rows wait for their frame's, unless it never ends.
    constexpr size_t max_waiting_submits = 4096;
    const size_t submits = batch_->submit_records.size();
    if (batch_->row_count() == 0 && submits > 0 && submits < max_waiting_submits) return;
    if (batch_->row_count() > 0) publish(batch_);
    batch_.reset();
}

} // namespace gpum
