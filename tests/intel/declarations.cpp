// Our declarations of Level Zero against the system's headers. It passes by compiling.
#include "sources/intel/ze_api.hpp"

#include <level_zero/zet_api.h>

namespace {

using namespace gpum::intel::ze;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define SAME_STRUCT(Ours, Theirs, type) \
    static_assert(sizeof(Ours) == sizeof(Theirs) && Ours{}.head.structure_type == (type))
#define SAME_FIELD(Ours, ours, Theirs, theirs) \
    static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && sizeof(Ours::ours) == sizeof(Theirs::theirs))
// NOLINTEND(bugprone-macro-parentheses)
#define SAME_VALUE(ours, theirs) static_assert(static_cast<uint32_t>(ours) == static_cast<uint32_t>(theirs))

SAME_STRUCT(DeviceProperties, ze_device_properties_t, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
SAME_FIELD(DeviceProperties, type, ze_device_properties_t, type);
SAME_FIELD(DeviceProperties, vendor_id, ze_device_properties_t, vendorId);
SAME_FIELD(DeviceProperties, device_id, ze_device_properties_t, deviceId);
SAME_FIELD(DeviceProperties, flags, ze_device_properties_t, flags);
SAME_FIELD(DeviceProperties, uuid, ze_device_properties_t, uuid);
SAME_FIELD(DeviceProperties, name, ze_device_properties_t, name);
SAME_STRUCT(PciProperties, ze_pci_ext_properties_t, ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
SAME_FIELD(PciProperties, speed, ze_pci_ext_properties_t, maxSpeed);
SAME_STRUCT(ContextDesc, ze_context_desc_t, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
SAME_STRUCT(EventPoolDesc, ze_event_pool_desc_t, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
SAME_FIELD(EventPoolDesc, count, ze_event_pool_desc_t, count);
SAME_STRUCT(EventDesc, ze_event_desc_t, ZE_STRUCTURE_TYPE_EVENT_DESC);
SAME_FIELD(EventDesc, index, ze_event_desc_t, index);
SAME_FIELD(EventDesc, signal_scope, ze_event_desc_t, signal);
SAME_STRUCT(GroupProperties, zet_metric_group_properties_t, ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES);
SAME_FIELD(GroupProperties, name, zet_metric_group_properties_t, name);
SAME_FIELD(GroupProperties, description, zet_metric_group_properties_t, description);
SAME_FIELD(GroupProperties, sampling, zet_metric_group_properties_t, samplingType);
SAME_STRUCT(MetricProperties, zet_metric_properties_t, ZET_STRUCTURE_TYPE_METRIC_PROPERTIES);
SAME_FIELD(MetricProperties, name, zet_metric_properties_t, name);
SAME_FIELD(MetricProperties, description, zet_metric_properties_t, description);
SAME_FIELD(MetricProperties, type, zet_metric_properties_t, metricType);
SAME_FIELD(MetricProperties, value_type, zet_metric_properties_t, resultType);
SAME_FIELD(MetricProperties, unit, zet_metric_properties_t, resultUnits);
SAME_STRUCT(StreamerDesc, zet_metric_streamer_desc_t, ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC);
SAME_FIELD(StreamerDesc, interval_ns, zet_metric_streamer_desc_t, samplingPeriod);
SAME_STRUCT(QueryPoolDesc, zet_metric_query_pool_desc_t, ZET_STRUCTURE_TYPE_METRIC_QUERY_POOL_DESC);
SAME_FIELD(QueryPoolDesc, count, zet_metric_query_pool_desc_t, count);
SAME_FIELD(TypedValue, bits, zet_typed_value_t, value);

SAME_VALUE(Result::not_ready, ZE_RESULT_NOT_READY);
SAME_VALUE(Result::device_lost, ZE_RESULT_ERROR_DEVICE_LOST);
SAME_VALUE(Result::out_of_host_memory, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
SAME_VALUE(Result::out_of_device_memory, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
SAME_VALUE(Result::insufficient_permissions, ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS);
SAME_VALUE(Result::not_available, ZE_RESULT_ERROR_NOT_AVAILABLE);
SAME_VALUE(Result::dependency_unavailable, ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE);
SAME_VALUE(Result::dropped_data, ZE_RESULT_WARNING_DROPPED_DATA);
SAME_VALUE(Result::unsupported_feature, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
SAME_VALUE(Result::object_in_use, ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE);
SAME_VALUE(Result::invalid_null_pointer, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
SAME_VALUE(Result::invalid_size, ZE_RESULT_ERROR_INVALID_SIZE);
SAME_VALUE(Result::unknown, ZE_RESULT_ERROR_UNKNOWN);
SAME_VALUE(ValueType::f32, ZET_VALUE_TYPE_FLOAT32);
SAME_VALUE(ValueType::f64, ZET_VALUE_TYPE_FLOAT64);
SAME_VALUE(ValueType::boolean, ZET_VALUE_TYPE_BOOL8);
SAME_VALUE(device_gpu, ZE_DEVICE_TYPE_GPU);
SAME_VALUE(device_is_integrated, ZE_DEVICE_PROPERTY_FLAG_INTEGRATED);
SAME_VALUE(event_based, ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED);
SAME_VALUE(time_based, ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED);

template <class Ours, class Theirs> constexpr bool has_same_sizes = false;
template <class... Ours, class... Theirs>
constexpr bool has_same_sizes<Result (*)(Ours...), ze_result_t (*)(Theirs...)> =
    ((sizeof(Ours) == sizeof(Theirs)) && ...); // NOLINT(bugprone-sizeof-expression)

#define SAME_FUNCTION(name, ...) static_assert(has_same_sizes<decltype(Functions::name), decltype(&(name))>);
GPUM_ZE_FUNCTIONS(SAME_FUNCTION)

} // namespace
