#include "guest/frames.hpp"

#include <bit>

namespace guest {

void Frames::note_window() { has_window_ = process_.has_window = true; }

void Frames::note_work() {
    has_work_ = true;
    if (is_capturing() && !std::exchange(is_in_capture_, true)) process_.capture(session_, device_);
}

bool Frames::is_ended_by(Cue cue) {
    // A program that has drawn this much and shown none of it is no longer loading.
    constexpr uint32_t max_loading_submits = 64;
    const FrameEnd wanted = process_.settings().frame_end;
    if (cue == Cue::present) {
        note_window();
        const bool was_presenting = std::exchange(has_presented_, true);
        // A submit may have just ended the frame that this one shows.
        if (wanted == FrameEnd::submit || (!was_presenting && ended_ > 0)) return has_work_;
        note_work();
        return true;
    }
    if (!has_work_ || wanted != FrameEnd::automatic) return has_work_ && wanted == FrameEnd::submit;
    if (has_presented_) return false;
    if (cue == Cue::drawing_submit && drawing_submits_ < max_loading_submits) ++drawing_submits_;
    return !has_window_ || cue == Cue::wait || drawing_submits_ == max_loading_submits;
}

void Frames::end() {
    const Settings& settings = process_.settings();
    const gpum_result result =
        gpum_session_end_frame(session_, is_capturing() ? ended_ - settings.warmup : GPUM_NO_FRAME);
    process_.succeeded(result);
    has_work_ = false;
    ++ended_;
    is_capturing_ = ended_ >= settings.warmup && (settings.frames == 0 || ended_ - settings.warmup < settings.frames);
}

void Frames::follow_end() {
    // A program that crashes at once would otherwise leave nothing.
    constexpr uint64_t early_frames = 256;
    const Settings& settings = process_.settings();
    if (ended_ <= settings.warmup) return;
    const uint64_t captured = ended_ - settings.warmup;
    // Helpers of the session that draws the window do not count.
    if (captured == settings.frames && (has_window_ || !process_.has_window)) {
        wait();
        process_.end_program();
    }
    if (captured <= early_frames && std::has_single_bit(captured)) process_.flush();
}

void Frames::wait() {
    if (gpum_session_wait(session_, patience_ns) == GPUM_NOT_READY)
        process_.say("The GPU did not finish the last frames in 10 s, so they are not in the capture.");
}

} // namespace guest
