#include "doubles/driver_wrapper.hpp"

#include "doubles/host_clock.hpp"

#include <algorithm>
#include <cmath>

namespace {

DriverWrapper* current = nullptr;
using Command = QueryChecker::Command;

} // namespace

struct DriverWrapper::Hooks {
    // Counts the call, and says whether it is to fail.
    static bool fails(const char* name) {
        const std::scoped_lock lock(current->mutex_);
        ++current->calls[name];
        return current->should_fail && current->should_fail(name);
    }

    static void get_properties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties* properties) {
        vkGetPhysicalDeviceProperties(gpu, properties);
        if (!current->is_fake_) return;
        properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
        properties->limits.timestampPeriod = current->hardware_.period_ns;
    }

    static void get_families(VkPhysicalDevice gpu, uint32_t* count, VkQueueFamilyProperties* families) {
        if (!current->is_fake_) return vkGetPhysicalDeviceQueueFamilyProperties(gpu, count, families);
        *count = static_cast<uint32_t>(current->families_.size());
        if (families != nullptr) std::ranges::copy(current->families_, families);
    }

    static VkResult get_time_domains(VkPhysicalDevice /*gpu*/, uint32_t* count, VkTimeDomainEXT* domains) {
        *count = 2;
        if (domains == nullptr) return VK_SUCCESS;
        domains[0] = VK_TIME_DOMAIN_DEVICE_EXT;
        domains[1] = current->hardware_.has_monotonic_domain ? VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT
                                                             : VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT;
        return VK_SUCCESS;
    }

    static VkResult calibrate(VkDevice /*device*/, uint32_t count, const VkCalibratedTimestampInfoEXT* infos,
                              uint64_t* times, uint64_t* deviation) {
        if (fails("calibrate")) return VK_ERROR_OUT_OF_HOST_MEMORY;
        const int64_t now = host_now_ns();
        for (uint32_t i = 0; i < count; ++i) {
            const bool is_device = infos[i].timeDomain == VK_TIME_DOMAIN_DEVICE_EXT;
            if (!is_device && !current->hardware_.has_monotonic_domain)
                current->checker_.complaints.emplace_back("an unlisted time domain");
            times[i] = is_device ? current->ticks_at(now) : now + current->calibration_error_ns;
        }
        *deviation = current->calibration_deviation_ns;
        return VK_SUCCESS;
    }

    static VkResult create_query_pool(VkDevice device, const VkQueryPoolCreateInfo* info,
                                      const VkAllocationCallbacks* allocator, VkQueryPool* pool) {
        if (fails("vkCreateQueryPool")) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
        const VkResult result = vkCreateQueryPool(device, info, allocator, pool);
        current->with_checker([&](QueryChecker& checker) { checker.create_pool(*pool, *info); });
        return result;
    }

    static void destroy_query_pool(VkDevice device, VkQueryPool pool, const VkAllocationCallbacks* allocator) {
        current->with_checker([&](QueryChecker& checker) { checker.destroy_pool(pool); });
        vkDestroyQueryPool(device, pool, allocator);
    }

    static VkResult create_command_pool(VkDevice device, const VkCommandPoolCreateInfo* info,
                                        const VkAllocationCallbacks* allocator, VkCommandPool* pool) {
        if (fails("vkCreateCommandPool")) return VK_ERROR_OUT_OF_HOST_MEMORY;
        VkCommandPoolCreateInfo real = *info;
        real.queueFamilyIndex = 0;
        const VkResult result = vkCreateCommandPool(device, &real, allocator, pool);
        const std::scoped_lock lock(current->mutex_);
        current->pool_families_[*pool] = info->queueFamilyIndex;
        return result;
    }

    static VkResult allocate_command_buffers(VkDevice device, const VkCommandBufferAllocateInfo* info,
                                             VkCommandBuffer* buffers) {
        if (fails("vkAllocateCommandBuffers")) return VK_ERROR_OUT_OF_HOST_MEMORY;
        const VkResult result = vkAllocateCommandBuffers(device, info, buffers);
        const std::scoped_lock lock(current->mutex_);
        for (VkCommandBuffer buffer : std::span(buffers, info->commandBufferCount)) {
            current->buffer_families_[buffer] = current->pool_families_.at(info->commandPool);
        }
        return result;
    }

    static VkResult begin_command_buffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
        if (fails("vkBeginCommandBuffer")) return VK_ERROR_OUT_OF_HOST_MEMORY;
        current->begin_commands(
            commands, current->with_checker([&](QueryChecker&) { return current->buffer_families_.at(commands); }));
        return vkBeginCommandBuffer(commands, info);
    }

    static void record(VkCommandBuffer commands, Command command, VkQueryPool pool, uint32_t first,
                       uint32_t count = 1) {
        current->with_checker([&](QueryChecker& checker) { checker.record(commands, command, pool, first, count); });
    }

    static void cmd_reset(VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count) {
        record(commands, Command::reset, pool, first, count);
        vkCmdResetQueryPool(commands, pool, first, count);
    }

    static void cmd_timestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage, VkQueryPool pool,
                              uint32_t slot) {
        record(commands, Command::timestamp, pool, slot);
        vkCmdWriteTimestamp(commands, stage, pool, slot);
    }

    static void cmd_begin(VkCommandBuffer commands, VkQueryPool pool, uint32_t slot, VkQueryControlFlags flags) {
        record(commands, Command::begin, pool, slot);
        vkCmdBeginQuery(commands, pool, slot, flags);
    }

    static void cmd_end(VkCommandBuffer commands, VkQueryPool pool, uint32_t slot) {
        record(commands, Command::end, pool, slot);
        vkCmdEndQuery(commands, pool, slot);
    }

    static void cmd_copy(VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count, VkBuffer buffer,
                         VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
        record(commands, Command::copy, pool, first, count);
        vkCmdCopyQueryPoolResults(commands, pool, first, count, buffer, offset, stride, flags);
    }

    static void host_reset(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
        fails("vkResetQueryPool");
        current->with_checker([&](QueryChecker& checker) { checker.host_reset(pool, first, count); });
        vkResetQueryPool(device, pool, first, count);
    }

    static VkResult get_results(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t size,
                                void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
        if (fails("vkGetQueryPoolResults")) return VK_ERROR_OUT_OF_HOST_MEMORY;
        const std::scoped_lock lock(current->mutex_);
        if ((flags & VK_QUERY_RESULT_WAIT_BIT) != 0) current->checker_.complaints.emplace_back("a host read waits");
        const std::span words(static_cast<uint64_t*>(data), size / sizeof(uint64_t));
        if (current->unavailable_reads > 0) {
            std::ranges::fill(words, --current->unavailable_reads % 2 == 0 ? 0 : 0xBADC0FFEE);
            return VK_NOT_READY;
        }
        const VkResult result = vkGetQueryPoolResults(device, pool, first, count, size, data, stride, flags);
        const VkQueryType type = current->checker_.type_of(pool);
        for (size_t i = 0; current->is_fake_ && type == VK_QUERY_TYPE_TIMESTAMP && i < words.size(); i += 2) {
            // Both software drivers stamp with the host's monotonic clock.
            words[i] = current->scripted_ticks.empty() ? current->ticks_at(static_cast<int64_t>(words[i]))
                                                       : current->scripted_ticks.front();
            if (!current->scripted_ticks.empty()) current->scripted_ticks.pop_front();
        }
        if (!current->edit_results) return result;
        current->edit_results(type, words);
        return VK_SUCCESS;
    }

    static std::vector<VkCommandBuffer> buffers_of(const VkSubmitInfo& batch) {
        return {batch.pCommandBuffers, batch.pCommandBuffers + batch.commandBufferCount};
    }

    static std::vector<VkCommandBuffer> buffers_of(const VkSubmitInfo2& batch) {
        std::vector<VkCommandBuffer> buffers;
        for (const auto& info : std::span(batch.pCommandBufferInfos, batch.commandBufferInfoCount))
            buffers.push_back(info.commandBuffer);
        return buffers;
    }

    template <class Batch, auto RealSubmit>
    static VkResult submit(VkQueue queue, uint32_t count, const Batch* batches, VkFence fence) {
        if (fails("vkQueueSubmit")) return VK_ERROR_OUT_OF_HOST_MEMORY;
        const std::scoped_lock lock(current->mutex_);
        if (current->is_lost) return VK_ERROR_DEVICE_LOST;
        const auto family = current->is_fake_ ? static_cast<uint32_t>(*reinterpret_cast<const uint64_t*>(queue)) : 0;
        for (const Batch& batch : std::span(batches, count)) {
            for (VkCommandBuffer commands : buffers_of(batch)) current->checker_.submit(queue, family, commands);
        }
        if (fence != VK_NULL_HANDLE)
            current->fences_[fence] = {queue, current->checker_.submits_so_far(queue), ++current->fences_submitted};
        return RealSubmit(current->real_queue_, count, batches, fence);
    }

    static VkResult get_fence_status(VkDevice device, VkFence fence) {
        if (fails("vkGetFenceStatus")) return VK_ERROR_OUT_OF_HOST_MEMORY;
        const std::scoped_lock lock(current->mutex_);
        if (current->is_lost) return VK_ERROR_DEVICE_LOST;
        const Fence& known = current->fences_.at(fence);
        if (known.number > current->visible_fences || current->stalled_queues.contains(known.queue))
            return VK_NOT_READY;
        const VkResult result = vkGetFenceStatus(device, fence);
        if (result == VK_SUCCESS) current->checker_.finish(known.queue, known.submits);
        return result;
    }

    static VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
                                    uint64_t timeout) {
        const VkResult result = vkWaitForFences(device, count, fences, all, timeout);
        const std::scoped_lock lock(current->mutex_);
        if (!current->is_lost) current->checker_.complaints.emplace_back("the library waited inside the driver");
        current->checker_.finish(current->fences_.at(*fences).queue, current->fences_.at(*fences).submits);
        return result;
    }

    static PFN_vkVoidFunction get_device_proc_addr(VkDevice device, const char* name) {
        const PFN_vkVoidFunction hook = find(name);
        return hook != nullptr ? hook : vkGetDeviceProcAddr(device, name);
    }

    static PFN_vkVoidFunction find(const std::string& name);
};

#define HOOK(name, ...) {#name, reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_##name>(__VA_ARGS__))}
#define FALLIBLE(name) \
    HOOK(name, [](auto... arguments) { return fails(#name) ? VK_ERROR_OUT_OF_HOST_MEMORY : name(arguments...); })

PFN_vkVoidFunction DriverWrapper::Hooks::find(const std::string& name) {
    static const std::map<std::string, PFN_vkVoidFunction> hooks{
        HOOK(vkAllocateCommandBuffers, allocate_command_buffers),
        HOOK(vkBeginCommandBuffer, begin_command_buffer),
        HOOK(vkCmdBeginQuery, cmd_begin),
        HOOK(vkCmdCopyQueryPoolResults, cmd_copy),
        HOOK(vkCmdEndQuery, cmd_end),
        HOOK(vkCmdResetQueryPool, cmd_reset),
        HOOK(vkCmdWriteTimestamp, cmd_timestamp),
        HOOK(vkCreateCommandPool, create_command_pool),
        HOOK(vkCreateQueryPool, create_query_pool),
        HOOK(vkDestroyQueryPool, destroy_query_pool),
        HOOK(vkGetCalibratedTimestampsEXT, calibrate),
        HOOK(vkGetDeviceProcAddr, get_device_proc_addr),
        HOOK(vkGetFenceStatus, get_fence_status),
        HOOK(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT, get_time_domains),
        HOOK(vkGetPhysicalDeviceProperties, get_properties),
        HOOK(vkGetPhysicalDeviceQueueFamilyProperties, get_families),
        HOOK(vkGetQueryPoolResults, get_results),
        HOOK(vkQueueSubmit, queue_submit),
        HOOK(vkQueueSubmit2, submit<VkSubmitInfo2, vkQueueSubmit2>),
        HOOK(vkResetQueryPool, host_reset),
        HOOK(vkWaitForFences, wait_for_fences),
        FALLIBLE(vkAllocateMemory),
        FALLIBLE(vkBindBufferMemory),
        FALLIBLE(vkCreateBuffer),
        FALLIBLE(vkCreateComputePipelines),
        FALLIBLE(vkCreateFence),
        FALLIBLE(vkCreateGraphicsPipelines),
        FALLIBLE(vkCreatePipelineLayout),
        FALLIBLE(vkCreateRenderPass),
        FALLIBLE(vkCreateShaderModule),
        FALLIBLE(vkEndCommandBuffer),
        FALLIBLE(vkMapMemory),
        FALLIBLE(vkResetCommandPool),
        FALLIBLE(vkResetFences),
    };
    const auto found = hooks.find(name);
    const bool is_emulated = name.contains("Calibrat");
    return found != hooks.end() && (current->is_fake_ || !is_emulated) ? found->second : nullptr;
}

DriverWrapper::DriverWrapper(VkQueue real_queue, const FakeHardware* hardware)
    : real_queue_(real_queue), is_fake_(hardware != nullptr), hardware_(is_fake_ ? *hardware : FakeHardware{}),
      start_ns_(host_now_ns()),
      families_{{{VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, 2, hardware_.valid_bits},
                 {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, 2, hardware_.valid_bits},
                 {VK_QUEUE_TRANSFER_BIT, 2, hardware_.valid_bits},
                 {VK_QUEUE_TRANSFER_BIT, 2, 0}}} {
    for (size_t i = 0; i < fake_queues_.size(); ++i) fake_queues_[i] = i / 2;
    current = this;
}

DriverWrapper::~DriverWrapper() { current = nullptr; }

PFN_vkVoidFunction DriverWrapper::get_instance_proc_addr(VkInstance instance, const char* name) {
    const PFN_vkVoidFunction hook = Hooks::find(name);
    return hook != nullptr ? hook : vkGetInstanceProcAddr(instance, name);
}

VkResult DriverWrapper::queue_submit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
    return Hooks::submit<VkSubmitInfo, vkQueueSubmit>(queue, count, batches, fence);
}

VkQueue DriverWrapper::queue(Family family, uint32_t index) {
    return is_fake_ ? reinterpret_cast<VkQueue>(&fake_queues_.at((size_t{2} * family) + index)) : real_queue_;
}

uint64_t DriverWrapper::ticks_at(int64_t host_ns) const {
    const double ticks = static_cast<double>(host_ns - start_ns_) * (1 + hardware_.drift) / hardware_.period_ns;
    return (hardware_.ticks_at_start + std::llround(ticks)) & UINT64_MAX >> (64 - hardware_.valid_bits);
}

void DriverWrapper::begin_commands(VkCommandBuffer commands, uint32_t family) {
    with_checker([&](QueryChecker& checker) { checker.begin_commands(commands, family, families_.at(family)); });
}
