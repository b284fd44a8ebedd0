#include "doubles/null_driver.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <string_view>
#include <tuple>

namespace null_driver {
namespace {

constinit std::atomic<uintptr_t> next_handle{100};
constinit std::atomic<uint64_t> last_submit_ns{0};
constinit std::atomic<uint64_t> next_tick{0};

template <class Function> struct Stub;
template <class Result, class... Arguments> struct Stub<Result (*)(Arguments...)> {
    static Result nothing(Arguments... /*arguments*/) { return Result(); }
    static Result create(Arguments... arguments) {
        auto* out = std::get<sizeof...(Arguments) - 1>(std::tie(arguments...));
        *out = handle<std::remove_pointer_t<decltype(out)>>(next_handle.fetch_add(1, std::memory_order_relaxed));
        return VK_SUCCESS;
    }
};

// Timestamp pools get odd numbers.
VkResult create_query_pool(VkDevice /*device*/, const VkQueryPoolCreateInfo* info,
                           const VkAllocationCallbacks* /*allocator*/, VkQueryPool* out) {
    *out = handle<VkQueryPool>((2 * next_handle.fetch_add(1, std::memory_order_relaxed)) +
                               uintptr_t{info->queryType == VK_QUERY_TYPE_TIMESTAMP});
    return VK_SUCCESS;
}

VkResult get_results(VkDevice /*device*/, VkQueryPool pool, uint32_t /*first*/, uint32_t count, size_t /*size*/,
                     void* data, VkDeviceSize stride, VkQueryResultFlags /*flags*/) {
    auto* words = static_cast<uint64_t*>(data);
    if (reinterpret_cast<uintptr_t>(pool) / 16 % 2 == 0 || stride != 2 * sizeof(uint64_t)) {
        std::fill_n(words, count * stride / sizeof(uint64_t), 1);
        return VK_SUCCESS;
    }
    const uint64_t first_tick =
        std::max(next_tick.load(std::memory_order_relaxed), last_submit_ns.load(std::memory_order_relaxed));
    next_tick.store(first_tick + count, std::memory_order_relaxed);
    for (size_t i = 0; i < count; ++i) {
        words[2 * i] = first_tick + i;
        words[(2 * i) + 1] = 1;
    }
    return VK_SUCCESS;
}

VkResult submit(VkQueue /*queue*/, uint32_t /*count*/, const VkSubmitInfo* /*batches*/, VkFence /*fence*/) {
    last_submit_ns.store(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(),
                         std::memory_order_relaxed);
    return VK_SUCCESS;
}

void get_properties(VkPhysicalDevice /*gpu*/, VkPhysicalDeviceProperties* properties) {
    *properties = {
        .apiVersion = VK_API_VERSION_1_0, .deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, .pipelineCacheUUID = {1}};
    properties->limits.timestampPeriod = 1;
    // Everything that has broken a tool's output, then a cut character and no terminator.
    std::ranges::fill(properties->deviceName, 'x');
    std::ranges::copy(std::string_view("=Null \xF8, \"GPU\"\n\x1B"), properties->deviceName);
    properties->deviceName[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE - 1] = '\xE2';
}

void get_families(VkPhysicalDevice /*gpu*/, uint32_t* count, VkQueueFamilyProperties* families) {
    *count = 1;
    if (families != nullptr) *families = {VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 16, 64};
}

VkResult list_gpus(VkInstance /*instance*/, uint32_t* count, VkPhysicalDevice* gpus) {
    *count = 1;
    if (gpus != nullptr) *gpus = handle<VkPhysicalDevice>();
    return VK_SUCCESS;
}

PFN_vkVoidFunction get_device_proc_addr(VkDevice /*device*/, const char* name) { return get_proc_addr(nullptr, name); }

#define ENTRY(name, function) \
    std::pair<std::string_view, PFN_vkVoidFunction>(#name, reinterpret_cast<PFN_vkVoidFunction>(PFN_##name{function}))
#define NOTHING(name) ENTRY(name, Stub<PFN_##name>::nothing)
#define CREATE(name) ENTRY(name, Stub<PFN_##name>::create)

} // namespace

PFN_vkVoidFunction get_proc_addr(VkInstance /*instance*/, const char* name) {
    // clang-format off
    static const std::array entries{
        ENTRY(vkCreateQueryPool, create_query_pool), ENTRY(vkEnumeratePhysicalDevices, list_gpus),
        ENTRY(vkGetDeviceProcAddr, get_device_proc_addr), ENTRY(vkGetPhysicalDeviceProperties, get_properties),
        ENTRY(vkGetPhysicalDeviceQueueFamilyProperties, get_families), ENTRY(vkGetQueryPoolResults, get_results),
        ENTRY(vkQueueSubmit, submit),
        CREATE(vkAllocateCommandBuffers), CREATE(vkCreateBuffer), CREATE(vkCreateCommandPool), CREATE(vkCreateFence),
        CREATE(vkCreateInstance),
        NOTHING(vkAllocateMemory), NOTHING(vkBeginCommandBuffer), NOTHING(vkBindBufferMemory), NOTHING(vkCmdBeginQuery),
        NOTHING(vkCmdBindPipeline), NOTHING(vkCmdCopyQueryPoolResults), NOTHING(vkCmdEndQuery),
        NOTHING(vkCmdPipelineBarrier), NOTHING(vkCmdResetQueryPool), NOTHING(vkCmdWriteTimestamp),
        NOTHING(vkCreateComputePipelines), NOTHING(vkCreateGraphicsPipelines), NOTHING(vkCreatePipelineLayout),
        NOTHING(vkCreateRenderPass), NOTHING(vkCreateShaderModule), NOTHING(vkDestroyBuffer),
        NOTHING(vkDestroyCommandPool), NOTHING(vkDestroyFence), NOTHING(vkDestroyInstance), NOTHING(vkDestroyPipeline),
        NOTHING(vkDestroyPipelineLayout), NOTHING(vkDestroyQueryPool), NOTHING(vkDestroyRenderPass),
        NOTHING(vkDestroyShaderModule), NOTHING(vkEndCommandBuffer), NOTHING(vkEnumerateDeviceExtensionProperties),
        NOTHING(vkFreeMemory), NOTHING(vkGetBufferMemoryRequirements), NOTHING(vkGetFenceStatus),
        NOTHING(vkGetPhysicalDeviceFeatures), NOTHING(vkGetPhysicalDeviceMemoryProperties), NOTHING(vkMapMemory),
        NOTHING(vkQueueWaitIdle), NOTHING(vkResetCommandPool), NOTHING(vkResetFences), NOTHING(vkResetQueryPool),
        NOTHING(vkWaitForFences),
    };
    // clang-format on
    const auto* const found = std::ranges::find_if(entries, [name](const auto& entry) { return entry.first == name; });
    return found != entries.end() ? found->second : nullptr;
}

} // namespace null_driver
