#include "headless_gl.h"

#include <EGL/eglext.h>

#include <stdio.h>
#include <stdlib.h>

static const char* const vertex_source = "void main() {"
                                         "    int corner = gl_VertexID % 3;"
                                         "    gl_Position = vec4(corner == 1 ? 3 : -1, corner == 2 ? 3 : -1, 0, 1);"
                                         "}";

static const char* const fragment_source = "precision highp float;"
                                           "uniform int load;"
                                           "out vec4 color;"
                                           "void main() {"
                                           "    float x = gl_FragCoord.x;"
                                           "    for (int i = 0; i < load; ++i) x = sin(x) + 1.0;"
                                           "    color = vec4(x);"
                                           "}";

static void require(int condition, const char* what) {
    if (condition) return;
    fprintf(stderr, "%s failed (EGL error 0x%x). Is an EGL driver installed?\n", what, (unsigned)eglGetError());
    exit(EXIT_FAILURE);
}

void attach_shader(GLuint program, GLenum stage, const char* version_line, const char* source) {
    const char* const parts[] = {version_line, source};
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 2, parts, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static EGLDisplay first_device_display(void) {
    const PFNEGLQUERYDEVICESEXTPROC query = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT device = NULL;
    EGLint count = 0;
    require(query != NULL && query(1, &device, &count) && count == 1, "Finding a device");
    return eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
}

headless_gl headless_gl_open(EGLenum api, int size) {
    const int is_es = api == EGL_OPENGL_ES_API;
    headless_gl gl = {.display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL)};
    if (!eglInitialize(gl.display, NULL, NULL)) gl.display = first_device_display();
    require(eglInitialize(gl.display, NULL, NULL) && eglBindAPI(api), "Starting EGL");

    const EGLint wanted[] = {EGL_SURFACE_TYPE,
                             EGL_PBUFFER_BIT,
                             EGL_RENDERABLE_TYPE,
                             is_es ? EGL_OPENGL_ES3_BIT : EGL_OPENGL_BIT,
                             EGL_RED_SIZE,
                             8,
                             EGL_NONE};
    const EGLint extent[] = {EGL_WIDTH, size, EGL_HEIGHT, size, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, is_es ? 0 : 3, EGL_NONE};
    EGLConfig config = NULL;
    EGLint count = 0;
    require(eglChooseConfig(gl.display, wanted, &config, 1, &count) && count == 1, "eglChooseConfig");
    gl.surface = eglCreatePbufferSurface(gl.display, config, extent);
    gl.context = eglCreateContext(gl.display, config, EGL_NO_CONTEXT, version);
    require(gl.surface != EGL_NO_SURFACE && gl.context != EGL_NO_CONTEXT, "Creating a context");
    headless_gl_make_current(&gl);

    const char* const version_line = is_es ? "#version 300 es\n" : "#version 330\n";
    gl.program = glCreateProgram();
    attach_shader(gl.program, GL_VERTEX_SHADER, version_line, vertex_source);
    attach_shader(gl.program, GL_FRAGMENT_SHADER, version_line, fragment_source);
    glLinkProgram(gl.program);
    glUseProgram(gl.program);
    GLuint no_vertices = 0;
    glGenVertexArrays(1, &no_vertices);
    glBindVertexArray(no_vertices);
    glViewport(0, 0, size, size);
    require(glGetError() == GL_NO_ERROR, "Linking the program");
    return gl;
}

void headless_gl_make_current(const headless_gl* gl) {
    require((int)eglMakeCurrent(gl->display, gl->surface, gl->surface, gl->context), "eglMakeCurrent");
}

void headless_gl_close(const headless_gl* gl) {
    if (eglGetCurrentContext() == gl->context)
        eglMakeCurrent(gl->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(gl->display, gl->context);
    eglDestroySurface(gl->display, gl->surface);
}
