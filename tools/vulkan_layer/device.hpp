#pragma once

#include "guest/frames.hpp"
#include "guest/label_stack.hpp"
#include "vulkan_layer/instance.hpp"

#include <gpumetrics/vulkan.h>
#include <vulkan/vk_layer.h>

#include <map>
#include <optional>
#include <unordered_set>

namespace layer {

struct CommandPool {
    uint32_t family;
    bool is_measured;
    std::unordered_set<VkCommandBuffer> buffers;
};

struct RenderPass {
    std::vector<uint32_t> view_masks; // By subpass. Empty without multiview.
    std::string name;                 // The program's.

    [[nodiscard]] uint32_t view_mask(uint32_t subpass) const {
        return subpass < view_masks.size() ? view_masks[subpass] : 0;
    }
};

enum LabelKind : uint8_t { queue_label, command_label };

struct Queue {
    guest::LabelStack labels;
    std::vector<gpum_scope> reserved; // For the outermost of them.
};

// What the layer knows of a device. Thread-safe.
class Device {
public:
    Device(const Instance& parent, VkDevice created, PFN_vkGetDeviceProcAddr next_proc_addr,
           PFN_vkSetDeviceLoaderData loader_callback);

    static Device& of(const void* dispatchable) {
        return *registry_of<void*, Device>().find(dispatch_key(dispatchable));
    }
    // Null if the settings are wrong.
    static guest::Process* shared_process();

    void start(guest::Process& with, VkPhysicalDevice physical_device, const VkDeviceCreateInfo& info);
    // Before the device is destroyed.
    void finish();

    [[nodiscard]] bool is_measured() const { return session.id != 0; }
    [[nodiscard]] bool is_measured(uint32_t family) const;
    [[nodiscard]] bool is_per(gpum_boundary boundary) const {
        return is_measured() && process->settings().per >= boundary;
    }

    void name_queue(VkQueue queue, uint32_t family, uint32_t index) const;
    Queue& queue_of(VkQueue queue);
    // For one that the program has not named. The text lasts as long as the device.
    const char* pass_name(VkExtent2D size);

    // The frame that a submit is part of, as the library takes it.
    uint64_t begin_submit();
    void reach(guest::Frames::Cue cue);
    void note_window();
    // Counts those of the warm-up too.
    [[nodiscard]] uint64_t frames_ended() const { return frames_ended_.load(std::memory_order_relaxed); }

    const Instance& instance;
    const VkDevice handle;
    const Next next;
    const PFN_vkSetDeviceLoaderData set_loader_data;
    guest::Process* process = nullptr;
    gpum_session session{};
    bool counts = false;
    bool nests_secondaries = false;
    std::atomic<bool> has_drawn_meshes{false};
    std::atomic<bool> has_unseen_commands{false};
    std::atomic<bool> has_waited_in_vain{false};

    Registry<VkCommandPool, CommandPool> pools;
    Registry<VkRenderPass, RenderPass> passes;
    Registry<VkQueryPool, gpum_queries> query_kinds;

private:
    void settle();
    static void settle_all();

    std::vector<VkQueueFamilyProperties> families_;
    Registry<VkQueue, Queue> queues_;

    std::mutex names_mutex_;
    std::map<std::pair<uint32_t, uint32_t>, std::string> pass_names_;

    // The thread that ends the last frame holds it while it settles every device.
    std::recursive_timed_mutex frames_mutex_;
    std::unique_ptr<guest::Frames> frames_;
    std::atomic<uint64_t> frames_ended_{0};
};

} // namespace layer
