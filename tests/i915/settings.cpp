#include "i915/settings.hpp"

#include "i915/support.hpp"

#include <string_view>

namespace i915 {
namespace {

uint16_t read_device_id() {
    constexpr uint16_t tiger_lake_gt2 = 0x9a49;
    const char* text = std::getenv("SIMULATED_I915_DEVICE");
    if (text == nullptr || *text == '\0') return tiger_lake_gt2;
    char* end = nullptr;
    const unsigned long id = std::strtoul(text, &end, 16);
    if (*end != '\0' || id > UINT16_MAX) fail(std::string("SIMULATED_I915_DEVICE is not a PCI id: ") + text);
    return static_cast<uint16_t>(id);
}

bool is_on(const char* variable) {
    const char* text = std::getenv(variable);
    return text != nullptr && std::string_view(text) == "1";
}

} // namespace

uint16_t pci_device_id() {
    static const uint16_t id = read_device_id();
    return id;
}

bool is_paranoid() {
    static const bool is_set = is_on("SIMULATED_I915_PARANOID");
    return is_set;
}

} // namespace i915
