// The collecting side of a session: retiring submits, completing frames and closing.
#include "core/base/error.hpp"
#include "core/base/polling.hpp"
#include "core/session/session.hpp"

#include <utility>

namespace gpum {

void Session::list_candidates() {
    candidates_.clear();
    finished_.clear();
    const std::scoped_lock lock(mutex_);
    collector_.queue_names.clear();
    for (const Queue& queue : queues_) {
        collector_.queue_names.push_back(queue.name);
        const auto uncommitted = std::ranges::find(queue.in_flight, false, &Submission::is_committed);
        candidates_.insert(candidates_.end(), queue.in_flight.begin(), uncommitted);
    }
}

// Returns whether the device is lost.
bool Session::find_finished() {
    list_candidates();
    bool lost = is_device_lost();
    for (auto first = candidates_.begin(); first != candidates_.end();) {
        const auto end =
            std::find_if(first, candidates_.end(), [&](const Submission* s) { return s->queue != (*first)->queue; });
        const size_t count = collector_.count_finished({first, end}, lost);
        finished_.insert(finished_.end(), first, first + static_cast<ptrdiff_t>(count));
        first = end;
    }
    if (!lost) return false;
    // After a loss a driver may report success for work that never ran, so nothing unread is trusted.
    report_device_lost();
    finished_ = candidates_;
    for (Submission* submission : finished_) submission->outcome = GPUM_STATUS_DEVICE_LOST;
    return true;
}

void Session::retire(Submission& submission) {
    Queue& queue = queues_[submission.queue];
    queue.in_flight.erase(queue.in_flight.begin());
    for (const Execution& execution : submission.executions) release_locked(*execution.recording);
    --submission.frame->pending_submits;
    --submits_in_flight_;
    queue.submissions.give_back(submission);
}

void Session::write_finished() {
    if (finished_.empty()) return;
    collector_.write(finished_);
    const std::scoped_lock lock(mutex_);
    for (Submission* submission : finished_) retire(*submission);
}

void Session::complete_frames() {
    std::unique_lock lock(mutex_);
    for (size_t i = 0; i < frames_.size() && has_ended(*frames_[i]);) {
        Frame& frame = *frames_[i];
        if (frame.pending_submits > 0) {
            ++i;
            continue;
        }
        // Nothing else touches a frame that has ended, or inserts before one.
        lock.unlock();
        collector_.complete(frame);
        const uint64_t number = frame.number;
        const uint64_t dropped = frame.totals.dropped_scopes;
        const bool lacked_slots = frame.totals.lacked_slots;
        lock.lock();
        std::erase(frames_, &frame);
        frame.selection.reset();
        spare_frames_.give_back(frame);

        if ((dropped == 0 && !lacked_slots) || std::exchange(has_warned_of_drops_, true)) continue;
        lock.unlock();
        const std::string loss = dropped != 0 ? concat("lost ", dropped, " scopes to `max_scopes` or to errors")
                                              : "ran out of query slots, so some of its values are dropped";
        context_->log().write(GPUM_LOG_WARNING, concat("Frame ", number, " ", loss, ". Later losses are not logged."));
        lock.lock();
    }
    may_have_rows_.store(submits_in_flight_ > 0, std::memory_order_relaxed);
}

void Session::collect() {
    if (published_state_.load() == State::ended) return;
    const bool is_lost = find_finished();
    write_finished();
    complete_frames();
    collector_.publish();
    if (is_lost) published_state_.store(State::device_lost);
}

Producer::State Session::pump() {
    if (!may_have_rows_.load(std::memory_order_relaxed) && !is_device_lost()) return published_state_.load();
    // If another thread is collecting, it will publish the same rows.
    if (const std::unique_lock lock(collect_mutex_, std::try_to_lock); lock) {
        if (published_state_.load() != State::ended && backend_->obstacle() == nullptr) collect();
    }
    return published_state_.load();
}

bool Session::wait(uint64_t timeout_ns) {
    require_usable(*backend_);
    if (immediate_ != nullptr && !immediate_->has_open_scope()) submit_immediate(0);
    return drain(timeout_ns);
}

bool Session::drain(uint64_t timeout_ns) {
    std::unique_lock lock(mutex_);
    const uint64_t first_later_serial = next_serial_;
    lock.unlock();
    return poll_until(timeout_ns, [&] {
        const std::scoped_lock collecting(collect_mutex_);
        collect();
        const std::scoped_lock guard(mutex_);
        return published_state_.load() == State::device_lost || std::ranges::all_of(queues_, [&](const Queue& queue) {
                   return queue.in_flight.empty() || queue.in_flight.front()->serial >= first_later_serial;
               });
    });
}

// For a session whose driver cannot be reached.
void Session::abandon_submits() {
    list_candidates();
    finished_ = candidates_;
    for (Submission* submission : finished_) submission->outcome = GPUM_STATUS_DROPPED;
    write_finished();
}

void Session::close(uint64_t timeout_ns) {
    const char* const obstacle = backend_->obstacle();
    if (obstacle == nullptr) {
        submit_immediate(0);
        drain(timeout_ns);
    } else {
        context_->log().write(
            GPUM_LOG_WARNING,
            concat("The session's last results are dropped, and its queries left to the driver. ", obstacle));
    }
    const std::scoped_lock selecting(select_mutex_);
    const std::scoped_lock collecting(collect_mutex_);
    if (obstacle != nullptr) abandon_submits();
    std::unique_lock lock(mutex_);
    require_open();
    if (submits_in_flight_ > 0) {
        const bool all_committed = std::ranges::all_of(queues_, [](const Queue& queue) {
            return std::ranges::all_of(queue.in_flight, &Submission::is_committed);
        });
        fail(GPUM_ERROR_BUSY, "The session was not destroyed, because ", submits_in_flight_,
             " of its submits have not finished. ",
             all_committed ? "Let their work finish, then destroy it again. If Vulkan ran out of memory for a fence, "
                             "first submit any recorder to that queue."
                           : "Commit every submit that was prepared.");
    }
    is_closed_ = true;
    if (!frames_.empty()) last_ended_frame_ = frames_.back()->number;
    for (Queue& queue : queues_) queue.submissions.clear();
    recorders_.for_each([](Recorder& recorder) { recorder.release_storage(); });
    program_.reset();
    if (replay_) replay_->program.reset();
    backend_->close();
    lock.unlock();

    try {
        if (replay_ && replay_->is_in_pass) {
            collector_.complete(replay_->frame);
            replay_->merger.add(std::move(replay_->frame.own_batch));
        }
        complete_frames();
        collector_.publish();
        lock.lock();
        publish_replay();
        lock.unlock();
    } catch (const std::bad_alloc&) {
        if (lock) lock.unlock();
        context_->log().write(GPUM_LOG_WARNING, "Out of memory: the last frames have no frame row.");
    }
    published_state_.store(State::ended);
}

gpum_session_info Session::info() {
    const std::scoped_lock collecting(collect_mutex_);
    const std::scoped_lock lock(mutex_);
    require_open();
    return {.clock_state = collector_.clock().state(),
            .clock_uncertainty_ns = collector_.clock().uncertainty_ns(),
            .dropped_scopes = dropped_scopes_,
            .submits_in_flight = static_cast<uint32_t>(submits_in_flight_),
            .query_slots = backend_->slot_count() + program_->slot_count(),
            .is_device_lost = is_device_lost() ? 1U : 0U,
            .pass_count = program_->plan()->pass_count(),
            .disjoint_events = backend_->disjoint_events()};
}

} // namespace gpum
