#pragma once

#include "guest/frames.hpp"
#include "guest/label_stack.hpp"

#include <gpumetrics/opengl.h>

#include <chrono>
#include <memory>

namespace preload {

// Turns one GL context's groups, framebuffers and draws into scopes. Each call needs it current, unless it says not.
//
// A hidden scope lies around everything, so that frames miss nothing. All scopes are closed at the end of a frame and
// when the context is released. They are opened again only for work, or they would time the program's sleep.
class Context {
public:
    enum LabelKind : uint8_t { group, marker };

    Context(guest::Process& process, gpum_gl_get_proc_address get_proc_address, void* (*get_current_context)());
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    void acquire();
    void note_window();
    void release();
    // For the results of the frames that have ended.
    void wait();
    // The same, at the end of its life.
    void settle();
    [[nodiscard]] bool has_unread_frames() const { return has_unread_frames_; }
    void destroy(bool is_current);

    void before_cue(guest::Frames::Cue cue);
    void after_cue();

    [[nodiscard]] bool wants_work() const;
    void before_work(const char* draw_name);
    void after_work();
    void set_in_primitives(bool is_inside) { is_in_primitives_ = is_inside; }
    void set_compiling(bool is_compiling);
    void bind_framebuffer(uint32_t framebuffer);

    void push_label(LabelKind kind, std::string_view name);
    void pop_label(LabelKind kind);

    // `key` tells apart the queries of one kind that can be active together.
    void set_own_query(gpum_queries kind, uintptr_t key, bool is_active);
    [[nodiscard]] bool has_own_query(gpum_queries kind) const { return (own_queries_ & kind) != 0; }

private:
    // Queries would be compiled into a display list, or be errors between glBegin and glEnd.
    [[nodiscard]] bool can_record() const { return frames_ && !is_compiling_ && !is_in_primitives_; }
    [[nodiscard]] bool accepts_group(std::string_view name);
    [[nodiscard]] std::string pass_name();
    bool open_scopes();
    bool close_scopes(size_t kept = 0);
    void end_frame();

    guest::Process& process_;
    const gpum_gl_get_proc_address get_proc_address_;
    gpum_session session_{};
    gpum_recorder recorder_{};
    std::unique_ptr<guest::Frames> frames_;
    uint64_t frames_ended_ = 0;
    bool is_frame_ending_ = false;
    bool has_unread_frames_ = false;
    bool has_been_released_ = false;
    std::chrono::steady_clock::time_point acquired_at_;

    guest::LabelStack labels_;
    int32_t group_depth_ = 1; // As the driver counts it.
    int32_t max_group_depth_ = 0;
    int32_t max_group_bytes_ = 0;
    std::vector<gpum_scope> open_; // The hidden one, and one for each label.
    gpum_scope pass_{};
    gpum_scope draw_{};
    uint32_t framebuffer_ = 0;
    std::vector<uint32_t> drawn_framebuffers_; // In the order of first use, which changes less than their names do.
    bool has_framebuffers_ = false;
    bool has_seen_work_ = false; // Since anything last changed.
    bool is_in_primitives_ = false;
    bool is_compiling_ = false;
    std::vector<std::pair<gpum_queries, uintptr_t>> active_queries_;
    gpum_queries own_queries_ = 0;    // The kinds of those and of the next.
    gpum_queries listed_queries_ = 0; // In display lists, which may begin them at any time.
};

} // namespace preload
