// A headless renderer that records its four passes on four threads, keeps two frames in flight, and measures them.
// Given a file name, it also writes a capture.
#include "report.hpp"
#include "scene.hpp"
#include "worker.hpp"

#include <gpumetrics/vulkan.hpp>

#include <array>
#include <cstdio>

namespace {

constexpr uint32_t warm_up_frames = 10;
constexpr uint32_t measured_frames = 60;
constexpr std::array passes{&Scene::record_shadow, &Scene::record_geometry, &Scene::record_bloom, &Scene::record_post};
constexpr std::array pass_names{"record shadow", "record geometry", "record bloom", "record post"};

struct FrameResources {
    std::array<VkCommandBuffer, passes.size()> commands{};
    VkFence fence = VK_NULL_HANDLE;
};

class Renderer {
public:
    Renderer(gpum_context context, const headless_gpu& gpu, resources* owner)
        : session(gpumetrics::vulkan::create_session(context, {.enabled_features = gpu.features,
                                                               .instance = gpu.instance,
                                                               .physical_device = gpu.physical_device,
                                                               .device = gpu.device,
                                                               .get_instance_proc_addr = vkGetInstanceProcAddr,
                                                               .metrics = reported_metrics})),
          gpu_(gpu), scene_(gpu, owner), scene_scope_(session.reserve("scene")) {
        gpumetrics::check(gpum_vk_queue_set_name(session, gpu.queue, gpu.queue_family, "graphics"));
        for (FrameResources& frame : frames_) {
            for (VkCommandBuffer& commands : frame.commands)
                commands = make_command_buffer(owner, gpu.queue_family, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
            frame.fence = make_fence(owner, VK_FENCE_CREATE_SIGNALED_BIT);
        }
    }

    void render(uint64_t frame) {
        GPUM_ZONE("render");
        gpumetrics::Zone step("wait for the GPU");
        const FrameResources& own = frames_[frame % frames_.size()];
        CHECK_VK(vkWaitForFences(gpu_.device, 1, &own.fence, VK_TRUE, UINT64_MAX));
        CHECK_VK(vkResetFences(gpu_.device, 1, &own.fence));

        step.next("record");
        std::array<std::future<gpumetrics::Recorder>, passes.size()> jobs;
        for (size_t i = 0; i < jobs.size(); ++i)
            jobs[i] = workers_[i].run([this, i, &own, frame] { return record(i, own.commands[i], frame); });
        std::array<gpum_recorder, passes.size()> recorders{};
        for (size_t i = 0; i < jobs.size(); ++i) recorders[i] = jobs[i].get().release();

        step.next("submit");
        const VkSubmitInfo batch{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                 .commandBufferCount = passes.size(),
                                 .pCommandBuffers = own.commands.data()};
        const gpum_vk_submit_desc desc = gpumetrics::vulkan::submit_desc(recorders, frame);
        gpumetrics::check(gpum_vk_queue_submit(session, gpu_.queue, 1, &batch, own.fence, &desc));
        session.end_frame(frame);
    }

    gpumetrics::Session session;

private:
    [[nodiscard]] gpumetrics::Recorder record(size_t pass, VkCommandBuffer commands, uint64_t frame) const {
        const gpumetrics::Zone zone(pass_names[pass]);
        const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                             .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        CHECK_VK(vkBeginCommandBuffer(commands, &begin));
        gpumetrics::Recorder recorder = gpumetrics::vulkan::begin_recorder(
            session, commands, {.flags = GPUM_VK_RECORDER_COUNT, .queue_family = gpu_.queue_family});
        record_full_barrier(commands);
        (scene_.*passes[pass])({commands, recorder, scene_scope_, frame});
        recorder.end();
        CHECK_VK(vkEndCommandBuffer(commands));
        return recorder;
    }

    const headless_gpu& gpu_;
    Scene scene_;
    gpum_scope scene_scope_;
    std::array<FrameResources, 2> frames_;
    std::array<Worker, passes.size()> workers_{Worker("worker 1"), Worker("worker 2"), Worker("worker 3"),
                                               Worker("worker 4")};
};

void run(gpum_context context, const headless_gpu& gpu, resources* owner, const char* capture_path) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::minutes timeout(1);
    Renderer renderer(context, gpu, owner);
    gpumetrics::Reader reader(renderer.session);
    gpumetrics::Stats stats(context, {.window_frames = measured_frames});

    // The first frames compile shaders. They have left the window by the end.
    uint64_t frame = 0;
    while (frame < warm_up_frames) renderer.render(frame++);
    renderer.session.wait(timeout);

    const gpumetrics::Timeline timeline(context);
    gpumetrics::Sampler memory(gpumetrics::Source(context, {.name = "process"}),
                               {.metrics = "process.resident_memory", .period_ns = 20'000'000});
    gpumetrics::Capture capture;
    if (capture_path != nullptr) {
        capture = gpumetrics::Capture(context, capture_path);
        capture.add(renderer.session);
        capture.add(timeline);
        capture.add(memory);
        memory.start();
    }

    const Clock::time_point start = Clock::now();
    while (frame < warm_up_frames + measured_frames) {
        GPUM_VALUE_I64("submits in flight", renderer.session.info().submits_in_flight);
        renderer.render(frame++);
        stats.add_all(reader);
    }
    renderer.session.wait(timeout);
    const std::chrono::duration<double, std::milli> elapsed = Clock::now() - start;
    stats.add_all(reader);
    if (capture) capture.close();

    const gpum_snapshot snapshot = stats.snapshot();
    if (snapshot.entry_count == 0) throw std::runtime_error("No frame finished.");
    print_report(snapshot);
    const gpum_summary& frame_time = gpumetrics::summary_of(snapshot, 0, 0);
    if (frame_time.count == 0) return;
    std::printf("\nMean of %u frames: %.3f ms on the GPU, %.3f ms by the wall clock. Counts are the last frame's.\n",
                frame_time.count, frame_time.mean / 1e6, elapsed.count() / measured_frames);
}

} // namespace

int main(int argc, char** argv) try {
    gpum_thread_set_name("main");
    const gpumetrics::Context context({.log_callback = [](void*, gpum_log_level level, const char* message) {
        if (level == GPUM_LOG_WARNING) std::fprintf(stderr, "gpumetrics: %s\n", message);
    }});
    const headless_gpu gpu = headless_open(context, reported_metrics);
    const bool is_software = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    std::printf("%s: %s\n\n", gpu.properties.deviceName,
                is_software ? "a software driver, as no real GPU was found" : "a real GPU");

    resources* owner = resources_create(gpu.physical_device, gpu.device);
    run(context, gpu, owner, argc > 1 ? argv[1] : nullptr);
    resources_destroy(owner);
    headless_close(&gpu);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
