// libnvidia-ml.so.1, as its header describes it.
#include "doubles/nvidia.hpp"

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <sstream>

struct nvmlDevice_st {
    int index;
};

struct nvmlGpmSample_st {
    int64_t taken_ns;
};

NvidiaMachine& nvidia_machine() {
    static NvidiaMachine* const machine = [] {
        auto* const made = new NvidiaMachine;
        if (const char* const setting = std::getenv("NVIDIA_DOUBLE_FAILS")) {
            std::istringstream words(setting);
            std::string symbol;
            words >> symbol;
            words >> made->failures[symbol].error >> made->failures[symbol].after >> made->failures[symbol].gpu;
        }
        return made;
    }();
    return *machine;
}

int64_t nvidia_now_ns() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int NvidiaMachine::enter(const std::string& symbol, int gpu) {
    const std::scoped_lock lock(mutex);
    if (calls.size() < 1000) calls.push_back(symbol + " " + std::to_string(gpu));
    for (const std::string& key : {symbol, std::string(gpu >= 0 ? "*" : "")}) {
        const auto found = failures.find(key);
        if (found == failures.end() || (found->second.gpu >= 0 && found->second.gpu != gpu)) continue;
        if (found->second.after-- <= 0) return found->second.error;
    }
    return 0;
}

bool NvidiaMachine::is_busy_at(int64_t time_ns) const {
    return last_launch_ns != 0 && time_ns >= first_launch_ns && time_ns < last_launch_ns + 100'000'000;
}

namespace {

nvmlDevice_st gpus[] = {{0}, {1}};
NvidiaMachine& machine = nvidia_machine();

template <class Body> nvmlReturn_t answer(const char* symbol, nvmlDevice_t gpu, Body body) {
    const std::scoped_lock lock(machine.mutex);
    if (machine.nvml_users == 0) {
        machine.violations.push_back(std::string(symbol) + " before nvmlInit");
        return NVML_ERROR_UNINITIALIZED;
    }
    if (const int error = machine.enter(symbol, gpu != nullptr ? gpu->index : -1); error != 0)
        return static_cast<nvmlReturn_t>(error);
    if constexpr (std::is_same_v<decltype(body()), nvmlReturn_t>) {
        return body();
    } else {
        body();
        return NVML_SUCCESS;
    }
}

template <class Item, class Make> nvmlReturn_t list(unsigned* count, Item* items, Make make) {
    const bool fits = *count >= machine.processes.size() && items != nullptr;
    *count = static_cast<unsigned>(machine.processes.size());
    for (unsigned i = 0; fits && i < *count; ++i) items[i] = make(machine.processes[i]);
    return fits ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

nvmlReturn_t list_memory(unsigned* count, nvmlProcessInfo_v2_t* items) {
    return list(count, items,
                [](const NvidiaMachine::Process& process) { return nvmlProcessInfo_v2_t{process.pid, process.bytes}; });
}

} // namespace

#define ANSWER(gpu, ...) return answer(__func__, gpu, [&] { return __VA_ARGS__; })

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): they are NVML's
nvmlReturn_t nvmlInit_v2() {
    const std::scoped_lock lock(machine.mutex);
    const int error = machine.enter(__func__);
    machine.nvml_users += error == 0 ? 1 : 0;
    return static_cast<nvmlReturn_t>(error);
}
nvmlReturn_t nvmlShutdown() { ANSWER(nullptr, --machine.nvml_users); }
nvmlReturn_t nvmlSystemGetDriverVersion(char* text, unsigned size) {
    ANSWER(nullptr, std::snprintf(text, size, "580.95.05"));
}
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) { ANSWER(nullptr, *count = 2); }
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* gpu) {
    ANSWER(&gpus[index], *gpu = &gpus[index]);
}
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t gpu, char* text, unsigned size) {
    ANSWER(gpu, std::snprintf(text, size, "H100 double"));
}
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t gpu, char* text, unsigned size) {
    ANSWER(gpu, std::snprintf(text, size, "GPU-a1b2c3d4-0000-1111-2222-33333333333%d", gpu->index));
}
nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t gpu, nvmlPciInfo_t* pci) {
    ANSWER(gpu, *pci = {.bus = 0x18U + gpu->index, .pciDeviceId = 0x233010DE});
}
nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t gpu, nvmlUtilization_t* rates) {
    ANSWER(gpu, *rates = {87, 34});
}
nvmlReturn_t nvmlDeviceGetEncoderUtilization(nvmlDevice_t gpu, unsigned* percent, unsigned* period) {
    ANSWER(gpu, *percent = 11, *period = 167'000);
}
nvmlReturn_t nvmlDeviceGetDecoderUtilization(nvmlDevice_t gpu, unsigned* percent, unsigned* period) {
    ANSWER(gpu, *percent = 12, *period = 167'000);
}
nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t gpu, nvmlMemory_v2_t* memory) {
    if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    ANSWER(gpu, *memory = {nvmlMemory_v2, 80ULL << 30U, 1ULL << 30U, 76ULL << 30U, 3ULL << 30U});
}
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t gpu, nvmlClockType_t type, unsigned* megahertz) {
    ANSWER(gpu, *megahertz = type == NVML_CLOCK_MEM ? 2619 : 1980 - type);
}
nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t gpu, unsigned* milliwatts) { ANSWER(gpu, *milliwatts = 120'500); }
nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t gpu, unsigned* milliwatts) {
    ANSWER(gpu, *milliwatts = 700'000);
}
nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t gpu, unsigned long long* millijoules) {
    ANSWER(gpu, *millijoules = nvidia_now_ns() / 1'000'000 * 120);
}
nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t gpu, nvmlTemperature_t* temperature) {
    if (temperature->version != nvmlTemperature_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    ANSWER(gpu, temperature->temperature = 41 + gpu->index);
}
nvmlReturn_t nvmlDeviceGetFanSpeed(nvmlDevice_t gpu, unsigned* /*percent*/) { ANSWER(gpu, NVML_ERROR_NOT_SUPPORTED); }
nvmlReturn_t nvmlDeviceGetPcieThroughput(nvmlDevice_t gpu, nvmlPcieUtilCounter_t way, unsigned* kilobytes) {
    ANSWER(gpu, *kilobytes = way == NVML_PCIE_UTIL_TX_BYTES ? 100 : 200);
}
nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t gpu, unsigned* lanes) { ANSWER(gpu, *lanes = 16); }
// Only under its older name, and with no call for the link's generation, as in an older driver.
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t gpu, unsigned long long* reasons) {
    ANSWER(gpu, *reasons = machine.clock_reasons);
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t gpu, int count, nvmlFieldValue_t* fields) {
    return answer(__func__, gpu, [&] {
        for (nvmlFieldValue_t* field = fields; field != fields + count; ++field) {
            field->value.ullVal = ~0ULL;
            field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
            field->value.uiVal = field->fieldId == NVML_FI_DEV_MEMORY_TEMP ? 48 : 131'250;
            field->nvmlReturn = static_cast<nvmlReturn_t>(machine.enter("field " + std::to_string(field->fieldId)));
        }
    });
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t gpu, unsigned* count, nvmlProcessInfo_v2_t* items) {
    ANSWER(gpu, list_memory(count, items));
}
nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v2(nvmlDevice_t gpu, unsigned* count, nvmlProcessInfo_v2_t* items) {
    ANSWER(gpu, list_memory(count, items));
}
nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t gpu, nvmlProcessUtilizationSample_t* items, unsigned* count,
                                             unsigned long long since_us) {
    // Its latest sample is most of a second old.
    const uint64_t sampled_us =
        (std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1)) - 900'000;
    const auto make = [&](const NvidiaMachine::Process& process) {
        return nvmlProcessUtilizationSample_t{process.pid, sampled_us, process.load, 1, 2, 3};
    };
    ANSWER(gpu, machine.processes.empty() || since_us >= sampled_us ? NVML_ERROR_NOT_FOUND : list(count, items, make));
}

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t gpu, nvmlGpmSupport_t* support) {
    ANSWER(gpu, support->isSupportedDevice = machine.has_gpm ? 1 : 0);
}
nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t* sample) {
    ANSWER(nullptr, ++machine.gpm_samples, *sample = new nvmlGpmSample_st{});
}
nvmlReturn_t nvmlGpmSampleFree(nvmlGpmSample_t sample) { ANSWER(nullptr, --machine.gpm_samples, delete sample); }
nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t gpu, nvmlGpmSample_t sample) {
    ANSWER(gpu, sample->taken_ns = nvidia_now_ns());
}

// Each gives 60 more than its id, but for the occupancy, which tells how many seconds lie between the samples.
nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t* request) {
    return answer(__func__, nullptr, [&] {
        const int64_t span_ns = request->sample2->taken_ns - request->sample1->taken_ns;
        if (request->sample1->taken_ns == 0 || span_ns <= 100'000'000)
            machine.violations.emplace_back("GPM samples are not 100 ms apart");
        for (nvmlGpmMetric_t* metric = request->metrics; metric != request->metrics + request->numMetrics; ++metric) {
            metric->nvmlReturn =
                metric->metricId >= NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
            metric->value = metric->metricId == NVML_GPM_METRIC_SM_OCCUPANCY ? static_cast<double>(span_ns) / 1e9
                                                                             : 60 + metric->metricId;
        }
    });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
