#include "vulkan/gpu.hpp"

namespace {

gpum_vk_requirements requirements(const Gpu& gpu, const char* metrics, uint32_t api_version = VK_API_VERSION_1_3) {
    return gpumetrics::vulkan::requirements(gpu.context, {.api_version = api_version,
                                                          .instance = gpu.instance,
                                                          .physical_device = gpu.physical_device,
                                                          .get_instance_proc_addr = vkGetInstanceProcAddr,
                                                          .metrics = metrics});
}

} // namespace

TEST_CASE("requirements name what a selection needs, and no more") {
    const Gpu gpu;
    const gpum_vk_features statistics = gpu.features & GPUM_VK_FEATURE_PIPELINE_STATISTICS;
    CHECK(requirements(gpu, nullptr).required == 0);
    CHECK((requirements(gpu, nullptr).optional & GPUM_VK_FEATURE_HOST_QUERY_RESET) != 0);
    CHECK(requirements(gpu, samples).required == GPUM_VK_FEATURE_PRECISE_OCCLUSION);
    CHECK(requirements(gpu, "pipeline.*").required == (statistics | GPUM_VK_FEATURE_PRECISE_OCCLUSION));
    CHECK(requirements(gpu, "pipeline.*").missing == 0);

    constexpr gpum_vk_features for_geometry = GPUM_VK_FEATURE_PIPELINE_STATISTICS | GPUM_VK_FEATURE_GEOMETRY_SHADER;
    const gpum_vk_requirements geometry = requirements(gpu, "pipeline.geometry_primitives");
    CHECK((statistics != 0 ? geometry.required : geometry.missing) == for_geometry);

    const gpum_vk_requirements on_1_1 = requirements(gpu, nullptr, VK_API_VERSION_1_1);
    CHECK(std::string(on_1_1.extensions[0]) == VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME);
    CHECK(requirements(gpu, nullptr, 0).extension_count == 0);
    CHECK_FAILS(NOT_FOUND, "Did you mean 'gpu.duration'", requirements(gpu, "gpu.duraton"));
}

TEST_CASE("a feature that is not enabled is never used, and its metrics say why") {
    Gpu gpu({.metrics = "pipeline.*, gpu.duration, pipeline.samples_passed", .withheld = UINT32_MAX});
    REQUIRE(gpu.warnings.size() == 2);
    CHECK(contains(gpu.warnings[0], "'pipeline.*' matches nothing that is supported"));
    CHECK(contains(gpu.warnings[1], "occlusionQueryPrecise, which is not in `enabled_features`"));
    Commands commands = gpu.record();
    {
        const Scope scope(commands, "work");
        commands.pass(1);
    }
    const Row row = gpu.run(commands).only("work");
    CHECK(row.cells.size() == 2);
    CHECK(row.status(samples) == "unsupported");
    CHECK(row.value(duration) > 0);
    CHECK(gpu.wrapper.calls["vkResetQueryPool"] == 0);
    CHECK_FAILS(NO_METRICS, "pipelineStatisticsQuery", gpu.session.select("pipeline.*"));
}

TEST_CASE("a device group is refused") {
    const Gpu gpu;
    const std::array members{gpu.physical_device, gpu.physical_device};
    const VkDeviceGroupDeviceCreateInfo group{VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO, nullptr, 2,
                                              members.data()};
    const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &group};
    gpum_vk_session_desc desc = gpu.session_desc;
    gpumetrics::check(gpum_vk_get_enabled_features(&info, &desc.enabled_features));
    CHECK_FAILS(UNSUPPORTED, "several physical devices", gpumetrics::vulkan::create_session(gpu.context, desc));
}

TEST_CASE("the catalogue finds the driver's GPU by its UUID") {
    const Gpu gpu({.disabled_sources = "opengl"});
    VkPhysicalDeviceIDProperties ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids};
    vkGetPhysicalDeviceProperties2(gpu.physical_device, &properties);
    const std::vector<gpum_device_info> devices = gpu.context.devices();
    REQUIRE(devices.size() == 1);
    CHECK(std::string(devices[0].name) == properties.properties.deviceName);
    CHECK(devices[0].type == GPUM_DEVICE_SOFTWARE);

    gpum_source_desc desc{
        .type = GPUM_SOURCE_API_QUERY, .graphics_api = GPUM_GRAPHICS_VULKAN, .categories = GPUM_CATEGORY_COMPUTE};
    std::ranges::copy(ids.deviceUUID, desc.device.uuid);
    const gpumetrics::Source source(gpu.context, desc);
    REQUIRE(source.info().metric_count == 1);
    const gpum_metric_info metric = source.metric(0);
    CHECK(std::string(metric.uri) == "vulkan:pipeline.compute_invocations");
    CHECK((*metric.unsupported_reason == '\0') == gpu.has(GPUM_VK_FEATURE_PIPELINE_STATISTICS));

    desc.device.uuid[15] ^= 1U;
    CHECK_FAILS(NOT_FOUND, "No GPU has that UUID", gpumetrics::Source(gpu.context, desc));
}
