// Run under `gpumetrics run`. It draws frames of 10 ms on three devices or contexts in turn: one is measured, one is
// plain, and one is the floor, with two timestamps for each pass. It prints nanoseconds: a plain frame, what the other
// two add to it, and the capture thread's CPU time for one.
#include "headless.h"
#include "headless_gl.h"
#include "resources.h"
#include "timing.hpp"

#include "triangle.frag.h"
#include "triangle.vert.h"

#include <gpumetrics/gpumetrics.hpp>

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>

namespace {

constexpr uint32_t size = 64;
constexpr uint32_t draws = 32;
constexpr double frame_ns = 1e7;

double now_ns() { return clock_ns(CLOCK_MONOTONIC); }

// The game's own work, which leaves the processor's nearer caches cold.
void simulate_until(double end_ns) {
    static std::vector<uint64_t> world(size_t{1} << 20U);
    for (size_t i = 0; now_ns() < end_ns;) {
        for (int step = 0; step < 64; ++step) ++world[i = (i + 8) % world.size()];
    }
}

// That of the library's threads, which work for both sides' frames alike.
double background_ns() {
    double total = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
        std::string name;
        double ns = 0;
        std::ifstream(task.path() / "comm") >> name;
        std::ifstream(task.path() / "schedstat") >> ns;
        if (name == "gpum") total += ns;
    }
    return total;
}

struct Side {
    std::function<void()> take_turn;
    std::function<void()> draw_frame; // And wait for it, so that no cost is hidden.
};

Side vulkan_side(uint32_t passes, bool is_floor) {
    const gpumetrics::Context context;
    const headless_gpu gpu = headless_open(context, "gpu.duration");
    resources* const owner = resources_create(gpu.physical_device, gpu.device);
    const square_image image =
        make_image(owner, VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, size, 1);
    const render_target target = make_target(owner, &image, nullptr, 1, 0);
    const std::array stages{MAKE_STAGE(owner, VERTEX_BIT, triangle_vert),
                            MAKE_STAGE(owner, FRAGMENT_BIT, triangle_frag)};
    const pipeline_desc desc{make_bindings(owner, nullptr, nullptr, 0).layout, stages.data(), 2, 0, &target};
    VkPipeline pipeline = make_graphics_pipeline(owner, &desc);
    VkCommandBuffer commands = make_command_buffer(owner, gpu.queue_family, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkFence fence = make_fence(owner, 0);
    const VkQueryPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP,
                                          2 * passes};
    VkQueryPool pool = VK_NULL_HANDLE;
    CHECK_VK(vkCreateQueryPool(gpu.device, &pool_info, nullptr, &pool));
    const auto stamp = [=](uint32_t slot) {
        if (is_floor) vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, slot);
    };
    return {[] {},
            [=] {
                const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                                     VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
                CHECK_VK(vkBeginCommandBuffer(commands, &begin));
                record_first_use(commands, &image);
                if (is_floor) vkCmdResetQueryPool(commands, pool, 0, 2 * passes);
                for (uint32_t pass = 0; pass < passes; ++pass) {
                    record_full_barrier(commands);
                    stamp(2 * pass);
                    record_begin_pass(commands, &target, VK_SUBPASS_CONTENTS_INLINE);
                    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
                    for (uint32_t i = 0; i < draws / passes; ++i) vkCmdDraw(commands, 3, 1, 0, 0);
                    vkCmdEndRenderPass(commands);
                    stamp((2 * pass) + 1);
                }
                CHECK_VK(vkEndCommandBuffer(commands));
                const VkSubmitInfo batch{
                    .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
                CHECK_VK(vkQueueSubmit(gpu.queue, 1, &batch, fence));
                CHECK_VK(vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, UINT64_MAX));
                CHECK_VK(vkResetFences(gpu.device, 1, &fence));
                std::array<uint64_t, size_t{2} * draws> ticks{};
                if (is_floor)
                    vkGetQueryPoolResults(gpu.device, pool, 0, 2 * passes, sizeof ticks, ticks.data(), 8,
                                          VK_QUERY_RESULT_64_BIT);
            }};
}

Side gl_side(uint32_t groups, bool is_measured, bool is_floor) {
    const headless_gl gl = headless_gl_open(EGL_OPENGL_API, size);
    // Past the preload library, which then never learns that the plain side is current.
    const auto real_dlsym =
        reinterpret_cast<void* (*)(void*, const char*)>(dlsym(dlopen("libc.so.6", RTLD_NOW), "dlsym"));
    const auto unseen =
        reinterpret_cast<PFNEGLMAKECURRENTPROC>(real_dlsym(dlopen("libEGL.so.1", RTLD_NOW), "eglMakeCurrent"));
    const auto take_turn = [=] {
        eglMakeCurrent(gl.display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        (is_measured ? eglMakeCurrent : unseen)(gl.display, gl.surface, gl.surface, gl.context);
    };
    // Without the flushes llvmpipe gives wrong times.
    const auto stamp = [=](GLuint query) {
        if (!is_floor) return;
        glFlush();
        glQueryCounter(query, GL_TIMESTAMP);
        glFlush();
    };
    std::array<GLuint, 2> queries{};
    glGenQueries(2, queries.data());
    return {take_turn, [=] {
                for (uint32_t group = 0; group < groups; ++group) {
                    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "pass");
                    stamp(queries[0]);
                    for (uint32_t i = 0; i < draws / groups; ++i) glDrawArrays(GL_TRIANGLES, 0, 3);
                    stamp(queries[1]);
                    glPopDebugGroup();
                }
                eglSwapBuffers(gl.display, gl.surface);
                glFinish();
            }};
}

} // namespace

int main(int argc, char** argv) try {
    constexpr int turns = 100;
    constexpr int frames_per_turn = 3;
    if (argc != 3) return 2;
    const bool is_gl = std::string(argv[1]) == "gl";
    const auto passes = static_cast<uint32_t>(std::stoul(argv[2]));
    const Side measured = is_gl ? gl_side(passes, true, false) : vulkan_side(passes, false);
    setenv("GPUMETRICS_NO_LAYER", "1", 1);
    const Side plain = is_gl ? gl_side(passes, false, false) : vulkan_side(passes, false);
    const Side floor = is_gl ? gl_side(passes, false, true) : vulkan_side(passes, true);

    double simulation_ns = 0;
    const auto time_turn = [&](const Side& side) {
        side.take_turn();
        std::vector<double> times;
        for (int frame = 0; frame < frames_per_turn; ++frame) {
            const double start = now_ns();
            simulate_until(start + simulation_ns);
            side.draw_frame();
            times.push_back(now_ns() - start);
        }
        return median(times);
    };
    time_turn(measured);
    for (int i = 0; i < 4; ++i) simulation_ns += frame_ns - time_turn(plain);

    std::vector<double> plain_ns;
    std::vector<double> added_ns;
    std::vector<double> floor_ns;
    const double background_before = background_ns();
    for (int turn = 0; turn < turns; ++turn) {
        plain_ns.push_back(time_turn(plain));
        added_ns.push_back(time_turn(measured) - plain_ns.back());
        floor_ns.push_back(time_turn(floor) - plain_ns.back());
    }
    std::printf("%f %f %f %f\n", median(plain_ns), median(added_ns), median(floor_ns),
                (background_ns() - background_before) / (3 * turns * frames_per_turn));
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
