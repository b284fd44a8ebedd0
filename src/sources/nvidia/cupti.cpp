#include "sources/nvidia/cupti.hpp"

#include <array>
#include <cstdio>

namespace gpum::nvidia {
namespace {

using Load = platform::DynamicLibrary::Load;

constexpr uint32_t version_12_9 = 28;
constexpr const char* variable = "GPUMETRICS_CUPTI_LIBRARY";
constexpr const char* how_to_get_it = "Install CUPTI 12.9 or later, from the CUDA toolkit or the nvidia-cuda-cupti "
                                      "package, and set GPUMETRICS_CUPTI_LIBRARY to its libcupti.so.";

// One that the process already has comes first, since two would fight over the driver.
std::string find_library() {
    if (const std::string named = platform::environment(variable); !trim(named).empty())
        return std::string(trim(named));
    for (const Load load : {Load::never, Load::for_good}) {
        for (const char* folder : {"", "/usr/local/cuda/lib64/", "/usr/local/cuda/extras/CUPTI/lib64/"}) {
            for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) {
                std::string path = concat(folder, name);
                if (platform::DynamicLibrary(path.c_str(), load).error().empty()) return path;
            }
        }
    }
    return "libcupti.so.13";
}

std::unique_ptr<platform::DynamicLibrary> open(const std::string& path) {
    return std::make_unique<platform::DynamicLibrary>(path.c_str(), Load::for_good);
}

std::string version_text(uint32_t version) {
    constexpr uint32_t first_with_release = 130'000;
    return version >= first_with_release ? concat(version / 10'000, ".", version / 100 % 100) : "12.9";
}

} // namespace

void Cupti::check(cupti::Result result, const char* function) {
    const std::string cause = concat(function, " gave error ", static_cast<uint32_t>(result), ". ");
    switch (result) {
    case cupti::Result::success: return;
    case cupti::Result::insufficient_privileges:
    case cupti::Result::virtual_device_privileges:
        fail(GPUM_ERROR_PERMISSION_DENIED, cause,
             "NVIDIA's counters are kept for administrators. Run as root or with CAP_SYS_ADMIN, "
             "or load the driver with NVreg_RestrictProfilingToAdminUsers=0.");
    case cupti::Result::hardware:
    case cupti::Result::hardware_busy:
        fail(GPUM_ERROR_BUSY, cause,
             "The counters may be in use. Close the other profiler, or this process's other session or sampler, or run "
             "`dcgmi profile --pause`.");
    case cupti::Result::another_subscriber:
        fail(GPUM_ERROR_BUSY, cause,
             "Another tool in this process has CUPTI. Run without Nsight, cuda-gdb or the framework's profiler.");
    case cupti::Result::not_supported:
        fail(GPUM_ERROR_UNSUPPORTED, cause, "CUPTI cannot do that on this GPU and driver.");
    case cupti::Result::virtual_device:
    case cupti::Result::confidential_computing:
    case cupti::Result::mining_device:
    case cupti::Result::mig_device:
    case cupti::Result::sli_device:
    case cupti::Result::wsl_device:
        fail(GPUM_ERROR_UNSUPPORTED, cause,
             "CUPTI has no counters on a virtual or mining GPU, or under MIG, SLI, WSL or confidential computing.");
    case cupti::Result::out_of_memory: fail(GPUM_ERROR_OUT_OF_MEMORY, cause, "CUPTI is out of memory.");
    default: fail(GPUM_ERROR_FAILED, cause, "Check that CUPTI is no newer than the driver.");
    }
}

Cupti::Cupti(Use use) {
    // CUPTI's calls can crash with no driver behind them, so it stops at the first failure.
    if (use != Use::offline) state = start_driver();
    if (state.availability == GPUM_AVAILABLE) state = load(use);
    if (state.availability != GPUM_AVAILABLE || use != Use::with_driver) return;
    try {
        (*this)(cupti::Initialize{});
    } catch (const Error& error) {
        const bool is_denied = error.code() == GPUM_ERROR_PERMISSION_DENIED;
        state = {is_denied ? GPUM_UNAVAILABLE_PERMISSION_DENIED : GPUM_UNAVAILABLE_UNSUPPORTED, state.library_version,
                 "CUPTI's profiler did not start.", error.what()};
    }
}

Probe Cupti::start_driver() {
    driver_ = open("libcuda.so.1");
    const platform::DynamicLibrary& driver = *driver_;
    const char* const offline = "With no GPU, name a chip to list and plan its counters.";
    const auto init = driver.find<cupti::CudaInit*>("cuInit");
    if (init == nullptr)
        return {GPUM_UNAVAILABLE_NO_LIBRARY, "", concat("The CUDA driver did not load: ", driver.error(), "."),
                offline};
    if (const uint32_t error = init(0); error != 0)
        return {GPUM_UNAVAILABLE_NO_DEVICE, "", concat("cuInit gave error ", error, "."), offline};
    return {};
}

Probe Cupti::load(Use use) {
    const std::string path = find_library();
    library_ = open(path);
    const platform::DynamicLibrary& library = *library_;
    if (!library.error().empty())
        return {GPUM_UNAVAILABLE_NO_LIBRARY, "", concat("CUPTI did not load: ", library.error(), "."), how_to_get_it};
    const void* const entry = library.find<const void*>(cupti::CreateHost::symbol);
    const auto get_version = library.find<cupti::GetVersion*>("cuptiGetVersion");
    Probe too_old{GPUM_UNAVAILABLE_UNSUPPORTED, "", concat(in_quotes(path), " is not CUPTI 12.9 or later."),
                  how_to_get_it};
    if (entry == nullptr || get_version == nullptr) return too_old;
    // Even asking its version would crash, so 13.2 is known by a function that it added.
    if (use == Use::offline && library.find<const void*>("cuptiProfilerHostGetSinglePassSets") != nullptr) {
        return {GPUM_UNAVAILABLE_UNSUPPORTED, "", "CUPTI 13.2 crashes without a driver, and later versions may.",
                concat("To work without a GPU, set ", variable, " to CUPTI 12.9 to 13.1.")};
    }
    // CUPTI loads this by a name with no version, and could get another release's.
    const std::string file = platform::library_holding(entry);
    const std::string beside = file.substr(0, file.rfind('/') + 1) + "libnvperf_host.so";
    metrics_library_ = open(platform::exists(beside) ? beside : "libnvperf_host.so");
    if (!metrics_library_->error().empty() && use != Use::tracing)
        return {GPUM_UNAVAILABLE_NO_LIBRARY, "", concat("libnvperf_host.so is not beside ", in_quotes(file), "."),
                "With conda, install cuda-cupti-dev too."};
    // Earlier versions have other layouts.
    uint32_t version = 0;
    if (get_version(&version) == cupti::Result::success && version >= version_12_9)
        return {.library_version = version_text(version)};
    return too_old;
}

std::optional<size_t> Cupti::device_index(const gpum_device_id& id) const {
    std::array<char, 48> address{};
    std::snprintf(address.data(), address.size(), "%04x:%02x:%02x.%x", id.pci_domain, id.pci_bus, id.pci_device,
                  id.pci_function);
    int32_t device = 0;
    const bool is_found = driver_->find<cupti::CudaDeviceAt*>("cuDeviceGetByPCIBusId")(&device, address.data()) == 0;
    return is_found ? std::optional<size_t>(device) : std::nullopt;
}

std::string Cupti::chip_of(size_t device_index) const {
    return std::string(or_empty((*this)(cupti::GetChipName{.device_index = device_index}).chip));
}

void* Cupti::current_context() const {
    void* context = nullptr;
    return driver_->find<cupti::CudaCurrentContext*>("cuCtxGetCurrent")(&context) == 0 ? context : nullptr;
}

size_t Cupti::current_device_index() const {
    int32_t device = 0;
    if (const uint32_t error = driver_->find<cupti::CudaContextDevice*>("cuCtxGetDevice")(&device); error != 0)
        fail(GPUM_ERROR_FAILED, "cuCtxGetDevice gave error ", error, ".");
    return static_cast<size_t>(device);
}

bool Cupti::has_context_failed() const { return driver_->find<cupti::CudaSynchronize*>("cuCtxSynchronize")() != 0; }

} // namespace gpum::nvidia
