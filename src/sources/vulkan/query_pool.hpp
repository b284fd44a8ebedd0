#pragma once

#include "core/session/slots.hpp"
#include "sources/vulkan/device.hpp"

#include <bit>

namespace gpum::vulkan {

inline VkQueryPool query_pool_of(Slot slot) { return std::bit_cast<VkQueryPool>(slot.pool); }

// Slots whose pages are VkQueryPools.
class QueryPool : public SlotPool {
public:
    QueryPool(const LogicalDevice& device, const VkQueryPoolCreateInfo& info, SlotTraits traits, uint32_t max_blocks)
        : SlotPool(traits, max_blocks), device_(device), info_(info) {}
    ~QueryPool() override;

    void begin(void* commands, Slot slot) override;
    void end(void* commands, Slot slot) override;

protected:
    // For a type of query that takes no flags.
    Readout read_results(Slot first, uint32_t count, void* results, size_t stride) const;

    const LogicalDevice& device_;
    VkQueryPoolCreateInfo info_; // Without its count.

private:
    uint64_t create_page(uint32_t slots) override;

    std::vector<VkQueryPool> pages_;
};

} // namespace gpum::vulkan
