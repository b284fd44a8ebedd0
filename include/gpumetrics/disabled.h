/* What GPUM_DISABLE turns each call into. Arguments are type-checked but not evaluated, outputs are not written, and
 * the program does not link the library. */
#ifndef GPUMETRICS_DISABLED_H
#define GPUMETRICS_DISABLED_H

#include "capture.h"

#include <math.h>

/* A call, so that ignoring the result gives no warning. */
static inline gpum_result gpum_disabled_result(gpum_result result) { return result; }

static inline gpum_scope gpum_disabled_scope(void) {
    gpum_scope scope = {0};
    return scope;
}

static inline gpum_zone gpum_disabled_zone(void) {
    gpum_zone zone = {0};
    return zone;
}

#define GPUM_ANSWER(call, result) gpum_disabled_result(0 ? (call) : (result))
#define GPUM_SKIP(call) GPUM_ANSWER(call, GPUM_SUCCESS)
#define GPUM_REFUSE(call) GPUM_ANSWER(call, GPUM_ERROR_UNSUPPORTED)

/* Instrumentation succeeds. */
#define gpum_context_create(...) GPUM_SKIP(gpum_context_create(__VA_ARGS__))
#define gpum_context_destroy(...) GPUM_SKIP(gpum_context_destroy(__VA_ARGS__))
#define gpum_session_create(...) GPUM_SKIP(gpum_session_create(__VA_ARGS__))
#define gpum_recorder_begin(...) GPUM_SKIP(gpum_recorder_begin(__VA_ARGS__))
#define gpum_session_submit(...) GPUM_SKIP(gpum_session_submit(__VA_ARGS__))
#define gpum_session_begin_pass(...) GPUM_SKIP(gpum_session_begin_pass(__VA_ARGS__))
#define gpum_session_end_pass(...) GPUM_SKIP(gpum_session_end_pass(__VA_ARGS__))
#define gpum_session_destroy(...) GPUM_SKIP(gpum_session_destroy(__VA_ARGS__))
#define gpum_session_wait(...) GPUM_SKIP(gpum_session_wait(__VA_ARGS__))
#define gpum_session_end_frame(...) GPUM_SKIP(gpum_session_end_frame(__VA_ARGS__))
#define gpum_session_select(...) GPUM_SKIP(gpum_session_select(__VA_ARGS__))
#define gpum_session_pause(...) GPUM_SKIP(gpum_session_pause(__VA_ARGS__))
#define gpum_session_resume(...) GPUM_SKIP(gpum_session_resume(__VA_ARGS__))
#define gpum_name_intern(...) GPUM_SKIP(gpum_name_intern(__VA_ARGS__))
#define gpum_scope_reserve(...) GPUM_SKIP(gpum_scope_reserve(__VA_ARGS__))
#define gpum_scope_begin(...) (0 ? gpum_scope_begin(__VA_ARGS__) : gpum_disabled_scope())
#define gpum_scope_begin_sized(...) (0 ? gpum_scope_begin_sized(__VA_ARGS__) : gpum_disabled_scope())
#define gpum_scope_begin_with(...) GPUM_SKIP(gpum_scope_begin_with(__VA_ARGS__))
#define gpum_scope_end(...) GPUM_SKIP(gpum_scope_end(__VA_ARGS__))
#define gpum_scope_hide(...) GPUM_SKIP(gpum_scope_hide(__VA_ARGS__))
#define gpum_recorder_set_own_queries(...) GPUM_SKIP(gpum_recorder_set_own_queries(__VA_ARGS__))
#define gpum_recorder_share_timestamp(...) GPUM_SKIP(gpum_recorder_share_timestamp(__VA_ARGS__))
#define gpum_recorder_pause(...) GPUM_SKIP(gpum_recorder_pause(__VA_ARGS__))
#define gpum_recorder_resume(...) GPUM_SKIP(gpum_recorder_resume(__VA_ARGS__))
#define gpum_recorder_end(...) GPUM_SKIP(gpum_recorder_end(__VA_ARGS__))
#define gpum_recorder_release(...) GPUM_SKIP(gpum_recorder_release(__VA_ARGS__))
#define gpum_session_create_reader(...) GPUM_SKIP(gpum_session_create_reader(__VA_ARGS__))
#define gpum_sampler_create(...) GPUM_SKIP(gpum_sampler_create(__VA_ARGS__))
#define gpum_sampler_destroy(...) GPUM_SKIP(gpum_sampler_destroy(__VA_ARGS__))
#define gpum_sampler_create_reader(...) GPUM_SKIP(gpum_sampler_create_reader(__VA_ARGS__))
#define gpum_sampler_start(...) GPUM_SKIP(gpum_sampler_start(__VA_ARGS__))
#define gpum_sampler_stop(...) GPUM_SKIP(gpum_sampler_stop(__VA_ARGS__))
#define gpum_sampler_tick(...) GPUM_SKIP(gpum_sampler_tick(__VA_ARGS__))
#define gpum_reader_destroy(...) GPUM_SKIP(gpum_reader_destroy(__VA_ARGS__))
#define gpum_batch_release(...) GPUM_SKIP(gpum_batch_release(__VA_ARGS__))
#define gpum_stats_create(...) GPUM_SKIP(gpum_stats_create(__VA_ARGS__))
#define gpum_stats_destroy(...) GPUM_SKIP(gpum_stats_destroy(__VA_ARGS__))
#define gpum_stats_add(...) GPUM_SKIP(gpum_stats_add(__VA_ARGS__))
#define gpum_timeline_create(...) GPUM_SKIP(gpum_timeline_create(__VA_ARGS__))
#define gpum_timeline_destroy(...) GPUM_SKIP(gpum_timeline_destroy(__VA_ARGS__))
#define gpum_timeline_create_reader(...) GPUM_SKIP(gpum_timeline_create_reader(__VA_ARGS__))
#define gpum_timeline_flush(...) GPUM_SKIP(gpum_timeline_flush(__VA_ARGS__))
#define gpum_timeline_pause(...) GPUM_SKIP(gpum_timeline_pause(__VA_ARGS__))
#define gpum_timeline_resume(...) GPUM_SKIP(gpum_timeline_resume(__VA_ARGS__))
#define gpum_thread_set_name(...) GPUM_SKIP(gpum_thread_set_name(__VA_ARGS__))
#define gpum_event_record(...) GPUM_SKIP(gpum_event_record(__VA_ARGS__))
#define gpum_capture_create(...) GPUM_SKIP(gpum_capture_create(__VA_ARGS__))
#define gpum_capture_add_session(...) GPUM_SKIP(gpum_capture_add_session(__VA_ARGS__))
#define gpum_capture_add_sampler(...) GPUM_SKIP(gpum_capture_add_sampler(__VA_ARGS__))
#define gpum_capture_add_timeline(...) GPUM_SKIP(gpum_capture_add_timeline(__VA_ARGS__))
#define gpum_capture_add_batch(...) GPUM_SKIP(gpum_capture_add_batch(__VA_ARGS__))
#define gpum_capture_flush(...) GPUM_SKIP(gpum_capture_flush(__VA_ARGS__))
#define gpum_capture_save(...) GPUM_SKIP(gpum_capture_save(__VA_ARGS__))
#define gpum_capture_close(...) GPUM_SKIP(gpum_capture_close(__VA_ARGS__))
#define gpum_zone_end(...) (0 ? gpum_zone_end(__VA_ARGS__) : (void)0)
#define gpum_mark(...) (0 ? gpum_mark(__VA_ARGS__) : (void)0)
#define gpum_value_i64(...) (0 ? gpum_value_i64(__VA_ARGS__) : (void)0)
#define gpum_value_f64(...) (0 ? gpum_value_f64(__VA_ARGS__) : (void)0)
#define gpum_thread_set_context(...) (0 ? gpum_thread_set_context(__VA_ARGS__) : (void)0)
#define gpum_zone_begin(...) (0 ? gpum_zone_begin(__VA_ARGS__) : gpum_disabled_zone())
#define gpum_zone_next(...) (0 ? gpum_zone_next(__VA_ARGS__) : gpum_disabled_zone())
#define gpum_event_name_intern(...) (0 ? gpum_event_name_intern(__VA_ARGS__) : 0u)
#define gpum_site_resolve(...) (0 ? gpum_site_resolve(__VA_ARGS__) : 0u)

/* A replay's loop still draws its frame once. */
static inline gpum_result gpum_disabled_session_info(gpum_session_info* info) {
    info->pass_count = 1;
    return GPUM_SUCCESS;
}
#define gpum_session_get_info(session, info) \
    (0 ? gpum_session_get_info(session, info) : gpum_disabled_session_info(info))

/* No result ever arrives. */
#define gpum_reader_poll(...) GPUM_ANSWER(gpum_reader_poll(__VA_ARGS__), GPUM_END)
#define gpum_reader_wait(...) GPUM_ANSWER(gpum_reader_wait(__VA_ARGS__), GPUM_END)
#define gpum_stats_get_series(...) GPUM_ANSWER(gpum_stats_get_series(__VA_ARGS__), GPUM_NOT_READY)
#define gpum_stats_snapshot(...) GPUM_ANSWER(gpum_stats_snapshot(__VA_ARGS__), GPUM_NOT_READY)

/* Questions are refused. */
#define gpum_context_copy_last_error(...) GPUM_REFUSE(gpum_context_copy_last_error(__VA_ARGS__))
#define gpum_device_count(...) GPUM_REFUSE(gpum_device_count(__VA_ARGS__))
#define gpum_device_get_info(...) GPUM_REFUSE(gpum_device_get_info(__VA_ARGS__))
#define gpum_provider_count(...) GPUM_REFUSE(gpum_provider_count(__VA_ARGS__))
#define gpum_provider_probe(...) GPUM_REFUSE(gpum_provider_probe(__VA_ARGS__))
#define gpum_source_create(...) GPUM_REFUSE(gpum_source_create(__VA_ARGS__))
#define gpum_source_create_composite(...) GPUM_REFUSE(gpum_source_create_composite(__VA_ARGS__))
#define gpum_source_destroy(...) GPUM_REFUSE(gpum_source_destroy(__VA_ARGS__))
#define gpum_source_get_info(...) GPUM_REFUSE(gpum_source_get_info(__VA_ARGS__))
#define gpum_source_get_child(...) GPUM_REFUSE(gpum_source_get_child(__VA_ARGS__))
#define gpum_source_get_metric(...) GPUM_REFUSE(gpum_source_get_metric(__VA_ARGS__))
#define gpum_source_get_group(...) GPUM_REFUSE(gpum_source_get_group(__VA_ARGS__))
#define gpum_source_find_metric(...) GPUM_REFUSE(gpum_source_find_metric(__VA_ARGS__))
#define gpum_source_find_metric_by_id(...) GPUM_REFUSE(gpum_source_find_metric_by_id(__VA_ARGS__))
#define gpum_source_match_metrics(...) GPUM_REFUSE(gpum_source_match_metrics(__VA_ARGS__))
#define gpum_source_match_prototypes(...) GPUM_REFUSE(gpum_source_match_prototypes(__VA_ARGS__))
#define gpum_source_read(...) GPUM_REFUSE(gpum_source_read(__VA_ARGS__))
#define gpum_source_get_prototype(...) GPUM_REFUSE(gpum_source_get_prototype(__VA_ARGS__))
#define gpum_source_get_option(...) GPUM_REFUSE(gpum_source_get_option(__VA_ARGS__))
#define gpum_source_find_prototype(...) GPUM_REFUSE(gpum_source_find_prototype(__VA_ARGS__))
#define gpum_source_instantiate(...) GPUM_REFUSE(gpum_source_instantiate(__VA_ARGS__))
#define gpum_source_get_instance(...) GPUM_REFUSE(gpum_source_get_instance(__VA_ARGS__))
#define gpum_source_remove_instance(...) GPUM_REFUSE(gpum_source_remove_instance(__VA_ARGS__))
#define gpum_source_prepare(...) GPUM_REFUSE(gpum_source_prepare(__VA_ARGS__))
#define gpum_plan_create(...) GPUM_REFUSE(gpum_plan_create(__VA_ARGS__))
#define gpum_plan_get_info(...) GPUM_REFUSE(gpum_plan_get_info(__VA_ARGS__))
#define gpum_plan_get_pass(...) GPUM_REFUSE(gpum_plan_get_pass(__VA_ARGS__))
#define gpum_plan_destroy(...) GPUM_REFUSE(gpum_plan_destroy(__VA_ARGS__))
#define gpum_session_get_plan(...) GPUM_REFUSE(gpum_session_get_plan(__VA_ARGS__))
#define gpum_sampler_get_info(...) GPUM_REFUSE(gpum_sampler_get_info(__VA_ARGS__))
#define gpum_sampler_get_plan(...) GPUM_REFUSE(gpum_sampler_get_plan(__VA_ARGS__))
#define gpum_batch_find_row(...) GPUM_REFUSE(gpum_batch_find_row(__VA_ARGS__))
#define gpum_selection_split(...) GPUM_REFUSE(gpum_selection_split(__VA_ARGS__))
#define gpum_selection_create(...) GPUM_REFUSE(gpum_selection_create(__VA_ARGS__))
#define gpum_selection_get_info(...) GPUM_REFUSE(gpum_selection_get_info(__VA_ARGS__))
#define gpum_selection_destroy(...) GPUM_REFUSE(gpum_selection_destroy(__VA_ARGS__))
#define gpum_batch_read_doubles(...) GPUM_REFUSE(gpum_batch_read_doubles(__VA_ARGS__))
#define gpum_timeline_get_info(...) GPUM_REFUSE(gpum_timeline_get_info(__VA_ARGS__))
#define gpum_capture_get_info(...) GPUM_REFUSE(gpum_capture_get_info(__VA_ARGS__))
#define gpum_file_open(...) GPUM_REFUSE(gpum_file_open(__VA_ARGS__))
#define gpum_file_get_info(...) GPUM_REFUSE(gpum_file_get_info(__VA_ARGS__))
#define gpum_file_export(...) GPUM_REFUSE(gpum_file_export(__VA_ARGS__))

#define gpum_now_ns() INT64_C(0)
#define gpum_abi_version() 0u
#define gpum_version_string() "gpumetrics is compiled out"
#define gpum_last_error() GPUM_SUCCESS
#define gpum_last_error_message() "gpumetrics is compiled out"
#define gpum_handle_is_alive(...) (0 ? gpum_handle_is_alive(__VA_ARGS__) : 0u)
#define gpum_value_to_double(...) (0 ? gpum_value_to_double(__VA_ARGS__) : (double)NAN)
#define gpum_result_string(...) (0 ? gpum_result_string(__VA_ARGS__) : "unknown")
#define gpum_status_string(...) (0 ? gpum_status_string(__VA_ARGS__) : "unknown")
#define gpum_storage_string(...) (0 ? gpum_storage_string(__VA_ARGS__) : "unknown")
#define gpum_log_level_string(...) (0 ? gpum_log_level_string(__VA_ARGS__) : "unknown")
#define gpum_device_type_string(...) (0 ? gpum_device_type_string(__VA_ARGS__) : "unknown")
#define gpum_source_type_string(...) (0 ? gpum_source_type_string(__VA_ARGS__) : "unknown")
#define gpum_graphics_api_string(...) (0 ? gpum_graphics_api_string(__VA_ARGS__) : "unknown")
#define gpum_availability_string(...) (0 ? gpum_availability_string(__VA_ARGS__) : "unknown")
#define gpum_category_string(...) (0 ? gpum_category_string(__VA_ARGS__) : "unknown")
#define gpum_kind_string(...) (0 ? gpum_kind_string(__VA_ARGS__) : "unknown")
#define gpum_aggregation_string(...) (0 ? gpum_aggregation_string(__VA_ARGS__) : "unknown")
#define gpum_reach_string(...) (0 ? gpum_reach_string(__VA_ARGS__) : "unknown")
#define gpum_direction_string(...) (0 ? gpum_direction_string(__VA_ARGS__) : "unknown")
#define gpum_option_type_string(...) (0 ? gpum_option_type_string(__VA_ARGS__) : "unknown")
#define gpum_boundary_string(...) (0 ? gpum_boundary_string(__VA_ARGS__) : "unknown")
#define gpum_pass_mode_string(...) (0 ? gpum_pass_mode_string(__VA_ARGS__) : "unknown")
#define gpum_stream_kind_string(...) (0 ? gpum_stream_kind_string(__VA_ARGS__) : "unknown")
#define gpum_event_kind_string(...) (0 ? gpum_event_kind_string(__VA_ARGS__) : "unknown")
#define gpum_codec_string(...) (0 ? gpum_codec_string(__VA_ARGS__) : "unknown")
#define gpum_export_format_string(...) (0 ? gpum_export_format_string(__VA_ARGS__) : "unknown")
#define gpum_clock_state_string(...) (0 ? gpum_clock_state_string(__VA_ARGS__) : "unknown")

#endif
