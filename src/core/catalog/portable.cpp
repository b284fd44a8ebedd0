#include "core/catalog/portable.hpp"

#include "core/base/text.hpp"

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

constexpr auto portable_gauges = std::to_array<Portable>({
    {"device.utilization", "GPU utilization", "percent", "The share of time in which the GPU was working."},
    {"device.memory_used", "Memory used", "bytes", "The GPU's memory that is in use."},
    {"device.memory_total", "Memory size", "bytes", "The size of the GPU's memory."},
    {"device.power", "Power", "W", "The power that the GPU draws."},
    {"device.temperature", "Temperature", "°C", "The GPU's temperature."},
    {"device.clock", "Core clock", "Hz", "The frequency of the GPU's cores."},
    {"device.memory_clock", "Memory clock", "Hz", "The frequency of the GPU's memory."},
    {"device.frame_rate", "Frame rate", "frames/s", "The frames that the GPU finishes in a second."},
    {"device.renderer_utilization", "Renderer utilization", "percent",
     "The share of time in which a tile-based GPU was shading tiles."},
    {"device.tiler_utilization", "Tiler utilization", "percent",
     "The share of time in which a tile-based GPU was sorting geometry into tiles."},
    {"device.compute_utilization", "Compute utilization", "percent",
     "The share of time in which the GPU was running compute work."},
    {"device.transfer_utilization", "Transfer utilization", "percent",
     "The share of time in which the GPU was copying, or doing other 2D work."},
    {"device.fragment_shader_load", "Fragment shader load", "percent", "The shader cores' load from fragments."},
    {"device.vertex_shader_load", "Vertex shader load", "percent", "The shader cores' load from vertices."},
    {"device.compute_shader_load", "Compute shader load", "percent", "The shader cores' load from compute work."},
    {"process.gpu_utilization", "Process GPU utilization", "percent",
     "The share of time in which the GPU was working for one process."},
    {"process.gpu_memory", "Process GPU memory", "bytes", "The GPU's memory that one process holds."},
});

} // namespace

MetricSpec gauge(std::string key, std::string name, std::string unit, std::string description) {
    const bool is_of_process = key.starts_with("process.");
    const bool is_level = unit == "bytes" || unit.empty();
    MetricSpec metric{
        .key = std::move(key), .name = std::move(name), .description = std::move(description), .unit = std::move(unit)};
    metric.kind = metric.unit == "percent" ? GPUM_KIND_PERCENT : GPUM_KIND_GENERIC;
    metric.storage = is_level || metric.unit == "Hz" ? GPUM_STORAGE_U64 : GPUM_STORAGE_F64;
    metric.aggregation = is_level ? GPUM_AGGREGATION_LAST : GPUM_AGGREGATION_MEAN;
    metric.reach = is_of_process ? GPUM_REACH_PROCESS : GPUM_REACH_DEVICE;
    if (metric.unit == "J") {
        metric.aggregation = GPUM_AGGREGATION_SUM;
        metric.needs_window = true;
    }
    return metric;
}

MetricSpec portable_gauge(std::string_view name, std::string_view detail) {
    const auto* const found = std::ranges::find(portable_gauges, name, &Portable::key);
    const Portable& known = portable_gauges.at(static_cast<size_t>(found - portable_gauges.begin()));
    MetricSpec metric =
        gauge(std::string(name), known.name, known.unit, std::string(trim(concat(known.description, " ", detail))));
    metric.portable_name = name;
    return metric;
}

bool matches_portable_metric(std::string_view pattern) {
    return std::ranges::any_of(portables, [&](const Portable& known) { return matches_pattern(pattern, known.key); });
}

bool matches_portable_gauge(std::string_view pattern) {
    return std::ranges::any_of(portable_gauges,
                               [&](const Portable& known) { return matches_pattern(pattern, known.key); });
}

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
