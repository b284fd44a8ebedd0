// The recording and submitting side of a session. Collection is in session_collect.cpp.
#include "core/session/session.hpp"

#include "core/base/error.hpp"
#include "core/platform/platform.hpp"

namespace gpum {

SessionLimits::SessionLimits(uint32_t max_scopes) {
    if (max_scopes > largest_max_scopes)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`max_scopes` is above ", largest_max_scopes, ".");
    scope_blocks = ((max_scopes != 0 ? max_scopes : default_max_scopes) + ScopeBlock::size - 1) / ScopeBlock::size;
    // A plain scope takes two slots; views and declared passes take more.
    slot_blocks = std::max(4 * scope_blocks, 64U);
}

Session::Session(std::shared_ptr<Context> context, std::shared_ptr<IMetricsSource> source,
                 std::unique_ptr<Backend> backend, const char* metrics, SessionLimits limits)
    : context_(std::move(context)), backend_(std::move(backend)),
      supplies_{*this, *backend_, *context_->names(), BlockPool<ScopeBlock>(limits.scope_blocks),
                make_id(IdType::reserved_scope, next_stamp(), 0)},
      collector_(*backend_, context_->names()), source_(std::move(source)) {
    select(metrics);
}

void Session::require_open() const {
    if (is_closed_) fail(GPUM_ERROR_INVALID_OPERATION, "The session has been destroyed.");
}

void Session::select(std::string_view metrics) {
    std::unique_lock lock(mutex_);
    const auto selection = selection_ = std::make_shared<const Selection>(source_, metrics);
    lock.unlock();
    for (const gpum_column& column : selection->columns()) {
        if (*column.unsupported_reason == '\0') continue;
        context_->log().write(GPUM_LOG_WARNING,
                              concat(quoted(column.name), " will be unsupported. ", column.unsupported_reason));
    }
}

void Session::set_paused(bool paused) {
    const std::scoped_lock lock(mutex_);
    is_paused_ = paused;
}

uint64_t Session::reserve_scope(uint64_t parent_id, const char* name) {
    const uint32_t parent = parent_id != 0 ? supplies_.reserved_number(parent_id) : 0;
    const Name& interned = supplies_.names.intern(name);
    const std::scoped_lock lock(collect_mutex_);
    const uint32_t number = collector_.reserve_scope(parent, interned);
    supplies_.reserved_count.store(std::max(supplies_.reserved_count.load(), number + 1));
    return supplies_.first_reserved_id + number;
}

uint32_t Session::queue_index(const void* handle, uint32_t family) {
    const auto known = std::ranges::find(queues_, handle, &Queue::handle);
    if (known == queues_.end()) {
        if (queues_.size() == SessionLimits::max_queues) {
            fail(GPUM_ERROR_OUT_OF_MEMORY, "A session follows at most ", SessionLimits::max_queues, " queues.");
        }
        const Name& name = supplies_.names.intern(concat("queue ", queues_.size()).c_str());
        queues_.push_back({.handle = handle, .family = family, .name = name.text.c_str()});
        return static_cast<uint32_t>(queues_.size() - 1);
    }
    if (known->family != family) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The queue ", quoted(known->name), " is of family ", known->family, ", not ",
             family, ". Check `queue_family`.");
    }
    return static_cast<uint32_t>(known - queues_.begin());
}

void Session::name_queue(const void* handle, uint32_t family, const char* name) {
    const Name& interned = supplies_.names.intern(name);
    const std::scoped_lock lock(mutex_);
    queues_[queue_index(handle, family)].name = interned.text.c_str();
}

Recorder& Session::begin_recorder(const RecorderTraits& traits) {
    std::unique_lock lock(mutex_);
    require_open();
    const QueryPlan& plan = backend_->plan(*selection_, traits);
    Recorder& recorder = recorders_.take([this] { return std::make_unique<Recorder>(supplies_); });
    recorder.holders = 1;
    const bool paused = is_paused_;
    lock.unlock();
    try {
        recorder.start(plan, traits, paused);
    } catch (...) {
        release(recorder);
        throw;
    }
    return recorder;
}

void Session::release_locked(Recording& recording) {
    if (--recording.holders > 0) return;
    for (const Recording::Secondary& secondary : recording.secondaries) release_locked(*secondary.recording);
    auto& recorder = static_cast<Recorder&>(recording);
    recorder.release_storage();
    recorders_.give_back(recorder);
}

void Session::release(Recording& recording) {
    const std::scoped_lock lock(mutex_);
    release_locked(recording);
}

void Session::add_secondary(Recorder& primary, Recorder& secondary) {
    if (&secondary.session() != this) fail(GPUM_ERROR_INVALID_PARAMETER, "A secondary belongs to another session.");
    if (!secondary.traits.is_secondary) fail(GPUM_ERROR_INVALID_PARAMETER, "A recorder was not begun as a secondary.");
    if (!secondary.is_ended) fail(GPUM_ERROR_INVALID_OPERATION, "A secondary has not ended. Call gpum_recorder_end.");
    if (secondary.traits.family != primary.traits.family) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "A secondary is of family ", secondary.traits.family,
             " and its primary of family ", primary.traits.family, ".");
    }
    if (primary.traits.is_reusable && !secondary.traits.is_reusable) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "A reusable recorder needs reusable secondaries.");
    }
    if (primary.traits.is_secondary && !secondary.secondaries.empty()) {
        fail(GPUM_ERROR_UNSUPPORTED, "Secondaries with recorders nest at most two deep.");
    }
    primary.secondaries.push_back({&secondary, primary.innermost_scope()});
    const std::scoped_lock lock(mutex_);
    ++secondary.holders;
}

Frame& Session::frame_numbered(uint64_t number) {
    const auto position = std::ranges::lower_bound(frames_, number, {}, &Frame::number);
    if (position != frames_.end() && (*position)->number == number) return **position;
    Frame& frame = spare_frames_.take([] { return std::make_unique<Frame>(); });
    frame.number = number;
    frame.selection = selection_;
    frame.rows_per_boundary = {};
    frame.totals.reset(selection_->columns().size());
    frames_.insert(position, &frame);
    // A program that numbers its frames and never ends them must not grow without bound.
    if (frames_.size() > SessionLimits::max_open_frames) {
        const uint64_t oldest = frames_[frames_.size() - SessionLimits::max_open_frames - 1]->number;
        last_ended_frame_ = std::max(last_ended_frame_.value_or(0), oldest);
    }
    return frame;
}

void Session::check_primaries(std::span<Recording* const> primaries) const {
    const uint32_t family = primaries.front()->traits.family;
    for (const Recording* primary : primaries) {
        if (&static_cast<const Recorder*>(primary)->session() != this) {
            fail(GPUM_ERROR_INVALID_PARAMETER, "A recorder belongs to another session.");
        }
        if (!primary->is_ended) fail(GPUM_ERROR_INVALID_OPERATION, "A recorder has not ended. Call gpum_recorder_end.");
        if (primary->traits.is_secondary) {
            fail(GPUM_ERROR_INVALID_PARAMETER,
                 "A submit names primaries only. Declare a secondary where it is executed.");
        }
        if (primary->traits.family != family) {
            fail(GPUM_ERROR_INVALID_PARAMETER, "One submit has recorders of families ", family, " and ",
                 primary->traits.family, ".");
        }
    }
}

void Session::check_executions(const Submission& submission, uint32_t queue) const {
    for (const Execution& execution : submission.executions) {
        if (execution.recording->is_prepared) {
            fail(GPUM_ERROR_INVALID_OPERATION,
                 "A recorder is in a submit that was prepared and not committed. Commit that first.");
        }
        const uint32_t pinned = execution.recording->pinned_queue;
        if (pinned != GPUM_NO_INDEX && pinned != queue) {
            fail(GPUM_ERROR_INVALID_OPERATION, "A recorder stays on its first queue, ", quoted(queues_[pinned].name),
                 ".");
        }
    }
}

Submission& Session::prepare(const void* queue_handle, std::span<Recording* const> primaries, uint64_t frame_number) {
    constexpr size_t backlog_worth_collecting = 32;
    std::unique_lock lock(mutex_);
    if (submits_in_flight_ >= backlog_worth_collecting) {
        lock.unlock();
        pump();
        lock.lock();
    }
    require_open();
    if (submits_in_flight_ == SessionLimits::max_submits_in_flight) {
        fail(GPUM_ERROR_BUSY, submits_in_flight_, " submits have not finished. Wait for some before submitting more.");
    }
    if (last_ended_frame_ && frame_number == 0) frame_number = *last_ended_frame_ + 1;
    if (last_ended_frame_ && frame_number <= *last_ended_frame_) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "Frame ", frame_number, " has ended. The next frame is ",
             *last_ended_frame_ + 1, ".");
    }

    check_primaries(primaries);
    const uint32_t index = queue_index(queue_handle, primaries.front()->traits.family);
    Queue& queue = queues_[index];
    Submission& submission = queue.submissions.take([&] { return backend_->make_submission(queue.family); });
    bool has_repeat = false;
    try {
        submission.serial = next_serial_++;
        has_repeat = submission.lay_out(primaries, submission.serial);
        check_executions(submission, index);
        submission.frame = &frame_numbered(frame_number);
        queue.in_flight.push_back(&submission);
    } catch (...) {
        queue.submissions.give_back(submission);
        throw;
    }

    for (const Execution& execution : submission.executions) {
        ++execution.recording->holders;
        execution.recording->is_prepared = true;
    }
    ++submission.frame->pending_submits;
    ++submits_in_flight_;
    submission.queue = index;
    lock.unlock();

    submission.window.submitted_ns = platform::monotonic_ns();
    if (has_repeat) {
        context_->log().write(GPUM_LOG_WARNING,
                              "A secondary runs more than once in one submit, so its queries overwrite "
                              "each other and its values are dropped. Record it once for each run.");
    }
    return submission;
}

void Session::commit(Submission& submission, bool has_run) {
    const std::scoped_lock lock(mutex_);
    submission.is_committed = true;
    submission.has_run = has_run;
    for (const Execution& execution : submission.executions) {
        execution.recording->is_prepared = false;
        // Only one queue's order keeps a later use of its slots behind this one.
        if (has_run || submission.has_sent_resets) execution.recording->pinned_queue = submission.queue;
    }
    if (!has_run) return;
    submission.number = submits_run_++;
    std::array<uint32_t, 4>& rows = submission.frame->rows_per_boundary;
    submission.first_indices = rows;
    for (const Execution& execution : submission.executions) {
        for (size_t i = 0; i < rows.size(); ++i) rows[i] += execution.recording->rows_per_boundary[i];
        dropped_scopes_ += execution.recording->dropped_scopes;
    }
}

void Session::end_frame(uint64_t frame_number) {
    {
        const std::scoped_lock lock(mutex_);
        require_open();
        if (frame_number == UINT64_MAX) fail(GPUM_ERROR_INVALID_PARAMETER, "Frame numbers end below ", UINT64_MAX, ".");
        if (last_ended_frame_ && frame_number <= *last_ended_frame_) {
            fail(GPUM_ERROR_INVALID_OPERATION, "Frame ", frame_number, " has already ended. The next frame is ",
                 *last_ended_frame_ + 1, ".");
        }
        frame_numbered(frame_number);
        last_ended_frame_ = frame_number;
    }
    pump();
}

} // namespace gpum
