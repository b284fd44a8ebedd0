#include "sources/nvidia/nvml.hpp"

namespace gpum::nvidia {
namespace {

using nvml::Result;

Probe why_not_initialized(Result result) {
    switch (result) {
    case Result::driver_not_loaded:
        return {GPUM_UNAVAILABLE_NO_DEVICE, "", "NVIDIA's kernel driver is not loaded.",
                "Load it, and in a container pass the GPU through."};
    case Result::no_permission:
        return {GPUM_UNAVAILABLE_PERMISSION_DENIED, "", "NVML may not open the GPU.",
                "Give this user access to /dev/nvidia*."};
    case Result::version_mismatch:
        return {GPUM_UNAVAILABLE_UNSUPPORTED, "", "NVML and the kernel driver are of different versions.",
                "Reboot, if the driver has been upgraded."};
    default:
        return {GPUM_UNAVAILABLE_UNSUPPORTED, "",
                concat("NVML failed to start, with error ", static_cast<uint32_t>(result), "."),
                "See whether nvidia-smi works."};
    }
}

// From "GPU-" and the usual form.
void read_uuid(std::string text, gpum_device_id& id) {
    std::erase(text, '-');
    if (text.size() != 3 + (2 * sizeof id.uuid)) return;
    for (size_t i = 0; i < sizeof id.uuid; ++i)
        id.uuid[i] = to_number<uint8_t>(text.substr(3 + (2 * i), 2), 16).value_or(0);
}

} // namespace

gpum_status status_of(Result result) {
    switch (result) {
    case Result::success: return GPUM_STATUS_VALID;
    case Result::not_supported:
    case Result::function_not_found:
    case Result::struct_version_mismatch: return GPUM_STATUS_UNSUPPORTED;
    case Result::gpu_is_lost:
    case Result::reset_required:
    case Result::gpu_not_found: return GPUM_STATUS_DEVICE_LOST;
    default: return GPUM_STATUS_DROPPED;
    }
}

Nvml::Nvml() : library_("libnvidia-ml.so.1", platform::DynamicLibrary::Load::for_good) {
    if (!library_.error().empty()) {
        state_ = {GPUM_UNAVAILABLE_NO_LIBRARY, "", concat("NVML did not load: ", library_.error(), "."),
                  "It comes with NVIDIA's driver."};
        return;
    }
#define GPUM_LOAD(member, symbol, ...) call.member.address = library_.find<decltype(call.member.address)>(#symbol);
    GPUM_NVML_FUNCTIONS(GPUM_LOAD)
#undef GPUM_LOAD
    if (const Result result = call.init(); result != Result::success) {
        state_ = why_not_initialized(result);
        return;
    }
    is_initialized_ = true;
    std::array<char, nvml::text_size> version{};
    if (call.driver_version(version.data(), nvml::text_size) == Result::success)
        state_.library_version = text_of(version);
    uint32_t count = 0;
    if (call.gpu_count(&count) != Result::success) count = 0;
    for (uint32_t i = 0; i < count; ++i) add_gpu(i);
}

Nvml::~Nvml() {
    if (is_initialized_) call.shutdown();
}

// One that is lost, or kept from this container, is left out.
void Nvml::add_gpu(uint32_t index) {
    Gpu gpu{{.type = GPUM_DEVICE_DISCRETE, .driver = concat("NVIDIA ", state_.library_version), .vendor_id = vendor_id},
            nullptr};
    if (call.gpu_at(index, &gpu.handle) != Result::success) return;
    if (nvml::PciInfo pci{}; call.pci_info(gpu.handle, &pci) == Result::success) {
        gpu.device.id = {.has_pci_address = 1, .pci_domain = pci.domain, .pci_bus = pci.bus, .pci_device = pci.device};
        gpu.device.product_id = pci.product_and_vendor >> 16U;
    }
    std::array<char, nvml::text_size> text{};
    if (call.uuid(gpu.handle, text.data(), nvml::text_size) == Result::success) read_uuid(text_of(text), gpu.device.id);
    gpu.device.name =
        call.name(gpu.handle, text.data(), nvml::text_size) == Result::success ? text_of(text) : "NVIDIA GPU";
    if (!is_default(gpu.device.id)) gpus.push_back(std::move(gpu));
}

const Nvml::Gpu* Nvml::find(const Device* device) const {
    for (const Gpu& gpu : gpus) {
        if (device != nullptr && is_same_device(gpu.device, *device)) return &gpu;
    }
    return nullptr;
}

Probe Nvml::probe(const Device* device) const {
    if (state_.availability != GPUM_AVAILABLE || find(device) != nullptr) return state_;
    return {GPUM_UNAVAILABLE_NO_DEVICE, state_.library_version,
            gpus.empty() ? "NVML finds no GPU." : "This is not one of NVML's GPUs.",
            gpus.empty() ? "See whether nvidia-smi finds one." : "Choose an NVIDIA device."};
}

bool Nvml::is_lost(nvml::Gpu gpu) const {
    uint32_t megahertz = 0;
    return status_of(call.clock(gpu, nvml::graphics_clock, &megahertz)) == GPUM_STATUS_DEVICE_LOST;
}

} // namespace gpum::nvidia
