#pragma once

#include "resources.h"
#include "support/catch.hpp"
#include "support/rows.hpp"
#include "vulkan/device.hpp"

#include <functional>

using gpumetrics::Scope;
using namespace std::chrono_literals;

struct Recorded {
    VkCommandBuffer commands;
    gpum_recorder recorder;
};

// A Vulkan session whose recorders count, on a device that can draw triangles.
class Triangles : public TestDevice {
public:
    explicit Triangles(gpum_vk_features withheld = 0, bool validates = true);
    ~Triangles() { close(); }

    void start(const std::string& metrics, gpum_pass_mode mode = GPUM_PASSES_ROTATE);
    void close();

    Recorded record(const std::function<void()>& body, uint32_t flags = 0);
    void pass(const std::function<void()>& body, bool is_declared = false);
    void draw(uint32_t triangles) const { vkCmdDraw(commands, 3 * triangles, 1, 0, 0); }
    void leaf(const char* name, const std::vector<uint32_t>& draws);
    void run(const Recorded& recorded);
    Rows drain();
    Rows frame(const std::function<void()>& body, uint32_t flags = 0);

    PFN_vkGetInstanceProcAddr instance_functions = vkGetInstanceProcAddr;
    PFN_vkGetDeviceProcAddr device_functions = nullptr;
    std::vector<std::string> warnings;
    gpumetrics::Context context{{.log_callback = keep_warning, .log_user_data = &warnings}};
    gpumetrics::Session session;
    gpumetrics::Reader reader;
    VkCommandBuffer commands = nullptr;
    gpum_recorder recorder{};
    uint64_t next_frame = 0;

private:
    resources* owner_;
    square_image image_{};
    render_target target_{};
    VkPipeline pipeline_ = VK_NULL_HANDLE;
};
