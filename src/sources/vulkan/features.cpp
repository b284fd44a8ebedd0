#include "sources/vulkan/features.hpp"

#include "core/base/error.hpp"
#include "core/catalog/portable.hpp"
#include "sources/intel/unit.hpp"
#include "sources/vulkan/metrics.hpp"

#include <algorithm>

namespace gpum::vulkan {
namespace {

// Newer than some systems' headers.
constexpr const char* khr_calibrated_timestamps = "VK_KHR_calibrated_timestamps";

constexpr gpum_vk_features shader_stages =
    GPUM_VK_FEATURE_GEOMETRY_SHADER | GPUM_VK_FEATURE_TESSELLATION_SHADER | GPUM_VK_FEATURE_MESH_SHADER_QUERIES;

gpum_vk_features bit_if(VkBool32 condition, gpum_vk_features feature) { return condition != VK_FALSE ? feature : 0; }

gpum_vk_features from_core(const VkPhysicalDeviceFeatures& features) {
    return bit_if(features.pipelineStatisticsQuery, GPUM_VK_FEATURE_PIPELINE_STATISTICS) |
           bit_if(features.occlusionQueryPrecise, GPUM_VK_FEATURE_PRECISE_OCCLUSION) |
           bit_if(features.geometryShader, GPUM_VK_FEATURE_GEOMETRY_SHADER) |
           bit_if(features.tessellationShader, GPUM_VK_FEATURE_TESSELLATION_SHADER);
}

template <class T> const T& as(const VkBaseInStructure& base) { return reinterpret_cast<const T&>(base); }

gpum_vk_features from_chained(const VkBaseInStructure& link) {
    switch (link.sType) {
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2: return from_core(as<VkPhysicalDeviceFeatures2>(link).features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES:
        return bit_if(as<VkPhysicalDeviceVulkan12Features>(link).hostQueryReset, GPUM_VK_FEATURE_HOST_QUERY_RESET);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES:
        return bit_if(as<VkPhysicalDeviceHostQueryResetFeatures>(link).hostQueryReset,
                      GPUM_VK_FEATURE_HOST_QUERY_RESET);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT:
        return bit_if(as<VkPhysicalDeviceMeshShaderFeaturesEXT>(link).meshShaderQueries,
                      GPUM_VK_FEATURE_MESH_SHADER_QUERIES);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR: {
        const auto& counters = as<VkPhysicalDevicePerformanceQueryFeaturesKHR>(link);
        return bit_if(counters.performanceCounterQueryPools, GPUM_VK_FEATURE_COUNTERS) |
               bit_if(counters.performanceCounterMultipleQueryPools, GPUM_VK_FEATURE_MULTIPLE_COUNTER_POOLS);
    }
    case VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO:
        return as<VkDeviceGroupDeviceCreateInfo>(link).physicalDeviceCount > 1 ? GPUM_VK_FEATURE_DEVICE_GROUP : 0;
    default: return 0;
    }
}

} // namespace

std::vector<VkQueueFamilyProperties> queue_families(const InstanceFunctions& vk, VkPhysicalDevice handle) {
    return enumerate<VkQueueFamilyProperties>([&](uint32_t* count, VkQueueFamilyProperties* families) {
        vk.vkGetPhysicalDeviceQueueFamilyProperties(handle, count, families);
        return VK_SUCCESS;
    });
}

PhysicalDevice::PhysicalDevice(const InstanceFunctions& vk, VkPhysicalDevice handle, uint32_t instance_version)
    : families(queue_families(vk, handle)),
      extensions_(enumerate<VkExtensionProperties>([&](uint32_t* count, VkExtensionProperties* extensions) {
          return vk.vkEnumerateDeviceExtensionProperties(handle, nullptr, count, extensions);
      })) {
    vk.vkGetPhysicalDeviceProperties(handle, &properties);
    api_version = std::min(instance_version, properties.apiVersion);
    VkPhysicalDeviceFeatures core{};
    vk.vkGetPhysicalDeviceFeatures(handle, &core);
    features = from_core(core);
    if (has_extension(VK_INTEL_PERFORMANCE_QUERY_EXTENSION_NAME)) features |= GPUM_VK_FEATURE_INTEL_REPORTS;

    // Every extension below builds on Vulkan 1.1, and mesh shaders on the SPIR-V of 1.2.
    if (api_version < VK_API_VERSION_1_1 || vk.vkGetPhysicalDeviceFeatures2 == nullptr) return;
    if (api_version >= VK_API_VERSION_1_2 || has_extension(VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME)) {
        features |= GPUM_VK_FEATURE_HOST_QUERY_RESET;
    }
    if (has_extension(khr_calibrated_timestamps) || has_extension(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME)) {
        features |= GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS;
    }
    const auto ask_for = [&](auto extension_features) {
        VkPhysicalDeviceFeatures2 chain{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &extension_features};
        vk.vkGetPhysicalDeviceFeatures2(handle, &chain);
        features |= from_chained(*static_cast<const VkBaseInStructure*>(chain.pNext));
    };
    if (api_version >= VK_API_VERSION_1_2 && has_extension(VK_EXT_MESH_SHADER_EXTENSION_NAME)) {
        ask_for(VkPhysicalDeviceMeshShaderFeaturesEXT{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT});
    }
    if (has_extension(VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME)) {
        ask_for(VkPhysicalDevicePerformanceQueryFeaturesKHR{
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR});
    }
}

bool PhysicalDevice::has_extension(std::string_view name) const {
    return std::ranges::any_of(extensions_,
                               [name](const VkExtensionProperties& known) { return known.extensionName == name; });
}

std::vector<const char*> PhysicalDevice::extensions_for(gpum_vk_features wanted) const {
    std::vector<const char*> names;
    if ((wanted & GPUM_VK_FEATURE_HOST_QUERY_RESET) != 0 && api_version < VK_API_VERSION_1_2) {
        names.push_back(VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME);
    }
    if ((wanted & GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS) != 0) {
        names.push_back(has_extension(khr_calibrated_timestamps) ? khr_calibrated_timestamps
                                                                 : VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME);
    }
    if ((wanted & GPUM_VK_FEATURE_MESH_SHADER_QUERIES) != 0) names.push_back(VK_EXT_MESH_SHADER_EXTENSION_NAME);
    if ((wanted & GPUM_VK_FEATURE_COUNTERS) != 0) names.push_back(VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME);
    if ((wanted & GPUM_VK_FEATURE_INTEL_REPORTS) != 0) names.push_back(VK_INTEL_PERFORMANCE_QUERY_EXTENSION_NAME);
    return names;
}

gpum_vk_requirements requirements_for(const std::shared_ptr<Context>& context, const gpum_vk_requirements_desc& desc) {
    const InstanceFunctions vk(desc.get_instance_proc_addr, desc.instance);
    const PhysicalDevice gpu(vk, desc.physical_device, desc.api_version);
    SessionCatalog catalog(context, source_factories(context, capabilities_of(gpu.families, gpu.features, false),
                                                     {vk, desc.physical_device}, {}));
    const char* const text = desc.metrics != nullptr ? desc.metrics : gpu_duration;
    const std::shared_ptr<const Plan> plan = catalog.plan(text, GPUM_PASSES_RESUBMIT);
    const std::vector<SelectionTerm> references = references_in(text);

    gpum_vk_requirements requirements{};
    requirements.optional = gpu.features & (GPUM_VK_FEATURE_HOST_QUERY_RESET | GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS);
    for (size_t column = 0; column < plan->selection().columns().size(); ++column) {
        const Metric& metric = plan->selection().metric(column);
        if (metric.source == counters_name) {
            requirements.required |= GPUM_VK_FEATURE_COUNTERS;
            requirements.optional |= gpu.features & GPUM_VK_FEATURE_MULTIPLE_COUNTER_POOLS;
        }
        if (metric.source == intel::md_name) requirements.required |= GPUM_VK_FEATURE_INTEL_REPORTS;
        if (metric.source != source_name) continue;
        const gpum_vk_features needed = metric_definitions()[metric.ordinal].features;
        const bool is_named = std::ranges::any_of(references, [&](const SelectionTerm& term) {
            return lower(term.name) == metric.uri || lower(term.name) == metric.portable_name;
        });
        requirements.missing |= needed & ~gpu.features;
        if ((needed & ~gpu.features) == 0) requirements.required |= is_named ? needed : needed & ~shader_stages;
    }
    for (const char* name : gpu.extensions_for(requirements.required | requirements.optional)) {
        requirements.extensions[requirements.extension_count++] = name;
    }
    return requirements;
}

gpum_vk_features enabled_features(const VkDeviceCreateInfo& info) {
    if (info.sType != VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`create_info` has the wrong sType.");
    if (info.enabledExtensionCount > 0 && info.ppEnabledExtensionNames == nullptr) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "`create_info` counts extensions, but their array is null.");
    }
    gpum_vk_features features = info.pEnabledFeatures != nullptr ? from_core(*info.pEnabledFeatures) : 0;
    for (const auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link != nullptr; link = link->pNext) {
        features |= from_chained(*link);
    }
    for (const char* extension : std::span(info.ppEnabledExtensionNames, info.enabledExtensionCount)) {
        const std::string_view name = or_empty(extension);
        if (name == khr_calibrated_timestamps || name == VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME) {
            features |= GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS;
        }
        if (name == VK_INTEL_PERFORMANCE_QUERY_EXTENSION_NAME) features |= GPUM_VK_FEATURE_INTEL_REPORTS;
    }
    return features;
}

} // namespace gpum::vulkan
