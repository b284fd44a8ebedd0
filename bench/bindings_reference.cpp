#include "bindings_reference.h"

#include "doubles/null_gl.hpp"

#include <gpumetrics/opengl.hpp>

void reference_zones(uint32_t count) {
    const gpum_event_name name = gpum_event_name_intern("zone");
    for (uint32_t i = 0; i < count; ++i) gpum_zone_end(gpum_zone_begin(name));
}

gpum_gl_function reference_gl_get_proc_address(const char* name) { return null_gl::get_proc_address(name); }

void* reference_gl_get_current_context(void) { return null_gl::get_current_context(); }

void reference_scopes(gpum_recorder recorder, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) gpum_scope_end(recorder, gpum_scope_begin(recorder, "scope"));
}

void reference_write(const char* path, uint32_t rows) {
    constexpr uint32_t rows_per_frame = 1000;
    const gpumetrics::Context context;
    gpumetrics::opengl::Session session(context, null_gl::session_desc());
    gpumetrics::Capture capture(context, {.output = {.path = path}});
    gpumetrics::check(gpum_capture_add_session(capture, session));
    for (uint32_t frame = 0; frame < rows / rows_per_frame; ++frame) {
        reference_scopes(session.recorder(), rows_per_frame - 1);
        session.end_frame(frame);
        gpumetrics::check(gpum_session_wait(session, GPUM_WAIT_FOREVER));
        gpumetrics::check(gpum_capture_flush(capture));
    }
}

uint64_t reference_read(gpum_context context, const char* path) {
    const gpum_file_desc desc{.struct_size = sizeof desc, .path = path};
    gpum_reader reader{};
    gpumetrics::check(gpum_file_open(context, &desc, &reader));
    uint64_t sum = 0;
    gpum_batch batch{.struct_size = sizeof batch};
    while (gpum_reader_poll(reader, &batch) == GPUM_SUCCESS) {
        for (uint32_t row = 0; row < batch.row_count; ++row)
            sum += batch.statuses[row] == GPUM_STATUS_VALID ? batch.values[row] : 0;
        gpum_batch_release(batch.handle);
    }
    gpum_reader_destroy(reader);
    return sum;
}
