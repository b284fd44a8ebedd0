#include "sources/vulkan/query_pool.hpp"

namespace gpum::vulkan {

QueryPool::~QueryPool() {
    for (VkQueryPool page : pages_) device_.vk.vkDestroyQueryPool(device_.handle, page, device_.allocator());
}

uint64_t QueryPool::create_page(uint32_t slots) {
    info_.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO;
    info_.queryCount = slots;
    VkQueryPool& page = pages_.emplace_back();
    if (device_.vk.vkCreateQueryPool(device_.handle, &info_, device_.allocator(), &page) == VK_SUCCESS)
        return std::bit_cast<uint64_t>(page);
    pages_.pop_back();
    return 0;
}

Readout QueryPool::read_results(Slot first, uint32_t count, void* results, size_t stride) const {
    switch (device_.vk.vkGetQueryPoolResults(device_.handle, query_pool_of(first), first.index, count, count * stride,
                                             results, stride, 0)) {
    case VK_SUCCESS: return Readout::complete;
    case VK_NOT_READY: return Readout::pending;
    case VK_ERROR_DEVICE_LOST: return Readout::lost;
    default: return Readout::failed;
    }
}

void QueryPool::begin(void* commands, Slot slot) {
    device_.vk.vkCmdBeginQuery(static_cast<VkCommandBuffer>(commands), query_pool_of(slot), slot.index,
                               info_.queryType == VK_QUERY_TYPE_OCCLUSION ? VK_QUERY_CONTROL_PRECISE_BIT : 0);
}

void QueryPool::end(void* commands, Slot slot) {
    device_.vk.vkCmdEndQuery(static_cast<VkCommandBuffer>(commands), query_pool_of(slot), slot.index);
}

} // namespace gpum::vulkan
