#pragma once

#include "core/catalog/provider.hpp"
#include "core/platform/platform.hpp"
#include "sources/nvidia/nvml_api.hpp"

namespace gpum::nvidia {

constexpr uint32_t vendor_id = 0x10DE;

// NVIDIA's management library, initialized, and its GPUs. Immutable; NVML's calls are thread-safe.
class Nvml {
public:
    struct Gpu {
        Device device;
        nvml::Gpu handle;
    };

    Nvml();
    ~Nvml();
    Nvml(const Nvml&) = delete;
    Nvml& operator=(const Nvml&) = delete;

    [[nodiscard]] Probe probe(const Device* device) const;
    // Null if it is not one of these.
    [[nodiscard]] const Gpu* find(const Device* device) const;
    [[nodiscard]] bool is_lost(nvml::Gpu gpu) const;

    nvml::Functions call;
    std::vector<Gpu> gpus;

private:
    void add_gpu(uint32_t index);

    platform::DynamicLibrary library_;
    Probe state_;
    bool is_initialized_ = false;
};

gpum_status status_of(nvml::Result result);

} // namespace gpum::nvidia
