#include "injection.hpp"
#include "program.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <iostream>
#include <map>

namespace cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::ostream& say() { return std::cerr << "gpumetrics: "; }

void check_output(const fs::path& path, const std::string& as_given) {
    if (as_given == "-" || export_format_of(as_given) || path.extension() == ".html")
        throw UsageError("-o writes a capture, such as a.gpum. `export` and `report` make other files from it.");
    const bool exists = fs::exists(path);
    if (exists && !fs::is_regular_file(path))
        throw UsageError("Cannot write '" + as_given + "': it is not a plain file.");
    if (access((exists ? path : path.parent_path()).c_str(), W_OK) != 0)
        throw UsageError("Cannot write '" + as_given + "': " + std::generic_category().message(errno) + ".");
}

// A mistyped name is found before the program has spent a minute loading. The program may reach drivers that this
// process cannot, so nothing else is refused here.
void check_selection(const gpumetrics::Context& context, const std::string& selection) {
    std::vector<char> scopes(selection.size() + 1);
    std::vector<char> samples(scopes.size());
    gpumetrics::check(gpum_selection_split(context, selection.c_str(), GPUM_GRAPHICS_NONE, scopes.data(),
                                           samples.data(), static_cast<uint32_t>(scopes.size())));
    const auto resolve = [&](const char* text, gpum_source_type type) {
        const gpumetrics::Source source(context, {.type = type, .flags = GPUM_SOURCE_EXTRA_GROUPS, .selection = text});
        uint32_t index = 0;
        const bool has_api = gpum_source_find_metric(source, "gpu.duration", &index) >= 0;
        if (has_api || type == GPUM_SOURCE_TIME_BASED) const gpumetrics::Selection resolved(source, text);
    };
    for (const auto& [text, type] :
         {std::pair(scopes.data(), GPUM_SOURCE_ANY), {samples.data(), GPUM_SOURCE_TIME_BASED}}) {
        try {
            if (*text != '\0') resolve(text, type);
        } catch (const gpumetrics::Error& error) {
            if (error.code() != GPUM_ERROR_NOT_FOUND && error.code() != GPUM_ERROR_INVALID_PARAMETER) continue;
            if (type == GPUM_SOURCE_TIME_BASED) mention_unavailable_sources(context, {}, type);
            throw;
        }
    }
}

// In a process of its own, since drivers leave threads behind that would take the program's signals.
bool is_selection_good(const std::string& selection) {
    const pid_t checker = fork();
    if (checker == 0) {
        try {
            check_selection(gpumetrics::Context(), selection);
            _exit(0);
        } catch (const std::exception& error) {
            say() << without_function(error.what()) << '\n';
            _exit(2);
        }
    }
    int status = 0;
    return checker < 0 || waitpid(checker, &status, 0) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) != 2;
}

void follow(Program& program, Injection& injection) {
    using std::chrono::steady_clock;
    // Gives whether `is_over` came true in time. `listen` comes last, so that nothing said before the end is missed.
    const auto wait_until = [&](steady_clock::duration limit, const auto& is_over) {
        for (const steady_clock::time_point start = steady_clock::now(); !is_over(); injection.listen()) {
            if (steady_clock::now() - start > limit) return false;
            program.wait(50ms);
        }
        injection.listen();
        return true;
    };
    const auto have_all_ended = [&] { return !program.has_processes(); };
    constexpr auto no_limit = steady_clock::duration::max();
    wait_until(no_limit, [&] { return program.status() || injection.is_done; });

    // A launcher may have left the real program behind, or only a daemon.
    const auto has_begun = [&] {
        return have_all_ended() || injection.has_guests() || injection.is_done || program.signals_received() > 0;
    };
    // What came and went may have been only a probe of the driver.
    while (wait_until(500ms, has_begun) || injection.captures.empty()) {
        if (!has_begun()) {
            say()
                << "The program has ended, but not all that it started. Waiting up to 10 s for one of those to draw.\n";
            if (!wait_until(10s, has_begun)) break;
        }
        wait_until(no_limit,
                   [&] { return !injection.has_guests() || injection.is_done || program.signals_received() > 1; });
        if (have_all_ended() || injection.is_done || program.signals_received() > 0) break;
    }

    // A launcher gets a moment to clean up after it.
    if (!injection.is_done || wait_until(1s, [&] { return program.status() && !injection.has_guests(); })) return;
    program.signal_all(SIGTERM);
    if (wait_until(3s, have_all_ended)) return;
    program.signal_all(SIGKILL);
    wait_until(3s, have_all_ended);
}

struct Contents {
    uint64_t frames = 0; // Of the session that has most.
    uint64_t all_frames = 0;
    uint64_t dropped_rows = 0;
    bool is_cut_short = false;
};

// Gives each batch to `joined`, if there is one.
Contents read_capture(gpumetrics::File& file, gpumetrics::Capture* joined) {
    Contents contents;
    std::map<uint32_t, uint64_t> frames;
    while (const gpumetrics::Batch batch = file.poll()) {
        if (joined != nullptr) joined->add(batch);
        contents.dropped_rows = std::max(contents.dropped_rows, batch->dropped_rows);
        if (batch->stream->kind == GPUM_STREAM_SESSION)
            contents.frames = std::max(contents.frames, frames[batch->stream->index] += batch->completed_frame_count);
    }
    for (const auto& [stream, count] : frames) contents.all_frames += count;
    contents.is_cut_short = file.info().is_cut_short != 0;
    return contents;
}

// The largest of them describes the run.
Contents join_captures(const gpumetrics::Context& context, std::vector<std::string> paths, const std::string& output) {
    std::ranges::stable_sort(paths, std::greater(), [](const std::string& path) { return fs::file_size(path); });
    gpumetrics::File largest(context, paths.front().c_str());
    if (paths.size() == 1) return read_capture(largest, nullptr);

    const gpum_file_info info = largest.info();
    const std::string temporary = output + ".part";
    gpumetrics::Capture joined(context, {.output = {temporary.c_str()},
                                         .property_count = info.property_count,
                                         .property_stride = info.property_stride,
                                         .properties = info.properties});
    Contents all;
    for (const std::string& path : paths) {
        // It was killed as it opened the file.
        if (fs::is_empty(path)) continue;
        gpumetrics::File file(context, path.c_str());
        const Contents one = read_capture(file, &joined);
        all = {std::max(all.frames, one.frames), all.all_frames + one.all_frames, all.dropped_rows + one.dropped_rows,
               all.is_cut_short || one.is_cut_short};
    }
    joined.flush();
    const uint64_t size_before_end = joined.info().bytes;
    joined.close();
    // The whole must not pass for complete if a part is not.
    if (all.is_cut_short) fs::resize_file(temporary, size_before_end);
    fs::rename(temporary, output);
    for (const std::string& path : paths) {
        if (path != output) fs::remove(path);
    }
    return all;
}

void explain_nothing(const Injection& injection, const RunOptions& options, const std::string& name) {
    if (injection.apis.empty()) {
        say() << "The program drew nothing that could be seen: it made no Vulkan device, and no GLX or EGL context "
                 "current. "
                 "Programs that are set-user-id, 32-bit, statically linked or in a sandbox cannot be followed, nor can "
                 "those whose launcher clears the environment.\n";
    } else {
        say() << "The program drew nothing that could be seen, though it started "
              << (injection.apis.contains("vulkan") ? "Vulkan" : "GL")
              << (options.warmup > 0 ? ", or it ended during the warm-up.\n" : ".\n");
    }
    say() << "No capture was written." << (fs::exists(options.output) ? " '" + name + "' is an older one.\n" : "\n");
}

void sum_up(const gpumetrics::Context& context, const Injection& injection, const RunOptions& options,
            const std::string& name) {
    if (injection.captures.empty()) return explain_nothing(injection, options, name);
    if (!std::ranges::contains(injection.captures, options.output)) {
        for (const std::string& path : injection.captures)
            say() << "Another run is writing '" << name << "', so this one wrote '" << path << "'.\n";
        return;
    }
    const Contents contents = join_captures(context, injection.captures, options.output);
    if (contents.dropped_rows != 0)
        say() << contents.dropped_rows << " rows were lost, because they came faster than they could be written.\n";
    if (contents.frames < options.frames)
        say() << "The program ended before it had drawn " << options.frames << " frames to capture.\n";
    if (contents.is_cut_short)
        say() << "The capture is cut short, since the program did not exit normally. Its last frames may be missing.\n";
    const uint64_t others = contents.all_frames - contents.frames;
    say() << contents.frames << (contents.frames == 1 ? " frame is in '" : " frames are in '") << name << "'"
          << (others != 0 ? ", and " + std::to_string(others) + " of other devices or contexts" : "")
          << ". See them with: gpumetrics report " << name << '\n';
}

} // namespace

int run_program(RunOptions options, const std::vector<std::string>& unknown) {
    if (!unknown.empty() || options.command.empty()) {
        throw UsageError((unknown.empty() ? "" : "'" + unknown.front() + "' is not an option of `run`. ") +
                         "The program follows two dashes: gpumetrics run -o a.gpum -- ./game");
    }
    const std::string name = options.output;
    if (name.empty()) throw UsageError("The path to write to is empty.");
    options.output = fs::weakly_canonical(fs::absolute(name));
    check_output(options.output, name);
    if (!options.metrics.empty() && !is_selection_good(selection_from(options.metrics))) return 2;

    std::optional<Injection> injection(options);
    Program program(options.command);
    follow(program, *injection);
    try {
        sum_up(gpumetrics::Context(), *injection, options, name);
    } catch (const std::exception& error) {
        say() << without_function(error.what()) << '\n';
    }
    const bool is_done = injection->is_done;
    injection.reset();
    return is_done ? 0 : program.end_alike();
}

} // namespace cli
