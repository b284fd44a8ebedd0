#include "commands.hpp"
#include "progress.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <map>

namespace cli {
namespace {

volatile std::sig_atomic_t signal_received = 0;

extern "C" void note_signal(int signal) { signal_received = signal; }

gpum_export_format format_for(const ExportOptions& options) {
    if (options.format) return *options.format;
    if (!options.output || *options.output == "-") return GPUM_EXPORT_JSONL;
    if (const auto format = export_format_of(*options.output)) return *format;
    throw UsageError("Give --format, or end the output's name in .pftrace, .json, .jsonl or .csv.");
}

int32_t write_to_stdout(void* error, const void* bytes, uint64_t size) {
    if (std::cout.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(size))) return 0;
    return *static_cast<int*>(error) = errno != 0 ? errno : EIO;
}

int32_t show_progress(void* progress, double fraction) {
    static_cast<Progress*>(progress)->show(fraction);
    return signal_received;
}

} // namespace

std::optional<gpum_export_format> export_format_of(const std::string& path) {
    const std::map<std::string, gpum_export_format> formats{{".pftrace", GPUM_EXPORT_PERFETTO},
                                                            {".perfetto-trace", GPUM_EXPORT_PERFETTO},
                                                            {".json", GPUM_EXPORT_CHROME},
                                                            {".jsonl", GPUM_EXPORT_JSONL},
                                                            {".csv", GPUM_EXPORT_CSV}};
    std::string ending = std::filesystem::path(path).extension();
    for (char& letter : ending) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    const auto found = formats.find(ending);
    return found != formats.end() ? std::optional(found->second) : std::nullopt;
}

void export_capture(const gpumetrics::Context& context, const ExportOptions& options) {
    const gpum_export_format format = format_for(options);
    const bool is_to_file = options.output && *options.output != "-";
    const bool is_to_terminal = !is_to_file && isatty(STDOUT_FILENO) != 0;
    if (is_to_terminal && format == GPUM_EXPORT_PERFETTO)
        throw UsageError("A Perfetto trace is not text. Give -o FILE.pftrace.");
    // So that an unfinished file is removed.
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, is_to_file ? note_signal : SIG_DFL);

    int write_error = 0;
    try {
        gpumetrics::File file(context, options.capture.c_str());
        Progress progress("Exporting", !is_to_terminal);
        const gpum_output output =
            is_to_file ? gpum_output{options.output->c_str()} : gpum_output{nullptr, write_to_stdout, &write_error};
        if (file.export_as(
                {.format = format, .output = output, .progress = show_progress, .progress_user_data = &progress}) ==
            GPUM_INCOMPLETE)
            std::cerr << "gpumetrics: The capture is cut short, as if its program was killed or is still running. All "
                         "that it has is exported.\n";
    } catch (const gpumetrics::Error& error) {
        if (signal_received != 0) {
            std::signal(signal_received, SIG_DFL);
            std::raise(signal_received);
        }
        if (write_error == EPIPE) return;
        if (write_error != 0) throw std::system_error(write_error, std::generic_category(), "Cannot write the output");
        throw;
    }
}

} // namespace cli
