#pragma once

#include "guest/journal.hpp"
#include "guest/settings.hpp"

#include <gpumetrics/gpumetrics.hpp>

#include <atomic>
#include <functional>

namespace guest {

// What a process's sessions share: the settings, the capture and the sampler. It is never destroyed, since the
// program's threads may outlive `main`. Thread-safe.
class Process {
public:
    // Null, once it has said why, if the settings are wrong. `settle` is called as the process exits, to give the
    // capture its last results.
    static Process* get(gpum_graphics_api api, void (*settle)());

    [[nodiscard]] const Settings& settings() const { return settings_; }
    [[nodiscard]] gpum_context context() const { return context_; }
    [[nodiscard]] const char* scope_metrics() const { return scope_metrics_.c_str(); }

    void say(std::string_view message) { journal_.say(message); }
    // Says why, if a call has failed.
    bool succeeded(gpum_result result);

    // `create` makes a session for a selection. Gives a null handle if not even times can be had.
    gpum_session create_session(const std::function<gpum_result(const char* metrics, gpum_session* out)>& create);
    // From now on its results are captured. The first call opens the file and starts sampling that device.
    void capture(gpum_session session, const gpum_device_id& device);
    void flush();
    // For a session whose last results are out of reach.
    void mention_unread(gpum_session session);
    // Once it has the frames that were asked for.
    [[noreturn]] void end_program();

    // Whether any of its sessions draws for a window.
    std::atomic<bool> has_window{false};
    // Set around calls whose warnings are expected.
    static thread_local bool is_quiet;

private:
    Process(gpum_graphics_api api, void (*settle)());

    static void forget_in_child();
    void open_capture();
    void start_sampler(const gpum_device_id& device);
    void close_capture();

    Journal journal_;
    const gpum_graphics_api api_;
    void (*const settle_)();
    Settings settings_;
    gpumetrics::Context context_;
    std::string scope_metrics_;
    std::string sampled_metrics_;
    bool is_usable_ = false;

    std::mutex mutex_;
    bool has_opened_ = false;
    OwnFile file_;
    std::vector<gpum_session> sessions_;
    std::atomic<int> write_error_{0};
    gpumetrics::Capture capture_;
    gpumetrics::Sampler sampler_;
};

} // namespace guest
