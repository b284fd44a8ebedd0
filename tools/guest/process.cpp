#include "guest/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

namespace guest {
namespace {

constinit std::mutex creation_mutex;
// A child of a fork has none of its parent's threads or handles, so it starts afresh.
constinit Process* current = nullptr;

void forward_warning(void* process, gpum_log_level level, const char* message) {
    if (level == GPUM_LOG_WARNING && !Process::is_quiet) static_cast<Process*>(process)->say(message);
}

std::string command_line() {
    constexpr size_t max_bytes = 4096;
    std::ifstream file("/proc/self/cmdline");
    std::string text(max_bytes, '\0');
    text.resize(static_cast<size_t>(file.read(text.data(), max_bytes).gcount()));
    if (text.ends_with('\0')) text.pop_back();
    std::ranges::replace(text, '\0', ' ');
    return text;
}

} // namespace

thread_local bool Process::is_quiet = false;

Process* Process::get(gpum_graphics_api api, void (*settle)()) {
    const std::scoped_lock lock(creation_mutex);
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, forget_in_child);
    if (current == nullptr) current = new Process(api, settle);
    return current->is_usable_ ? current : nullptr;
}

// Its descriptors hold the locks that say that the parent is still at work.
void Process::forget_in_child() {
    if (current == nullptr) return;
    current->journal_.leave();
    std::exchange(current, nullptr)->file_.close();
}

Process::Process(gpum_graphics_api api, void (*settle)())
    : api_(api), settle_(settle), context_({.log_callback = forward_warning, .log_user_data = this}) {
    if (!journal_.announce(gpum_graphics_api_string(api))) return;
    try {
        settings_ = settings_from_environment();
        std::vector<char> scopes(settings_.metrics.size() + 1);
        std::vector<char> samples(scopes.size());
        gpumetrics::check(gpum_selection_split(context_, settings_.metrics.c_str(), api, scopes.data(), samples.data(),
                                               static_cast<uint32_t>(scopes.size())));
        // Frames are there whatever the selection.
        scope_metrics_ = scopes.front() != '\0' ? scopes.data() : Settings().metrics;
        sampled_metrics_ = samples.data();
        is_usable_ = true;
    } catch (const std::exception& error) {
        say(std::string(error.what()) + " Nothing is measured.");
    }
}

bool Process::succeeded(gpum_result result) {
    if (result < 0) say(gpum_last_error_message());
    return result >= 0;
}

gpum_session Process::create_session(const std::function<gpum_result(const char*, gpum_session*)>& create) {
    gpum_session session{};
    const std::string times = Settings().metrics;
    if (create(scope_metrics(), &session) < 0) {
        const std::string problem = gpum_last_error_message();
        const bool has_times = scope_metrics_ != times && create(times.c_str(), &session) >= 0;
        say(problem + (has_times ? " Only " + times + " is measured." : " Nothing is measured."));
    }
    auto info = gpumetrics::sized<gpum_session_info>();
    if (session.id != 0 && gpum_session_get_info(session, &info) >= 0 && info.pass_count > 1) {
        say("The selection needs " + std::to_string(info.pass_count) +
            " passes. Each frame measures the next, and its other metrics are not_in_this_pass. A command buffer that "
            "is reused stays in the pass that it was recorded in.");
    }
    return session;
}

void Process::open_capture() {
    const std::string command = command_line();
    const std::string warmup = std::to_string(settings_.warmup);
    constexpr size_t max_property_bytes = 60'000;
    const std::string selection = settings_.metrics.substr(0, max_property_bytes);
    const std::vector<gpum_property> properties{{"command", command.c_str()},
                                                {"selection", selection.c_str()},
                                                {"per", gpum_boundary_string(settings_.per)},
                                                {"warmup", warmup.c_str()}};
    const auto write = [](void* self, const void* bytes, uint64_t size) -> int32_t {
        auto& process = *static_cast<Process*>(self);
        const int error = process.file_.append({static_cast<const char*>(bytes), size});
        if (error != 0) {
            process.write_error_ = error;
            process.say("Cannot write the capture: " + std::generic_category().message(error) +
                        ". It has only what came before.");
        }
        return error;
    };
    journal_.open_capture(file_, settings_.output, gpum_graphics_api_string(api_));
    capture_ = gpumetrics::Capture(context_, {.output = {nullptr, write, this},
                                              .property_count = static_cast<uint32_t>(properties.size()),
                                              .property_stride = sizeof(gpum_property),
                                              .properties = properties.data()});
    // Handlers run last to first, so this one runs while the drivers still work.
    std::atexit([] {
        if (current != nullptr) current->close_capture();
    });
}

void Process::start_sampler(const gpum_device_id& device) {
    // To look for a GPU they would make devices of their own, inside the program's call.
    const gpumetrics::Context sensors(
        {.log_callback = forward_warning, .log_user_data = this, .disabled_sources = "vulkan,opengl"});
    auto desc = gpumetrics::sized<gpum_source_desc>({.type = GPUM_SOURCE_TIME_BASED,
                                                     .flags = GPUM_SOURCE_EXTRA_GROUPS,
                                                     .device = device,
                                                     .selection = sampled_metrics_.c_str()});
    gpum_source found{};
    // No sensor knows a software device. Each sample names the GPU that it is of.
    if (gpum_source_create(sensors, &desc, &found) < 0) desc.device = {};
    const gpumetrics::Source source = found.id != 0 ? gpumetrics::Source(found) : gpumetrics::Source(sensors, desc);
    sampler_ = gpumetrics::Sampler(source, {.metrics = sampled_metrics_.c_str(), .period_ns = settings_.period_ns});
    capture_.add(sampler_);
    sampler_.start();
}

void Process::capture(gpum_session session, const gpum_device_id& device) {
    const std::scoped_lock lock(mutex_);
    const bool is_first = !std::exchange(has_opened_, true);
    const char* consequence = " Nothing is captured.";
    try {
        if (is_first) open_capture();
        if (!capture_ || write_error_ != 0) return;
        capture_.add(session);
        std::erase_if(sessions_, [](gpum_session known) { return gpum_handle_is_alive(known.id) == 0; });
        sessions_.push_back(session);
        consequence = " Nothing is sampled.";
        if (is_first && !sampled_metrics_.empty()) start_sampler(device);
    } catch (const std::exception& error) {
        const std::string problem = error.what();
        if (write_error_ == 0) say(problem + (problem.ends_with('.') ? "" : ".") + consequence);
    }
}

void Process::flush() {
    const std::scoped_lock lock(mutex_);
    if (capture_) gpum_capture_flush(capture_);
}

void Process::mention_unread(gpum_session session) {
    auto info = gpumetrics::sized<gpum_session_info>();
    if (api_ != GPUM_GRAPHICS_OPENGL || gpum_session_get_info(session, &info) < 0 || info.submits_in_flight == 0)
        return;
    say("The last " + std::to_string(info.submits_in_flight) +
        " frames of a GL context are lost: it was not current on the thread that destroyed it or ended the program.");
}

void Process::close_capture() {
    settle_();
    const std::scoped_lock lock(mutex_);
    if (sampler_) {
        gpum_sampler_stop(sampler_);
        gpum_sampler_tick(sampler_);
    }
    if (!capture_) return;
    for (const gpum_session session : sessions_) mention_unread(session);
    const gpum_result result = gpum_capture_close(capture_.release());
    if (write_error_ == 0) succeeded(result);
    file_.close();
}

void Process::end_program() {
    close_capture();
    journal_.add(Entry::done);
    std::fflush(stdout);
    // Its other threads are still running, so its exit handlers are not safe to call.
    _exit(0);
}

} // namespace guest
