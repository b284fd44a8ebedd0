// The recording and submitting side of a session. See also session_passes.cpp and session_collect.cpp.
#include "core/session/session.hpp"

#include "core/base/error.hpp"
#include "core/platform/platform.hpp"
#include "core/platform/thread.hpp"

namespace gpum {

namespace {

bool reruns_unread_slots(const Recording* recording) {
    return recording->is_ended &&
           ((recording->traits.is_reusable && recording->plan->single_view != 0) ||
            std::ranges::any_of(recording->secondaries, reruns_unread_slots, &Recording::Secondary::recording));
}

} // namespace

SessionLimits::SessionLimits(uint32_t max_scopes) {
    if (max_scopes > largest_max_scopes)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`max_scopes` is above ", largest_max_scopes, ".");
    scope_blocks = ((max_scopes != 0 ? max_scopes : default_max_scopes) + ScopeBlock::size - 1) / ScopeBlock::size;
    // A plain scope takes two slots; views and declared passes take more.
    slot_blocks = std::max(4 * scope_blocks, 64U);
}

Session::Session(std::shared_ptr<Context> context, std::unique_ptr<Backend> backend, const char* metrics,
                 gpum_pass_mode mode, SessionLimits limits)
    : context_(std::move(context)), backend_(std::move(backend)), mode_(mode), slot_blocks_(limits.slot_blocks),
      supplies_{*this,
                *backend_,
                *context_->names(),
                BlockPool<ScopeBlock>(limits.scope_blocks),
                make_id(IdType::reserved_scope, next_stamp(), 0),
                wake},
      catalog_(context_, backend_->sources()), collector_(*backend_, context_->names()) {
    select(metrics);
}

void Session::require_open() const {
    if (is_closed_) fail(GPUM_ERROR_INVALID_OPERATION, "The session has been destroyed.");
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
        const Name& name = supplies_.names.intern(concat("queue ", queues_.size()));
        queues_.push_back({.handle = handle, .family = family, .name = name.text.c_str()});
        return static_cast<uint32_t>(queues_.size() - 1);
    }
    if (known->family != family) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The queue ", in_quotes(known->name), " is of family ", known->family,
             ", not ", family, ". Check `queue_family`.");
    }
    return static_cast<uint32_t>(known - queues_.begin());
}

void Session::name_queue(const void* handle, uint32_t family, const char* name) {
    const Name& interned = supplies_.names.intern(name);
    const std::scoped_lock lock(mutex_);
    queues_[queue_index(handle, family)].name = interned.text.c_str();
}

Recorder& Session::take_recorder() {
    require_open();
    Recorder& recorder = recorders_.take([this] { return std::make_unique<Recorder>(supplies_); });
    recorder.holders = 1;
    return recorder;
}

// Unlocks `lock`.
void Session::start(Recorder& recorder, std::unique_lock<BriefMutex>& lock) {
    std::shared_ptr<const QueryPlan> queries = is_in_pass()
                                                   ? replay_->program->queries(replay_->frame.pass, recorder.traits)
                                                   : program_->queries(pass_, recorder.traits);
    const bool paused = is_paused_;
    // A program that counts in some of its recorders knows how to.
    if (recorder.traits.counts && advice_given_.empty()) advice_given_.push_back(QueryPlan::does_not_count);
    const bool advises = queries->advice != nullptr && !std::ranges::contains(advice_given_, queries->advice);
    if (advises) advice_given_.push_back(queries->advice);
    lock.unlock();
    if (advises) {
        context_->log().write(GPUM_LOG_WARNING, concat("A recorder will not measure ",
                                                       in_quotes(queries->unmeasured->uri), ". ", queries->advice));
    }
    recorder.start(std::move(queries), paused);
    if (recorder.skipped_lanes != 0) has_skipped_lane_.store(true);
}

Recorder& Session::begin_recorder(const RecorderTraits& traits) {
    std::unique_lock lock(mutex_);
    Recorder& recorder = take_recorder();
    try {
        recorder.reset(traits);
        start(recorder, lock);
    } catch (...) {
        if (!lock) lock.lock();
        release_locked(recorder);
        throw;
    }
    return recorder;
}

Recorder& Session::make_immediate_recorder(const RecorderTraits& traits) {
    const std::scoped_lock lock(mutex_);
    immediate_ = &take_recorder();
    immediate_->reset(traits);
    return *immediate_;
}

void Session::require_deferred(const Recorder& recorder) const {
    if (&recorder != immediate_) return;
    fail(GPUM_ERROR_INVALID_OPERATION,
         "This recorder lasts as long as its session, and gpum_session_end_frame submits it.");
}

void Session::wake(Recorder& idle) {
    Session& session = idle.session();
    require_usable(*session.backend_);
    std::unique_lock lock(session.mutex_);
    session.immediate_selection_ = session.program_->selection();
    session.immediate_pass_ = session.pass_;
    session.start(idle, lock);
}

std::string Session::submit_immediate(uint64_t frame_number) {
    if (immediate_ == nullptr ||
        (immediate_->is_idle() && immediate_->dropped_scopes + immediate_->skipped_scopes == 0))
        return {};
    if (immediate_->is_idle()) wake(*immediate_);
    std::unique_lock lock(mutex_);
    Recorder& recorded = take_recorder();
    lock.unlock();
    const auto let_go = [this](Recording* held) { release(*held); };
    const std::unique_ptr<Recording, decltype(let_go)> held(&recorded, let_go);
    std::string problem = immediate_->hand_over(recorded);
    Recording* const primary = &recorded;
    Submission& submission = prepare(this, {&primary, 1}, frame_number);
    submission.follow_work();
    commit(submission, true);
    lock.lock();
    immediate_selection_.reset();
    lock.unlock();
    return problem;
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
    frame.selection = immediate_selection_ ? immediate_selection_ : program_->selection();
    frame.pass = immediate_selection_ ? immediate_pass_ : pass_;
    frame.rows_per_boundary = {};
    frame.totals.reset(frame.selection->columns().size());
    frames_.insert(position, &frame);
    // A program that numbers its frames and never ends them must not grow without bound.
    if (frames_.size() > SessionLimits::max_open_frames) {
        const uint64_t oldest = frames_[frames_.size() - SessionLimits::max_open_frames - 1]->number;
        last_ended_frame_ = std::max(last_ended_frame_.value_or(0), oldest);
    }
    return frame;
}

void Session::check_is_open(uint64_t frame_number, gpum_result code) const {
    if (frame_number == UINT64_MAX) fail(GPUM_ERROR_INVALID_PARAMETER, "Frame numbers end below ", UINT64_MAX, ".");
    if (last_ended_frame_ && frame_number <= *last_ended_frame_) {
        fail(code, "Frame ", frame_number, " has already ended. The next frame is ", *last_ended_frame_ + 1, ".");
    }
}

Frame& Session::frame_for_submit(uint64_t number) {
    if (number == GPUM_NO_FRAME) return no_frame_;
    if (is_in_pass()) {
        if (number == 0 || number == replay_->frame.number) return replay_->frame;
        fail(GPUM_ERROR_INVALID_PARAMETER, "Frame ", replay_->frame.number, " is being replayed, not frame ", number,
             ".");
    }
    if (last_ended_frame_ && number == 0) number = *last_ended_frame_ + 1;
    check_is_open(number, GPUM_ERROR_INVALID_PARAMETER);
    return frame_numbered(number);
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
        if (pinned == GPUM_NO_INDEX || pinned == queue) continue;
        for (const Submission* earlier : queues_[pinned].in_flight) {
            if (!std::ranges::contains(earlier->executions, execution.recording, &Execution::recording)) continue;
            fail(GPUM_ERROR_BUSY, "A recorder's last submit, to ", in_quotes(queues_[pinned].name),
                 ", has not given its results. Call gpum_session_wait before it moves to another queue.");
        }
    }
}

void Session::assign_parts(Submission& submission, LateParts late) const {
    const std::span<const Execution> executions = submission.executions;
    // Parts mostly come in the order of their recorders, so each search starts where the last ended.
    size_t position = 0;
    for (size_t i = 0; i < late.parts.size(); ++i) {
        std::optional<uint32_t> index;
        for (size_t tried = 0; !index && tried < executions.size(); ++tried) {
            if (tried != 0) position = (position + 1) % executions.size();
            const auto& recorder = static_cast<const Recorder&>(*executions[position].recording);
            if (!recorder.traits.is_secondary) index = recorder.find_hidden(late.parts[i].id);
        }
        if (!index) fail(GPUM_ERROR_INVALID_PARAMETER, "Part ", i, " is not a scope of any of `recorders`.");
        if (*index == GPUM_NO_INDEX) continue;
        submission.parts.push_back(
            {executions[position].first_scope + *index, supplies_.reserved_number(late.wholes[i].id)});
    }
    std::ranges::sort(submission.parts, {}, &Submission::Part::scope);
}

Submission& Session::prepare(const void* queue_handle, std::span<Recording* const> primaries, uint64_t frame_number,
                             LateParts late) {
    constexpr size_t backlog_worth_collecting = 32;
    // The results of its last run are taken if they are ready, and must not be read while this one resets them.
    std::unique_lock collecting(collect_mutex_, std::defer_lock);
    if (std::ranges::any_of(primaries, reruns_unread_slots)) {
        collecting.lock();
        collect();
    }
    std::unique_lock lock(mutex_);
    if (submits_in_flight_ >= backlog_worth_collecting && !collecting) {
        lock.unlock();
        pump();
        lock.lock();
    }
    require_open();
    if (submits_in_flight_ == SessionLimits::max_submits_in_flight) {
        fail(GPUM_ERROR_BUSY, submits_in_flight_, " submits have not finished. Wait for some before submitting more.");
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
        assign_parts(submission, late);
        submission.lay_out_slots(is_in_pass() && mode_ == GPUM_PASSES_RESUBMIT ? replay_->frame.pass : GPUM_NO_INDEX);
        submission.frame = &frame_for_submit(frame_number);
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
    submission.thread_id = platform::thread_id();
    lock.unlock();
    if (collecting) collecting.unlock();

    submission.window.submitted_ns = primaries.front()->traits.runs_at_once
                                         ? std::ranges::min(primaries, {}, &Recording::started_ns)->started_ns
                                         : platform::monotonic_ns();
    // A lost or unfenced submit is never read, and must not keep the end of this object's last use.
    submission.window.finished_ns = submission.window.submitted_ns;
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
    may_have_rows_.store(true, std::memory_order_relaxed);
    submission.has_run = has_run;
    for (const Execution& execution : submission.executions) {
        execution.recording->is_prepared = false;
        // Only one queue's order keeps a later use of its slots behind this one.
        if (has_run || submission.has_sent_resets) execution.recording->pinned_queue = submission.queue;
    }
    if (!has_run) return;
    submission.count_pass();
    if (submission.frame == &no_frame_) return;
    submission.number = submits_run_++;
    std::array<uint32_t, 4>& rows = submission.frame->rows_per_boundary;
    submission.first_indices = rows;
    for (const Execution& execution : submission.executions) {
        for (size_t i = 0; i < rows.size(); ++i) rows[i] += execution.recording->rows_per_boundary[i];
        dropped_scopes_ += execution.recording->dropped_scopes;
    }
}

void Session::end_frame(uint64_t frame_number) {
    require_usable(*backend_);
    std::unique_lock lock(mutex_);
    require_open();
    if (is_in_pass())
        fail(GPUM_ERROR_INVALID_OPERATION, "A pass is open, and its frame needs no end. Call gpum_session_end_pass.");
    if (frame_number == GPUM_NO_FRAME) {
        lock.unlock();
        submit_immediate(frame_number);
        return;
    }
    check_is_open(frame_number, GPUM_ERROR_INVALID_OPERATION);
    std::string problem;
    if (immediate_ != nullptr) {
        lock.unlock();
        problem = submit_immediate(frame_number);
        lock.lock();
    }
    frame_numbered(frame_number);
    last_ended_frame_ = frame_number;
    may_have_rows_.store(true, std::memory_order_relaxed);
    if (mode_ == GPUM_PASSES_ROTATE && !has_skipped_lane_.exchange(false))
        pass_ = (pass_ + 1) % program_->plan()->pass_count();
    lock.unlock();
    pump();
    if (!problem.empty()) fail(GPUM_ERROR_INVALID_OPERATION, "The frame ended ", problem);
}

} // namespace gpum
