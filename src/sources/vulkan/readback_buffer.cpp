#include "sources/vulkan/readback_buffer.hpp"

#include <algorithm>
#include <bit>

namespace gpum::vulkan {
namespace {

std::optional<uint32_t> memory_type(const VkPhysicalDeviceMemoryProperties& memory, uint32_t allowed) {
    // Every buffer can have coherent memory. Uncached memory is very slow for the host to read.
    constexpr VkMemoryPropertyFlags coherent =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    for (const VkMemoryPropertyFlags wanted : {coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, coherent}) {
        for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
            if ((allowed >> i & 1U) != 0 && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) return i;
        }
    }
    return std::nullopt;
}

} // namespace

std::span<uint64_t> ReadbackBuffer::clear(size_t words) {
    if (words > mapped_.size()) {
        destroy();
        if (!create(std::bit_ceil(std::max<size_t>(words, 512)))) return {};
    }
    std::fill_n(mapped_.data(), words, 0);
    return mapped_.first(words);
}

bool ReadbackBuffer::create(size_t words) {
    const DeviceFunctions& vk = device_.vk;
    const VkBufferCreateInfo buffer_info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                         .size = words * sizeof(uint64_t),
                                         .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    // A failed call leaves its output undefined, so each handle is kept only on success.
    VkBuffer buffer = VK_NULL_HANDLE;
    if (vk.vkCreateBuffer(device_.handle, &buffer_info, device_.allocator(), &buffer) != VK_SUCCESS) return false;
    buffer_ = buffer;

    VkMemoryRequirements needs{};
    vk.vkGetBufferMemoryRequirements(device_.handle, buffer_, &needs);
    const std::optional<uint32_t> type = memory_type(device_.memory, needs.memoryTypeBits);
    if (!type) return false;
    const VkMemoryAllocateInfo memory_info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, *type};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    if (--device_.allocations_left < 0 ||
        vk.vkAllocateMemory(device_.handle, &memory_info, device_.allocator(), &memory) != VK_SUCCESS) {
        ++device_.allocations_left;
        return false;
    }
    memory_ = memory;

    void* mapped = nullptr;
    if (vk.vkBindBufferMemory(device_.handle, buffer_, memory_, 0) != VK_SUCCESS ||
        vk.vkMapMemory(device_.handle, memory_, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS) {
        return false;
    }
    mapped_ = {static_cast<uint64_t*>(mapped), words};
    return true;
}

void ReadbackBuffer::destroy() {
    if (buffer_ != VK_NULL_HANDLE) device_.vk.vkDestroyBuffer(device_.handle, buffer_, device_.allocator());
    if (memory_ != VK_NULL_HANDLE) {
        device_.vk.vkFreeMemory(device_.handle, memory_, device_.allocator());
        ++device_.allocations_left;
    }
    buffer_ = VK_NULL_HANDLE;
    memory_ = VK_NULL_HANDLE;
    mapped_ = {};
}

} // namespace gpum::vulkan
