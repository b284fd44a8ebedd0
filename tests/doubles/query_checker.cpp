#include "doubles/query_checker.hpp"

#include <algorithm>
#include <bit>
#include <span>

void QueryChecker::require(bool condition, const char* complaint) {
    if (!condition && !std::ranges::contains(complaints, complaint)) complaints.emplace_back(complaint);
}

void QueryChecker::create_pool(VkQueryPool pool, const VkQueryPoolCreateInfo& info) {
    pools_[pool] = {info, std::vector<SlotState>(info.queryCount)};
}

void QueryChecker::destroy_pool(VkQueryPool pool) {
    for (const SlotState& slot : pools_.at(pool).slots)
        require(!is_in_flight(slot), "a pool was destroyed while in use");
    pools_.erase(pool);
}

void QueryChecker::begin_commands(VkCommandBuffer commands, uint32_t family,
                                  const VkQueueFamilyProperties& properties) {
    buffers_[commands] = {.family = family, .properties = properties};
}

void QueryChecker::check_family(const Buffer& buffer, Command command, Pool& pool) {
    if (pool.family == UINT32_MAX) pool.family = buffer.family;
    require(pool.family == buffer.family, "a pool was used by two families");
    const bool graphics = (buffer.properties.queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0;
    const bool compute = (buffer.properties.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
    if (command == Command::timestamp)
        return require(buffer.properties.timestampValidBits != 0, "a timestamp on a family with none");
    require(graphics || compute, "a reset, copy or query on a transfer family");
    const bool is_compute_only =
        pool.info.pipelineStatistics == VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT;
    if (command == Command::begin) require(graphics || is_compute_only, "a graphics query on a compute family");
}

void QueryChecker::record(VkCommandBuffer commands, Command command, VkQueryPool pool_handle, uint32_t first,
                          uint32_t count) {
    Buffer& buffer = buffers_.at(commands);
    Pool& pool = pools_.at(pool_handle);
    check_family(buffer, command, pool);
    require(!buffer.is_sealed, "a command in a suspended or secondaries-only pass");
    if (command == Command::timestamp || command == Command::begin) count = buffer.views;
    if (first + count > pool.slots.size()) return require(false, "a query runs past the end of its pool");

    if (command == Command::begin) {
        require(buffer.active_since_pass.emplace(pool.info.queryType, buffer.pass).second,
                "two queries of one type are active");
    } else if (command == Command::end) {
        const auto active = buffer.active_since_pass.extract(pool.info.queryType);
        require(!active.empty() && active.mapped() == buffer.pass, "a query did not end where it began");
    }
    buffer.steps.push_back({command, pool_handle, first, count, nullptr});
}

void QueryChecker::change_pass(VkCommandBuffer commands, bool is_inside, uint32_t view_mask, bool is_sealed) {
    Buffer& buffer = buffers_.at(commands);
    buffer.pass = is_inside ? ++buffer.passes_seen : 0;
    buffer.views = std::max(std::popcount(view_mask), 1);
    buffer.is_sealed = is_sealed;
}

void QueryChecker::execute(VkCommandBuffer commands, VkCommandBuffer secondary) {
    Buffer& buffer = buffers_.at(commands);
    require(buffer.active_since_pass.empty(), "a query is active while secondaries execute");
    buffer.steps.push_back({Command::execute, VK_NULL_HANDLE, 0, 0, secondary});
}

void QueryChecker::host_reset(VkQueryPool pool, uint32_t first, uint32_t count) {
    for (SlotState& slot : std::span(pools_.at(pool).slots).subspan(first, count)) {
        require(!is_in_flight(slot), "the host reset a slot that is in use");
        slot.state = SlotState::reset;
    }
}

void QueryChecker::run(VkQueue queue, const Buffer& buffer) {
    require(buffer.active_since_pass.empty(), "a command buffer ended with a query active");
    for (const Step& step : buffer.steps) {
        if (step.command == Command::execute) run(queue, buffers_.at(step.secondary));
        if (step.command == Command::execute || step.command == Command::end) continue;
        for (SlotState& slot : std::span(pools_.at(step.pool).slots).subspan(step.first, step.count)) {
            require(slot.queue == queue || !is_in_flight(slot), "a slot is in use on two queues");
            if (step.command == Command::copy) {
                require(slot.state == SlotState::written, "a waiting copy covers an unwritten slot");
            } else if (step.command != Command::reset) {
                require(slot.state == SlotState::reset, "a slot was written without a reset");
            }
            slot = {step.command == Command::reset ? SlotState::reset : SlotState::written, queue,
                    queues_[queue].submitted};
        }
    }
}

void QueryChecker::submit(VkQueue queue, uint32_t family, VkCommandBuffer commands) {
    require(buffers_.at(commands).family == family, "a command buffer went to a queue of another family");
    ++queues_[queue].submitted;
    run(queue, buffers_.at(commands));
}

void QueryChecker::finish(VkQueue queue, uint64_t submits) {
    queues_[queue].finished = std::max(queues_[queue].finished, submits);
}
