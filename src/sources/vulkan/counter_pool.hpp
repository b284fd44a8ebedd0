#pragma once

#include "sources/vulkan/query_pool.hpp"

namespace gpum::vulkan {

// anv reads its counters only at a query's two ends, and the 32-bit ones can wrap in this time.
inline constexpr uint64_t longest_intel_query_ns = 2'000'000'000;

// The counters of one VkQueryPoolPerformanceCreateInfoKHR.
struct CounterRequest {
    struct Value {
        uint32_t position; // In `indices`.
        VkPerformanceCounterStorageKHR storage;
    };

    uint32_t family = 0;
    std::vector<uint32_t> indices;
    std::vector<Value> values;                // What a slot gives.
    std::optional<uint32_t> elapsed_position; // Of a counter that shows whether the others can be trusted.

    [[nodiscard]] VkQueryPoolPerformanceCreateInfoKHR info() const {
        return {VK_STRUCTURE_TYPE_QUERY_POOL_PERFORMANCE_CREATE_INFO_KHR, nullptr, family,
                static_cast<uint32_t>(indices.size()), indices.data()};
    }
};

class CounterPool final : public QueryPool {
public:
    CounterPool(const LogicalDevice& device, CounterRequest request, SlotTraits::Extent extent, uint32_t passes,
                uint32_t max_blocks);

    Readout read(Slot first, uint32_t count, uint64_t* words) override;

private:
    CounterRequest request_;
    VkQueryPoolPerformanceCreateInfoKHR counters_;
    std::vector<VkPerformanceCounterResultKHR> results_;
};

} // namespace gpum::vulkan
