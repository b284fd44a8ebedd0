#include "commands.hpp"
#include "json.hpp"
#include "report_table.hpp"

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

namespace cli {
namespace {

namespace fs = std::filesystem;

std::string page_of(const CaptureStats& capture) {
    std::string page =
#include "page.inc"
        ;
    // With no '<' in it, no name can end the script element or start a comment.
    std::string data;
    for (const char c : page_json(capture)) c == '<' ? data += "\\u003c" : data += c;
    constexpr std::string_view placeholder = "{{data}}";
    return page.replace(page.find(placeholder), placeholder.size(), data);
}

// A file that exists is replaced only by a whole page.
void save(const std::string& page, const std::string& name) {
    std::error_code error;
    const fs::file_status status = fs::status(name, error);
    const bool is_special = fs::exists(status) && !fs::is_regular_file(status);
    const fs::path target = fs::is_regular_file(status) ? fs::canonical(name) : fs::path(name);
    const fs::path written =
        is_special ? target : target.parent_path() / (".gpumetrics-" + std::to_string(getpid()) + ".part");
    std::ofstream file(written, std::ios::binary);
    file << page;
    file.close();
    error.assign(file ? 0 : errno != 0 ? errno : EIO, std::generic_category());
    if (!is_special) {
        std::error_code ignored;
        if (fs::exists(status)) fs::permissions(written, status.permissions(), ignored);
        if (!error) fs::rename(written, target, error);
        if (error) fs::remove(written, ignored);
    }
    if (error) throw UsageError("Cannot write '" + name + "': " + error.message() + ".");
}

} // namespace

void report_capture(const gpumetrics::Context& context, const ReportOptions& options) {
    std::error_code ignored;
    if (options.html && fs::equivalent(*options.html, options.capture, ignored))
        throw UsageError("'" + *options.html + "' is the capture itself. Give --html another file.");

    const CaptureStats capture(context, options.capture);
    for (const std::string& warning : capture.warnings()) std::cerr << "gpumetrics: " << warning << '\n';
    if (capture.streams.empty()) {
        throw UsageError(capture.damage.value_or(
            "'" + capture.path + "' has no measured frame and no sample. `gpumetrics export` shows any events."));
    }
    if (options.html == "-") {
        std::cout << page_of(capture);
    } else {
        if (options.html && !(capture.damage && fs::exists(*options.html, ignored)))
            save(page_of(capture), *options.html);
        options.format == Format::table ? print_report_table(capture) : print_report_data(capture, options.format);
    }
    if (capture.damage) throw UsageError(*capture.damage);
}

} // namespace cli
