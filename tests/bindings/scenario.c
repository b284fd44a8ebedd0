/* What every binding must be able to do, with the same output. `scenario write FILE` lists, instantiates, plans,
 * samples and records into a capture, and `scenario read FILE` prints one. No time is printed, as none repeats. */
#include "print.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char* const utilization = "simulated:shader.active_cycles?disaggregation=2&normalize=utilization";
static const char* const counters = "simulated:render/cycles, simulated:triangles, simulated:pixels";

static void print_value(uint64_t value, gpum_storage storage, gpum_status status) {
    if (status != GPUM_STATUS_VALID) {
        printf("%s", gpum_status_string(status));
    } else if (storage == GPUM_STORAGE_F32 || storage == GPUM_STORAGE_F64) {
        printf("%.3f", gpum_value_to_double(value, storage, status));
    } else if (storage == GPUM_STORAGE_I64) {
        printf("%" PRId64, (int64_t)value);
    } else {
        printf("%" PRIu64, value);
    }
}

static void print_rows(const gpum_batch* batch) {
    for (uint32_t row = 0; row < batch->row_count; ++row) {
        printf("%s frame %" PRIu64 " '%s' %s tag %" PRIu64, gpum_stream_kind_string(batch->stream->kind),
               batch->frames[row], batch->names[row], gpum_boundary_string(batch->boundaries[row]), batch->tags[row]);
        for (uint32_t i = 0; i < batch->column_count; ++i) {
            const gpum_column* column = GPUM_AT(gpum_column, batch->columns, batch->column_stride, i);
            const uint64_t cell = ((uint64_t)i * batch->row_count) + row;
            printf(" %s=", column->name);
            print_value(batch->values[cell], column->storage, batch->statuses[cell]);
        }
        printf("\n");
    }
}

static void print_events(const gpum_batch* batch) {
    for (uint32_t i = 0; i < batch->event_count; ++i) {
        const gpum_event* event = GPUM_AT(gpum_event, batch->events, batch->event_stride, i);
        const gpum_track* track = GPUM_AT(gpum_track, batch->tracks, batch->track_stride, event->track);
        printf("event %s '%s' on '%s' context %" PRIu64, gpum_event_kind_string(event->kind), event->name, track->name,
               event->context_id);
        if (event->kind == GPUM_EVENT_I64 || event->kind == GPUM_EVENT_F64) {
            printf(" = ");
            print_value(event->value, event->kind == GPUM_EVENT_I64 ? GPUM_STORAGE_I64 : GPUM_STORAGE_F64,
                        GPUM_STATUS_VALID);
        }
        if (event->kind == GPUM_EVENT_BUFFER) printf(" version %" PRIu32 " bytes", event->version);
        for (uint64_t byte = 0; event->kind == GPUM_EVENT_BUFFER && byte < event->value; ++byte)
            printf(" %d", ((const uint8_t*)event->data)[byte]);
        printf("\n");
    }
}

/* Prints all that the reader has, and destroys it. */
static void drain(gpum_reader reader) {
    gpum_batch batch = {.struct_size = sizeof batch};
    gpum_result result = GPUM_SUCCESS;
    while ((result = gpum_reader_poll(reader, &batch)) == GPUM_SUCCESS) {
        print_rows(&batch);
        print_events(&batch);
        gpum_batch_release(batch.handle);
    }
    check_gpum(result);
    gpum_reader_destroy(reader);
}

static void list(gpum_source source) {
    gpum_source_info info = {.struct_size = sizeof info};
    check_gpum(gpum_source_get_info(source, &info));
    for (uint32_t i = 0; i < info.metric_count; ++i) {
        gpum_metric_info metric = {.struct_size = sizeof metric};
        gpum_group_info group = {.struct_size = sizeof group};
        uint64_t value = 0;
        gpum_status status = 0;
        check_gpum(gpum_source_get_metric(source, i, &metric));
        check_gpum(gpum_source_get_group(source, metric.group, &group));
        check_gpum(gpum_source_read(source, i, &value, &status));
        printf("metric %s in %s, %s [%s] = ", metric.uri, group.symbol, gpum_storage_string(metric.storage),
               metric.unit);
        print_value(value, metric.storage, status);
        printf("\n");
    }
    uint32_t index = 0;
    const gpum_result result = gpum_source_find_metric(source, "simulated:pixles", &index);
    printf("error %s: %s\n", gpum_result_string(result), gpum_last_error_message());
}

static void instantiate(gpum_source source) {
    const gpum_option_value options[] = {{.type = GPUM_OPTION_DISAGGREGATION, .value = 2},
                                         {.type = GPUM_OPTION_NORMALIZE_UTILIZATION, .value = 1}};
    gpum_instance_desc desc = {.struct_size = sizeof desc,
                               .option_count = 2,
                               .option_stride = sizeof options[0],
                               .options = options,
                               .name = "Unit 2, busy"};
    check_gpum(gpum_source_find_prototype(source, "simulated:shader.active_cycles", &desc.prototype));
    gpum_metric_info prototype = {.struct_size = sizeof prototype};
    check_gpum(gpum_source_get_prototype(source, desc.prototype, &prototype));
    for (uint32_t i = 0; i < prototype.option_count; ++i) {
        gpum_option_info option = {.struct_size = sizeof option};
        check_gpum(gpum_source_get_option(source, desc.prototype, i, &option));
        printf("option %s, %s, %" PRIu64 " to %" PRIu64 "\n", option.symbol, gpum_option_type_string(option.type),
               option.ranges->min, option.ranges->max);
    }
    gpum_instance_info instance = {.struct_size = sizeof instance};
    check_gpum(gpum_source_instantiate(source, &desc, &instance));
    check_gpum(gpum_source_prepare(source, NULL, NULL));
    check_gpum(gpum_source_get_instance(source, 0, &instance));
    printf("instance %s '%s' is metric %" PRIu32 "\n", instance.uri, instance.name, instance.metric);
}

static void plan(gpum_source source) {
    gpum_plan passes = {0};
    gpum_plan_info info = {.struct_size = sizeof info};
    check_gpum(gpum_plan_create(source, counters, GPUM_PASSES_ROTATE, &passes));
    check_gpum(gpum_plan_get_info(passes, &info));
    for (uint32_t i = 0; i < info.pass_count; ++i) {
        gpum_pass_info pass = {.struct_size = sizeof pass};
        check_gpum(gpum_plan_get_pass(passes, i, &pass));
        printf("pass %" PRIu32, i);
        for (uint32_t j = 0; j < pass.metric_count; ++j)
            printf(" %s", GPUM_AT(gpum_pass_metric, pass.metrics, pass.metric_stride, j)->uri);
        printf("\n");
    }
    for (uint32_t i = 0; i < info.conflict_count; ++i)
        printf("conflict %s\n", GPUM_AT(gpum_conflict, info.conflicts, info.conflict_stride, i)->reason);
    gpum_plan_destroy(passes);
}

static void sample(gpum_source source, gpum_capture capture) {
    char metrics[256];
    snprintf(metrics, sizeof metrics, "device.power, simulated:voltage_offset, %s", utilization);
    const gpum_sampler_desc desc = {.struct_size = sizeof desc, .metrics = metrics};
    gpum_sampler sampler = {0};
    gpum_reader reader = {0};
    check_gpum(gpum_sampler_create(source, &desc, &sampler));
    check_gpum(gpum_sampler_create_reader(sampler, NULL, &reader));
    check_gpum(gpum_capture_add_sampler(capture, sampler));
    for (int i = 0; i < 2; ++i) check_gpum(gpum_sampler_tick(sampler));
    drain(reader);
    gpum_sampler_destroy(sampler);
}

static void record_scopes(gpum_context context, gpum_capture capture) {
    const gpum_session_desc desc = {.struct_size = sizeof desc, .metrics = counters};
    gpum_session session = {0};
    gpum_reader reader = {0};
    check_gpum(gpum_session_create(context, &desc, &session));
    check_gpum(gpum_session_create_reader(session, NULL, &reader));
    check_gpum(gpum_capture_add_session(capture, session));
    for (uint64_t frame = 0; frame < 2; ++frame) {
        gpum_recorder recorder = {0};
        check_gpum(gpum_recorder_begin(session, NULL, &recorder));
        const gpum_scope scene = gpum_scope_begin(recorder, "scène 场景");
        const gpum_scope_desc tagged = {
            .struct_size = sizeof tagged, .boundary = GPUM_BOUNDARY_DRAW, .name = "draw", .tag = UINT64_MAX - 1};
        gpum_scope draw = {0};
        check_gpum(gpum_scope_begin_with(recorder, &tagged, &draw));
        check_gpum(gpum_scope_end(recorder, draw));
        check_gpum(gpum_scope_end(recorder, scene));
        check_gpum(gpum_recorder_end(recorder));
        const gpum_submit_desc submit = {
            .struct_size = sizeof submit, .recorder_count = 1, .recorders = &recorder, .frame = frame};
        check_gpum(gpum_session_submit(session, &submit));
        check_gpum(gpum_session_end_frame(session, frame));
    }
    check_gpum(gpum_session_destroy(session, GPUM_WAIT_FOREVER));
    drain(reader);
}

static void record_events(gpum_context context, gpum_capture capture) {
    gpum_timeline timeline = {0};
    gpum_reader reader = {0};
    check_gpum(gpum_timeline_create(context, NULL, &timeline));
    check_gpum(gpum_timeline_create_reader(timeline, NULL, &reader));
    check_gpum(gpum_capture_add_timeline(capture, timeline));
    check_gpum(gpum_thread_set_name("scenario"));
    gpum_thread_set_context(9);
    const gpum_zone zone = gpum_zone_begin(gpum_event_name_intern("update"));
    gpum_mark(gpum_event_name_intern("present"));
    gpum_value_i64(gpum_event_name_intern("least"), INT64_MIN);
    gpum_value_f64(gpum_event_name_intern("ratio"), 0.625);
    gpum_zone_end(zone);
    gpum_event_desc span = {.struct_size = sizeof span,
                            .kind = GPUM_EVENT_SPAN_BEGIN,
                            .name = gpum_event_name_intern("load"),
                            .context_id = (UINT64_C(1) << 53U) + 1};
    check_gpum(gpum_event_record(&span));
    span.kind = GPUM_EVENT_SPAN_END;
    check_gpum(gpum_event_record(&span));
    const uint8_t bytes[] = {0, 255, 7};
    const gpum_event_desc buffer = {.struct_size = sizeof buffer,
                                    .kind = GPUM_EVENT_BUFFER,
                                    .name = gpum_event_name_intern("blob"),
                                    .data = bytes,
                                    .size = sizeof bytes,
                                    .version = 3};
    check_gpum(gpum_event_record(&buffer));
    gpum_timeline_destroy(timeline);
    drain(reader);
}

static void write_capture(gpum_context context, const char* path) {
    const gpum_source_desc simulated = {
        .struct_size = sizeof simulated, .flags = GPUM_SOURCE_EXTRA_GROUPS, .name = "simulated"};
    gpum_source source = {0};
    check_gpum(gpum_source_create(context, &simulated, &source));
    list(source);
    instantiate(source);
    plan(source);

    const gpum_property build = {"build", "42 β"};
    const gpum_capture_desc desc = {.struct_size = sizeof desc,
                                    .output.path = path,
                                    .property_count = 1,
                                    .property_stride = sizeof build,
                                    .properties = &build};
    gpum_capture capture = {0};
    check_gpum(gpum_capture_create(context, &desc, &capture));
    /* Each flush keeps the streams in this order in the file. */
    sample(source, capture);
    check_gpum(gpum_capture_flush(capture));
    record_scopes(context, capture);
    check_gpum(gpum_capture_flush(capture));
    record_events(context, capture);
    check_gpum(gpum_capture_close(capture));
    gpum_source_destroy(source);
}

static void read_capture(gpum_context context, const char* path) {
    const gpum_file_desc desc = {.struct_size = sizeof desc, .path = path};
    gpum_reader reader = {0};
    gpum_file_info info = {.struct_size = sizeof info};
    check_gpum(gpum_file_open(context, &desc, &reader));
    check_gpum(gpum_file_get_info(reader, &info));
    for (uint32_t i = 0; i < info.property_count; ++i) {
        const gpum_property* property = GPUM_AT(gpum_property, info.properties, info.property_stride, i);
        if (strcmp(property->name, "build") == 0) printf("build %s\n", property->value);
    }
    drain(reader);
}

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    gpum_context context = {0};
    check_gpum(gpum_context_create(NULL, &context));
    (strcmp(argv[1], "write") == 0 ? write_capture : read_capture)(context, argv[2]);
    gpum_context_destroy(context);
    return 0;
}
