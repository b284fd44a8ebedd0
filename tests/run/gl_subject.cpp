// A GL program that knows nothing of gpumetrics, and follows a script. It prints each GL error.
//
//   es compat        a new context of that kind      context release  to the other context, or to none and back
//   dN xN            a draw of N triangles, N draws of one      beginN list  with glBegin; a display list of one
//   +NAME -          a debug group      fbo screen  the framebuffer
//   stats /stats     samples /samples   its own queries      raw  one whose name it never generated
//   active           prints its active queries      retire  destroys the current context      closefds  all but the
//   standard ones swap flush finish      thread  the rest on another thread      fork  a child that exits      next
//   dlsym(RTLD_NEXT)
#include "headless_gl.h"
#include "run/script.hpp"

#include <dlfcn.h>
#include <sys/wait.h>

#include <array>
#include <thread>
#include <vector>

namespace {

constexpr int size = 16;

template <class... Arguments> void call(const char* name, Arguments... arguments) {
    reinterpret_cast<void (*)(Arguments...)>(eglGetProcAddress(name))(arguments...);
}

void draw_by_hand(uint32_t triangles) {
    call("glBegin", GL_TRIANGLES);
    for (uint32_t i = 0; i < 3 * triangles; ++i) call("glVertex2i", i % 3 == 1 ? 3 : -1, i % 3 == 2 ? 3 : -1);
    call("glEnd");
}

class Program {
public:
    void follow(std::span<char*> script) {
        for (size_t i = 0; i < script.size(); ++i) {
            const std::string_view word = script[i];
            if (contexts_.empty() && word != "es" && word != "compat") open("core");
            if (word == "thread") return follow_on_thread(script.subspan(i + 1));
            if (!follow_drawing(word) && !follow_query(word)) follow_other(word);
            if (const GLenum error = glGetError()) std::printf("error 0x%x after %s\n", error, script[i]);
        }
    }

    void close() {
        std::array<char, size * size * 4> pixels{};
        glReadPixels(0, 0, size, size, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
        print_picture(pixels);
        for (const headless_gl& gl : contexts_) headless_gl_close(&gl);
    }

private:
    void release() { eglMakeCurrent(contexts_[current_].display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT); }

    void follow_on_thread(std::span<char*> script) {
        release();
        std::thread([&] {
            eglBindAPI(EGL_OPENGL_API);
            headless_gl_make_current(&contexts_[current_]);
            follow(script);
            eglReleaseThread();
        }).join();
        headless_gl_make_current(&contexts_[current_]);
    }

    void open(std::string_view kind) {
        current_ = contexts_.size();
        headless_gl& gl =
            contexts_.emplace_back(headless_gl_open(kind == "es" ? EGL_OPENGL_ES_API : EGL_OPENGL_API, size));
        if (kind != "compat") return;
        eglDestroyContext(gl.display, gl.context);
        gl.context = eglCreateContext(gl.display, nullptr, EGL_NO_CONTEXT, nullptr);
        headless_gl_make_current(&gl);
    }

    bool follow_drawing(std::string_view word) {
        if (word.starts_with('d') || word.starts_with('x')) {
            const auto count = static_cast<GLsizei>(number_after(word, 1));
            glEnable(GL_SCISSOR_TEST);
            glScissor(draws_ % size, draws_ / size % size, 1, 1);
            ++draws_;
            for (GLsizei i = 0; i < (word[0] == 'x' ? count : 1); ++i)
                glDrawArrays(GL_TRIANGLES, 0, word[0] == 'x' ? 3 : 3 * count);
        } else if (word.starts_with("begin")) {
            draw_by_hand(number_after(word, 5));
        } else if (word == "list") {
            call("glNewList", 1U, 0x1300U);
            draw_by_hand(1);
            call("glEndList");
            call("glCallList", 1U);
        } else if (word.starts_with('+')) {
            // With a length, and no zero after it.
            call("glPushDebugGroupKHR", GL_DEBUG_SOURCE_APPLICATION, 0U, static_cast<GLsizei>(word.size() - 1),
                 (std::string(word.substr(1)) + "junk").c_str());
        } else if (word == "-") {
            glPopDebugGroup();
        } else if (word == "fbo") {
            GLuint name = 0;
            glGenFramebuffers(1, &name);
            glBindFramebuffer(GL_FRAMEBUFFER, name);
            glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_WIDTH, size);
            glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_HEIGHT, size);
        } else if (word == "screen") {
            glBindFramebuffer(GL_FRAMEBUFFER, 0);
        } else {
            return false;
        }
        return true;
    }

    static bool follow_query(std::string_view word) {
        const GLenum target = word.ends_with("stats") ? GL_VERTICES_SUBMITTED : GL_SAMPLES_PASSED;
        GLint active = 0;
        GLuint number = 1;
        if (word == "stats" || word == "samples" || word == "raw") {
            if (word != "raw") glGenQueries(1, &number);
            glBeginQuery(target, number);
        } else if (word.starts_with('/')) {
            glGetQueryiv(target, GL_CURRENT_QUERY, &active);
            glEndQuery(target);
            if (active != 0) glGetQueryObjectuiv(static_cast<GLuint>(active), GL_QUERY_RESULT, &number);
            std::printf("query %u\n", number);
        } else if (word == "active") {
            glGetQueryiv(target, GL_CURRENT_QUERY, &active);
            std::printf("active %d\n", active);
        } else {
            return false;
        }
        return true;
    }

    void follow_other(std::string_view word) {
        if (word == "es" || word == "compat") return open(word);
        if (word == "closefds") return closefrom(3);
        if (word == "retire") return void(eglDestroyContext(contexts_[current_].display, contexts_[current_].context));
        if (word == "flush") return glFlush();
        if (word == "finish") return glFinish();
        if (word == "context" && contexts_.size() == 1) return open("core");
        if (word == "context") return headless_gl_make_current(&contexts_[current_ ^= 1U]);
        if (word == "release") {
            release();
            headless_gl_make_current(&contexts_[current_]);
        } else if (word == "swap") {
            eglSwapBuffers(contexts_[current_].display, contexts_[current_].surface);
        } else if (word == "fork") {
            std::fflush(stdout);
            if (fork() == 0) std::exit(0);
            wait(nullptr);
        } else if (word == "next") {
            // The first tells whether dlsym knows its caller. The second is in no library that is loaded.
            std::printf("next %d %d\n", dlsym(RTLD_NEXT, "dlsym") == dlsym(RTLD_DEFAULT, "dlsym"),
                        dlsym(RTLD_DEFAULT, "glXSwapBuffers") != nullptr);
        } else {
            follow_plain_word(word);
        }
    }

    std::vector<headless_gl> contexts_;
    size_t current_ = 0;
    GLint draws_ = 0;
};

} // namespace

int main(int argc, char** argv) {
    Program program;
    program.follow({argv + 1, argv + argc});
    program.close();
}
