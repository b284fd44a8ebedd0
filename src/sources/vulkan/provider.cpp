// Finds GPUs and their catalogues through an instance of its own, for tools that have no device.
#include "sources/vulkan/provider.hpp"

#include "core/base/error.hpp"
#include "core/platform/platform.hpp"
#include "sources/vulkan/features.hpp"
#include "sources/vulkan/metrics.hpp"

#include <utility>

namespace gpum::vulkan {
namespace {

constexpr const char* install_driver =
    "Install your GPU's Vulkan driver, or Mesa's software one (mesa-vulkan-drivers on Debian and Ubuntu).";

struct Gpu {
    Device device;
    Capabilities capabilities;
    Probe counters;
    std::shared_ptr<GpuHandle> handle; // If it has counters: only a live instance can say which fit in a pass.
};

std::string version_text(uint32_t version) {
    return concat(VK_API_VERSION_MAJOR(version), ".", VK_API_VERSION_MINOR(version), ".",
                  VK_API_VERSION_PATCH(version));
}

gpum_device_type type_of(VkPhysicalDeviceType type) {
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return GPUM_DEVICE_DISCRETE;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return GPUM_DEVICE_INTEGRATED;
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: return GPUM_DEVICE_VIRTUAL;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return GPUM_DEVICE_SOFTWARE;
    default: return GPUM_DEVICE_OTHER;
    }
}

Gpu describe(const GpuHandle& found, uint32_t instance_version) {
    const InstanceFunctions& vk = found.vk;
    VkPhysicalDevice handle = found.handle;
    const PhysicalDevice gpu(vk, handle, instance_version);
    Device device{.type = type_of(gpu.properties.deviceType),
                  .name = text_of(gpu.properties.deviceName),
                  .driver = concat("Vulkan ", version_text(gpu.properties.apiVersion)),
                  .vendor_id = gpu.properties.vendorID,
                  .product_id = gpu.properties.deviceID};
    // Vulkan 1.0 has no device UUID, and this one at least tells models and drivers apart.
    std::ranges::copy(gpu.properties.pipelineCacheUUID, device.id.uuid);

    if (gpu.api_version >= VK_API_VERSION_1_1 && vk.vkGetPhysicalDeviceProperties2 != nullptr) {
        VkPhysicalDeviceIDProperties ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
        VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
        VkPhysicalDevicePCIBusInfoPropertiesEXT pci{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
        VkPhysicalDeviceProperties2 chain{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids};
        const bool has_driver =
            gpu.api_version >= VK_API_VERSION_1_2 || gpu.has_extension(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME);
        const bool has_pci = gpu.has_extension(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME);
        if (has_driver) driver.pNext = std::exchange(chain.pNext, &driver);
        if (has_pci) pci.pNext = std::exchange(chain.pNext, &pci);
        vk.vkGetPhysicalDeviceProperties2(handle, &chain);

        device.id = {{}, has_pci ? 1U : 0U, pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction};
        std::ranges::copy(ids.deviceUUID, device.id.uuid);
        if (has_driver)
            device.driver =
                concat(trim(concat(text_of(driver.driverName), " ", text_of(driver.driverInfo))), ", ", device.driver);
    }
    Probe counters = probe_counters(found, gpu.features, false);
    const bool has_counters = counters.availability == GPUM_AVAILABLE;
    return {std::move(device), capabilities_of(gpu.families, gpu.features, false), std::move(counters),
            has_counters ? std::make_shared<GpuHandle>(found) : nullptr};
}

// An instance, and the loader that it came from.
struct OwnInstance {
    OwnInstance() = default;
    OwnInstance(const OwnInstance&) = delete;
    OwnInstance& operator=(const OwnInstance&) = delete;
    ~OwnInstance() {
        if (destroy != nullptr) destroy(handle, nullptr);
    }

    platform::DynamicLibrary loader{"libvulkan.so.1"};
    VkInstance handle = nullptr;
    PFN_vkDestroyInstance destroy = nullptr;
};

// What both providers know.
class Discovery {
public:
    std::vector<Device> devices() {
        discover();
        std::vector<Device> devices;
        devices.reserve(gpus_.size());
        for (const Gpu& gpu : gpus_) devices.push_back(gpu.device);
        return devices;
    }

    Probe probe(const Device* device) {
        discover();
        if (state_.availability != GPUM_AVAILABLE || find(device) != nullptr) return state_;
        return {GPUM_UNAVAILABLE_NO_DEVICE, state_.library_version,
                device != nullptr ? "No Vulkan driver has this GPU." : "The Vulkan drivers found no GPU.",
                install_driver};
    }

    [[nodiscard]] const Gpu* find(const Device* device) const {
        for (const Gpu& gpu : gpus_) {
            if (device != nullptr && is_same_device(gpu.device, *device)) return &gpu;
        }
        // A driver that gives its GPU no identity can only be had as the default.
        return device != nullptr && is_default(device->id) && !gpus_.empty() ? gpus_.data() : nullptr;
    }

private:
    void discover() {
        if (has_discovered_) return;
        const auto own = std::make_shared<OwnInstance>();
        const platform::DynamicLibrary& loader = own->loader;
        if (const auto get = loader.find<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr")) {
            discover_with(get, own);
        } else {
            state_ = {GPUM_UNAVAILABLE_NO_LIBRARY, "", concat("The Vulkan loader did not load (", loader.error(), ")."),
                      "Install it (libvulkan1 on Debian and Ubuntu)."};
        }
        has_discovered_ = true;
    }

    void discover_with(PFN_vkGetInstanceProcAddr get, const std::shared_ptr<OwnInstance>& own) {
        uint32_t version = VK_API_VERSION_1_0;
        if (const auto ask =
                reinterpret_cast<PFN_vkEnumerateInstanceVersion>(get(nullptr, "vkEnumerateInstanceVersion")))
            ask(&version);
        state_.library_version = version_text(version);

        const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                            .pApplicationName = "gpumetrics",
                                            .apiVersion = std::min(version, VK_API_VERSION_1_2)};
        const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                        .pApplicationInfo = &application};
        const auto create = reinterpret_cast<PFN_vkCreateInstance>(get(nullptr, "vkCreateInstance"));
        VkInstance instance = nullptr;
        const VkResult result = create != nullptr ? create(&info, nullptr, &instance) : VK_ERROR_INITIALIZATION_FAILED;
        if (result != VK_SUCCESS) {
            state_.availability = GPUM_UNAVAILABLE_NO_DEVICE;
            state_.reason = result == VK_ERROR_INCOMPATIBLE_DRIVER
                                ? "The Vulkan loader found no driver."
                                : concat("vkCreateInstance failed with VkResult ", int32_t{result}, ".");
            state_.remedy = install_driver;
            return;
        }

        own->handle = instance;
        own->destroy = reinterpret_cast<PFN_vkDestroyInstance>(get(instance, "vkDestroyInstance"));
        const auto list = reinterpret_cast<PFN_vkEnumeratePhysicalDevices>(get(instance, "vkEnumeratePhysicalDevices"));
        const InstanceFunctions vk(get, instance);
        gpus_.clear();
        for (VkPhysicalDevice handle : enumerate<VkPhysicalDevice>(
                 [&](uint32_t* count, VkPhysicalDevice* out) { return list(instance, count, out); })) {
            gpus_.push_back(describe({vk, handle, own}, application.apiVersion));
        }
    }

    bool has_discovered_ = false;
    Probe state_;
    std::vector<Gpu> gpus_;
};

class VulkanProvider final : public Provider {
public:
    explicit VulkanProvider(std::shared_ptr<Discovery> discovery) : discovery_(std::move(discovery)) {}

    [[nodiscard]] ProviderInfo info() const override {
        return {source_name, "GPU time, pipeline statistics and samples passed, per scope", GPUM_SOURCE_API_QUERY,
                GPUM_GRAPHICS_VULKAN};
    }
    std::vector<Device> devices() override { return discovery_->devices(); }
    Probe probe(const Device* device) override { return discovery_->probe(device); }
    std::unique_ptr<Adapter> open(const Target& target) override {
        return make_adapter(discovery_->find(target.device)->capabilities);
    }

private:
    std::shared_ptr<Discovery> discovery_;
};

class CountersProvider final : public Provider {
public:
    explicit CountersProvider(std::shared_ptr<Discovery> discovery) : discovery_(std::move(discovery)) {}

    [[nodiscard]] ProviderInfo info() const override {
        return {counters_name, "Hardware counters per scope, through VK_KHR_performance_query", GPUM_SOURCE_API_QUERY,
                GPUM_GRAPHICS_VULKAN};
    }

    Probe probe(const Device* device) override {
        Probe api = discovery_->probe(device);
        if (api.availability != GPUM_AVAILABLE) return api;
        Probe counters = discovery_->find(device)->counters;
        counters.library_version = api.library_version;
        return counters;
    }

    std::unique_ptr<Adapter> open(const Target& target) override {
        return make_counters_adapter(*discovery_->find(target.device)->handle);
    }

private:
    std::shared_ptr<Discovery> discovery_;
};

} // namespace

void add_providers(Providers& providers) {
    const auto discovery = std::make_shared<Discovery>();
    providers.push_back(std::make_unique<VulkanProvider>(discovery));
    providers.push_back(std::make_unique<CountersProvider>(discovery));
}

} // namespace gpum::vulkan
