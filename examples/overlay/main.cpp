// Renders a scene with the overlay on it, with no window. It writes the last frame as a PNG, and prints its text.
#include "overlay.hpp"
#include "painter.hpp"

#include <gpumetrics/opengl.hpp>

#include <stb_image_write.h>

#include <cstdio>

namespace {

constexpr int frame_count = 70;

void draw_scene(gpum_recorder recorder, const Painter& painter, int frame) {
    const gpumetrics::Scope scene(recorder, "scene");
    {
        const gpumetrics::Scope sky(recorder, "sky");
        painter.draw_sky();
    }
    for (int layer = 1; layer <= 3; ++layer) {
        const gpumetrics::Scope hills(recorder, "hills");
        painter.draw_hills(layer, frame);
    }
}

void save_picture(const char* path) {
    constexpr int channels = 3;
    std::vector<unsigned char> pixels(size_t{Painter::width} * Painter::height * channels);
    glReadPixels(0, 0, Painter::width, Painter::height, GL_RGB, GL_UNSIGNED_BYTE, pixels.data());
    stbi_flip_vertically_on_write(1);
    if (glGetError() != GL_NO_ERROR) throw std::runtime_error("A GL call failed.");
    if (stbi_write_png(path, Painter::width, Painter::height, channels, pixels.data(), 0) == 0)
        throw std::runtime_error(std::string("Cannot write ") + path);
}

void run(const char* path) {
    const Painter painter;
    const gpumetrics::Context context;
    gpumetrics::opengl::Session session(
        context, {.flags = GPUM_GL_COUNT,
                  .get_proc_address = eglGetProcAddress,
                  .metrics = "gpu.duration, pipeline.input_vertices, pipeline.samples_passed@exclusive"});
    gpumetrics::Reader reader(session);
    gpumetrics::Stats stats(context, {.window_frames = 60});

    for (int frame = 0; frame < frame_count; ++frame) {
        draw_scene(session.recorder(), painter, frame);

        ImGui::NewFrame();
        ImGui::SetNextWindowPos({12, 12});
        stats.add_all(reader);
        ImGui::Begin("GPU", nullptr, ImGuiWindowFlags_AlwaysAutoResize);
        if (frame == frame_count - 1) ImGui::LogToTTY();
        draw_gpu_overlay(stats);
        ImGui::End();
        ImGui::Render();
        {
            const gpumetrics::Scope overlay(session.recorder(), "overlay");
            painter.draw_imgui(*ImGui::GetDrawData());
        }
        session.end_frame(static_cast<uint64_t>(frame));
        glFinish(); // In place of a swap, which would keep the CPU from running far ahead.
    }
    save_picture(path);
}

} // namespace

int main(int argc, char** argv) try {
    const headless_gl gl = headless_gl_open(EGL_OPENGL_API, Painter::width);
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui::GetIO().DisplaySize = {Painter::width, Painter::height};
    ImGui::GetStyle().IndentSpacing = 10;
    run(argc > 1 ? argv[1] : "overlay.png");
    ImGui::DestroyContext();
    headless_gl_close(&gl);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
