// Our declarations of NVML, CUPTI and the CUDA driver against NVIDIA's headers. It passes by compiling.
#include "sources/nvidia/cupti_api.hpp"
#include "sources/nvidia/nvml_api.hpp"

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <cuda.h>
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <cupti_version.h>
#include <nvml.h>

#include <algorithm>
#include <string_view>
#include <type_traits>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

using namespace gpum::nvidia;
using namespace gpum::nvidia::nvml;

template <class Ours, class Theirs> struct Checked : std::false_type {};

// Whether a value of one type can stand for the other's.
template <class Ours, class Theirs> constexpr bool is_like() {
    if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
        return is_like<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
    } else if constexpr (std::is_void_v<Ours>) {
        return true;
    } else if constexpr (std::is_function_v<Ours>) {
        return std::is_function_v<Theirs>;
    } else if constexpr (std::is_class_v<Ours>) {
        return Checked<Ours, Theirs>::value;
    } else {
        return sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> &&
               std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
    }
}

template <class Ours, class Theirs> constexpr bool is_like_function = false;
template <class OurResult, class... Ours, class TheirResult, class... Theirs>
    requires(sizeof...(Ours) == sizeof...(Theirs))
constexpr bool is_like_function<OurResult(Ours...), TheirResult(Theirs...)> =
    !std::ranges::contains(std::array{is_like<OurResult, TheirResult>(), is_like<Ours, Theirs>()...}, false);

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression, misc-redundant-expression): they take types
#define SAME(ours, theirs) static_assert(static_cast<uint64_t>(ours) == static_cast<uint64_t>(theirs))
#define FIELD(ours, theirs) \
    (offsetof(Ours, ours) == offsetof(Theirs, theirs) && sizeof(Ours::ours) == sizeof(Theirs::theirs))
#define LAYOUT(OurStruct, TheirStruct, condition)                         \
    template <> struct Checked<OurStruct, TheirStruct> : std::true_type { \
        using Ours = OurStruct;                                           \
        using Theirs = TheirStruct;                                       \
        static_assert(condition);                                         \
    }
#define STRUCT(OurStruct, TheirStruct, condition) LAYOUT(nvml::OurStruct, TheirStruct, condition)

STRUCT(PciInfo, nvmlPciInfo_t,
       sizeof(Ours) == sizeof(Theirs) && FIELD(legacy_address, busIdLegacy) && FIELD(domain, domain) &&
           FIELD(bus, bus) && FIELD(device, device) && FIELD(product_and_vendor, pciDeviceId) &&
           FIELD(subsystem, pciSubSystemId) && FIELD(address, busId));
STRUCT(Utilization, nvmlUtilization_t, sizeof(Ours) == sizeof(Theirs) && FIELD(gpu, gpu) && FIELD(memory, memory));
STRUCT(Memory, nvmlMemory_v2_t,
       sizeof(Ours) == sizeof(Theirs) && FIELD(version, version) && FIELD(total, total) && FIELD(reserved, reserved) &&
           FIELD(free, free) && FIELD(used, used));
STRUCT(Temperature, nvmlTemperature_t,
       sizeof(Ours) == sizeof(Theirs) && FIELD(version, version) && FIELD(sensor, sensorType) &&
           FIELD(degrees, temperature));
STRUCT(ProcessMemory, nvmlProcessInfo_v2_t,
       sizeof(Ours) == sizeof(Theirs) && FIELD(pid, pid) && FIELD(bytes, usedGpuMemory) &&
           FIELD(gpu_instance, gpuInstanceId) && FIELD(compute_instance, computeInstanceId));
STRUCT(ProcessLoad, nvmlProcessUtilizationSample_t,
       sizeof(Ours) == sizeof(Theirs) && FIELD(pid, pid) && FIELD(time_us, timeStamp) && FIELD(sm, smUtil) &&
           FIELD(memory, memUtil) && FIELD(encoder, encUtil) && FIELD(decoder, decUtil));
STRUCT(Field, nvmlFieldValue_t,
       sizeof(Ours) == sizeof(Theirs) && FIELD(id, fieldId) && FIELD(scope, scopeId) && FIELD(time_us, timestamp) &&
           FIELD(latency_us, latencyUsec) && FIELD(type, valueType) && FIELD(result, nvmlReturn) && FIELD(bits, value));
STRUCT(GpmSupport, nvmlGpmSupport_t,
       sizeof(Ours) == sizeof(Theirs) && FIELD(version, version) && FIELD(is_supported, isSupportedDevice));
STRUCT(GpmMetric, nvmlGpmMetric_t,
       sizeof(Ours) == sizeof(Theirs) && FIELD(id, metricId) && FIELD(result, nvmlReturn) && FIELD(value, value) &&
           FIELD(texts, metricInfo));
STRUCT(GpmRequest, nvmlGpmMetricsGet_t,
       sizeof(Ours) >= sizeof(Theirs) && FIELD(version, version) && FIELD(count, numMetrics) && FIELD(first, sample1) &&
           FIELD(second, sample2) && offsetof(Ours, metrics) == offsetof(Theirs, metrics));

#define FUNCTION(member, symbol, ...) static_assert(is_like_function<nvml::Result(__VA_ARGS__), decltype(symbol)>);
GPUM_NVML_FUNCTIONS(FUNCTION)

SAME(nvml::Memory().version, nvmlMemory_v2);
SAME(nvml::Temperature().version, nvmlTemperature_v1);
SAME(nvml::GpmSupport().version, NVML_GPM_SUPPORT_VERSION);
SAME(nvml::GpmRequest().version, NVML_GPM_METRICS_GET_VERSION);
SAME(nvml::Result::success, NVML_SUCCESS);
SAME(nvml::Result::invalid_argument, NVML_ERROR_INVALID_ARGUMENT);
SAME(nvml::Result::not_supported, NVML_ERROR_NOT_SUPPORTED);
SAME(nvml::Result::no_permission, NVML_ERROR_NO_PERMISSION);
SAME(nvml::Result::not_found, NVML_ERROR_NOT_FOUND);
SAME(nvml::Result::insufficient_size, NVML_ERROR_INSUFFICIENT_SIZE);
SAME(nvml::Result::driver_not_loaded, NVML_ERROR_DRIVER_NOT_LOADED);
SAME(nvml::Result::function_not_found, NVML_ERROR_FUNCTION_NOT_FOUND);
SAME(nvml::Result::gpu_is_lost, NVML_ERROR_GPU_IS_LOST);
SAME(nvml::Result::reset_required, NVML_ERROR_RESET_REQUIRED);
SAME(nvml::Result::version_mismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
SAME(nvml::Result::struct_version_mismatch, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
SAME(nvml::Result::gpu_not_found, NVML_ERROR_GPU_NOT_FOUND);
SAME(nvml::graphics_clock, NVML_CLOCK_GRAPHICS);
SAME(nvml::sm_clock, NVML_CLOCK_SM);
SAME(nvml::memory_clock, NVML_CLOCK_MEM);
SAME(nvml::video_clock, NVML_CLOCK_VIDEO);
SAME(nvml::gpu_sensor, NVML_TEMPERATURE_GPU);
SAME(nvml::pcie_sent, NVML_PCIE_UTIL_TX_BYTES);
SAME(nvml::pcie_received, NVML_PCIE_UTIL_RX_BYTES);
SAME(nvml::memory_temperature_field, NVML_FI_DEV_MEMORY_TEMP);
SAME(nvml::instant_power_field, NVML_FI_DEV_POWER_INSTANT);
SAME(nvml::unsigned_32, NVML_VALUE_TYPE_UNSIGNED_INT);
SAME(nvml::unsigned_64, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG);
SAME(nvml::signed_32, NVML_VALUE_TYPE_SIGNED_INT);
SAME(nvml::not_available, NVML_VALUE_NOT_AVAILABLE);
SAME(nvml::text_size, NVML_DEVICE_NAME_V2_BUFFER_SIZE);
SAME(nvml::text_size, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
SAME(nvml::power_cap, nvmlClocksEventReasonSwPowerCap);
SAME(nvml::hardware_slowdown, nvmlClocksThrottleReasonHwSlowdown);
SAME(nvml::software_thermal, nvmlClocksEventReasonSwThermalSlowdown);
SAME(nvml::hardware_thermal, nvmlClocksThrottleReasonHwThermalSlowdown);
SAME(nvml::power_brake, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
SAME(nvml::gpm::graphics, NVML_GPM_METRIC_GRAPHICS_UTIL);
SAME(nvml::gpm::sm, NVML_GPM_METRIC_SM_UTIL);
SAME(nvml::gpm::occupancy, NVML_GPM_METRIC_SM_OCCUPANCY);
SAME(nvml::gpm::integer, NVML_GPM_METRIC_INTEGER_UTIL);
SAME(nvml::gpm::tensor, NVML_GPM_METRIC_ANY_TENSOR_UTIL);
SAME(nvml::gpm::dram, NVML_GPM_METRIC_DRAM_BW_UTIL);
SAME(nvml::gpm::fp64, NVML_GPM_METRIC_FP64_UTIL);
SAME(nvml::gpm::fp32, NVML_GPM_METRIC_FP32_UTIL);
SAME(nvml::gpm::fp16, NVML_GPM_METRIC_FP16_UTIL);
SAME(nvml::gpm::pcie_sent, NVML_GPM_METRIC_PCIE_TX_PER_SEC);
SAME(nvml::gpm::pcie_received, NVML_GPM_METRIC_PCIE_RX_PER_SEC);
SAME(nvml::gpm::nvlink_received, NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC);
SAME(nvml::gpm::nvlink_sent, NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC);

// Versions after 13.0 add fields at the end.
constexpr bool is_right_size(size_t ours, size_t theirs) {
    return ours == theirs || (CUPTI_API_VERSION >= 130'100 && ours < theirs);
}

#define HEAD FIELD(struct_size, structSize) && FIELD(reserved, pPriv)
#define CALL(OurStruct, function, TheirStruct, condition)                                                          \
    static_assert(std::string_view(cupti::OurStruct::symbol) == #function);                                        \
    static_assert(std::is_same_v<decltype(function), CUptiResult(TheirStruct*)>);                                  \
    static_assert(is_right_size(sizeof(cupti::OurStruct) - cupti::OurStruct::padding, TheirStruct##_STRUCT_SIZE)); \
    LAYOUT(cupti::OurStruct, TheirStruct, condition)

CALL(Initialize, cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params, HEAD);
CALL(GetChipName, cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
     HEAD&& FIELD(device_index, deviceIndex) && FIELD(chip, pChipName));
CALL(GetContextCounters, cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability_Params,
     HEAD&& FIELD(context, ctx) && FIELD(size, counterAvailabilityImageSize) &&
         FIELD(image, pCounterAvailabilityImage));
CALL(GetChips, cuptiProfilerHostGetSupportedChips, CUpti_Profiler_Host_GetSupportedChips_Params,
     HEAD&& FIELD(count, numChips) && FIELD(chips, ppChipNames));
CALL(CreateHost, cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
     HEAD&& FIELD(profiler, profilerType) && FIELD(chip, pChipName) &&
         FIELD(available_counters, pCounterAvailabilityImage) && FIELD(host, pHostObject));
CALL(DestroyHost, cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params,
     HEAD&& FIELD(host, pHostObject));
CALL(GetBaseMetrics, cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params,
     HEAD&& FIELD(host, pHostObject) && FIELD(type, metricType) && FIELD(names, ppMetricNames) &&
         FIELD(count, numMetrics));
CALL(GetProperties, cuptiProfilerHostGetMetricProperties, CUpti_Profiler_Host_GetMetricProperties_Params,
     HEAD&& FIELD(host, pHostObject) && FIELD(name, pMetricName) && FIELD(description, pDescription) &&
         FIELD(hardware_unit, pHwUnit) && FIELD(unit, pDimUnit) && FIELD(type, metricType));
CALL(AddMetrics, cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
     HEAD&& FIELD(host, pHostObject) && FIELD(names, ppMetricNames) && FIELD(count, numMetrics));
CALL(GetConfigSize, cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params,
     HEAD&& FIELD(host, pHostObject) && FIELD(size, configImageSize));
CALL(GetConfig, cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
     HEAD&& FIELD(host, pHostObject) && FIELD(size, configImageSize) && FIELD(config, pConfigImage));
CALL(GetPassCount, cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
     HEAD&& FIELD(size, configImageSize) && FIELD(config, pConfigImage) && FIELD(passes, numOfPasses));
CALL(Evaluate, cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
     HEAD&& FIELD(host, pHostObject) && FIELD(data, pCounterDataImage) && FIELD(size, counterDataImageSize) &&
         FIELD(index, rangeIndex) && FIELD(names, ppMetricNames) && FIELD(count, numMetrics) &&
         FIELD(values, pMetricValues));
CALL(RangeEnable, cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params,
     HEAD&& FIELD(context, ctx) && FIELD(profiler, pRangeProfilerObject));
CALL(RangeDisable, cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params,
     HEAD&& FIELD(profiler, pRangeProfilerObject));
CALL(RangeGetDataSize, cuptiRangeProfilerGetCounterDataSize, CUpti_RangeProfiler_GetCounterDataSize_Params,
     HEAD&& FIELD(profiler, pRangeProfilerObject) && FIELD(names, pMetricNames) && FIELD(count, numMetrics) &&
         FIELD(max_ranges, maxNumOfRanges) && FIELD(max_nodes, maxNumRangeTreeNodes) && FIELD(size, counterDataSize));
CALL(RangeClearData, cuptiRangeProfilerCounterDataImageInitialize,
     CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
     HEAD&& FIELD(profiler, pRangeProfilerObject) && FIELD(size, counterDataSize) && FIELD(data, pCounterData));
CALL(RangeConfigure, cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
     HEAD&& FIELD(profiler, pRangeProfilerObject) && FIELD(config_size, configSize) && FIELD(config, pConfig) &&
         FIELD(data_size, counterDataImageSize) && FIELD(data, pCounterDataImage) && FIELD(ranges, range) &&
         FIELD(replay, replayMode) && FIELD(max_ranges, maxRangesPerPass) && FIELD(levels, numNestingLevels) &&
         FIELD(first_level, minNestingLevel) && FIELD(pass, passIndex) && FIELD(level, targetNestingLevel));
CALL(RangeStart, cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
     HEAD&& FIELD(profiler, pRangeProfilerObject));
CALL(RangePush, cuptiRangeProfilerPushRange, CUpti_RangeProfiler_PushRange_Params,
     HEAD&& FIELD(profiler, pRangeProfilerObject) && FIELD(name, pRangeName));
CALL(RangePop, cuptiRangeProfilerPopRange, CUpti_RangeProfiler_PopRange_Params,
     HEAD&& FIELD(profiler, pRangeProfilerObject));
CALL(RangeStop, cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
     HEAD&& FIELD(profiler, pRangeProfilerObject) && FIELD(pass, passIndex) && FIELD(level, targetNestingLevel) &&
         FIELD(has_all_passes, isAllPassSubmitted));
CALL(RangeDecode, cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
     HEAD&& FIELD(profiler, pRangeProfilerObject) && FIELD(dropped, numOfRangeDropped));
CALL(RangeCount, cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params,
     HEAD&& FIELD(data, pCounterDataImage) && FIELD(size, counterDataImageSize) && FIELD(count, numTotalRanges));
CALL(RangeGetName, cuptiProfilerHostGetRangeName, CUpti_Profiler_Host_GetRangeName_Params,
     HEAD&& FIELD(data, pCounterDataImage) && FIELD(size, counterDataImageSize) && FIELD(index, rangeIndex) &&
         FIELD(delimiter, delimiter) && FIELD(name, pRangeName));
CALL(PmGetCounters, cuptiPmSamplingGetCounterAvailability, CUpti_PmSampling_GetCounterAvailability_Params,
     HEAD&& FIELD(device_index, deviceIndex) && FIELD(size, counterAvailabilityImageSize) &&
         FIELD(image, pCounterAvailabilityImage));
CALL(PmEnable, cuptiPmSamplingEnable, CUpti_PmSampling_Enable_Params,
     HEAD&& FIELD(device_index, deviceIndex) && FIELD(sampler, pPmSamplingObject));
CALL(PmDisable, cuptiPmSamplingDisable, CUpti_PmSampling_Disable_Params, HEAD&& FIELD(sampler, pPmSamplingObject));
CALL(PmConfigure, cuptiPmSamplingSetConfig, CUpti_PmSampling_SetConfig_Params,
     HEAD&& FIELD(sampler, pPmSamplingObject) && FIELD(config_size, configSize) && FIELD(config, pConfig) &&
         FIELD(buffer_size, hardwareBufferSize) && FIELD(interval, samplingInterval) && FIELD(trigger, triggerMode) &&
         FIELD(append_mode, hwBufferAppendMode));
CALL(PmGetDataSize, cuptiPmSamplingGetCounterDataSize, CUpti_PmSampling_GetCounterDataSize_Params,
     HEAD&& FIELD(sampler, pPmSamplingObject) && FIELD(names, pMetricNames) && FIELD(count, numMetrics) &&
         FIELD(max_samples, maxSamples) && FIELD(size, counterDataSize));
CALL(PmClearData, cuptiPmSamplingCounterDataImageInitialize, CUpti_PmSampling_CounterDataImage_Initialize_Params,
     HEAD&& FIELD(sampler, pPmSamplingObject) && FIELD(size, counterDataSize) && FIELD(data, pCounterData));
CALL(PmStart, cuptiPmSamplingStart, CUpti_PmSampling_Start_Params, HEAD&& FIELD(sampler, pPmSamplingObject));
CALL(PmStop, cuptiPmSamplingStop, CUpti_PmSampling_Stop_Params, HEAD&& FIELD(sampler, pPmSamplingObject));
CALL(PmDecode, cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData_Params,
     HEAD&& FIELD(sampler, pPmSamplingObject) && FIELD(data, pCounterDataImage) && FIELD(size, counterDataImageSize) &&
         FIELD(stop_reason, decodeStopReason) && FIELD(has_overflowed, overflow));
CALL(PmCount, cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo_Params,
     HEAD&& FIELD(data, pCounterDataImage) && FIELD(size, counterDataImageSize) && FIELD(total, numTotalSamples) &&
         FIELD(populated, numPopulatedSamples) && FIELD(completed, numCompletedSamples));
CALL(PmGetTimes, cuptiPmSamplingCounterDataGetSampleInfo, CUpti_PmSampling_CounterData_GetSampleInfo_Params,
     HEAD&& FIELD(sampler, pPmSamplingObject) && FIELD(data, pCounterDataImage) && FIELD(size, counterDataImageSize) &&
         FIELD(index, sampleIndex) && FIELD(start_ns, startTimestamp) && FIELD(end_ns, endTimestamp));

#define ACTIVITY(OurStruct, TheirStruct, condition)                                                \
    LAYOUT(cupti::OurStruct, TheirStruct,                                                          \
           sizeof(Ours) <= sizeof(Theirs) && FIELD(head.kind, kind) && FIELD(head.start, start) && \
               FIELD(head.end, end) && FIELD(device, deviceId) && FIELD(stream, streamId) &&       \
               FIELD(correlation, correlationId) && (condition))
ACTIVITY(KernelRecord, CUpti_ActivityKernel9, FIELD(name, name));
#if CUPTI_API_VERSION >= 130100
ACTIVITY(KernelRecord, CUpti_ActivityKernel10, FIELD(name, name));
ACTIVITY(KernelRecord, CUpti_ActivityKernel11, FIELD(name, name));
#endif
ACTIVITY(MemoryRecord, CUpti_ActivityMemcpy6, FIELD(head.bytes, bytes) && FIELD(head.copy_kind, copyKind));
ACTIVITY(MemoryRecord, CUpti_ActivityMemset4, FIELD(head.bytes, bytes));
ACTIVITY(PeerCopyRecord, CUpti_ActivityMemcpyPtoP4, FIELD(head.bytes, bytes) && FIELD(head.copy_kind, copyKind));
SAME(cupti::ActivityKind::copy, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME(cupti::ActivityKind::memset, CUPTI_ACTIVITY_KIND_MEMSET);
SAME(cupti::ActivityKind::kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(cupti::ActivityKind::peer_copy, CUPTI_ACTIVITY_KIND_MEMCPY2);
SAME(cupti::flush_forced, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);

SAME(cupti::Result::success, CUPTI_SUCCESS);
SAME(cupti::Result::out_of_memory, CUPTI_ERROR_OUT_OF_MEMORY);
SAME(cupti::Result::hardware, CUPTI_ERROR_HARDWARE);
SAME(cupti::Result::hardware_busy, CUPTI_ERROR_HARDWARE_BUSY);
SAME(cupti::Result::not_supported, CUPTI_ERROR_NOT_SUPPORTED);
SAME(cupti::Result::virtual_device, CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED);
SAME(cupti::Result::insufficient_privileges, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
SAME(cupti::Result::another_subscriber, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME(cupti::Result::virtual_device_privileges, CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES);
SAME(cupti::Result::confidential_computing, CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED);
SAME(cupti::Result::mining_device, CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED);
SAME(cupti::Result::mig_device, CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED);
SAME(cupti::Result::sli_device, CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED);
SAME(cupti::Result::wsl_device, CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED);
SAME(cupti::Result::invalid_operation, CUPTI_ERROR_INVALID_OPERATION);
SAME(cupti::range_profiler, CUPTI_PROFILER_TYPE_RANGE_PROFILER);
SAME(cupti::pm_sampling, CUPTI_PROFILER_TYPE_PM_SAMPLING);
SAME(cupti::counter_type, CUPTI_METRIC_TYPE_COUNTER);
SAME(cupti::ratio_type, CUPTI_METRIC_TYPE_RATIO);
SAME(cupti::throughput_type, CUPTI_METRIC_TYPE_THROUGHPUT);
SAME(cupti::user_ranges, CUPTI_UserRange);
SAME(cupti::user_replay, CUPTI_UserReplay);
SAME(cupti::trigger_by_cycles, CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL);
SAME(cupti::trigger_by_time, CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
SAME(cupti::keep_oldest, CUPTI_PM_SAMPLING_HARDWARE_BUFFER_APPEND_MODE_KEEP_OLDEST);
SAME(cupti::data_is_full, CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL);
// NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression, misc-redundant-expression)

static_assert(is_like_function<cupti::GetVersion, decltype(cuptiGetVersion)>);
static_assert(is_like_function<cupti::ApiCallback, std::remove_pointer_t<CUpti_CallbackFunc>>);
static_assert(is_like_function<cupti::BufferRequest, std::remove_pointer_t<CUpti_BuffersCallbackRequestFunc>>);
static_assert(is_like_function<cupti::BufferReturn, std::remove_pointer_t<CUpti_BuffersCallbackCompleteFunc>>);
static_assert(is_like_function<cupti::Subscribe, decltype(cuptiSubscribe)>);
static_assert(is_like_function<cupti::Unsubscribe, decltype(cuptiUnsubscribe)>);
static_assert(is_like_function<cupti::SetClock, decltype(cuptiActivityRegisterTimestampCallback)>);
static_assert(is_like_function<cupti::SetBufferCallbacks, decltype(cuptiActivityRegisterCallbacks)>);
static_assert(is_like_function<cupti::SwitchActivity, decltype(cuptiActivityEnable)>);
static_assert(is_like_function<cupti::SwitchActivity, decltype(cuptiActivityDisable)>);
static_assert(is_like_function<cupti::NextRecord, decltype(cuptiActivityGetNextRecord)>);
static_assert(is_like_function<cupti::CountDropped, decltype(cuptiActivityGetNumDroppedRecords)>);
static_assert(is_like_function<cupti::FlushActivity, decltype(cuptiActivityFlushAll)>);
static_assert(is_like_function<cupti::CudaInit, decltype(cuInit)>);
static_assert(is_like_function<cupti::CudaDeviceAt, decltype(cuDeviceGetByPCIBusId)>);
static_assert(is_like_function<cupti::CudaCurrentContext, decltype(cuCtxGetCurrent)>);
static_assert(is_like_function<cupti::CudaContextDevice, decltype(cuCtxGetDevice)>);
static_assert(is_like_function<cupti::CudaSynchronize, decltype(cuCtxSynchronize)>);
static_assert(!is_like_function<cupti::CudaInit, decltype(cuCtxGetDevice)>);

} // namespace
