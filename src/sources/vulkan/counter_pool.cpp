#include "sources/vulkan/counter_pool.hpp"

#include "core/base/value.hpp"

namespace gpum::vulkan {
namespace {

// A command buffer may use only one pool, unless the device allows several, so then this is all that there is.
constexpr uint32_t blocks_in_only_pool = 1024;
constexpr uint32_t slots_in_its_blocks = 8;

uint64_t bits_of(const VkPerformanceCounterResultKHR& result, VkPerformanceCounterStorageKHR storage) {
    switch (storage) {
    case VK_PERFORMANCE_COUNTER_STORAGE_INT32_KHR: return static_cast<uint64_t>(int64_t{result.int32});
    case VK_PERFORMANCE_COUNTER_STORAGE_UINT32_KHR: return result.uint32 != UINT32_MAX ? result.uint32 : GPUM_NO_VALUE;
    case VK_PERFORMANCE_COUNTER_STORAGE_FLOAT32_KHR: return std::bit_cast<uint32_t>(result.float32);
    default: return std::bit_cast<uint64_t>(result);
    }
}

bool has_many_pools(const LogicalDevice& device) { return device.has(GPUM_VK_FEATURE_MULTIPLE_COUNTER_POOLS); }

} // namespace

CounterPool::CounterPool(const LogicalDevice& device, CounterRequest request, SlotTraits::Extent extent,
                         uint32_t passes, uint32_t max_blocks)
    : QueryPool(device, {.queryType = VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR},
                {.values_per_slot = static_cast<uint32_t>(request.values.size()),
                 .blocks_per_page = has_many_pools(device) ? 2 : blocks_in_only_pool,
                 .slots_per_block = has_many_pools(device) ? SlotBlock::size : slots_in_its_blocks,
                 .passes = passes,
                 .extent = extent,
                 .is_reset_by_backend = true},
                has_many_pools(device) ? max_blocks : blocks_in_only_pool),
      request_(std::move(request)), counters_(request_.info()) {
    info_.pNext = &counters_;
}

Readout CounterPool::read(Slot first, uint32_t count, uint64_t* words) {
    const size_t stride = request_.indices.size();
    results_.assign(count * stride, {.uint64 = 0});
    const Readout readout = read_results(first, count, results_.data(), stride * sizeof results_[0]);
    if (readout != Readout::complete) return readout;
    for (const VkPerformanceCounterResultKHR* slot = results_.data(); count-- > 0; slot += stride) {
        for (const CounterRequest::Value& value : request_.values)
            *words++ = bits_of(slot[value.position], value.storage);
        const bool has_wrapped =
            request_.elapsed_position && slot[*request_.elapsed_position].uint64 > longest_intel_query_ns;
        *words++ = written_with(has_wrapped ? GPUM_STATUS_DISJOINT : GPUM_STATUS_VALID);
    }
    return Readout::complete;
}

} // namespace gpum::vulkan
