#pragma once

#include "vulkan_layer/device.hpp"

#include <span>

namespace layer {

inline const char* label_text(const char* name) { return name != nullptr ? name : ""; }

// Turns one command buffer's labels, passes and draws into scopes. One thread uses it at a time.
//
// A hidden scope, the stretch, lies around everything so that frames miss nothing. Which labels are open around a
// primary is known only when it is submitted, so it leaves steps that its queue then takes.
class CommandBuffer {
public:
    struct Step {
        enum Kind : uint8_t { stretch, push, pop };
        Kind kind;
        gpum_scope part{}; // Of whichever label is innermost after the step.
        std::string name;
    };

    struct PassStart {
        const char* name;
        uint32_t view_mask = 0;
        bool holds_secondaries = false;
        bool suspends = false;
        bool resumes = false;
    };

    static void add(Device& device, const CommandPool& pool, VkCommandBuffer handle, VkCommandBufferLevel level);
    static void remove(VkCommandBuffer handle);
    static CommandBuffer& of(VkCommandBuffer handle);

    [[nodiscard]] Device& device() const { return *device_; }
    [[nodiscard]] const Next& next() const { return device_->next; }

    void reset();
    void begin(const VkCommandBufferBeginInfo& info);
    void end();

    void begin_label(const char* name);
    void end_label();

    // The recorder binds pipelines of its own on some drivers, which must not replace the program's.
    void before_bind() { begin_recorder(); }
    void before_barrier() { is_at_timestamp_ = false; }
    void before_transfer();
    [[nodiscard]] gpum_scope before_draw(const char* name);
    void after_draw(gpum_scope scope);
    void before_mesh_draw();
    void set_own_query(VkQueryPool pool, bool is_active);

    // Each of these pairs lies around one command.
    void before_pass(const PassStart& pass, const RenderPass* subpasses = nullptr);
    void after_pass_begin();
    void cut();
    void after_next_subpass(bool holds_secondaries);
    void before_pass_end();
    void after_pass_end();
    void before_secondaries(std::span<const VkCommandBuffer> secondaries);
    void after_secondaries(std::span<const VkCommandBuffer> secondaries);

    // For its submit.
    [[nodiscard]] gpum_recorder recorder() const { return recorder_; }
    [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
    [[nodiscard]] bool is_simultaneous() const { return is_simultaneous_; }
    [[nodiscard]] bool draws() const { return draws_; }
    void note_submitted();

private:
    struct Open {
        enum Kind : uint8_t { stretch, label, pass, ended_pass };
        Kind kind;
        gpum_scope scope;
        std::string name; // A label's.
    };

    bool begin_recorder(uint32_t more_flags = 0);
    void start_work();
    void before_timestamp();
    void open_stretch();
    void open(Open::Kind kind, const char* name);
    void close(bool hides);
    void close_pass();
    void close_all();
    void replay_labels();
    void enter_pass() const;
    [[nodiscard]] bool has_flag(uint32_t flag) const { return (desc_.flags & flag) != 0; }

    // Threads keep a pointer to the one that they used last, so an object is reused and never freed.
    std::atomic<VkCommandBuffer> handle_{nullptr};
    Device* device_ = nullptr;
    uint32_t family_ = 0;
    bool is_secondary_ = false;
    bool has_measured_pool_ = false;

    bool is_measured_ = false;
    bool is_simultaneous_ = false;
    gpum_vk_recorder_desc desc_{};
    gpum_recorder recorder_{};
    gpum_queries own_queries_ = 0;
    gpum_queries barred_queries_ = 0;
    bool is_at_timestamp_ = false; // Nothing that takes time has followed the last.
    bool draws_ = false;
    bool resumes_first_ = false;
    bool is_suspended_ = false;
    // Its next command may resume a pass, so nothing can be recorded yet and labels wait.
    bool may_resume_ = true;
    std::vector<std::optional<std::string>> waiting_labels_; // An end has no name.
    bool is_in_pass_ = false;
    PassStart pass_{};
    const RenderPass* subpasses_ = nullptr;
    uint32_t subpass_ = 0;
    std::vector<Open> open_;
    std::vector<Step> steps_;
};

} // namespace layer
