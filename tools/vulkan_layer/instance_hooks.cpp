// The layer's entry point, instances, and the creation of devices.
#include "vulkan_layer/device_features.hpp"
#include "vulkan_layer/hooks.hpp"

#include <dlfcn.h>

namespace layer {
namespace {

Registry<void*, Instance>& instances() { return registry_of<void*, Instance>(); }

// The loader expects each layer to move its link on.
template <class Info> Info& loader_info(const void* chain, VkStructureType type, VkLayerFunction function) {
    const auto* info = find_in_chain<Info>(chain, type);
    while (info->function != function) info = find_in_chain<Info>(info->pNext, type);
    return const_cast<Info&>(*info);
}

// The preload library measures such a program as the GL program that it is.
bool is_gl_driver(const VkApplicationInfo* application) {
    const bool is_zink = application != nullptr && application->pEngineName != nullptr &&
                         std::string_view(application->pEngineName) == "mesa zink";
    return is_zink && dlsym(RTLD_DEFAULT, guest::preload_marker) != nullptr;
}

VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                                               VkInstance* instance) {
    VkLayerInstanceLink*& link = loader_info<VkLayerInstanceCreateInfo>(
                                     info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO)
                                     .u.pLayerInfo;
    const PFN_vkGetInstanceProcAddr next = std::exchange(link, link->pNext)->pfnNextGetInstanceProcAddr;
    const VkResult result =
        reinterpret_cast<PFN_vkCreateInstance>(next(nullptr, "vkCreateInstance"))(info, allocator, instance);
    if (result != VK_SUCCESS) return result;
    const VkApplicationInfo* const application = info->pApplicationInfo;
    instances().add(dispatch_key(*instance),
                    std::make_unique<Instance>(*instance, application != nullptr ? application->apiVersion : 0, next,
                                               !is_gl_driver(application)));
    return result;
}

VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance instance, const VkAllocationCallbacks* allocator) {
    if (instance == nullptr) return;
    instances().take(dispatch_key(instance))->next<PFN_vkDestroyInstance>("vkDestroyInstance")(instance, allocator);
}

// Whatever its window system, a program that will present asks this first.
VKAPI_ATTR VkResult VKAPI_CALL get_surface_support(VkPhysicalDevice gpu, uint32_t family, VkSurfaceKHR surface,
                                                   VkBool32* is_supported) {
    Instance& instance = *Instance::of(gpu);
    instance.has_surface = true;
    registry_of<void*, Device>().for_each([&](void*, Device& device) {
        if (&device.instance == &instance) device.note_window();
    });
    return instance.next<PFN_vkGetPhysicalDeviceSurfaceSupportKHR>("vkGetPhysicalDeviceSurfaceSupportKHR")(
        gpu, family, surface, is_supported);
}

// Empty if the selection is wrong, which the session then reports.
gpum_vk_requirements requirements_of(const guest::Process* process, const Instance& instance, VkPhysicalDevice gpu) {
    auto needs = gpumetrics::sized<gpum_vk_requirements>();
    if (process == nullptr) return needs;
    const auto desc = gpumetrics::sized<gpum_vk_requirements_desc>({.api_version = instance.api_version,
                                                                    .instance = instance.handle,
                                                                    .physical_device = gpu,
                                                                    .get_instance_proc_addr = Instance::next_proc_addr,
                                                                    .metrics = process->scope_metrics()});
    gpum_vk_get_requirements(process->context(), &desc, &needs);
    return needs;
}

VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo* given,
                                             const VkAllocationCallbacks* allocator, VkDevice* handle) {
    const auto loader = [given](VkLayerFunction function) -> auto& {
        return loader_info<VkLayerDeviceCreateInfo>(given->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, function)
            .u;
    };
    const Instance& instance = *Instance::of(gpu);
    const VkLayerDeviceLink& link = *loader(VK_LAYER_LINK_INFO).pLayerInfo;
    const auto create =
        reinterpret_cast<PFN_vkCreateDevice>(link.pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"));
    guest::Process* const process = instance.is_measured ? Device::shared_process() : nullptr;

    loader(VK_LAYER_LINK_INFO).pLayerInfo = link.pNext;
    const AmendedDeviceInfo amended(*given, requirements_of(process, instance, gpu));
    const VkDeviceCreateInfo* info = &amended.info();
    VkResult result = create(gpu, info, allocator, handle);
    if (result != VK_SUCCESS && process != nullptr) {
        loader(VK_LAYER_LINK_INFO).pLayerInfo = link.pNext;
        result = create(gpu, info = given, allocator, handle);
    }
    if (result != VK_SUCCESS) return result;

    Device& device = registry_of<void*, Device>().add(
        dispatch_key(*handle), std::make_unique<Device>(instance, *handle, link.pfnNextGetDeviceProcAddr,
                                                        loader(VK_LOADER_DATA_CALLBACK).pfnSetDeviceLoaderData));
    if (process != nullptr) device.start(*process, gpu, *info);
    return result;
}

template <class Function> PFN_vkVoidFunction erased(Function function) {
    return reinterpret_cast<PFN_vkVoidFunction>(function);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_instance_proc_addr(VkInstance instance, const char* function) {
    const std::string_view name = function;
    if (name == "vkGetInstanceProcAddr") return erased(get_instance_proc_addr);
    if (name == "vkGetDeviceProcAddr") return erased(get_device_proc_addr);
    if (name == "vkCreateInstance") return erased(create_instance);
    if (name == "vkDestroyInstance") return erased(destroy_instance);
    if (name == "vkCreateDevice") return erased(create_device);

    const Instance* const known = instance != nullptr ? Instance::of(instance) : nullptr;
    const PFN_vkVoidFunction next = known != nullptr ? known->next<PFN_vkVoidFunction>(function) : nullptr;
    if (next == nullptr) return nullptr;
    if (name == "vkGetPhysicalDeviceSurfaceSupportKHR") return erased(get_surface_support);
    const PFN_vkVoidFunction hook = find_debug_hook(name);
    return hook != nullptr ? hook : next;
}

} // namespace
} // namespace layer

extern "C" [[gnu::visibility("default")]] VKAPI_ATTR VkResult VKAPI_CALL vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) { // NOLINT(readability-identifier-naming)
    constexpr uint32_t version = 2;
    if (pVersionStruct->loaderLayerInterfaceVersion < version) return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = version;
    pVersionStruct->pfnGetInstanceProcAddr = layer::get_instance_proc_addr;
    pVersionStruct->pfnGetDeviceProcAddr = layer::get_device_proc_addr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
    return VK_SUCCESS;
}
