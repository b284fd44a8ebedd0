#include "conformance/rigs.hpp"

#include "counters/triangles.hpp"
#include "cuda_driver.h"
#include "doubles/kernel_files.hpp"
#include "level_zero_device.h"
#include "opengl/gl.hpp"

#include <gpumetrics/cuda.hpp>
#include <gpumetrics/level_zero.hpp>

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <sstream>

namespace {

template <class Function> Function* from_plugin(const char* name) {
    const char* const file = std::getenv("GPUM_CONFORMANCE_PLUGIN");
    if (file == nullptr) return nullptr;
    void* const plugin = dlopen(file, RTLD_NOW);
    if (plugin == nullptr) FAIL(dlerror());
    return reinterpret_cast<Function*>(dlsym(plugin, name));
}

void submit_scope(gpum_session session, void* commands, const std::function<void()>& work,
                  const std::function<void()>& run) {
    gpum_recorder recorder{};
    gpumetrics::check(gpum_recorder_begin(session, commands, &recorder));
    {
        const Scope scope(recorder, "work");
        work();
    }
    gpumetrics::check(gpum_recorder_end(recorder));
    run();
    const auto desc = gpumetrics::sized<gpum_submit_desc>({.recorder_count = 1, .recorders = &recorder});
    gpumetrics::check(gpum_session_submit(session, &desc));
}

class PlainRig final : public Rig {
public:
    gpumetrics::Session open(gpum_context context, const std::string& selection) override {
        return {context, {.metrics = selection.c_str()}};
    }
    void work(gpum_session session) override {
        auto* const own_work = from_plugin<void()>("gpum_conformance_work");
        submit_scope(session, nullptr, own_work != nullptr ? own_work : +[] {}, [] {});
    }
};

class VulkanRig final : public Rig {
public:
    gpumetrics::Session open(gpum_context context, const std::string& selection) override {
        return gpumetrics::vulkan::create_session(context, {.enabled_features = gpu_.features,
                                                            .instance = gpu_.instance,
                                                            .physical_device = gpu_.physical_device,
                                                            .device = gpu_.device,
                                                            .get_instance_proc_addr = vkGetInstanceProcAddr,
                                                            .metrics = selection.c_str()});
    }
    // The command buffer is emptied at once, since a session's profiling lock must outlast its commands.
    void work(gpum_session session) override {
        gpu_.session = gpumetrics::Session(session);
        gpu_.run(gpu_.record([&] { gpu_.leaf("work", {1}); }));
        gpu_.session.release();
        CHECK_VK(vkQueueWaitIdle(gpu_.queue));
        CHECK_VK(vkResetCommandBuffer(gpu_.commands, 0));
    }

private:
    Triangles gpu_;
};

// For the sessions that have one recorder.
class ImmediateRig : public Rig {
public:
    void work(gpum_session /*session*/) final {
        const Scope scope(recorder_, "work");
        launch();
    }

protected:
    gpumetrics::Session keep(gpumetrics::ImmediateSession session) {
        recorder_ = session.recorder();
        return gpumetrics::Session(session.release());
    }

private:
    virtual void launch() = 0;

    gpum_recorder recorder_{};
};

class GlRig final : public ImmediateRig {
public:
    gpumetrics::Session open(gpum_context context, const std::string& selection) override {
        return keep(gpumetrics::opengl::Session(
            context, {.flags = GPUM_GL_COUNT, .get_proc_address = eglGetProcAddress, .metrics = selection.c_str()}));
    }

private:
    void launch() override { gl_.draw(1); }

    GlContext gl_;
};

class CudaRig final : public ImmediateRig {
public:
    CudaRig() { cuda_open(); }
    gpumetrics::Session open(gpum_context context, const std::string& selection) override {
        return keep(gpumetrics::cuda::Session(context, {.metrics = selection.c_str()}));
    }

private:
    void launch() override { cuda_launch(8); }
};

class LevelZeroRig final : public Rig {
public:
    LevelZeroRig() = default;
    ~LevelZeroRig() override { level_zero_close(&gpu_); }
    LevelZeroRig(const LevelZeroRig&) = delete;
    LevelZeroRig& operator=(const LevelZeroRig&) = delete;

    gpumetrics::Session open(gpum_context context, const std::string& selection) override {
        gpumetrics::ze::Session session(context,
                                        {.context = gpu_.context, .device = gpu_.device, .metrics = selection.c_str()});
        return gpumetrics::Session(session.release());
    }
    void work(gpum_session session) override {
        ze_command_list_handle_t list = level_zero_begin(&gpu_);
        submit_scope(session, list, [&] { level_zero_fill(&gpu_, list, 64); }, [&] { level_zero_run(&gpu_, list); });
    }

private:
    level_zero_device gpu_ = level_zero_open();
};

struct DrmFiles : KernelFiles {
    DrmFiles() {
        add_card(0, "v3d", "");
        set_sensor(0, "hwmon/hwmon0/temp1_input", "45000");
        open_file(getpid(), 5, "/dev/dri/renderD128",
                  "drm-driver:\tv3d\ndrm-client-id:\t1\ndrm-engine-render:\t100 ns\ndrm-resident-memory:\t8 KiB\n");
        std::filesystem::create_directory_symlink(std::to_string(getpid()), procfs + "/self");
    }
};

} // namespace

std::vector<std::string> sources_under_test() {
    const char* const names = std::getenv("GPUM_CONFORMANCE_SOURCES");
    if (names == nullptr) throw std::runtime_error("Name the sources to test in GPUM_CONFORMANCE_SOURCES.");
    std::istringstream words(names);
    return {std::istream_iterator<std::string>(words), {}};
}

gpumetrics::Context make_context() {
    gpum_context_desc desc{};
    if (sources_under_test() == std::vector<std::string>{"drm"}) {
        static const DrmFiles files;
        desc = {.procfs = files.procfs.c_str(), .sysfs = files.sysfs.c_str()};
    }
    gpumetrics::Context context(desc);
    if (auto* const add = from_plugin<gpum_result(gpum_context)>("gpum_conformance_add_sources"))
        gpumetrics::check(add(context));
    return context;
}

std::vector<std::unique_ptr<Rig>> rigs_for(const std::string& source) {
    std::vector<std::unique_ptr<Rig>> rigs;
    if (source.starts_with("vulkan") || source == "derived" || source == "intel.md")
        rigs.push_back(std::make_unique<VulkanRig>());
    if (source.starts_with("opengl") || source == "intel.md") rigs.push_back(std::make_unique<GlRig>());
    if (source == "nvidia.range") rigs.push_back(std::make_unique<CudaRig>());
    if (source == "intel.ze") rigs.push_back(std::make_unique<LevelZeroRig>());
    const bool is_only_sampled = source == "drm" || source == "powervr" || source.starts_with("nvidia.");
    if (rigs.empty() && !is_only_sampled) rigs.push_back(std::make_unique<PlainRig>());
    return rigs;
}
