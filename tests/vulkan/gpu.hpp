#pragma once

#include "doubles/driver_wrapper.hpp"
#include "resources.h"
#include "support/catch.hpp"
#include "support/rows.hpp"
#include "vulkan/device.hpp"

#include <memory>
#include <optional>

using gpumetrics::Scope;
using namespace std::chrono_literals;

inline constexpr uint32_t counting = GPUM_VK_RECORDER_COUNT;
inline constexpr const char* duration = "gpu.duration";
inline constexpr const char* vertices = "pipeline.input_vertices";
inline constexpr const char* invocations = "pipeline.compute_invocations";
inline constexpr const char* samples = "pipeline.samples_passed";

struct GpuOptions {
    const char* metrics =
        "gpu.duration, pipeline.input_vertices, pipeline.compute_invocations, pipeline.samples_passed";
    gpum_vk_features withheld = 0;
    uint32_t max_scopes = 0;
    uint32_t size = 64;
    std::optional<FakeHardware> fake;
    const VkAllocationCallbacks* allocator = nullptr;
    const char* disabled_sources = nullptr;
};

enum class Shaders : uint8_t { plain, geometry, tessellation, mesh };

struct Pass {
    uint32_t view_mask = 0;
    VkRenderingFlags flags = 0;
    bool is_cut = true;
};

class Gpu;

// A command buffer and its recorder. Each triangle covers the whole target.
class Commands {
public:
    Commands(Gpu& gpu, VkCommandBuffer buffer, const gpum_vk_recorder_desc& desc);
    operator gpum_recorder() const { return recorder; }

    // A whole pass that the recorder is not told of.
    void pass(uint32_t triangles, uint32_t load = 0, Shaders shaders = Shaders::plain);
    void dispatch(uint32_t groups_per_side = 4, uint32_t load = 0);

    // Declared, with dynamic rendering.
    void begin_rendering(Pass declared = {});
    void end_rendering();
    void draw(uint32_t triangles, uint32_t load = 0, Shaders shaders = Shaders::plain);
    gpum_result execute(const std::vector<Commands*>& secondaries);

    Commands& end();

    VkCommandBuffer handle;
    gpumetrics::Recorder recorder;

private:
    void record_begin_rendering(Pass declared);
    void record_end_rendering();

    Gpu* gpu_;
    Pass pass_;
};

struct SubmitOptions {
    uint64_t frame = 0;
    VkQueue queue = nullptr;
    VkFence fence = VK_NULL_HANDLE;
    uint64_t gate = 0; // Waits until Gpu::open_gate has reached this.
};

// A session on the real driver, through the wrapper. The test fails if the wrapper or the layer complains.
class Gpu : public TestDevice {
public:
    explicit Gpu(const GpuOptions& options = {});
    ~Gpu();

    Commands record(uint32_t flags = GPUM_VK_RECORDER_COUNT, Family family = graphics_family, uint32_t view_mask = 0);
    VkCommandBuffer new_command_buffer(VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);

    gpum_result try_submit(const std::vector<Commands*>& primaries, SubmitOptions options = {});
    void submit(const std::vector<Commands*>& primaries, SubmitOptions options = {});
    void open_gate(uint64_t value);
    void wait_idle() { CHECK_VK(vkQueueWaitIdle(queue)); }

    // Everything submitted so far, and not yet taken.
    Rows drain();
    // Ends the commands, submits them as the next frame and drains.
    Rows run(Commands& commands);

    // Vertices and samples are those of that many triangles, or unsupported where the driver lacks them.
    void check_triangles(const Row& row, uint64_t triangles, const std::string& suffix = "") const;
    void check_statistic(const Row& row, const std::string& column, uint64_t expected) const;

    VkPipeline pipeline(Shaders shaders, uint32_t view_mask, const render_target* target = nullptr,
                        uint32_t subpass = 0);

    std::vector<std::string> warnings;
    DriverWrapper wrapper;
    resources* owner;
    square_image target_image;
    square_image storage_image;
    bindings layout{};
    VkPipeline compute_pipeline = VK_NULL_HANDLE;
    gpumetrics::Context context;
    gpum_vk_session_desc session_desc;
    gpumetrics::Session session;
    gpumetrics::Reader reader;
    uint64_t next_frame = 0;

private:
    std::mutex pipelines_mutex_;
    std::map<std::tuple<Shaders, uint32_t, VkRenderPass, uint32_t>, VkPipeline> pipelines_;
    VkSemaphore gate_ = VK_NULL_HANDLE;
    uint64_t gate_value_ = 0;
};
