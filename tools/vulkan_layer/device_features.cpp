#include "vulkan_layer/device_features.hpp"

#include "vulkan_layer/commands.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace layer {
namespace {

// A structure that is newer than the layer has no known size. The kernel copies as much as is readable.
bool copy_structure(const void* structure, std::span<std::byte> copy) {
    const int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0) return false;
    const ssize_t count = pread(memory, copy.data(), copy.size(), reinterpret_cast<off_t>(structure));
    close(memory);
    return count > 0;
}

} // namespace

template <class Struct> Struct* AmendedDeviceInfo::writable(VkStructureType type) {
    if (find_in_chain<Struct>(info_.pNext, type) == nullptr) return nullptr;
    // Each structure before it must point to a copy, and so be one.
    for (auto* link = reinterpret_cast<VkBaseOutStructure*>(&info_);; link = link->pNext) {
        Copy& copy = copies_.emplace_back();
        if (!copy_structure(link->pNext, copy.bytes)) return nullptr;
        link->pNext = reinterpret_cast<VkBaseOutStructure*>(copy.bytes.data());
        if (link->pNext->sType == type) return reinterpret_cast<Struct*>(link->pNext);
    }
}

template <class Struct> Struct* AmendedDeviceInfo::writable_or_new(VkStructureType type) {
    if (find_in_chain<Struct>(info_.pNext, type) != nullptr) return writable<Struct>(type);
    auto* const added = new (copies_.emplace_back().bytes.data()) Struct{type, const_cast<void*>(info_.pNext)};
    info_.pNext = added;
    return added;
}

void AmendedDeviceInfo::enable_core(gpum_vk_features wanted) {
    constexpr VkStructureType chained_type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    constexpr std::array<std::pair<gpum_vk_features, VkBool32 VkPhysicalDeviceFeatures::*>, 4> members{
        {{GPUM_VK_FEATURE_PIPELINE_STATISTICS, &VkPhysicalDeviceFeatures::pipelineStatisticsQuery},
         {GPUM_VK_FEATURE_PRECISE_OCCLUSION, &VkPhysicalDeviceFeatures::occlusionQueryPrecise},
         {GPUM_VK_FEATURE_GEOMETRY_SHADER, &VkPhysicalDeviceFeatures::geometryShader},
         {GPUM_VK_FEATURE_TESSELLATION_SHADER, &VkPhysicalDeviceFeatures::tessellationShader}}};
    if (std::ranges::none_of(members, [&](const auto& member) { return (wanted & member.first) != 0; })) return;

    VkPhysicalDeviceFeatures* features = &core_;
    if (find_in_chain<VkPhysicalDeviceFeatures2>(info_.pNext, chained_type) != nullptr) {
        auto* const chained = writable<VkPhysicalDeviceFeatures2>(chained_type);
        if (chained == nullptr) return;
        features = &chained->features;
    } else {
        if (info_.pEnabledFeatures != nullptr) core_ = *info_.pEnabledFeatures;
        info_.pEnabledFeatures = &core_;
    }
    for (const auto& [feature, member] : members) {
        if ((wanted & feature) != 0) features->*member = VK_TRUE;
    }
}

AmendedDeviceInfo::AmendedDeviceInfo(const VkDeviceCreateInfo& given, const gpum_vk_requirements& needs)
    : info_(given),
      extensions_(given.ppEnabledExtensionNames, given.ppEnabledExtensionNames + given.enabledExtensionCount) {
    gpum_vk_features enabled = 0;
    gpum_vk_get_enabled_features(&given, &enabled);
    const gpum_vk_features wanted = (needs.required | needs.optional) & ~enabled;
    const auto enable = [&](gpum_vk_features feature, auto get, auto member) {
        if (auto* const features = (wanted & feature) != 0 ? get() : nullptr) features->*member = VK_TRUE;
    };
    enable_core(wanted);

    // The features of Vulkan 1.2 may not be in a chain together with the structures that they replace.
    using Features12 = VkPhysicalDeviceVulkan12Features;
    using HostReset = VkPhysicalDeviceHostQueryResetFeatures;
    constexpr VkStructureType type_12 = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    if (find_in_chain<Features12>(info_.pNext, type_12) != nullptr) {
        enable(
            GPUM_VK_FEATURE_HOST_QUERY_RESET, [&] { return writable<Features12>(type_12); },
            &Features12::hostQueryReset);
    } else {
        enable(
            GPUM_VK_FEATURE_HOST_QUERY_RESET,
            [&] { return writable_or_new<HostReset>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES); },
            &HostReset::hostQueryReset);
    }

    using Counters = VkPhysicalDevicePerformanceQueryFeaturesKHR;
    const auto counters = [&] {
        return writable_or_new<Counters>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR);
    };
    enable(GPUM_VK_FEATURE_COUNTERS, counters, &Counters::performanceCounterQueryPools);
    enable(GPUM_VK_FEATURE_MULTIPLE_COUNTER_POOLS, counters, &Counters::performanceCounterMultipleQueryPools);

    // A program that has not enabled mesh shaders has none to count.
    using Mesh = VkPhysicalDeviceMeshShaderFeaturesEXT;
    const auto* const mesh =
        find_in_chain<Mesh>(info_.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT);
    if (mesh != nullptr && mesh->meshShader != VK_FALSE)
        enable(
            GPUM_VK_FEATURE_MESH_SHADER_QUERIES, [&] { return writable<Mesh>(mesh->sType); }, &Mesh::meshShaderQueries);

    for (const std::string_view name : std::span(needs.extensions, needs.extension_count)) {
        if (name != VK_EXT_MESH_SHADER_EXTENSION_NAME && !std::ranges::contains(extensions_, name))
            extensions_.push_back(name.data());
    }
    info_.enabledExtensionCount = static_cast<uint32_t>(extensions_.size());
    info_.ppEnabledExtensionNames = extensions_.data();
}

} // namespace layer
