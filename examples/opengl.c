/* Measures three frames of OpenGL. Given a selection, it replays one frame instead, once for each pass that the
 * selection needs. */
#include "headless_gl.h"
#include "print.h"

#include <gpumetrics/opengl.h>

#include <stdlib.h>

static void draw_frame(gpum_recorder recorder, GLsizei triangles) {
    gpum_scope scope = gpum_scope_begin(recorder, "scene");
    glDrawArrays(GL_TRIANGLES, 0, 3 * triangles);
    gpum_scope_end(recorder, scope);

    scope = gpum_scope_begin(recorder, "overlay");
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, 50, 10 * triangles);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glDisable(GL_SCISSOR_TEST);
    gpum_scope_end(recorder, scope);
}

static void replay(gpum_session session, gpum_recorder recorder, uint64_t frame) {
    gpum_session_info info = {.struct_size = sizeof info};
    check_gpum(gpum_session_get_info(session, &info));
    for (uint32_t pass = 0; pass < info.pass_count; ++pass) {
        check_gpum(gpum_session_begin_pass(session, frame, pass));
        draw_frame(recorder, 3);
        check_gpum(gpum_session_end_pass(session, GPUM_WAIT_FOREVER));
    }
}

int main(int argc, char** argv) {
    const headless_gl gl = headless_gl_open(EGL_OPENGL_API, 64);
    gpum_context context = {0};
    gpum_session session = {0};
    gpum_recorder recorder = {0};
    gpum_reader reader = {0};
    check_gpum(gpum_context_create(NULL, &context));

    /* clang-format off */
    gpum_gl_session_desc desc = {.struct_size = sizeof desc, .flags = GPUM_GL_COUNT, .get_proc_address = eglGetProcAddress,
        .metrics = "gpu.duration, pipeline.samples_passed, derived:overdraw?pixels=4096"};
    /* clang-format on */
    if (argc > 1) {
        desc.metrics = argv[1];
        desc.pass_mode = GPUM_PASSES_REPLAY;
    }
    check_gpum(gpum_gl_session_create(context, &desc, &session, &recorder));
    check_gpum(gpum_session_create_reader(session, NULL, &reader));

    if (argc > 1) replay(session, recorder, 0);
    for (uint64_t frame = 0; argc <= 1 && frame < 3; ++frame) {
        draw_frame(recorder, (GLsizei)frame + 1);
        check_gpum(gpum_session_end_frame(session, frame));
        eglSwapBuffers(gl.display, gl.surface);
        print_results(reader);
    }

    /* This waits for the last frames, and the reader still has them afterwards. */
    check_gpum(gpum_session_destroy(session, GPUM_WAIT_FOREVER));
    print_results(reader);
    gpum_reader_destroy(reader);
    gpum_context_destroy(context);
    headless_gl_close(&gl);
    return EXIT_SUCCESS;
}
