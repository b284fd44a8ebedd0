/* The OpenGL and OpenGL ES sources. The library reaches GL only through the function that you give it, and this header
 * needs no GL header. */
#ifndef GPUMETRICS_OPENGL_H
#define GPUMETRICS_OPENGL_H

#include "gpumetrics.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*gpum_gl_function)(void);

/* eglGetProcAddress and glfwGetProcAddress have this type; cast SDL's or GLX's. It must give core functions too. */
typedef gpum_gl_function (*gpum_gl_get_proc_address)(const char* name);

enum {
    /* Collect counts as well as times. You promise to set the next three flags where they apply. */
    GPUM_GL_COUNT = 1,
    GPUM_GL_OWN_STATISTICS = 2, /* Your own pipeline-statistics queries may be active in a scope, or around one. */
    GPUM_GL_OWN_OCCLUSION = 4,  /* The same for occlusion queries of any kind. */
    GPUM_GL_OWN_TIMERS = 8,     /* The same for GL_TIME_ELAPSED. It matters only where there are no timestamps. */
    GPUM_GL_NO_CALIBRATION = 16 /* Never read GL_TIMESTAMP, which stalls some drivers. Start times are estimated. */
};

typedef struct gpum_gl_session_desc {
    uint32_t struct_size;
    uint32_t flags;
    gpum_gl_get_proc_address get_proc_address;
    /* Gives the calling thread's context, or null. Default: that of the EGL or GLX library that has one. */
    void* (*get_current_context)(void);
    const char* metrics; /* A selection. Default: "gpu.duration". */
    uint32_t max_scopes; /* Recorded and not yet finished. Default: 1,048,576. At most 8,388,608. */
    gpum_pass_mode pass_mode;
} gpum_gl_session_desc;

/* Creates a session on the current context, and its one recorder, which lasts as long as the session: it is never
 * ended, submitted or released. Destroy the session before the context.
 *
 * The context must be current for the recorder's calls, and to select, wait, end a frame, or begin or end a pass.
 * Pause the recorder while another is current. Readers work on any thread. Threads: the context's. */
GPUM_API gpum_result gpum_gl_session_create(gpum_context context, const gpum_gl_session_desc* desc,
                                            gpum_session* out_session, gpum_recorder* out_recorder);

/* Creates a source, which you destroy, that lists what the session can measure, and why not the rest.
 * Threads: the context's. */
GPUM_API gpum_result gpum_gl_session_create_source(gpum_session session, gpum_source* out_source);

#ifdef __cplusplus
}
#endif

#ifdef GPUM_DISABLE
#define gpum_gl_session_create(...) GPUM_SKIP(gpum_gl_session_create(__VA_ARGS__))
#define gpum_gl_session_create_source(...) GPUM_REFUSE(gpum_gl_session_create_source(__VA_ARGS__))
#endif

#endif
