#include "vulkan_layer/device.hpp"

#include <cstring>
#include <span>

namespace layer {
namespace {

// The loader has not seen the library's command buffers, and the layers below need its table in them.
VKAPI_ATTR VkResult VKAPI_CALL allocate_own_commands(VkDevice handle, const VkCommandBufferAllocateInfo* info,
                                                     VkCommandBuffer* buffers) {
    const Device& device = Device::of(handle);
    const VkResult result = device.next.vkAllocateCommandBuffers(handle, info, buffers);
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; ++i)
        device.set_loader_data(handle, buffers[i]);
    return result;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL proc_addr_for_library(VkDevice device, const char* name) {
    if (std::strcmp(name, "vkAllocateCommandBuffers") == 0)
        return reinterpret_cast<PFN_vkVoidFunction>(allocate_own_commands);
    return Device::of(device).next.vkGetDeviceProcAddr(device, name);
}

// Zero before Vulkan 1.1.
gpum_device_id identity_of(const Instance& instance, VkPhysicalDevice gpu) {
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    VkPhysicalDeviceIDProperties ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids};
    instance.next<PFN_vkGetPhysicalDeviceProperties>("vkGetPhysicalDeviceProperties")(gpu, &properties.properties);
    if (std::min(instance.api_version, properties.properties.apiVersion) < VK_API_VERSION_1_1) return {};

    const auto list = instance.next<PFN_vkEnumerateDeviceExtensionProperties>("vkEnumerateDeviceExtensionProperties");
    uint32_t count = 0;
    list(gpu, nullptr, &count, nullptr);
    std::vector<VkExtensionProperties> extensions(count);
    list(gpu, nullptr, &count, extensions.data());
    for (const VkExtensionProperties& extension : extensions) {
        if (std::strcmp(extension.extensionName, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME) == 0) ids.pNext = &pci;
    }
    instance.next<PFN_vkGetPhysicalDeviceProperties2>("vkGetPhysicalDeviceProperties2")(gpu, &properties);
    gpum_device_id id{{}, ids.pNext != nullptr ? 1U : 0U, pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction};
    std::ranges::copy(ids.deviceUUID, id.uuid);
    return id;
}

bool needs_counting(gpum_session session) {
    gpum_plan handle{};
    if (gpum_session_get_plan(session, &handle) < 0) return false;
    const gpumetrics::Plan plan(handle);
    const gpum_plan_info info = plan.info();
    for (uint32_t i = 0; i < info.column_count; ++i) {
        const gpum_column& column = gpumetrics::column_of(info, i);
        if (*column.unsupported_reason == '\0' && std::strcmp(column.uri, "vulkan:gpu.duration") != 0) return true;
    }
    return false;
}

} // namespace

Device::Device(const Instance& parent, VkDevice created, PFN_vkGetDeviceProcAddr next_proc_addr,
               PFN_vkSetDeviceLoaderData loader_callback)
    : instance(parent), handle(created), next(next_proc_addr, created), set_loader_data(loader_callback) {}

guest::Process* Device::shared_process() { return guest::Process::get(GPUM_GRAPHICS_VULKAN, settle_all); }

void Device::start(guest::Process& with, VkPhysicalDevice physical_device, const VkDeviceCreateInfo& info) {
    process = &with;
    const auto list_families =
        instance.next<PFN_vkGetPhysicalDeviceQueueFamilyProperties>("vkGetPhysicalDeviceQueueFamilyProperties");
    uint32_t count = 0;
    list_families(physical_device, &count, nullptr);
    families_.resize(count);
    list_families(physical_device, &count, families_.data());
    for (const std::string_view extension : std::span(info.ppEnabledExtensionNames, info.enabledExtensionCount))
        nests_secondaries = nests_secondaries || extension == "VK_EXT_nested_command_buffer";

    auto desc = gpumetrics::sized<gpum_vk_session_desc>({.instance = instance.handle,
                                                         .physical_device = physical_device,
                                                         .device = handle,
                                                         .get_instance_proc_addr = Instance::next_proc_addr,
                                                         .get_device_proc_addr = proc_addr_for_library});
    gpum_vk_get_enabled_features(&info, &desc.enabled_features);
    session = process->create_session([&](const char* metrics, gpum_session* out) {
        desc.metrics = metrics;
        return gpum_vk_session_create(process->context(), &desc, out);
    });
    if (!is_measured()) return;
    counts = needs_counting(session);
    const std::scoped_lock lock(frames_mutex_);
    frames_ = std::make_unique<guest::Frames>(*process, session, identity_of(instance, physical_device));
    if (instance.has_surface) frames_->note_window();
}

// Needs `frames_mutex_`.
void Device::settle() {
    if (frames_->has_work()) frames_->end();
    frames_->wait();
}

void Device::finish() {
    const std::scoped_lock lock(frames_mutex_);
    if (!frames_) return;
    settle();
    frames_.reset();
    process->succeeded(gpum_session_destroy(session, 0));
    // The program may end without running its exit handlers.
    process->flush();
}

void Device::settle_all() {
    registry_of<void*, Device>().for_each([](void*, Device& device) {
        // Another thread may be ending the program too, and hold this one.
        const std::unique_lock lock(device.frames_mutex_, std::chrono::seconds(1));
        if (lock && device.frames_) device.settle();
    });
}

// A queue that only copies or decodes cannot always be timed, and one untimed scope spoils its frame's time.
bool Device::is_measured(uint32_t family) const {
    return is_measured() && (families_[family].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) != 0;
}

void Device::name_queue(VkQueue queue, uint32_t family, uint32_t index) const {
    if (queue == nullptr || !is_measured(family)) return;
    const char* const kind = (families_[family].queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0 ? "graphics " : "compute ";
    gpum_vk_queue_set_name(session, queue, family,
                           (kind + std::to_string(family) + "." + std::to_string(index)).c_str());
}

Queue& Device::queue_of(VkQueue queue) {
    Queue* const known = queues_.find(queue);
    return known != nullptr ? *known : queues_.add(queue, std::make_unique<Queue>());
}

const char* Device::pass_name(VkExtent2D size) {
    // With a resolution that keeps changing, each frame would have paths of its own.
    constexpr size_t max_sizes = 64;
    const std::scoped_lock lock(names_mutex_);
    const std::pair key(size.width, size.height);
    if (const auto known = pass_names_.find(key); known != pass_names_.end()) return known->second.c_str();
    if (pass_names_.size() == max_sizes) return "render pass";
    return (pass_names_[key] = "render pass " + std::to_string(size.width) + "x" + std::to_string(size.height)).c_str();
}

uint64_t Device::begin_submit() {
    const std::scoped_lock lock(frames_mutex_);
    frames_->note_work();
    return frames_->is_capturing() ? 0 : GPUM_NO_FRAME;
}

void Device::reach(guest::Frames::Cue cue) {
    const std::scoped_lock lock(frames_mutex_);
    if (!frames_ || !frames_->is_ended_by(cue)) return;
    ++frames_ended_;
    frames_->end();
    frames_->follow_end();
}

void Device::note_window() {
    const std::scoped_lock lock(frames_mutex_);
    if (frames_) frames_->note_window();
}

} // namespace layer
