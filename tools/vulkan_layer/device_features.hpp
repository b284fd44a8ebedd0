#pragma once

#include <gpumetrics/vulkan.h>

#include <array>
#include <cstddef>
#include <list>
#include <vector>

namespace layer {

// A program's VkDeviceCreateInfo, with what a selection needs added. The program's own structures may be read-only.
class AmendedDeviceInfo {
public:
    AmendedDeviceInfo(const VkDeviceCreateInfo& given, const gpum_vk_requirements& needs);
    AmendedDeviceInfo(const AmendedDeviceInfo&) = delete;
    AmendedDeviceInfo& operator=(const AmendedDeviceInfo&) = delete;

    [[nodiscard]] const VkDeviceCreateInfo& info() const { return info_; }

private:
    // Room for any structure that extends VkDeviceCreateInfo.
    struct alignas(std::max_align_t) Copy {
        std::array<std::byte, 1024> bytes{};
    };

    // Null if the chain has none, or it cannot be copied.
    template <class Struct> Struct* writable(VkStructureType type);
    // The same, but one that the chain lacks is added.
    template <class Struct> Struct* writable_or_new(VkStructureType type);
    void enable_core(gpum_vk_features wanted);

    VkDeviceCreateInfo info_;
    VkPhysicalDeviceFeatures core_{};
    std::vector<const char*> extensions_;
    std::list<Copy> copies_;
};

} // namespace layer
