#pragma once

#include <gpumetrics/catalog.h>

#include <algorithm>
#include <string>

namespace gpum {

struct Device {
    gpum_device_id id{};
    gpum_device_type type = GPUM_DEVICE_OTHER;
    std::string name;
    std::string driver;
    uint32_t vendor_id = 0;
    uint32_t product_id = 0;
    bool is_only_platform_gpu = false; // The one GPU of the machine that is not on PCI.
};

inline bool has_uuid(const gpum_device_id& id) {
    return std::ranges::any_of(id.uuid, [](uint8_t byte) { return byte != 0; });
}

inline bool is_default(const gpum_device_id& id) { return !has_uuid(id) && id.has_pci_address == 0; }

inline bool is_same_device(const gpum_device_id& a, const gpum_device_id& b) {
    if (has_uuid(a) && std::ranges::equal(a.uuid, b.uuid)) return true;
    return a.has_pci_address != 0 && b.has_pci_address != 0 && a.pci_domain == b.pci_domain && a.pci_bus == b.pci_bus &&
           a.pci_device == b.pci_device && a.pci_function == b.pci_function;
}

// A software renderer or a system on a chip has no address, and each driver gives it another UUID or none.
inline bool is_same_device(const Device& a, const Device& b) {
    if (is_same_device(a.id, b.id)) return true;
    if (a.type == GPUM_DEVICE_SOFTWARE || b.type == GPUM_DEVICE_SOFTWARE) return a.type == b.type && a.name == b.name;
    return (a.is_only_platform_gpu || b.is_only_platform_gpu) && a.id.has_pci_address + b.id.has_pci_address == 0;
}

} // namespace gpum
