#pragma once

#include "sources/vulkan/device.hpp"

#include <span>

namespace gpum::vulkan {

// Mapped memory that the GPU copies query results into.
class ReadbackBuffer {
public:
    explicit ReadbackBuffer(const LogicalDevice& device) : device_(device) {}
    ~ReadbackBuffer() { destroy(); }
    ReadbackBuffer(const ReadbackBuffer&) = delete;
    ReadbackBuffer& operator=(const ReadbackBuffer&) = delete;

    // That many zeroed words, or none if the memory cannot be had. The GPU must not be using the buffer.
    std::span<uint64_t> clear(size_t words);

    [[nodiscard]] VkBuffer handle() const { return buffer_; }

private:
    bool create(size_t words);
    void destroy();

    const LogicalDevice& device_;
    VkBuffer buffer_ = VK_NULL_HANDLE;
    VkDeviceMemory memory_ = VK_NULL_HANDLE;
    std::span<uint64_t> mapped_;
};

} // namespace gpum::vulkan
