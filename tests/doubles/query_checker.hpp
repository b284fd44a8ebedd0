#pragma once

#include <vulkan/vulkan_core.h>

#include <map>
#include <string>
#include <vector>

// Checks the query rules that the validation layer misses, or that a software driver forgives. Not thread-safe.
class QueryChecker {
public:
    enum class Command : uint8_t { reset, timestamp, begin, end, copy, execute };

    void create_pool(VkQueryPool pool, const VkQueryPoolCreateInfo& info);
    void destroy_pool(VkQueryPool pool);
    [[nodiscard]] VkQueryType type_of(VkQueryPool pool) const { return pools_.at(pool).info.queryType; }

    void begin_commands(VkCommandBuffer commands, uint32_t family, const VkQueueFamilyProperties& properties);
    void record(VkCommandBuffer commands, Command command, VkQueryPool pool, uint32_t first, uint32_t count = 1);
    // Any change of pass or subpass. While `is_sealed`, no query command is legal.
    void change_pass(VkCommandBuffer commands, bool is_inside, uint32_t view_mask, bool is_sealed);
    void execute(VkCommandBuffer commands, VkCommandBuffer secondary);

    void host_reset(VkQueryPool pool, uint32_t first, uint32_t count);
    void submit(VkQueue queue, uint32_t family, VkCommandBuffer commands);
    // Everything submitted to the queue so far comes before the fence.
    uint64_t submits_so_far(VkQueue queue) { return queues_[queue].submitted; }
    void finish(VkQueue queue, uint64_t submits);

    [[nodiscard]] size_t query_commands(VkCommandBuffer commands) const { return buffers_.at(commands).steps.size(); }

    std::vector<std::string> complaints;

private:
    struct SlotState {
        enum : uint8_t { undefined, reset, written } state = undefined;
        VkQueue queue = nullptr;
        uint64_t submit = 0;
    };
    struct Pool {
        VkQueryPoolCreateInfo info{};
        std::vector<SlotState> slots;
        uint32_t family = UINT32_MAX;
    };
    struct Step {
        Command command;
        VkQueryPool pool;
        uint32_t first;
        uint32_t count;
        VkCommandBuffer secondary;
    };
    struct Buffer {
        uint32_t family = 0;
        VkQueueFamilyProperties properties{};
        uint32_t views = 1;
        uint32_t pass = 0; // 0 outside passes, else a number of its own for each subpass.
        uint32_t passes_seen = 0;
        bool is_sealed = false;
        std::map<VkQueryType, uint32_t> active_since_pass;
        std::vector<Step> steps;
    };
    struct Queue {
        uint64_t submitted = 0;
        uint64_t finished = 0;
    };

    void require(bool condition, const char* complaint);
    void check_family(const Buffer& buffer, Command command, Pool& pool);
    void run(VkQueue queue, const Buffer& buffer);
    bool is_in_flight(const SlotState& slot) { return slot.submit > queues_[slot.queue].finished; }

    std::map<VkQueryPool, Pool> pools_;
    std::map<VkCommandBuffer, Buffer> buffers_;
    std::map<VkQueue, Queue> queues_;
};
