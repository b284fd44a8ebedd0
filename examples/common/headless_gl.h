/* Plain EGL and GL set-up, with nothing of gpumetrics in it. Any failure ends the program. */
#ifndef EXAMPLES_HEADLESS_GL_H
#define EXAMPLES_HEADLESS_GL_H

#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <GL/glcorearb.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A context with a square surface, and a program whose every triangle covers all of it. */
typedef struct headless_gl {
    EGLDisplay display;
    EGLSurface surface;
    EGLContext context;
    GLuint program; /* Its uniform "load" is the number of steps that each fragment takes. */
} headless_gl;

/* `api` is EGL_OPENGL_API or EGL_OPENGL_ES_API. The new context is current. */
headless_gl headless_gl_open(EGLenum api, int size);
void headless_gl_make_current(const headless_gl* gl);
void headless_gl_close(const headless_gl* gl);

/* Compiles a shader and attaches it. */
void attach_shader(GLuint program, GLenum stage, const char* version_line, const char* source);

#ifdef __cplusplus
}
#endif

#endif
