#include "sources/vulkan/metrics.hpp"

#include "core/catalog/portable.hpp"
#include "sources/vulkan/backend.hpp"

#include <array>

namespace gpum::vulkan {
namespace {

constexpr gpum_vk_features geometry = GPUM_VK_FEATURE_GEOMETRY_SHADER;
constexpr gpum_vk_features tessellation = GPUM_VK_FEATURE_TESSELLATION_SHADER;
constexpr gpum_vk_features mesh = GPUM_VK_FEATURE_MESH_SHADER_QUERIES;

constexpr MetricDefinition statistic(const char* key, const char* symbol, VkQueryPipelineStatisticFlagBits bit,
                                     gpum_vk_features stage = 0) {
    const bool is_compute = bit == VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT;
    // VUID-vkCmdDrawMeshTasksEXT-pipelineStatistics-07076 forbids the rest.
    const bool allows_mesh_draws =
        is_compute || stage == mesh || bit == VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT;
    return {key,
            symbol,
            VK_QUERY_TYPE_PIPELINE_STATISTICS,
            bit,
            GPUM_VK_FEATURE_PIPELINE_STATISTICS | stage,
            is_compute ? VK_QUEUE_COMPUTE_BIT : VK_QUEUE_GRAPHICS_BIT,
            allows_mesh_draws};
}

#define GPUM_VK_BIT(name) "VK_QUERY_PIPELINE_STATISTIC_" #name, VK_QUERY_PIPELINE_STATISTIC_##name

constexpr std::array definitions{
    MetricDefinition{gpu_duration, "VK_QUERY_TYPE_TIMESTAMP", VK_QUERY_TYPE_TIMESTAMP, 0, 0, 0, true},
    statistic("pipeline.input_vertices", GPUM_VK_BIT(INPUT_ASSEMBLY_VERTICES_BIT)),
    statistic("pipeline.input_primitives", GPUM_VK_BIT(INPUT_ASSEMBLY_PRIMITIVES_BIT)),
    statistic("pipeline.vertex_invocations", GPUM_VK_BIT(VERTEX_SHADER_INVOCATIONS_BIT)),
    statistic("pipeline.geometry_invocations", GPUM_VK_BIT(GEOMETRY_SHADER_INVOCATIONS_BIT), geometry),
    statistic("pipeline.geometry_primitives", GPUM_VK_BIT(GEOMETRY_SHADER_PRIMITIVES_BIT), geometry),
    statistic("pipeline.clipping_invocations", GPUM_VK_BIT(CLIPPING_INVOCATIONS_BIT)),
    statistic("pipeline.clipping_primitives", GPUM_VK_BIT(CLIPPING_PRIMITIVES_BIT)),
    statistic("pipeline.fragment_invocations", GPUM_VK_BIT(FRAGMENT_SHADER_INVOCATIONS_BIT)),
    statistic("pipeline.tessellation_patches", GPUM_VK_BIT(TESSELLATION_CONTROL_SHADER_PATCHES_BIT), tessellation),
    statistic("pipeline.tessellation_invocations", GPUM_VK_BIT(TESSELLATION_EVALUATION_SHADER_INVOCATIONS_BIT),
              tessellation),
    statistic("pipeline.compute_invocations", GPUM_VK_BIT(COMPUTE_SHADER_INVOCATIONS_BIT)),
    statistic("pipeline.task_invocations", GPUM_VK_BIT(TASK_SHADER_INVOCATIONS_BIT_EXT), mesh),
    statistic("pipeline.mesh_invocations", GPUM_VK_BIT(MESH_SHADER_INVOCATIONS_BIT_EXT), mesh),
    MetricDefinition{"pipeline.samples_passed", "VK_QUERY_TYPE_OCCLUSION", VK_QUERY_TYPE_OCCLUSION, 0,
                     GPUM_VK_FEATURE_PRECISE_OCCLUSION, VK_QUEUE_GRAPHICS_BIT, true},
};

#undef GPUM_VK_BIT

std::string why_unsupported(const MetricDefinition& metric, const Capabilities& capabilities) {
    if (metric.query == VK_QUERY_TYPE_TIMESTAMP) {
        return capabilities.has_timestamps ? ""
                                           : "The queue family has no timestamps, or needs hostQueryReset for them.";
    }
    if ((capabilities.queue_flags & metric.queue) == 0) {
        return concat("The queue family runs no ", metric.queue == VK_QUEUE_COMPUTE_BIT ? "compute" : "graphics",
                      " work.");
    }
    constexpr std::array<std::pair<gpum_vk_features, const char*>, 5> feature_names{{
        {GPUM_VK_FEATURE_PIPELINE_STATISTICS, "pipelineStatisticsQuery"},
        {GPUM_VK_FEATURE_PRECISE_OCCLUSION, "occlusionQueryPrecise"},
        {geometry, "geometryShader"},
        {tessellation, "tessellationShader"},
        {mesh, "meshShaderQueries"},
    }};
    for (const auto& [feature, name] : feature_names) {
        if ((metric.features & feature & ~capabilities.features) == 0) continue;
        return capabilities.features_were_chosen ? concat("It needs ", name, ", which is not in `enabled_features`.")
                                                 : concat("It needs ", name, ", which this GPU's driver lacks.");
    }
    return {};
}

class VulkanAdapter final : public ScopeAdapter {
public:
    VulkanAdapter(Capabilities capabilities, VulkanBackend* backend) : capabilities_(capabilities), backend_(backend) {}

    [[nodiscard]] PassRules pass_rules() const override { return {.reruns = true}; }

    std::vector<GroupSpec> groups() override {
        std::vector<MetricSpec> metrics;
        for (const MetricDefinition& definition : definitions) {
            MetricSpec& metric = metrics.emplace_back(portable_metric(definition.key));
            metric.symbol = definition.symbol;
            metric.unsupported_reason = why_unsupported(definition, capabilities_);
        }
        return portable_groups(std::move(metrics));
    }

    void add_queries(LaneBuilder& builder) override { backend_->add_counts(builder); }

private:
    Capabilities capabilities_;
    VulkanBackend* backend_;
};

} // namespace

std::span<const MetricDefinition> metric_definitions() { return definitions; }

Capabilities capabilities_of(std::span<const VkQueueFamilyProperties> families, gpum_vk_features features,
                             bool features_were_chosen) {
    Capabilities capabilities{features, features_were_chosen};
    for (const VkQueueFamilyProperties& family : families) {
        const bool can_reset = manages_queries(family.queueFlags) || (features & GPUM_VK_FEATURE_HOST_QUERY_RESET) != 0;
        capabilities.queue_flags |= family.queueFlags;
        capabilities.has_timestamps = capabilities.has_timestamps || (family.timestampValidBits != 0 && can_reset);
    }
    return capabilities;
}

std::unique_ptr<Adapter> make_adapter(Capabilities capabilities, VulkanBackend* backend) {
    return std::make_unique<VulkanAdapter>(capabilities, backend);
}

std::vector<SourceFactory> source_factories(const std::shared_ptr<Context>& context, Capabilities capabilities,
                                            const GpuHandle& gpu, std::optional<uint32_t> family,
                                            VulkanBackend* backend) {
    const auto open_counters = [=] {
        const Probe state = probe_counters(gpu, capabilities.features, capabilities.features_were_chosen);
        if (state.availability != GPUM_AVAILABLE) refuse_to_start(counters_name, state);
        return make_counters_adapter(gpu, family, backend);
    };
    std::vector<SourceFactory> factories(3);
    factories[0].info = {source_name, GPUM_SOURCE_API_QUERY, GPUM_GRAPHICS_VULKAN};
    factories[0].open = [=] { return make_adapter(capabilities, backend); };
    factories[1].info = {counters_name, GPUM_SOURCE_API_QUERY, GPUM_GRAPHICS_VULKAN};
    factories[1].open = open_counters;
    factories[2].info = {intel::md_name, GPUM_SOURCE_VENDOR_QUERY, GPUM_GRAPHICS_VULKAN};
    factories[2].open = [=] {
        std::shared_ptr<intel::Unit> unit = find_intel_unit(*context, gpu, capabilities.features);
        return backend != nullptr ? backend->intel_reports(std::move(unit)).make_adapter()
                                  : intel::make_listing_adapter(std::move(unit), intel::use::vulkan);
    };
    return factories;
}

} // namespace gpum::vulkan
