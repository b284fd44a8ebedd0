#include "headless.h"

#include "resources.h"

#include <stdio.h>
#include <stdlib.h>

enum { max_listed = 32 };

static uint32_t find_queue_family(VkPhysicalDevice gpu) {
    const VkQueueFlags wanted = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    VkQueueFamilyProperties families[max_listed];
    uint32_t count = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(gpu, &count, NULL);
    if (count > max_listed) count = max_listed;
    vkGetPhysicalDeviceQueueFamilyProperties(gpu, &count, families);
    for (uint32_t i = 0; i < count; ++i) {
        if ((families[i].queueFlags & wanted) == wanted) return i;
    }
    return UINT32_MAX;
}

static void choose_gpu(headless_gpu* gpu) {
    VkPhysicalDevice candidates[max_listed];
    uint32_t count = max_listed;
    if (vkEnumeratePhysicalDevices(gpu->instance, &count, candidates) < 0) count = 0;
    int best_rank = 0;
    for (uint32_t i = 0; i < count; ++i) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(candidates[i], &properties);
        const uint32_t family = find_queue_family(candidates[i]);
        const int rank = 1 + (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) +
                         (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
        if (rank <= best_rank || family == UINT32_MAX || properties.apiVersion < VK_API_VERSION_1_1) continue;
        best_rank = rank;
        gpu->physical_device = candidates[i];
        gpu->properties = properties;
        gpu->queue_family = family;
    }
    if (best_rank > 0) return;
    fprintf(stderr, "No GPU here has Vulkan 1.1. `gpumetrics doctor` says what to install.\n");
    exit(EXIT_FAILURE);
}

static void create_device(headless_gpu* gpu, gpum_context context, const char* metrics) {
    const gpum_vk_requirements_desc ask = {.struct_size = sizeof ask,
                                           .api_version = VK_API_VERSION_1_1,
                                           .instance = gpu->instance,
                                           .physical_device = gpu->physical_device,
                                           .get_instance_proc_addr = vkGetInstanceProcAddr,
                                           .metrics = metrics};
    gpum_vk_requirements needs = {.struct_size = sizeof needs};
    check_gpum(gpum_vk_get_requirements(context, &ask, &needs));
    const gpum_vk_features wanted = needs.required | needs.optional;

    const VkPhysicalDeviceFeatures features = {
        .geometryShader = (wanted & GPUM_VK_FEATURE_GEOMETRY_SHADER) != 0,
        .tessellationShader = (wanted & GPUM_VK_FEATURE_TESSELLATION_SHADER) != 0,
        .occlusionQueryPrecise = (wanted & GPUM_VK_FEATURE_PRECISE_OCCLUSION) != 0,
        .pipelineStatisticsQuery = (wanted & GPUM_VK_FEATURE_PIPELINE_STATISTICS) != 0};
    VkPhysicalDeviceHostQueryResetFeatures host_reset = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, .hostQueryReset = VK_TRUE};
    void* chain = (wanted & GPUM_VK_FEATURE_HOST_QUERY_RESET) != 0 ? &host_reset : NULL;
    VkPhysicalDevicePerformanceQueryFeaturesKHR counters = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR,
        .pNext = chain,
        .performanceCounterQueryPools = VK_TRUE,
        .performanceCounterMultipleQueryPools = (wanted & GPUM_VK_FEATURE_MULTIPLE_COUNTER_POOLS) != 0};
    if ((wanted & GPUM_VK_FEATURE_COUNTERS) != 0) chain = &counters;
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = gpu->queue_family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = chain,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = needs.extension_count,
                                     .ppEnabledExtensionNames = needs.extensions,
                                     .pEnabledFeatures = &features};
    CHECK_VK(vkCreateDevice(gpu->physical_device, &info, NULL, &gpu->device));
    check_gpum(gpum_vk_get_enabled_features(&info, &gpu->features));
}

headless_gpu headless_open(gpum_context context, const char* metrics) {
    headless_gpu gpu = {0};
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    if (vkCreateInstance(&info, NULL, &gpu.instance) != VK_SUCCESS) {
        fprintf(stderr, "No Vulkan driver would start. `gpumetrics doctor` says what to install.\n");
        exit(EXIT_FAILURE);
    }
    choose_gpu(&gpu);
    create_device(&gpu, context, metrics);
    vkGetDeviceQueue(gpu.device, gpu.queue_family, 0, &gpu.queue);
    return gpu;
}

void headless_close(const headless_gpu* gpu) {
    vkDestroyDevice(gpu->device, NULL);
    vkDestroyInstance(gpu->instance, NULL);
}
