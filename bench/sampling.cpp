#include "sampling.hpp"

#include "doubles/kernel_files.hpp"

#include <gpumetrics/gpumetrics.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <thread>

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

double thread_cpu_ms() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (static_cast<double>(time.tv_sec) * 1e3) + (static_cast<double>(time.tv_nsec) / 1e6);
}

double sampler_thread_cpu_ms() {
    for (const fs::directory_entry& task : fs::directory_iterator("/proc/self/task")) {
        std::string name;
        double ns = 0;
        if (std::getline(std::ifstream(task.path() / "comm"), name) && name == "gpum sampler" &&
            std::ifstream(task.path() / "schedstat") >> ns)
            return ns / 1e6;
    }
    throw std::runtime_error("The kernel does not show the sampler's thread.");
}

// Real processes with 16 open files each. They end when their input does.
class Crowd {
public:
    explicit Crowd(size_t count) : pids(count) {
        constexpr int files = 16;
        if (pipe2(input_.data(), O_CLOEXEC) != 0) throw std::runtime_error("Cannot make a pipe.");
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, input_[0], 0);
        for (int file = 1; file < files; ++file)
            posix_spawn_file_actions_addopen(&actions, file, "/dev/null", O_WRONLY, 0);
        std::string program = "cat";
        const std::array<char*, 2> words{program.data(), nullptr};
        for (pid_t& pid : pids) {
            if (posix_spawnp(&pid, words[0], &actions, nullptr, words.data(), environ) != 0)
                throw std::runtime_error("Cannot start enough processes.");
        }
        posix_spawn_file_actions_destroy(&actions);
    }
    ~Crowd() {
        for (const int end : input_) close(end);
        for (const pid_t pid : pids) waitpid(pid, nullptr, 0);
    }
    Crowd(const Crowd&) = delete;
    Crowd& operator=(const Crowd&) = delete;

    std::vector<pid_t> pids;

private:
    std::array<int, 2> input_{};
};

std::string i915_fdinfo(int client) {
    std::string text = "drm-driver:\ti915\ndrm-client-id:\t" + std::to_string(client) + "\ndrm-pdev:\t0000:00:02.0\n";
    for (const char* region : {"system0", "stolen-system0"}) {
        for (const char* kind : {"total", "shared", "active", "resident", "purgeable"})
            text.append("drm-").append(kind).append("-").append(region).append(":\t18432 KiB\n");
    }
    for (const char* engine : {"render", "copy", "video", "video-enhance"})
        text.append("drm-engine-").append(engine).append(":\t9288864723 ns\n");
    return text;
}

} // namespace

SamplingCost sample_at_1_khz() {
    constexpr int ticks = 3000;
    const gpumetrics::Context context;
    const gpumetrics::Source source(context, {.name = "simulated"});
    gpumetrics::Sampler sampler(source, {.period_ns = 1'000'000});
    gpumetrics::Reader reader(sampler);
    auto start = Clock::now();
    sampler.start();
    while (Clock::now() - start < ticks * 1ms) {
        std::this_thread::sleep_for(16ms);
        while (reader.poll()) {
        }
    }
    const double elapsed_ms = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    SamplingCost cost{100 * sampler_thread_cpu_ms() / elapsed_ms, 0,
                      1000 * static_cast<double>(sampler.info().samples) / elapsed_ms};
    sampler.stop();

    start = Clock::now();
    const double before_ms = thread_cpu_ms();
    for (int tick = 1; tick <= ticks; ++tick) std::this_thread::sleep_until(start + (tick * 1ms));
    cost.floor_percent = 100 * (thread_cpu_ms() - before_ms) / ticks;
    return cost;
}

// The five are ordinary files, as no GPU is at hand. The rest are links into the kernel's own procfs.
DrmCost sample_drm_among(size_t processes) {
    constexpr int users = 5;
    constexpr int samples = 40;
    const KernelFiles files;
    const Crowd crowd(processes - users);
    for (const pid_t pid : crowd.pids)
        fs::create_symlink("/proc/" + std::to_string(pid), files.procfs + "/" + std::to_string(pid));
    fs::create_symlink("/proc/loadavg", files.procfs + "/loadavg");
    fs::create_symlink(std::to_string(getpid()), files.procfs + "/self");
    files.add_card(0, "i915", "0000:00:02.0");
    for (int user = 0; user < users; ++user)
        files.open_file(5'000'000 + user, 7, "/dev/dri/renderD128", i915_fdinfo(user));

    const gpumetrics::Context context({.procfs = files.procfs.c_str(), .sysfs = files.sysfs.c_str()});
    const gpumetrics::Source source(context, {.name = "drm"});
    DrmCost cost{0, -thread_cpu_ms()};
    gpumetrics::Sampler sampler(source, {.metrics = "drm:clients, device.*, drm:engine.*"});
    cost.full_scan_ms += thread_cpu_ms();
    gpumetrics::Reader reader(sampler);
    for (int i = 0; i < samples; ++i) {
        std::this_thread::sleep_for(100ms);
        const double before_ms = thread_cpu_ms();
        sampler.tick();
        cost.mean_ms += (thread_cpu_ms() - before_ms) / samples;
        if (reader.poll().bits(0, 0) != users) throw std::runtime_error("The sampler lost a client.");
    }
    return cost;
}
