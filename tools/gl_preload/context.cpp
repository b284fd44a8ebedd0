#include "gl_preload/context.hpp"

namespace preload {
namespace {

using Cue = guest::Frames::Cue;

// In a compatibility profile a program may use query names that it never generated. It would pick low ones, so those
// are taken and left unused.
void set_low_query_names_aside(gpum_gl_get_proc_address get_proc_address) {
    constexpr uint32_t gl_version = 0x1F02;
    const char* const version =
        reinterpret_cast<const char* (*)(uint32_t)>(get_proc_address("glGetString"))(gl_version);
    // OpenGL ES starts with a letter, and has no such names.
    if (version == nullptr || std::string_view(version) < "1.5" || *version > '9') return;
    std::vector<uint32_t> names(4096);
    reinterpret_cast<void (*)(int32_t, uint32_t*)>(get_proc_address("glGenQueries"))(static_cast<int32_t>(names.size()),
                                                                                     names.data());
}

} // namespace

Context::Context(guest::Process& process, gpum_gl_get_proc_address get_proc_address, void* (*get_current_context)())
    : process_(process), get_proc_address_(get_proc_address) {
    set_low_query_names_aside(get_proc_address);
    session_ = process.create_session([&](const char* metrics, gpum_session* out) {
        const auto desc = gpumetrics::sized<gpum_gl_session_desc>({.flags = GPUM_GL_COUNT,
                                                                   .get_proc_address = get_proc_address,
                                                                   .get_current_context = get_current_context,
                                                                   .metrics = metrics});
        return gpum_gl_session_create(process.context(), &desc, out, &recorder_);
    });
    if (session_.id != 0) frames_ = std::make_unique<guest::Frames>(process, session_);
}

// By its rules, since asking a threaded driver each time would stall it.
bool Context::accepts_group(std::string_view name) {
    constexpr uint32_t max_debug_group_stack_depth = 0x826C;
    constexpr uint32_t max_debug_message_length = 0x9143;
    if (max_group_depth_ == 0) {
        const auto get = reinterpret_cast<void (*)(uint32_t, int32_t*)>(get_proc_address_("glGetIntegerv"));
        get(max_debug_group_stack_depth, &max_group_depth_);
        get(max_debug_message_length, &max_group_bytes_);
    }
    return group_depth_ < max_group_depth_ && std::cmp_less(name.size(), max_group_bytes_);
}

// Makes the open scopes match the labels. This and the next give whether they have just taken a timestamp: between
// two hooks the program may have done anything.
bool Context::open_scopes() {
    bool is_at_timestamp = false;
    if (const size_t kept = 1 + labels_.take_unchanged();
        kept < open_.size() || open_.size() <= labels_.labels().size())
        is_at_timestamp = close_scopes(kept);
    while (frames_->is_capturing() && open_.size() <= labels_.labels().size()) {
        if (std::exchange(is_at_timestamp, true)) gpum_recorder_share_timestamp(recorder_);
        open_.push_back(
            gpum_scope_begin(recorder_, open_.empty() ? "commands" : labels_.labels()[open_.size() - 1].name.c_str()));
        if (open_.size() == 1) gpum_scope_hide(recorder_, open_.back());
    }
    return is_at_timestamp;
}

bool Context::close_scopes(size_t kept) {
    has_seen_work_ = false;
    bool is_at_timestamp = pass_.id != 0;
    if (pass_.id != 0) gpum_scope_end(recorder_, std::exchange(pass_, {}));
    for (; open_.size() > kept; open_.pop_back()) {
        if (std::exchange(is_at_timestamp, true)) gpum_recorder_share_timestamp(recorder_);
        gpum_scope_end(recorder_, open_.back());
    }
    return is_at_timestamp;
}

void Context::note_window() {
    if (frames_) frames_->note_window();
}

void Context::acquire() { acquired_at_ = std::chrono::steady_clock::now(); }

void Context::release() {
    if (!can_record()) return;
    // Releasing a context flushes it.
    before_cue(Cue::drawing_submit);
    after_cue();
    // It may be destroyed before it is current again. One that is released in every frame must not stall each time.
    const bool is_rare =
        !has_been_released_ || std::chrono::steady_clock::now() - acquired_at_ > std::chrono::seconds(1);
    if (has_unread_frames_) {
        has_been_released_ = true;
        has_unread_frames_ = gpum_session_wait(session_, is_rare ? guest::patience_ns : 0) == GPUM_NOT_READY;
    }
    close_scopes();
}

void Context::settle() {
    if (!can_record()) return;
    // What follows the last swap is never shown.
    if (frames_->has_work() && !frames_->has_presented()) {
        end_frame();
        after_cue();
    }
    wait();
}

void Context::wait() {
    if (can_record() && std::exchange(has_unread_frames_, false)) frames_->wait();
}

void Context::destroy(bool is_current) {
    if (!frames_) return;
    if (is_current && can_record()) {
        settle();
        close_scopes();
        gpum_session_end_frame(session_, GPUM_NO_FRAME);
    }
    frames_.reset();
    if (!is_current) process_.mention_unread(session_);
    // It would warn of the frame that was opened and never drawn.
    guest::Process::is_quiet = true;
    gpum_session_destroy(session_, guest::patience_ns);
    guest::Process::is_quiet = false;
    // The program may end without running its exit handlers.
    process_.flush();
}

void Context::end_frame() {
    close_scopes();
    has_unread_frames_ = is_frame_ending_ = true;
    ++frames_ended_;
    frames_->end();
}

// The frame's last timestamp and its fence go out with the program's own swap or flush.
void Context::before_cue(Cue cue) {
    if (!can_record()) return;
    if (frames_->is_ended_by(cue)) return end_frame();
    if (cue != Cue::present) return;
    close_scopes();
    gpum_session_end_frame(session_, GPUM_NO_FRAME);
}

void Context::after_cue() {
    if (std::exchange(is_frame_ending_, false)) frames_->follow_end();
}

bool Context::wants_work() const {
    return frames_ && (!has_seen_work_ || is_in_primitives_ || process_.settings().per == GPUM_BOUNDARY_DRAW);
}

std::string Context::pass_name() {
    constexpr size_t max_framebuffers = 256;
    if (framebuffer_ == 0) return "default framebuffer";
    const auto index =
        static_cast<size_t>(std::ranges::find(drawn_framebuffers_, framebuffer_) - drawn_framebuffers_.begin());
    if (index == max_framebuffers) return "framebuffer";
    if (index == drawn_framebuffers_.size()) drawn_framebuffers_.push_back(framebuffer_);
    return "framebuffer " + std::to_string(index + 1);
}

void Context::before_work(const char* draw_name) {
    if (!can_record()) return;
    frames_->note_work();
    const bool is_at_timestamp = open_scopes();
    has_seen_work_ = true;
    // GL has no passes. Where the program has labelled none, its framebuffers stand in.
    const gpum_boundary per = process_.settings().per;
    const bool begins_pass =
        per != GPUM_BOUNDARY_FRAME && has_framebuffers_ && pass_.id == 0 && labels_.labels().empty();
    const std::string name = begins_pass ? pass_name() : "";
    if (open_.empty()) return;
    if (begins_pass && is_at_timestamp) gpum_recorder_share_timestamp(recorder_);
    if (begins_pass) pass_ = gpum_scope_begin(recorder_, name.c_str());
    const auto desc = gpumetrics::sized<gpum_scope_desc>({.boundary = GPUM_BOUNDARY_DRAW, .name = draw_name});
    if (per == GPUM_BOUNDARY_DRAW && draw_name != nullptr) gpum_scope_begin_with(recorder_, &desc, &draw_);
}

void Context::after_work() {
    if (draw_.id != 0 && !is_in_primitives_) gpum_scope_end(recorder_, std::exchange(draw_, {}));
}

void Context::set_compiling(bool is_compiling) {
    is_compiling_ = is_compiling;
    has_seen_work_ = false;
    if (can_record()) gpum_recorder_set_own_queries(recorder_, own_queries_);
}

void Context::bind_framebuffer(uint32_t framebuffer) {
    if (framebuffer == std::exchange(framebuffer_, framebuffer)) return;
    has_framebuffers_ = true;
    has_seen_work_ = false;
    if (can_record()) close_scopes(open_.size());
}

void Context::push_label(LabelKind kind, std::string_view name) {
    if (process_.settings().per == GPUM_BOUNDARY_FRAME) return;
    if (kind == group && !accepts_group(name)) return;
    if (kind == group) ++group_depth_;
    labels_.push(kind, name, frames_ended_);
    if (can_record()) open_scopes();
}

void Context::pop_label(LabelKind kind) {
    if (kind == group && group_depth_ > 1) --group_depth_;
    if (labels_.labels().empty()) return;
    labels_.pop(kind);
    if (can_record()) close_scopes(1 + labels_.take_unchanged());
}

void Context::set_own_query(gpum_queries kind, uintptr_t key, bool is_active) {
    if (kind == 0) return;
    if (is_compiling_) listed_queries_ |= kind;
    std::erase(active_queries_, std::pair(kind, key));
    if (is_active) active_queries_.emplace_back(kind, key);
    const gpum_queries before = std::exchange(own_queries_, listed_queries_);
    for (const auto& active : active_queries_) own_queries_ |= active.first;
    if (own_queries_ != before && can_record()) gpum_recorder_set_own_queries(recorder_, own_queries_);
}

} // namespace preload
