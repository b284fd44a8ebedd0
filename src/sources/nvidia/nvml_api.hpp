#pragma once

#include <array>
#include <cstdint>

// The little of NVML that the library uses, so that it builds with no NVIDIA header. The tests check it against one.
namespace gpum::nvidia::nvml {

using Gpu = void*;
using GpmSample = void*;

enum class Result : uint32_t { // NOLINT(performance-enum-size): the size is NVML's
    success = 0,
    invalid_argument = 2,
    not_supported = 3,
    no_permission = 4,
    not_found = 6,
    insufficient_size = 7,
    driver_not_loaded = 9,
    function_not_found = 13,
    gpu_is_lost = 15,
    reset_required = 16,
    version_mismatch = 18,
    struct_version_mismatch = 25,
    gpu_not_found = 28,
};

constexpr uint32_t graphics_clock = 0;
constexpr uint32_t sm_clock = 1;
constexpr uint32_t memory_clock = 2;
constexpr uint32_t video_clock = 3;
constexpr uint32_t gpu_sensor = 0;
constexpr uint32_t pcie_sent = 0;
constexpr uint32_t pcie_received = 1;
constexpr uint32_t memory_temperature_field = 82;
constexpr uint32_t instant_power_field = 186;
constexpr uint32_t unsigned_32 = 1;
constexpr uint32_t unsigned_64 = 3;
constexpr uint32_t signed_32 = 5;
constexpr uint64_t not_available = UINT64_MAX;
constexpr uint32_t text_size = 96;

// Why the clocks are held down.
constexpr uint64_t power_cap = 0x4;
constexpr uint64_t hardware_slowdown = 0x8;
constexpr uint64_t software_thermal = 0x20;
constexpr uint64_t hardware_thermal = 0x40;
constexpr uint64_t power_brake = 0x80;

namespace gpm {
constexpr uint32_t graphics = 1;
constexpr uint32_t sm = 2;
constexpr uint32_t occupancy = 3;
constexpr uint32_t integer = 4;
constexpr uint32_t tensor = 5;
constexpr uint32_t dram = 10;
constexpr uint32_t fp64 = 11;
constexpr uint32_t fp32 = 12;
constexpr uint32_t fp16 = 13;
constexpr uint32_t pcie_sent = 20;
constexpr uint32_t pcie_received = 21;
constexpr uint32_t nvlink_received = 60;
constexpr uint32_t nvlink_sent = 61;
} // namespace gpm

struct PciInfo {
    std::array<char, 16> legacy_address;
    uint32_t domain;
    uint32_t bus;
    uint32_t device;
    uint32_t product_and_vendor;
    uint32_t subsystem;
    std::array<char, 32> address;
};

struct Utilization {
    uint32_t gpu;
    uint32_t memory;
};

struct Memory {
    uint32_t version = sizeof(Memory) | 2U << 24U;
    uint64_t total = 0;
    uint64_t reserved = 0;
    uint64_t free = 0;
    uint64_t used = 0;
};

struct Temperature {
    uint32_t version = sizeof(Temperature) | 1U << 24U;
    uint32_t sensor = gpu_sensor;
    int32_t degrees = 0;
};

struct ProcessMemory {
    uint32_t pid;
    uint64_t bytes;
    uint32_t gpu_instance;
    uint32_t compute_instance;
};

struct ProcessLoad {
    uint32_t pid;
    uint64_t time_us;
    uint32_t sm;
    uint32_t memory;
    uint32_t encoder;
    uint32_t decoder;
};

struct Field {
    uint32_t id;
    uint32_t scope;
    int64_t time_us;
    int64_t latency_us;
    uint32_t type;
    Result result;
    uint64_t bits;
};

struct GpmSupport {
    uint32_t version = 1;
    uint32_t is_supported = 0;
};

struct GpmMetric {
    uint32_t id;
    Result result;
    double value;
    std::array<char*, 3> texts;
};

struct GpmRequest {
    uint32_t version = 1;
    uint32_t count = 0;
    GpmSample first = nullptr;
    GpmSample second = nullptr;
    // NVML's array has grown from release to release under one version, so this is longer than any.
    std::array<GpmMetric, 1024> metrics{};
};

// Member, symbol and parameters. Process lists are the second version's, since some drivers broke the third.
#define GPUM_NVML_FUNCTIONS(X)                                                                      \
    X(init, nvmlInit_v2, )                                                                          \
    X(shutdown, nvmlShutdown, )                                                                     \
    X(driver_version, nvmlSystemGetDriverVersion, char*, uint32_t)                                  \
    X(gpu_count, nvmlDeviceGetCount_v2, uint32_t*)                                                  \
    X(gpu_at, nvmlDeviceGetHandleByIndex_v2, uint32_t, Gpu*)                                        \
    X(name, nvmlDeviceGetName, Gpu, char*, uint32_t)                                                \
    X(uuid, nvmlDeviceGetUUID, Gpu, char*, uint32_t)                                                \
    X(pci_info, nvmlDeviceGetPciInfo_v3, Gpu, PciInfo*)                                             \
    X(utilization, nvmlDeviceGetUtilizationRates, Gpu, Utilization*)                                \
    X(encoder, nvmlDeviceGetEncoderUtilization, Gpu, uint32_t*, uint32_t*)                          \
    X(decoder, nvmlDeviceGetDecoderUtilization, Gpu, uint32_t*, uint32_t*)                          \
    X(memory, nvmlDeviceGetMemoryInfo_v2, Gpu, Memory*)                                             \
    X(clock, nvmlDeviceGetClockInfo, Gpu, uint32_t, uint32_t*)                                      \
    X(power, nvmlDeviceGetPowerUsage, Gpu, uint32_t*)                                               \
    X(power_limit, nvmlDeviceGetEnforcedPowerLimit, Gpu, uint32_t*)                                 \
    X(energy, nvmlDeviceGetTotalEnergyConsumption, Gpu, uint64_t*)                                  \
    X(temperature, nvmlDeviceGetTemperatureV, Gpu, Temperature*)                                    \
    X(old_temperature, nvmlDeviceGetTemperature, Gpu, uint32_t, uint32_t*)                          \
    X(fan_speed, nvmlDeviceGetFanSpeed, Gpu, uint32_t*)                                             \
    X(pcie_throughput, nvmlDeviceGetPcieThroughput, Gpu, uint32_t, uint32_t*)                       \
    X(pcie_generation, nvmlDeviceGetCurrPcieLinkGeneration, Gpu, uint32_t*)                         \
    X(pcie_width, nvmlDeviceGetCurrPcieLinkWidth, Gpu, uint32_t*)                                   \
    X(clock_reasons, nvmlDeviceGetCurrentClocksEventReasons, Gpu, uint64_t*)                        \
    X(old_clock_reasons, nvmlDeviceGetCurrentClocksThrottleReasons, Gpu, uint64_t*)                 \
    X(fields, nvmlDeviceGetFieldValues, Gpu, int32_t, Field*)                                       \
    X(compute_processes, nvmlDeviceGetComputeRunningProcesses_v2, Gpu, uint32_t*, ProcessMemory*)   \
    X(graphics_processes, nvmlDeviceGetGraphicsRunningProcesses_v2, Gpu, uint32_t*, ProcessMemory*) \
    X(process_loads, nvmlDeviceGetProcessUtilization, Gpu, ProcessLoad*, uint32_t*, uint64_t)       \
    X(gpm_support, nvmlGpmQueryDeviceSupport, Gpu, GpmSupport*)                                     \
    X(gpm_allocate, nvmlGpmSampleAlloc, GpmSample*)                                                 \
    X(gpm_free, nvmlGpmSampleFree, GpmSample)                                                       \
    X(gpm_sample, nvmlGpmSampleGet, Gpu, GpmSample)                                                 \
    X(gpm_metrics, nvmlGpmMetricsGet, GpmRequest*)

// One that the driver lacks gives NVML's own result for that.
template <class Signature> struct Function {
    template <class... Arguments> Result operator()(Arguments... arguments) const {
        return address != nullptr ? address(arguments...) : Result::function_not_found;
    }

    Signature* address = nullptr;
};

struct Functions {
#define GPUM_DECLARE(member, symbol, ...) Function<Result(__VA_ARGS__)> member;
    GPUM_NVML_FUNCTIONS(GPUM_DECLARE)
#undef GPUM_DECLARE
};

} // namespace gpum::nvidia::nvml
