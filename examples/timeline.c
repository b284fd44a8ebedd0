/* Records CPU events into a capture, keeps the last seconds in a flight recorder, and reads the capture back. */
#include "print.h"

#include <inttypes.h>
#include <stdio.h>

static void work(int64_t ns) {
    const int64_t until = gpum_now_ns() + ns;
    while (gpum_now_ns() < until) {
    }
}

static void frame(int64_t number) {
    GPUM_ZONE_BEGIN(zone, "physics");
    work(200000);
    GPUM_ZONE_NEXT(zone, "animation"); // one read of the clock ends one and begins the next
    work(100000);
    GPUM_ZONE_END(zone);
    GPUM_VALUE_I64("bodies", 100 + number);
    GPUM_MARK("present");
}

/* It would as well end on another thread. */
static void load_texture(uint64_t job) {
    gpum_event_desc span = {.struct_size = sizeof span,
                            .kind = GPUM_EVENT_SPAN_BEGIN,
                            .name = gpum_event_name_intern("load"),
                            .context_id = job};
    gpum_event_record(&span);
    work(50000);
    span.kind = GPUM_EVENT_SPAN_END;
    gpum_event_record(&span);
}

static void print_zones(gpum_context context, const char* path) {
    gpum_reader reader = {0};
    gpum_file_desc file = {.struct_size = sizeof file, .path = path};
    check_gpum(gpum_file_open(context, &file, &reader));
    gpum_batch batch = {.struct_size = sizeof batch};
    while (gpum_reader_poll(reader, &batch) == GPUM_SUCCESS) {
        for (uint32_t i = 0; i < batch.event_count; ++i) {
            const gpum_event* event = GPUM_AT(gpum_event, batch.events, batch.event_stride, i);
            if (event->kind == GPUM_EVENT_ZONE_END && event->start_ns != GPUM_NO_TIME)
                printf("%s took %" PRId64 " ns\n", event->name, event->time_ns - event->start_ns);
        }
        gpum_batch_release(batch.handle);
    }
    gpum_reader_destroy(reader);
}

int main(void) {
    gpum_context context = {0};
    gpum_timeline timeline = {0};
    gpum_capture capture = {0};
    gpum_capture recorder = {0};
    check_gpum(gpum_context_create(NULL, &context));

    check_gpum(gpum_timeline_create(context, NULL, &timeline));
    gpum_capture_desc desc = {.struct_size = sizeof desc, .output.path = "game.gpum"};
    check_gpum(gpum_capture_create(context, &desc, &capture));
    check_gpum(gpum_capture_add_timeline(capture, timeline));

    gpum_capture_desc last_seconds = {.struct_size = sizeof last_seconds, .keep_ns = 10000000000};
    check_gpum(gpum_capture_create(context, &last_seconds, &recorder));
    check_gpum(gpum_capture_add_timeline(recorder, timeline));

    gpum_thread_set_name("main");
    for (int64_t number = 0; number < 3; ++number) frame(number);
    load_texture(7);

    gpum_output hitch = {.path = "hitch.gpum"};
    check_gpum(gpum_capture_save(recorder, &hitch));
    check_gpum(gpum_capture_close(recorder));
    check_gpum(gpum_capture_close(capture));
    gpum_timeline_destroy(timeline);

    print_zones(context, "game.gpum");
    gpum_context_destroy(context);
    return 0;
}
