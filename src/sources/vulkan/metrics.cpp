#include "sources/vulkan/metrics.hpp"

#include "core/base/text.hpp"

#include <array>

namespace gpum::vulkan {
namespace {

constexpr gpum_vk_features geometry = GPUM_VK_FEATURE_GEOMETRY_SHADER;
constexpr gpum_vk_features tessellation = GPUM_VK_FEATURE_TESSELLATION_SHADER;
constexpr gpum_vk_features mesh = GPUM_VK_FEATURE_MESH_SHADER_QUERIES;

constexpr MetricDefinition statistic(const char* key, const char* name, const char* unit, const char* description,
                                     const char* symbol, VkQueryPipelineStatisticFlagBits bit,
                                     gpum_vk_features stage = 0) {
    const bool is_compute = bit == VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT;
    // VUID-vkCmdDrawMeshTasksEXT-pipelineStatistics-07076 forbids the rest.
    const bool allows_mesh_draws =
        is_compute || stage == mesh || bit == VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT;
    return {key,
            name,
            symbol,
            unit,
            description,
            VK_QUERY_TYPE_PIPELINE_STATISTICS,
            bit,
            GPUM_VK_FEATURE_PIPELINE_STATISTICS | stage,
            is_compute ? VK_QUEUE_COMPUTE_BIT : VK_QUEUE_GRAPHICS_BIT,
            allows_mesh_draws};
}

#define GPUM_VK_BIT(name) "VK_QUERY_PIPELINE_STATISTIC_" #name, VK_QUERY_PIPELINE_STATISTIC_##name

constexpr std::array definitions{
    MetricDefinition{"gpu.duration", "GPU duration", "VK_QUERY_TYPE_TIMESTAMP", "ns",
                     "GPU time from when the work before a scope finished until the scope's own work did.",
                     VK_QUERY_TYPE_TIMESTAMP, 0, 0, 0, true},
    statistic("pipeline.input_vertices", "Input vertices", "vertices", "Vertices read by input assembly.",
              GPUM_VK_BIT(INPUT_ASSEMBLY_VERTICES_BIT)),
    statistic("pipeline.input_primitives", "Input primitives", "primitives",
              "Points, lines, triangles and patches assembled.", GPUM_VK_BIT(INPUT_ASSEMBLY_PRIMITIVES_BIT)),
    statistic("pipeline.vertex_invocations", "Vertex invocations", "invocations",
              "Runs of vertex shaders. Fewer than input vertices where vertices are reused.",
              GPUM_VK_BIT(VERTEX_SHADER_INVOCATIONS_BIT)),
    statistic("pipeline.geometry_invocations", "Geometry invocations", "invocations", "Runs of geometry shaders.",
              GPUM_VK_BIT(GEOMETRY_SHADER_INVOCATIONS_BIT), geometry),
    statistic("pipeline.geometry_primitives", "Geometry primitives", "primitives",
              "Primitives made by geometry shaders.", GPUM_VK_BIT(GEOMETRY_SHADER_PRIMITIVES_BIT), geometry),
    statistic("pipeline.clipping_invocations", "Clipping invocations", "primitives",
              "Primitives that entered clipping.", GPUM_VK_BIT(CLIPPING_INVOCATIONS_BIT)),
    statistic("pipeline.clipping_primitives", "Clipping primitives", "primitives",
              "Primitives that left clipping. Clipping one may give several.", GPUM_VK_BIT(CLIPPING_PRIMITIVES_BIT)),
    statistic("pipeline.fragment_invocations", "Fragment invocations", "invocations",
              "Runs of fragment shaders. Some drivers count helper invocations too.",
              GPUM_VK_BIT(FRAGMENT_SHADER_INVOCATIONS_BIT)),
    statistic("pipeline.tessellation_patches", "Tessellation patches", "patches",
              "Patches given to tessellation control shaders.", GPUM_VK_BIT(TESSELLATION_CONTROL_SHADER_PATCHES_BIT),
              tessellation),
    statistic("pipeline.tessellation_invocations", "Tessellation invocations", "invocations",
              "Runs of tessellation evaluation shaders.", GPUM_VK_BIT(TESSELLATION_EVALUATION_SHADER_INVOCATIONS_BIT),
              tessellation),
    statistic("pipeline.compute_invocations", "Compute invocations", "invocations", "Runs of compute shaders.",
              GPUM_VK_BIT(COMPUTE_SHADER_INVOCATIONS_BIT)),
    statistic("pipeline.task_invocations", "Task invocations", "invocations", "Runs of task shaders.",
              GPUM_VK_BIT(TASK_SHADER_INVOCATIONS_BIT_EXT), mesh),
    statistic("pipeline.mesh_invocations", "Mesh invocations", "invocations", "Runs of mesh shaders.",
              GPUM_VK_BIT(MESH_SHADER_INVOCATIONS_BIT_EXT), mesh),
    MetricDefinition{"pipeline.samples_passed", "Samples passed", "VK_QUERY_TYPE_OCCLUSION", "samples",
                     "Samples that passed the depth, stencil and other per-fragment tests.", VK_QUERY_TYPE_OCCLUSION, 0,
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

gpum_category category_of(const MetricDefinition& metric) {
    if (metric.query == VK_QUERY_TYPE_TIMESTAMP) return GPUM_CATEGORY_TIMESTAMP;
    return metric.queue == VK_QUEUE_COMPUTE_BIT ? GPUM_CATEGORY_COMPUTE : GPUM_CATEGORY_GRAPHICS;
}

class VulkanAdapter final : public Adapter {
public:
    explicit VulkanAdapter(Capabilities capabilities) : capabilities_(capabilities) {}

    std::vector<GroupSpec> groups() override {
        GroupSpec timestamps{"Timestamps", "timestamps"};
        GroupSpec statistics{"Pipeline statistics", "statistics"};
        GroupSpec occlusion{"Occlusion", "occlusion"};
        for (uint32_t id = 0; id < definitions.size(); ++id) {
            const MetricDefinition& metric = definitions[id];
            const bool is_time = metric.query == VK_QUERY_TYPE_TIMESTAMP;
            GroupSpec& counts = metric.query == VK_QUERY_TYPE_OCCLUSION ? occlusion : statistics;
            (is_time ? timestamps : counts)
                .metrics.push_back({.key = metric.key,
                                    .portable_name = metric.key,
                                    .name = metric.name,
                                    .symbol = metric.symbol,
                                    .description = metric.description,
                                    .unit = metric.unit,
                                    .unsupported_reason = why_unsupported(metric, capabilities_),
                                    .id = id,
                                    .categories = category_of(metric),
                                    .kind = is_time ? GPUM_KIND_DURATION : GPUM_KIND_COUNT,
                                    .direction = GPUM_DIRECTION_LOWER_IS_BETTER});
        }
        return {timestamps, statistics, occlusion};
    }

private:
    Capabilities capabilities_;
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

std::unique_ptr<Adapter> make_adapter(Capabilities capabilities) {
    return std::make_unique<VulkanAdapter>(capabilities);
}

std::shared_ptr<IMetricsSource> make_source(Capabilities capabilities) {
    return std::make_shared<AdapterSource>(SourceInfo{source_name, GPUM_SOURCE_API_QUERY, GPUM_GRAPHICS_VULKAN},
                                           make_adapter(capabilities));
}

} // namespace gpum::vulkan
