#include "vulkan_layer/command_buffer.hpp"

namespace layer {
namespace {

Registry<VkCommandBuffer, CommandBuffer>& buffers() { return registry_of<VkCommandBuffer, CommandBuffer>(); }

struct Spares {
    std::mutex mutex;
    std::vector<std::unique_ptr<CommandBuffer>> all;
};

Spares& spares() {
    static auto* const kept = new Spares();
    return *kept;
}

uint32_t inherited_view_mask(const Device& device, const VkCommandBufferInheritanceInfo& info) {
    if (const RenderPass* const pass = device.passes.find(info.renderPass)) return pass->view_mask(info.subpass);
    const auto* const rendering = find_in_chain<VkCommandBufferInheritanceRenderingInfo>(
        info.pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return rendering != nullptr ? rendering->viewMask : 0;
}

} // namespace

void CommandBuffer::add(Device& device, const CommandPool& pool, VkCommandBuffer handle, VkCommandBufferLevel level) {
    std::unique_ptr<CommandBuffer> added;
    if (const std::scoped_lock lock(spares().mutex); !spares().all.empty()) {
        added = std::move(spares().all.back());
        spares().all.pop_back();
    }
    if (!added) added = std::make_unique<CommandBuffer>();
    added->device_ = &device;
    added->family_ = pool.family;
    added->has_measured_pool_ = pool.is_measured;
    added->is_secondary_ = level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    added->handle_ = handle;
    buffers().add(handle, std::move(added));
}

void CommandBuffer::remove(VkCommandBuffer handle) {
    std::unique_ptr<CommandBuffer> removed = buffers().take(handle);
    removed->reset();
    removed->handle_ = nullptr;
    const std::scoped_lock lock(spares().mutex);
    spares().all.push_back(std::move(removed));
}

CommandBuffer& CommandBuffer::of(VkCommandBuffer handle) {
    static thread_local CommandBuffer* last = nullptr;
    if (last == nullptr || last->handle_.load(std::memory_order_acquire) != handle) last = buffers().find(handle);
    return *last;
}

void CommandBuffer::reset() {
    if (recorder_.id != 0) gpum_recorder_release(std::exchange(recorder_, {}));
    is_measured_ = is_at_timestamp_ = draws_ = resumes_first_ = is_suspended_ = is_in_pass_ = false;
    may_resume_ = true;
    own_queries_ = barred_queries_ = 0;
    waiting_labels_.clear();
    open_.clear();
    steps_.clear();
}

void CommandBuffer::begin(const VkCommandBufferBeginInfo& info) {
    reset();
    is_measured_ = has_measured_pool_;
    is_simultaneous_ = (info.flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0;
    desc_ = {.struct_size = sizeof desc_, .flags = GPUM_VK_RECORDER_DECLARES_PASSES, .queue_family = family_};
    const auto set_if = [this](bool condition, uint32_t flags) { desc_.flags |= condition ? flags : 0; };
    set_if(device_->counts, GPUM_VK_RECORDER_COUNT);
    set_if(device_->has_drawn_meshes, GPUM_VK_RECORDER_MESH_DRAWS);
    set_if((info.flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) == 0, GPUM_VK_RECORDER_REUSABLE);
    if (!is_secondary_ || !is_measured_) return;

    // Its primary may be reusable even if it is not.
    desc_.flags |= GPUM_VK_RECORDER_SECONDARY | GPUM_VK_RECORDER_REUSABLE;
    // Such a one may run twice in a pass, where nothing could reset its queries in between.
    set_if(is_simultaneous_, GPUM_VK_RECORDER_NO_QUERIES);
    const VkCommandBufferInheritanceInfo& inherited = *info.pInheritanceInfo;
    set_if(inherited.occlusionQueryEnable != VK_FALSE, GPUM_VK_RECORDER_OWN_OCCLUSION);
    set_if(inherited.pipelineStatistics != 0, GPUM_VK_RECORDER_OWN_STATISTICS);
    if (device_->nests_secondaries) is_measured_ = false;
    if ((info.flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) == 0) return;
    desc_.flags |= GPUM_VK_RECORDER_CONTINUES_PASS;
    desc_.view_mask = inherited_view_mask(*device_, inherited);
    may_resume_ = false;
    is_in_pass_ = true;
    // Its draws are counted without being hooked.
    if (device_->counts) begin_recorder();
}

bool CommandBuffer::begin_recorder(uint32_t more_flags) {
    if (recorder_.id != 0 || !is_measured_) return is_measured_;
    desc_.flags |= more_flags;
    is_measured_ = device_->process->succeeded(gpum_vk_recorder_begin(device_->session, handle_, &desc_, &recorder_));
    if (has_flag(GPUM_VK_RECORDER_NO_QUERIES)) {
        device_->process->say("Secondary command buffers with the flag SIMULTANEOUS_USE cannot safely hold queries. "
                              "Scopes in them are unsupported, and counts around them are partial.");
    }
    return is_measured_;
}

// Each one costs the GPU time, and holds back what follows it.
void CommandBuffer::before_timestamp() {
    if (is_at_timestamp_) gpum_recorder_share_timestamp(recorder_);
    // Draws are not seen.
    is_at_timestamp_ = !is_in_pass_ && !device_->has_unseen_commands.load(std::memory_order_relaxed);
}

void CommandBuffer::open(Open::Kind kind, const char* name) {
    before_timestamp();
    open_.push_back({kind, gpum_scope_begin(recorder_, name), kind == Open::label && !is_secondary_ ? name : ""});
}

void CommandBuffer::close(bool hides) {
    if (hides) gpum_scope_hide(recorder_, open_.back().scope);
    before_timestamp();
    gpum_scope_end(recorder_, open_.back().scope);
    open_.pop_back();
}

void CommandBuffer::open_stretch() {
    if (!open_.empty() || has_flag(GPUM_VK_RECORDER_CONTINUES_PASS)) return;
    open(Open::stretch, "commands");
    steps_.push_back({Step::stretch, open_.back().scope});
}

void CommandBuffer::start_work() {
    if (!begin_recorder()) return;
    is_suspended_ = false;
    if (may_resume_) replay_labels();
    open_stretch();
}

void CommandBuffer::replay_labels() {
    may_resume_ = false;
    for (const std::optional<std::string>& label : waiting_labels_) label ? begin_label(label->c_str()) : end_label();
    waiting_labels_.clear();
}

void CommandBuffer::begin_label(const char* name) {
    if (!is_measured_ || !device_->is_per(GPUM_BOUNDARY_REGION)) return;
    const std::string_view fitting = guest::fit_name(name);
    if (may_resume_) {
        waiting_labels_.emplace_back(fitting);
    } else if (begin_recorder()) {
        open_stretch();
        open(Open::label, name[fitting.size()] == '\0' ? name : std::string(fitting).c_str());
    }
}

void CommandBuffer::end_label() {
    if (!is_measured_ || !device_->is_per(GPUM_BOUNDARY_REGION)) return;
    if (may_resume_) return waiting_labels_.push_back(std::nullopt);

    // A pass that crosses a label's end has no place in the tree.
    if (std::ranges::find(open_.rbegin(), open_.rend(), Open::label, &Open::kind) != open_.rend()) {
        while (open_.back().kind != Open::label) close(true);
        close(false);
        while (!open_.empty() && open_.back().kind == Open::ended_pass) close(true);
    } else if (!is_secondary_) {
        close_all();
        steps_.push_back({Step::pop});
        if (is_in_pass_) open_stretch();
    }
}

// A primary's labels stay open on its queue.
void CommandBuffer::close_all() {
    for (Open& still_open : open_) {
        if (still_open.kind == Open::label && !is_secondary_)
            steps_.push_back({Step::push, still_open.scope, std::move(still_open.name)});
    }
    while (!open_.empty()) close(open_.back().kind != Open::label || !is_secondary_);
}

void CommandBuffer::end() {
    close_all();
    // These lie around no work here.
    for (std::optional<std::string>& label : waiting_labels_)
        steps_.push_back({label ? Step::push : Step::pop, {}, std::move(label).value_or("")});
    if (recorder_.id != 0) device_->process->succeeded(gpum_recorder_end(recorder_));
}

void CommandBuffer::note_submitted() {
    if (!has_flag(GPUM_VK_RECORDER_REUSABLE)) recorder_ = {};
}

void CommandBuffer::before_transfer() {
    start_work();
    is_at_timestamp_ = false;
}

gpum_scope CommandBuffer::before_draw(const char* name) {
    start_work();
    draws_ = true;
    gpum_scope scope{};
    const auto desc = gpumetrics::sized<gpum_scope_desc>({.boundary = GPUM_BOUNDARY_DRAW, .name = name});
    if (is_measured_ && device_->is_per(GPUM_BOUNDARY_DRAW)) {
        before_timestamp();
        gpum_scope_begin_with(recorder_, &desc, &scope);
    }
    is_at_timestamp_ = false;
    return scope;
}

void CommandBuffer::after_draw(gpum_scope scope) {
    if (scope.id == 0) return;
    before_timestamp();
    gpum_scope_end(recorder_, scope);
}

// Vertex statistics forbid it. Recorders that begin from now on leave those out.
void CommandBuffer::before_mesh_draw() {
    if (recorder_.id == 0 || !device_->counts || has_flag(GPUM_VK_RECORDER_MESH_DRAWS) || barred_queries_ != 0) return;
    device_->has_drawn_meshes = true;
    barred_queries_ = GPUM_QUERIES_STATISTICS;
    gpum_recorder_set_own_queries(recorder_, own_queries_ | barred_queries_);
}

void CommandBuffer::set_own_query(VkQueryPool pool, bool is_active) {
    const gpum_queries* const kind = device_->query_kinds.find(pool);
    if (kind == nullptr || !is_measured_) return;
    if (*kind == GPUM_QUERIES_COUNTERS && recorder_.id == 0) {
        // Its query may have to be the first and the last command.
        is_measured_ = false;
        return device_->process->say(
            "Command buffers that start with the program's own performance query are left out.");
    }
    own_queries_ = is_active ? own_queries_ | *kind : own_queries_ & ~*kind;
    if (device_->counts && begin_recorder()) gpum_recorder_set_own_queries(recorder_, own_queries_ | barred_queries_);
}

void CommandBuffer::cut() {
    is_at_timestamp_ = false;
    if (recorder_.id != 0) gpum_vk_recorder_cut(recorder_);
}

void CommandBuffer::enter_pass() const {
    const uint32_t flags = (pass_.holds_secondaries ? uint32_t{GPUM_VK_PASS_SECONDARIES} : 0) |
                           (pass_.suspends ? uint32_t{GPUM_VK_PASS_SUSPENDING} : 0);
    device_->process->succeeded(gpum_vk_recorder_enter_pass(recorder_, pass_.view_mask, flags));
}

void CommandBuffer::before_pass(const PassStart& pass, const RenderPass* subpasses) {
    pass_ = pass;
    subpasses_ = subpasses;
    subpass_ = 0;
    resumes_first_ = resumes_first_ || (pass.resumes && !draws_);
    if (pass.resumes && !draws_ && is_simultaneous_ && !is_secondary_ && is_measured_) {
        // It may run twice in a submit, which cannot be split while a pass is suspended.
        if (recorder_.id != 0) gpum_recorder_release(std::exchange(recorder_, {}));
        is_measured_ = false;
        device_->process->say(
            "Command buffers with the flag SIMULTANEOUS_USE that resume another's pass are left out.");
    }
    draws_ = true;
    if (!begin_recorder(pass.resumes ? uint32_t{GPUM_VK_RECORDER_RESUMES_PASS} : 0)) return;
    if (!pass.resumes) {
        start_work();
        if (device_->is_per(GPUM_BOUNDARY_REGION)) open(Open::pass, pass.name);
    }
    cut();
}

void CommandBuffer::after_pass_begin() {
    if (recorder_.id == 0) return;
    enter_pass();
    is_in_pass_ = true;
    if (!pass_.resumes) return;
    start_work();
    if (device_->is_per(GPUM_BOUNDARY_REGION)) open(Open::pass, pass_.name);
}

void CommandBuffer::after_next_subpass(bool holds_secondaries) {
    if (recorder_.id == 0) return;
    pass_.view_mask = subpasses_ != nullptr ? subpasses_->view_mask(++subpass_) : 0;
    pass_.holds_secondaries = holds_secondaries;
    enter_pass();
}

// If a label that began in it is still open, it waits for that, and gets no row.
void CommandBuffer::close_pass() {
    const auto pass = std::ranges::find(open_.rbegin(), open_.rend(), Open::pass, &Open::kind);
    if (pass == open_.rend()) return;
    if (pass == open_.rbegin()) return close(false);
    pass->kind = Open::ended_pass;
}

void CommandBuffer::before_pass_end() {
    // No timestamp can follow until the pass resumes, perhaps in another command buffer.
    if (pass_.suspends) close_pass();
    if (pass_.suspends && (!is_secondary_ || open_.size() == 1)) close_all();
    cut();
}

void CommandBuffer::after_pass_end() {
    if (recorder_.id == 0) return;
    device_->process->succeeded(gpum_vk_recorder_leave_pass(recorder_));
    is_in_pass_ = false;
    may_resume_ = is_suspended_ = pass_.suspends;
    close_pass();
}

void CommandBuffer::before_secondaries(std::span<const VkCommandBuffer> secondaries) {
    const bool touches_suspended_pass = !is_in_pass_ && std::ranges::any_of(secondaries, [](VkCommandBuffer secondary) {
        return of(secondary).resumes_first_ || of(secondary).is_suspended_;
    });
    if (touches_suspended_pass) {
        // Their own stretches cover them.
        close_all();
        begin_recorder();
    } else {
        start_work();
    }
    cut();
}

void CommandBuffer::after_secondaries(std::span<const VkCommandBuffer> secondaries) {
    if (recorder_.id == 0) return;
    std::vector<gpum_recorder> recorders;
    for (VkCommandBuffer handle : secondaries) {
        const CommandBuffer& secondary = of(handle);
        draws_ = draws_ || secondary.draws_;
        if (secondary.draws_ && !is_in_pass_) may_resume_ = is_suspended_ = secondary.is_suspended_;
        // One that could have had a recorder and has none has nothing to count.
        if (secondary.recorder_.id != 0 || !secondary.is_measured_) recorders.push_back(secondary.recorder_);
    }
    device_->process->succeeded(
        gpum_vk_recorder_executed(recorder_, recorders.data(), static_cast<uint32_t>(recorders.size())));
}

} // namespace layer
