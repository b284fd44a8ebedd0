// A session's selection, and the passes of a replay.
#include "core/base/error.hpp"
#include "core/session/session.hpp"

namespace gpum {

void Session::select(std::string_view metrics) {
    require_usable(*backend_);
    const std::scoped_lock selecting(select_mutex_);
    auto program = std::make_shared<Program>(catalog_.plan(metrics, mode_), *backend_, slot_blocks_);
    const std::shared_ptr<const Selection> selection = program->selection();
    {
        const std::scoped_lock lock(mutex_);
        require_open();
        program_.swap(program);
        pass_ = 0;
    }
    for (const std::string& warning : selection->warnings()) context_->log().write(GPUM_LOG_WARNING, warning);
}

std::shared_ptr<const Plan> Session::plan() {
    const std::scoped_lock lock(mutex_);
    require_open();
    return program_->plan();
}

// Needs `mutex_`.
void Session::check_pass(uint64_t frame_number, uint32_t pass) {
    require_open();
    if (mode_ == GPUM_PASSES_ROTATE) {
        fail(GPUM_ERROR_INVALID_OPERATION,
             "This session's passes rotate with its frames. Set `pass_mode` to replay them.");
    }
    if (replay_ && replay_->is_in_pass) {
        fail(GPUM_ERROR_INVALID_OPERATION, "Pass ", replay_->frame.pass, " has not ended. Call gpum_session_end_pass.");
    }
    if (immediate_ != nullptr && (!immediate_->is_idle() || immediate_->has_open_scope())) {
        fail(GPUM_ERROR_INVALID_OPERATION, "The recorder has scopes from outside the pass. End their frame first.");
    }
    if (pass == 0) {
        check_is_open(frame_number, GPUM_ERROR_INVALID_PARAMETER);
        if (!std::ranges::contains(frames_, frame_number, &Frame::number)) return;
        fail(GPUM_ERROR_INVALID_PARAMETER, "Frame ", frame_number,
             " has submits from outside the passes. Replay a later one.");
    }
    check_index("Pass", pass, (replay_ ? replay_->program : program_)->plan()->pass_count());
    if (!replay_) fail(GPUM_ERROR_INVALID_OPERATION, "A replay starts with pass 0, not ", pass, ".");
    if (pass != replay_->merger.passes_added() || frame_number != replay_->frame.number) {
        fail(GPUM_ERROR_INVALID_OPERATION, "Pass ", replay_->merger.passes_added(), " of frame ", replay_->frame.number,
             " comes next.");
    }
}

void Session::begin_pass(uint64_t frame_number, uint32_t pass) {
    require_usable(*backend_);
    const std::scoped_lock collecting(collect_mutex_);
    // Earlier frames come first, and may hold counters that this pass needs.
    collect();
    const std::scoped_lock lock(mutex_);
    check_pass(frame_number, pass);
    auto rows = std::make_shared<Batch>();
    if (pass == 0) {
        auto replay = std::make_unique<Replay>(Replay{program_, ReplayMerger(program_->plan())});
        publish_replay();
        replay_ = std::move(replay);
        last_ended_frame_ = frame_number;
        may_have_rows_.store(true, std::memory_order_relaxed);
    }
    Frame& frame = replay_->frame;
    frame.number = frame_number;
    frame.pass = pass;
    frame.selection = replay_->program->selection();
    frame.rows_per_boundary = {};
    frame.totals.reset(frame.selection->columns().size());
    rows->reset(frame.selection);
    frame.own_batch = std::move(rows);
    replay_->takes_submits = replay_->is_in_pass = true;
}

// Needs both locks. Values of passes that never came stay "not in this pass".
void Session::publish_replay() {
    const std::unique_ptr<Replay> replay = std::move(replay_);
    if (replay && replay->merger.merged()) collector_.publish(replay->merger.merged());
}

gpum_result Session::end_pass(uint64_t timeout_ns) {
    const auto require_pass = [this] {
        if (!replay_ || !replay_->is_in_pass)
            fail(GPUM_ERROR_INVALID_OPERATION, "No pass has begun. Call gpum_session_begin_pass.");
    };
    require_usable(*backend_);
    std::unique_lock lock(mutex_);
    require_pass();
    const bool takes_submits = replay_->takes_submits;
    lock.unlock();
    const std::string problem = takes_submits ? submit_immediate(0) : "";
    if (!problem.empty()) context_->log().write(GPUM_LOG_WARNING, concat("The pass ended ", problem));
    lock.lock();
    require_pass();
    replay_->takes_submits = false;
    lock.unlock();

    drain(timeout_ns);
    const std::scoped_lock collecting(collect_mutex_);
    lock.lock();
    require_pass();
    if (replay_->frame.pending_submits > 0) return GPUM_NOT_READY;
    lock.unlock();
    collector_.complete(replay_->frame);
    const std::string difference = replay_->merger.add(std::move(replay_->frame.own_batch));
    if (!difference.empty()) context_->log().write(GPUM_LOG_WARNING, difference);

    lock.lock();
    replay_->is_in_pass = false;
    if (replay_->merger.passes_added() < replay_->program->plan()->pass_count() && !is_device_lost())
        return GPUM_SUCCESS;
    const bool matches = replay_->merger.merged()->completed_frames.front().mismatched_scopes == 0;
    publish_replay();
    if (is_device_lost()) fail(GPUM_ERROR_DEVICE_LOST, "The device is lost. Destroy the session, then the device.");
    return matches ? GPUM_SUCCESS : GPUM_INCOMPLETE;
}

} // namespace gpum
