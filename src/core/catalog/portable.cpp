#include "core/catalog/portable.hpp"

#include <algorithm>
#include <array>

namespace gpum {
namespace {

struct Portable {
    std::string_view key;
    const char* name;
    const char* unit;
    const char* description;
    gpum_category category = GPUM_CATEGORY_GRAPHICS;
};

constexpr auto portables = std::to_array<Portable>({
    {gpu_duration, "GPU duration", "ns",
     "GPU time from when the work before a scope finished until the scope's own work did.", GPUM_CATEGORY_TIMESTAMP},
    {"pipeline.input_vertices", "Input vertices", "vertices", "Vertices read by input assembly."},
    {"pipeline.input_primitives", "Input primitives", "primitives", "Points, lines, triangles and patches assembled."},
    {"pipeline.vertex_invocations", "Vertex invocations", "invocations",
     "Runs of vertex shaders. Fewer than input vertices where vertices are reused."},
    {"pipeline.geometry_invocations", "Geometry invocations", "invocations", "Runs of geometry shaders."},
    {"pipeline.geometry_primitives", "Geometry primitives", "primitives", "Primitives made by geometry shaders."},
    {"pipeline.clipping_invocations", "Clipping invocations", "primitives", "Primitives that entered clipping."},
    {"pipeline.clipping_primitives", "Clipping primitives", "primitives",
     "Primitives that left clipping. Clipping one may give several."},
    {"pipeline.fragment_invocations", "Fragment invocations", "invocations",
     "Runs of fragment shaders. Some drivers count helper invocations too."},
    {"pipeline.tessellation_patches", "Tessellation patches", "patches",
     "Patches given to tessellation control shaders."},
    {"pipeline.tessellation_invocations", "Tessellation invocations", "invocations",
     "Runs of tessellation evaluation shaders."},
    {"pipeline.compute_invocations", "Compute invocations", "invocations", "Runs of compute shaders.",
     GPUM_CATEGORY_COMPUTE},
    {"pipeline.task_invocations", "Task invocations", "invocations", "Runs of task shaders."},
    {"pipeline.mesh_invocations", "Mesh invocations", "invocations", "Runs of mesh shaders."},
    {"pipeline.samples_passed", "Samples passed", "samples",
     "Samples that passed the depth, stencil and other per-fragment tests."},
});

} // namespace

MetricSpec portable_metric(std::string_view name) {
    const Portable& found =
        portables.at(static_cast<size_t>(std::ranges::find(portables, name, &Portable::key) - portables.begin()));
    const bool is_time = name == gpu_duration;
    return {.key = std::string(name),
            .portable_name = std::string(name),
            .name = found.name,
            .description = found.description,
            .unit = found.unit,
            .categories = found.category,
            .kind = is_time ? GPUM_KIND_DURATION : GPUM_KIND_COUNT,
            .direction = GPUM_DIRECTION_LOWER_IS_BETTER,
            .is_from_timestamps = is_time};
}

std::vector<GroupSpec> portable_groups(std::vector<MetricSpec> metrics) {
    GroupSpec timestamps{"Timestamps", "timestamps"};
    GroupSpec statistics{"Pipeline statistics", "statistics"};
    GroupSpec occlusion{"Occlusion", "occlusion"};
    for (uint32_t id = 0; id < metrics.size(); ++id) {
        MetricSpec& metric = metrics[id];
        metric.id = metric.ordinal = id;
        GroupSpec& counts = metric.key == portables.back().key ? occlusion : statistics;
        (metric.key == gpu_duration ? timestamps : counts).metrics.push_back(std::move(metric));
    }
    return {timestamps, statistics, occlusion};
}

} // namespace gpum
