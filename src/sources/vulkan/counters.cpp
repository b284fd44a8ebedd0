#include "sources/vulkan/counters.hpp"

#include "sources/shared/counters.hpp"
#include "sources/vulkan/backend.hpp"
#include "sources/vulkan/counter_pool.hpp"
#include "sources/vulkan/features.hpp"

namespace gpum::vulkan {
namespace {

// What one queue family offers.
struct Family {
    std::vector<VkPerformanceCounterKHR> counters;
    std::vector<VkPerformanceCounterDescriptionKHR> descriptions;
    std::optional<uint32_t> elapsed_time;
};

Family list_family(const GpuHandle& gpu, uint32_t index) {
    const auto list = gpu.vk.vkEnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR;
    uint32_t count = 0;
    if (list(gpu.handle, index, &count, nullptr, nullptr) < 0 || count == 0) return {};
    Family family;
    family.counters.assign(count, {VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_KHR});
    family.descriptions.assign(count, {VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_DESCRIPTION_KHR});
    if (list(gpu.handle, index, &count, family.counters.data(), family.descriptions.data()) < 0) return {};
    family.counters.resize(count);
    for (uint32_t i = 0; i < count && !family.elapsed_time; ++i) {
        const bool is_u64 = family.counters[i].storage == VK_PERFORMANCE_COUNTER_STORAGE_UINT64_KHR;
        if (is_u64 && text_of(family.descriptions[i].name) == counters::intel_elapsed_time) family.elapsed_time = i;
    }
    return family;
}

std::vector<Family> list_families(const GpuHandle& gpu) {
    std::vector<Family> families(queue_families(gpu.vk, gpu.handle).size());
    for (uint32_t i = 0; i < families.size(); ++i) families[i] = list_family(gpu, i);
    return families;
}

bool has_counters(const Family& family) { return !family.counters.empty(); }

// 32-bit integers are widened, so that sums of them cannot wrap.
gpum_storage storage_of(VkPerformanceCounterStorageKHR storage) {
    switch (storage) {
    case VK_PERFORMANCE_COUNTER_STORAGE_INT32_KHR:
    case VK_PERFORMANCE_COUNTER_STORAGE_INT64_KHR: return GPUM_STORAGE_I64;
    case VK_PERFORMANCE_COUNTER_STORAGE_FLOAT32_KHR: return GPUM_STORAGE_F32;
    case VK_PERFORMANCE_COUNTER_STORAGE_FLOAT64_KHR: return GPUM_STORAGE_F64;
    default: return GPUM_STORAGE_U64;
    }
}

MetricSpec describe(const VkPerformanceCounterKHR& counter, const VkPerformanceCounterDescriptionKHR& text) {
    // In the order of VkPerformanceCounterUnitKHR.
    constexpr std::array units{"", "percent", "ns", "bytes", "bytes/s", "K", "W", "V", "A", "Hz", "cycles"};
    const auto unit = static_cast<size_t>(counter.unit);
    MetricSpec metric = counters::describe(text_of(text.name), text_of(text.description),
                                           unit < units.size() ? units[unit] : "", storage_of(counter.storage));
    metric.symbol.clear();
    for (const uint8_t byte : counter.uuid)
        metric.symbol += {"0123456789abcdef"[byte >> 4U], "0123456789abcdef"[byte & 15U]};
    if ((text.flags & VK_PERFORMANCE_COUNTER_DESCRIPTION_PERFORMANCE_IMPACTING_BIT_KHR) != 0)
        metric.description += " Collecting it slows the work.";
    if ((text.flags & VK_PERFORMANCE_COUNTER_DESCRIPTION_CONCURRENTLY_IMPACTED_BIT_KHR) != 0) {
        metric.description += " Other work that runs at the same time changes it.";
        metric.reach = GPUM_REACH_DEVICE;
    }
    if (counter.scope == VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_BUFFER_KHR) metric.boundaries = GPUM_BOUNDARY_FRAME;
    return metric;
}

bool is_for_whole_buffers(const Metric* metric) { return metric->boundaries == GPUM_BOUNDARY_FRAME; }

class CountersAdapter final : public ScopeAdapter {
public:
    CountersAdapter(GpuHandle gpu, std::optional<uint32_t> family, VulkanBackend* backend)
        : gpu_(std::move(gpu)), families_(list_families(gpu_)),
          listed_(family.value_or(std::ranges::find_if(families_, has_counters) - families_.begin())),
          backend_(backend) {}

    std::vector<GroupSpec> groups() override {
        const Family& family = families_.at(listed_);
        std::vector<GroupSpec> groups;
        for (uint32_t i = 0; i < family.counters.size(); ++i) {
            std::string category = text_of(family.descriptions[i].category);
            if (snake_case(category).empty()) category = "Counters";
            const auto known = std::ranges::find(groups, category, &GroupSpec::name);
            GroupSpec& group =
                known != groups.end() ? *known : groups.emplace_back(GroupSpec{category, snake_case(category)});
            MetricSpec& metric = group.metrics.emplace_back(describe(family.counters[i], family.descriptions[i]));
            metric.id = metric.ordinal = i;
        }
        return groups;
    }

    [[nodiscard]] PassRules pass_rules() const override {
        const bool is_intel =
            std::ranges::any_of(families_, [](const Family& family) { return family.elapsed_time.has_value(); });
        return {.asks_driver = true,
                .picks_pass_at_submit = true,
                .reruns = true,
                .shared_unit = is_intel ? counters::intel_unit : ""};
    }

    // A counter for whole command buffers would take its pool's other counters away from scopes.
    uint32_t passes_for(std::span<const Metric* const> metrics) override {
        std::array<std::vector<uint32_t>, 2> indices;
        for (const Metric* metric : metrics) indices[is_for_whole_buffers(metric) ? 1 : 0].push_back(metric->ordinal);
        return passes_of(request_for(listed_, indices[0])) + passes_of(request_for(listed_, indices[1]));
    }

    void claim(std::span<const Plan::Entry> /*entries*/) override { backend_->take_profiling_lock(); }

    void add_queries(LaneBuilder& builder) override {
        const RecorderTraits& traits = builder.traits;
        const Family& family = families_[traits.family];
        // A secondary cannot know which pool its primary will use.
        const bool may_query = !traits.is_secondary || backend_->device().has(GPUM_VK_FEATURE_MULTIPLE_COUNTER_POOLS);
        const bool is_whole = std::ranges::all_of(builder.wanted, is_for_whole_buffers, &Plan::Entry::metric);
        auto extent = is_whole ? SlotTraits::Extent::whole_recording : SlotTraits::Extent::anywhere;
        std::vector<Plan::Entry> entries;
        std::vector<uint32_t> indices;
        for (const Plan::Entry& entry : builder.wanted) {
            const auto& uuid = families_[listed_].counters[entry.metric->ordinal].uuid;
            const auto is_same = [&](const VkPerformanceCounterKHR& counter) {
                return std::ranges::equal(counter.uuid, uuid);
            };
            const auto found = traits.family == listed_ ? family.counters.begin() + entry.metric->ordinal
                                                        : std::ranges::find_if(family.counters, is_same);
            if (!may_query || found == family.counters.end() ||
                (found->scope == VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_BUFFER_KHR) != is_whole) {
                builder.refuse(entry);
                continue;
            }
            if (found->scope == VK_PERFORMANCE_COUNTER_SCOPE_RENDER_PASS_KHR)
                extent = SlotTraits::Extent::outside_passes;
            entries.push_back(entry);
            indices.push_back(static_cast<uint32_t>(found - family.counters.begin()));
        }

        const CounterRequest request = request_for(traits.family, indices);
        const uint32_t passes = passes_of(request);
        if (passes == 0 || (passes > 1 && builder.mode != GPUM_PASSES_RESUBMIT)) {
            for (const Plan::Entry& entry : entries) builder.refuse(entry);
            return;
        }
        indices.push_back(traits.family);
        builder.add_lane(builder.pool(indices,
                                      [&] {
                                          return std::make_shared<CounterPool>(backend_->device(), request, extent,
                                                                               passes, builder.max_blocks);
                                      }),
                         entries);
    }

private:
    // Sorted, because anv's count of passes depends on their order.
    [[nodiscard]] CounterRequest request_for(uint32_t family_index, const std::vector<uint32_t>& wanted) const {
        const Family& family = families_[family_index];
        CounterRequest request{family_index, wanted};
        if (wanted.empty()) return request;
        if (family.elapsed_time) request.indices.push_back(*family.elapsed_time);
        std::ranges::sort(request.indices);
        request.indices.erase(std::unique(request.indices.begin(), request.indices.end()), request.indices.end());
        const auto position_of = [&](uint32_t index) {
            return static_cast<uint32_t>(std::ranges::lower_bound(request.indices, index) - request.indices.begin());
        };
        for (const uint32_t index : wanted)
            request.values.push_back({position_of(index), family.counters[index].storage});
        if (family.elapsed_time) request.elapsed_position = position_of(*family.elapsed_time);
        return request;
    }

    [[nodiscard]] uint32_t passes_of(const CounterRequest& request) const {
        const VkQueryPoolPerformanceCreateInfoKHR info = request.info();
        uint32_t passes = 0;
        if (!request.indices.empty())
            gpu_.vk.vkGetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR(gpu_.handle, &info, &passes);
        return passes;
    }

    GpuHandle gpu_;
    std::vector<Family> families_;
    uint32_t listed_;
    VulkanBackend* backend_;
};

} // namespace

Probe probe_counters(const GpuHandle& gpu, gpum_vk_features features, bool features_were_chosen) {
    const bool has_feature = (features & GPUM_VK_FEATURE_COUNTERS) != 0;
    const bool has_functions = gpu.vk.vkEnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR != nullptr &&
                               gpu.vk.vkGetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR != nullptr;
    if (has_feature && has_functions && std::ranges::any_of(list_families(gpu), has_counters)) return {};

    const PhysicalDevice offered(gpu.vk, gpu.handle, VK_API_VERSION_1_0);
    if (!has_feature && offered.has_extension(VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME)) {
        return {GPUM_UNAVAILABLE_UNSUPPORTED, "",
                features_were_chosen ? "GPUM_VK_FEATURE_COUNTERS is not in `enabled_features`."
                                     : "It needs Vulkan 1.1 and performanceCounterQueryPools.",
                "Use Vulkan 1.1 or later, and enable what gpum_vk_get_requirements asks for."};
    }
    if (offered.properties.vendorID == counters::intel_vendor_id) {
        if (const std::optional<Probe> problem = counters::intel_permission_problem()) return *problem;
    }
    return {
        GPUM_UNAVAILABLE_UNSUPPORTED, "",
        has_feature ? "The driver lists no counter for this GPU." : "The driver lacks VK_KHR_performance_query.",
        "Mesa's drivers have counters for most Intel GPUs and for AMD's RDNA 2. A newer driver may have this GPU's."};
}

std::unique_ptr<Adapter> make_counters_adapter(const GpuHandle& gpu, std::optional<uint32_t> family,
                                               VulkanBackend* backend) {
    return std::make_unique<CountersAdapter>(gpu, family, backend);
}

} // namespace gpum::vulkan
