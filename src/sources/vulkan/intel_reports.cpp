#include "sources/vulkan/intel_reports.hpp"

#include "sources/intel/md_library.hpp"
#include "sources/vulkan/counter_pool.hpp"
#include "sources/vulkan/features.hpp"

#include <utility>

namespace gpum::vulkan {
namespace {

// The one layout that anv writes. Vulkan has no way to ask for it.
constexpr size_t report_bytes = 672;

class ReportPool final : public QueryPool {
public:
    ReportPool(const LogicalDevice& device, IntelReports& reports, intel::PassDecoder decoder, uint32_t max_blocks)
        : QueryPool(device, {.queryType = VK_QUERY_TYPE_PERFORMANCE_QUERY_INTEL},
                    {.values_per_slot = decoder.value_count(), .blocks_per_page = 2, .is_reset_by_backend = true},
                    max_blocks),
          reports_(reports), decoder_(std::move(decoder)) {
        info_.pNext = &sampling_;
    }

    [[nodiscard]] IntelReports& reports() const { return reports_; }

    bool try_enter() override { return decoder_.try_enter(); }
    void leave() noexcept override { decoder_.leave(); }

    Readout read(Slot first, uint32_t count, uint64_t* words) override {
        results_.assign(count * report_bytes / sizeof(uint64_t), 0);
        const std::span<const std::byte> bytes = std::as_bytes(std::span(results_));
        const Readout readout = read_results(first, count, results_.data(), report_bytes);
        for (size_t i = 0; i < count && readout == Readout::complete; ++i, words += words_per_slot())
            words[traits().values_per_slot] =
                written_with(decoder_.decode(bytes.subspan(i * report_bytes, report_bytes), words));
        return readout;
    }

private:
    IntelReports& reports_;
    intel::PassDecoder decoder_;
    VkQueryPoolPerformanceQueryCreateInfoINTEL sampling_{
        VK_STRUCTURE_TYPE_QUERY_POOL_PERFORMANCE_QUERY_CREATE_INFO_INTEL, nullptr,
        VK_QUERY_POOL_SAMPLING_MODE_MANUAL_INTEL};
    std::vector<uint64_t> results_;
};

} // namespace

std::shared_ptr<intel::Unit> find_intel_unit(Context& context, const GpuHandle& gpu, gpum_vk_features features) {
    if ((features & GPUM_VK_FEATURE_INTEL_REPORTS) == 0) {
        const PhysicalDevice offered(gpu.vk, gpu.handle, VK_API_VERSION_1_0);
        Probe state{GPUM_UNAVAILABLE_UNSUPPORTED, "", "The driver lacks VK_INTEL_performance_query.",
                    "It needs a device on an Intel GPU."};
        if ((offered.features & GPUM_VK_FEATURE_INTEL_REPORTS) != 0) {
            state.reason = "GPUM_VK_FEATURE_INTEL_REPORTS is not in `enabled_features`.";
            state.remedy = "Enable what gpum_vk_get_requirements asks for.";
        } else if (offered.properties.vendorID == counters::intel_vendor_id) {
            state = counters::intel_permission_problem().value_or(state);
        }
        refuse_to_start(intel::md_name, state);
    }
    VkPhysicalDeviceIDProperties ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 chain{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids};
    return intel::md_unit_for_session(context, [&] {
        gpum_device_id id{};
        if (gpu.vk.vkGetPhysicalDeviceProperties2 != nullptr) gpu.vk.vkGetPhysicalDeviceProperties2(gpu.handle, &chain);
        std::ranges::copy(ids.deviceUUID, id.uuid);
        return id;
    });
}

IntelReports::IntelReports(std::shared_ptr<Context> context, std::shared_ptr<intel::Unit> unit,
                           const LogicalDevice& device)
    : ReportCollector(std::move(context), std::move(unit),
                      {.use = intel::use::vulkan, .longest_query_ns = longest_intel_query_ns}),
      device_(device) {}

IntelReports::~IntelReports() {
    release_configuration();
    if (is_initialized_) device_.vk.vkUninitializePerformanceApiINTEL(device_.handle);
}

std::shared_ptr<SlotPool> IntelReports::make_pool(intel::PassDecoder decoder, const LaneBuilder& builder) {
    // Only the render engine writes reports.
    if ((device_.family(builder.traits.family).queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0) return nullptr;
    check(decoder);
    return std::make_shared<ReportPool>(device_, *this, std::move(decoder), builder.max_blocks);
}

void IntelReports::check(const intel::PassDecoder& decoder) const {
    if (decoder.set().query_bytes == report_bytes) return;
    fail(GPUM_ERROR_UNSUPPORTED,
         "The Vulkan driver has no raw report that Metrics Discovery can decode on this GPU. Use "
         "the source vulkan.counters, or a sampler.");
}

void IntelReports::release_configuration() {
    configured_.clear();
    if (configuration_ != VK_NULL_HANDLE)
        device_.vk.vkReleasePerformanceConfigurationINTEL(device_.handle,
                                                          std::exchange(configuration_, VK_NULL_HANDLE));
}

bool IntelReports::before_switch(const intel::PassDecoder& /*next*/) {
    const std::scoped_lock lock(mutex_);
    release_configuration();
    const VkInitializePerformanceApiInfoINTEL info{VK_STRUCTURE_TYPE_INITIALIZE_PERFORMANCE_API_INFO_INTEL};
    if (!is_initialized_)
        vulkan::check(device_.vk.vkInitializePerformanceApiINTEL(device_.handle, &info),
                      "vkInitializePerformanceApiINTEL");
    return is_initialized_ = true;
}

void IntelReports::after_switch() {
    const std::scoped_lock lock(mutex_);
    const VkPerformanceConfigurationAcquireInfoINTEL info{
        VK_STRUCTURE_TYPE_PERFORMANCE_CONFIGURATION_ACQUIRE_INFO_INTEL, nullptr,
        VK_PERFORMANCE_CONFIGURATION_TYPE_COMMAND_QUEUE_METRICS_DISCOVERY_ACTIVATED_INTEL};
    VkPerformanceConfigurationINTEL acquired = VK_NULL_HANDLE;
    // anv fails with VK_INCOMPLETE, which is not an error code.
    if (device_.vk.vkAcquirePerformanceConfigurationINTEL(device_.handle, &info, &acquired) != VK_SUCCESS)
        fail(GPUM_ERROR_FAILED, "The Vulkan driver did not find the set that Metrics Discovery programmed.");
    configuration_ = acquired;
}

bool IntelReports::configure(VkQueue queue) {
    std::unique_lock lock(mutex_);
    if (std::ranges::contains(configured_, queue)) return true;
    if (device_.vk.vkQueueSetPerformanceConfigurationINTEL(queue, configuration_) == VK_SUCCESS) {
        configured_.push_back(queue);
        return true;
    }
    lock.unlock();
    warn_once(concat("The driver did not give ", counters::intel_unit, ". ", counters::busy_remedy));
    return false;
}

void configure_queue(VkQueue queue, Submission& submission) {
    const auto is_of_reports = [](const SlotRange& range) { return typeid(*range.pool) == typeid(ReportPool); };
    const auto found = std::ranges::find_if(submission.own_reads, is_of_reports);
    if (found == submission.own_reads.end() || static_cast<ReportPool*>(found->pool)->reports().configure(queue))
        return;
    // The application's work still runs. A result that is never read is dropped.
    std::erase_if(submission.own_reads, is_of_reports);
}

} // namespace gpum::vulkan
