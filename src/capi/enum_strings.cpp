#include "core/base/enum_names.hpp"

using namespace gpum::names;

const char* gpum_result_string(gpum_result value) {
    return value < 0 ? of_value(errors, static_cast<uint64_t>(-int64_t{value}))
                     : of_value(outcomes, static_cast<uint64_t>(value));
}

const char* gpum_status_string(gpum_status value) { return of_value(statuses, value); }
const char* gpum_storage_string(gpum_storage value) { return of_value(storages, value); }
const char* gpum_log_level_string(gpum_log_level value) { return of_value(log_levels, value); }
const char* gpum_device_type_string(gpum_device_type value) { return of_value(device_types, value); }
const char* gpum_source_type_string(gpum_source_type value) { return of_value(source_types, value); }
const char* gpum_graphics_api_string(gpum_graphics_api value) { return of_value(graphics_apis, value); }
const char* gpum_availability_string(gpum_availability value) { return of_value(availabilities, value); }
const char* gpum_kind_string(gpum_kind value) { return of_value(kinds, value); }
const char* gpum_aggregation_string(gpum_aggregation value) { return of_value(aggregations, value); }
const char* gpum_reach_string(gpum_reach value) { return of_value(reaches, value); }
const char* gpum_direction_string(gpum_direction value) { return of_value(directions, value); }
const char* gpum_option_type_string(gpum_option_type value) { return of_value(option_types, value); }
const char* gpum_clock_state_string(gpum_clock_state value) { return of_value(clock_states, value); }
const char* gpum_pass_mode_string(gpum_pass_mode value) { return of_value(pass_modes, value); }
const char* gpum_stream_kind_string(gpum_stream_kind value) { return of_value(stream_kinds, value); }
const char* gpum_event_kind_string(gpum_event_kind value) { return of_value(event_kinds, value); }
const char* gpum_codec_string(gpum_codec value) { return of_value(codecs, value); }
const char* gpum_export_format_string(gpum_export_format value) { return of_value(export_formats, value); }
const char* gpum_category_string(gpum_category value) { return of_bit(categories, value); }
const char* gpum_boundary_string(gpum_boundary value) { return of_bit(boundaries, value); }
