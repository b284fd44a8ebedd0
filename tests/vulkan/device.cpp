#include "vulkan/device.hpp"

#include "resources.h"
#include "support/catch.hpp"

#include <array>
#include <iostream>
#include <span>

std::string driver_under_test() {
    const char* name = std::getenv("GPUM_TEST_DRIVER");
    return name != nullptr ? name : "";
}

VkBool32 TestDevice::on_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                const VkDebugUtilsMessengerCallbackDataEXT* data, void* self) {
    auto& device = *static_cast<TestDevice*>(self);
    const std::scoped_lock lock(device.mutex_);
    device.messages_.emplace_back(data->pMessage);
    return VK_FALSE;
}

void TestDevice::create_instance(bool validates) {
    const VkDebugUtilsMessengerCreateInfoEXT messenger{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = on_message,
        .pUserData = this};
    constexpr VkValidationFeatureEnableEXT synchronization =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT validation{VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, &messenger, 1,
                                             &synchronization};
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const std::array layers{"VK_LAYER_KHRONOS_validation"};
    const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    const VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    validates ? &validation : nullptr,
                                    0,
                                    &application,
                                    validates ? 1U : 0U,
                                    layers.data(),
                                    validates ? 2U : 1U,
                                    extensions.data()};
    INFO("The tests need a Vulkan driver and the validation layer");
    REQUIRE(vkCreateInstance(&info, nullptr, &instance) == VK_SUCCESS);
    const auto create = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(instance, "vkCreateDebugUtilsMessengerEXT"));
    CHECK_VK(create(instance, &messenger, nullptr, &messenger_));

    std::array<VkPhysicalDevice, 32> gpus{};
    auto count = static_cast<uint32_t>(gpus.size());
    CHECK_VK(vkEnumeratePhysicalDevices(instance, &count, gpus.data()));
    VkPhysicalDeviceProperties properties{.deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU};
    for (uint32_t i = 0; i < count && properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU; ++i)
        vkGetPhysicalDeviceProperties(physical_device = gpus[i], &properties);
    REQUIRE(count > 0);
    const std::string wanted = driver_under_test();
    if (wanted == "hardware") {
        std::cout << "device: " << properties.deviceName << '\n';
        return;
    }

    // The loader silently takes another driver if one fails to load.
    INFO("GPUM_TEST_DRIVER is '" << wanted << "', and the driver is " << properties.deviceName);
    const char* const software = wanted == "swiftshader" ? "SwiftShader" : "llvmpipe";
    REQUIRE(contains(properties.deviceName, wanted.starts_with("intel") ? "TGL" : software));
    REQUIRE((wanted != "lavapipe-current" || VK_API_VERSION_MINOR(properties.apiVersion) >= 4));
}

void TestDevice::create_device(gpum_vk_features withheld) {
    const gpumetrics::Context context;
    const gpum_vk_requirements needs = gpumetrics::vulkan::requirements(
        context,
        {.api_version = VK_API_VERSION_1_3,
         .instance = instance,
         .physical_device = physical_device,
         .get_instance_proc_addr = vkGetInstanceProcAddr,
         .metrics = "*, pipeline.geometry_primitives, pipeline.tessellation_patches, pipeline.mesh_invocations"});
    const gpum_vk_features wanted = (needs.required | needs.optional) & ~withheld;
    const auto wants = [wanted](gpum_vk_features feature) { return VkBool32{(wanted & feature) != 0}; };
    std::vector<const char*> extensions;
    for (const char* name : std::span(needs.extensions, needs.extension_count)) {
        gpum_vk_features feature = GPUM_VK_FEATURE_MESH_SHADER_QUERIES;
        if (contains(name, "calibrated")) feature = GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS;
        if (contains(name, "KHR_performance")) feature = GPUM_VK_FEATURE_COUNTERS;
        if (contains(name, "INTEL_performance")) feature = GPUM_VK_FEATURE_INTEL_REPORTS;
        if (wants(feature) != 0) extensions.push_back(name);
    }

    VkPhysicalDeviceMeshShaderFeaturesEXT mesh{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
                                               .taskShader = VK_TRUE,
                                               .meshShader = VK_TRUE,
                                               .meshShaderQueries = VK_TRUE};
    VkPhysicalDeviceVulkan13Features v13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                         .pNext = wants(GPUM_VK_FEATURE_MESH_SHADER_QUERIES) != 0 ? &mesh : nullptr,
                                         .synchronization2 = VK_TRUE,
                                         .dynamicRendering = VK_TRUE,
                                         .maintenance4 = VK_TRUE};
    VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                         .pNext = &v13,
                                         .hostQueryReset = wants(GPUM_VK_FEATURE_HOST_QUERY_RESET),
                                         .timelineSemaphore = VK_TRUE};
    VkPhysicalDeviceVulkan11Features v11{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &v12, .multiview = VK_TRUE};
    VkPhysicalDevicePerformanceQueryFeaturesKHR counters{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR, &v11, VK_TRUE,
        wants(GPUM_VK_FEATURE_MULTIPLE_COUNTER_POOLS)};
    const VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                         wants(GPUM_VK_FEATURE_COUNTERS) != 0 ? static_cast<void*>(&counters) : &v11,
                                         {.geometryShader = wants(GPUM_VK_FEATURE_GEOMETRY_SHADER),
                                          .tessellationShader = wants(GPUM_VK_FEATURE_TESSELLATION_SHADER),
                                          .occlusionQueryPrecise = wants(GPUM_VK_FEATURE_PRECISE_OCCLUSION),
                                          .pipelineStatisticsQuery = wants(GPUM_VK_FEATURE_PIPELINE_STATISTICS)}};
    const float priority = 1;
    const VkDeviceQueueCreateInfo one_queue{
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &core,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &one_queue,
                                  .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                  .ppEnabledExtensionNames = extensions.data()};
    REQUIRE(vkCreateDevice(physical_device, &info, nullptr, &device) == VK_SUCCESS);
    vkGetDeviceQueue(device, 0, 0, &queue);
    gpumetrics::check(gpum_vk_get_enabled_features(&info, &features));
    REQUIRE(features == wanted);
}

TestDevice::TestDevice(gpum_vk_features withheld, bool validates) {
    // A machine with a GPU may have no layer.
    create_instance(validates && driver_under_test() != "hardware");
    create_device(withheld);
}

TestDevice::~TestDevice() {
    vkDestroyDevice(device, nullptr);
    const auto destroy = reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(instance, "vkDestroyDebugUtilsMessengerEXT"));
    destroy(instance, messenger_, nullptr);
    vkDestroyInstance(instance, nullptr);
    if (!messages_.empty())
        FAIL_CHECK("The validation layer gave " << messages_.size() << " messages. The first: " << messages_.front());
}

std::vector<std::string> TestDevice::take_messages() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(messages_, {});
}
