/* Feeds in an engine's own timestamps and draw count. The engine here has a command list and a "GPU" that runs it on
 * the host; yours would write to Metal's counter buffers, or a console's memory. */
#include "print.h"

#include <gpumetrics/source.h>

#include <stdlib.h>
#include <time.h>

enum { slot_count = 1024, max_commands = 64 };

typedef enum command_type { command_draw, command_timestamp, command_begin_count, command_end_count } command_type;

typedef struct command_list {
    command_type types[max_commands];
    uint32_t slots[max_commands];
    uint32_t count;
} command_list;

typedef struct engine_gpu {
    uint64_t results[slot_count];
    int is_written[slot_count];
    uint64_t draws;
} engine_gpu;

static uint64_t microseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((uint64_t)now.tv_sec * 1000000) + ((uint64_t)now.tv_nsec / 1000);
}

static void record(command_list* list, command_type type, uint32_t slot) {
    list->types[list->count] = type;
    list->slots[list->count++] = slot;
}

static void run(engine_gpu* gpu, const command_list* list) {
    const struct timespec draw_time = {.tv_nsec = 2000000};
    for (uint32_t i = 0; i < list->count; ++i) {
        uint64_t* result = &gpu->results[list->slots[i]];
        switch (list->types[i]) {
        case command_draw: gpu->draws += nanosleep(&draw_time, NULL) == 0; continue;
        case command_begin_count: *result = gpu->draws; continue;
        case command_end_count: *result = gpu->draws - *result; break;
        case command_timestamp: *result = microseconds_now(); break;
        }
        gpu->is_written[list->slots[i]] = 1;
    }
}

/* ---- The callbacks. A slot is reused, so each use starts by marking it as not written. ---- */

static void write_timestamp(void* user_data, void* commands, uint32_t slot) {
    ((engine_gpu*)user_data)->is_written[slot] = 0;
    record(commands, command_timestamp, slot);
}

static gpum_result read_timestamps(void* user_data, uint32_t first_slot, uint32_t count, uint64_t* out_ticks) {
    const engine_gpu* gpu = user_data;
    for (uint32_t i = 0; i < count; ++i) {
        if (!gpu->is_written[first_slot + i]) return GPUM_NOT_READY;
        out_ticks[i] = gpu->results[first_slot + i];
    }
    return GPUM_SUCCESS;
}

static void begin_query(void* user_data, void* commands, const gpum_custom_query* query) {
    ((engine_gpu*)user_data)->is_written[query->slot] = 0;
    record(commands, command_begin_count, query->slot);
}

static void end_query(void* user_data, void* commands, const gpum_custom_query* query) {
    (void)user_data;
    record(commands, command_end_count, query->slot);
}

static gpum_result read_query(void* user_data, const gpum_custom_query* query, uint64_t* out_values) {
    return read_timestamps(user_data, query->slot, 1, out_values);
}

int main(void) {
    static engine_gpu gpu;
    command_list list = {.count = 0};
    gpum_context context = {0};
    gpum_session session = {0};
    gpum_reader reader = {0};
    gpum_recorder recorder = {0};
    check_gpum(gpum_context_create(NULL, &context));

    /* clang-format off */
    const gpum_custom_metric draws = {.key = "draws", .unit = "draws", .aggregation = GPUM_AGGREGATION_SUM};
    const gpum_custom_source_desc source = {.struct_size = sizeof source, .name = "engine", .user_data = &gpu,
        .flags = GPUM_CUSTOM_NESTS, .slot_count = slot_count,
        .timestamp_period_ns = 1000, .write_timestamp = write_timestamp, .read_timestamps = read_timestamps,
        .metric_count = 1, .metric_stride = sizeof draws, .metrics = &draws,
        .begin_query = begin_query, .end_query = end_query, .read_query = read_query};
    check_gpum(gpum_context_add_source(context, &source));

    const gpum_session_desc desc = {.struct_size = sizeof desc,
        .metrics = "gpu.duration, engine:draws, per_draw[ms] = gpu.duration / engine:draws / 1e6"};
    /* clang-format on */
    check_gpum(gpum_session_create(context, &desc, &session));
    check_gpum(gpum_session_create_reader(session, NULL, &reader));

    check_gpum(gpum_recorder_begin(session, &list, &recorder));
    const gpum_scope scene = gpum_scope_begin(recorder, "scene");
    record(&list, command_draw, 0);
    const gpum_scope water = gpum_scope_begin(recorder, "water");
    record(&list, command_draw, 0);
    record(&list, command_draw, 0);
    gpum_scope_end(recorder, water);
    gpum_scope_end(recorder, scene);
    check_gpum(gpum_recorder_end(recorder));

    const gpum_submit_desc submit = {.struct_size = sizeof submit, .recorder_count = 1, .recorders = &recorder};
    check_gpum(gpum_session_submit(session, &submit));
    check_gpum(gpum_session_end_frame(session, 0));
    run(&gpu, &list);
    print_results(reader);

    gpum_reader_destroy(reader);
    check_gpum(gpum_session_destroy(session, GPUM_WAIT_FOREVER));
    gpum_context_destroy(context);
    return EXIT_SUCCESS;
}
