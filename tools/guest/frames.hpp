#pragma once

#include "guest/process.hpp"

namespace guest {

// For results that are on their way. The program may be holding their work back.
inline constexpr uint64_t patience_ns = 10'000'000'000;

// Decides where the frames of one session end, and which are captured. Not thread-safe, but for `is_capturing`.
class Frames {
public:
    // What a program did that can end a frame.
    enum class Cue : uint8_t {
        present,
        wait,           // It waited for all its work.
        drawing_submit, // It draws or dispatches.
        transfer_submit,
    };

    Frames(Process& process, gpum_session session, const gpum_device_id& device = {})
        : process_(process), session_(session), device_(device), is_capturing_(process.settings().warmup == 0) {}

    [[nodiscard]] bool is_capturing() const { return is_capturing_.load(std::memory_order_relaxed); }
    [[nodiscard]] bool has_presented() const { return has_presented_; }
    [[nodiscard]] bool has_work() const { return has_work_; }

    void note_window();
    // Call it before the frame's work is submitted.
    void note_work();
    [[nodiscard]] bool is_ended_by(Cue cue);
    void end();
    // Once the frame is on its way. It ends the program after the last that was asked for.
    void follow_end();
    // For the results of all that has been submitted.
    void wait();

private:
    Process& process_;
    const gpum_session session_;
    const gpum_device_id device_;
    std::atomic<bool> is_capturing_;
    uint64_t ended_ = 0; // Those of the warm-up included.
    uint32_t drawing_submits_ = 0;
    bool is_in_capture_ = false;
    bool has_work_ = false;
    bool has_window_ = false;
    bool has_presented_ = false;
};

} // namespace guest
