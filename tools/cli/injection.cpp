#include "injection.hpp"

#include "guest/protocol.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <iostream>

namespace cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* layer_file = "libgpumetrics_vulkan_layer.so";
constexpr const char* preload_file = "libgpumetrics_gl_preload.so";

// Wherever the package is, they lie beside the library.
fs::path library_folder() {
    Dl_info info{};
    dladdr(gpum_version_string(), &info);
    fs::path folder = fs::canonical(info.dli_fname).parent_path();
    for (const char* file : {layer_file, preload_file}) {
        if (!fs::exists(folder / file))
            throw std::runtime_error("'" + (folder / file).string() + "' is missing. Install gpumetrics again.");
    }
    return folder;
}

std::string variable_or(const char* name, const char* otherwise) {
    const char* const value = std::getenv(name);
    return value != nullptr && *value != '\0' ? value : otherwise;
}

void set(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

void prepend(const char* name, const std::string& item) {
    const std::string rest = variable_or(name, "");
    set(name, rest.empty() ? item : item + ":" + rest);
}

} // namespace

Injection::Injection(const RunOptions& options) {
    const fs::path libraries = library_folder();
    std::string folder = fs::absolute(fs::temp_directory_path()) / "gpumetrics-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr)
        throw std::system_error(errno, std::generic_category(), "Cannot create '" + folder + "'");
    folder_ = folder;
    journal_ = open((folder_ / "journal").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    set(guest::variable::journal, folder_ / "journal");
    set(guest::variable::output, options.output);
    set(guest::variable::metrics, selection_from(options.metrics));
    set(guest::variable::per, gpum_boundary_string(static_cast<gpum_boundary>(options.per)));
    set(guest::variable::warmup, std::to_string(options.warmup));
    set(guest::variable::frames, std::to_string(options.frames));
    set(guest::variable::frame_end, options.frame_end);
    set(guest::variable::period_us, std::to_string(options.period_ns / 1000));
    enable_layer(libraries);
    enable_preload(libraries);
}

Injection::~Injection() {
    close(journal_);
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
}

// As an implicit layer, it outlasts a launcher that sets the loader's variables, and lies above the validation layer.
void Injection::enable_layer(const fs::path& libraries) const {
    const fs::path manifests = folder_ / "vulkan/implicit_layer.d";
    fs::create_directories(manifests);
    fs::create_directory_symlink(libraries, folder_ / "lib");
    std::ofstream manifest(manifests / "gpumetrics.json");
    manifest << R"({"file_format_version": "1.1.0", "layer": {"name": "VK_LAYER_GPUMETRICS_capture", "type": "GLOBAL",
        "api_version": "1.4.0", "implementation_version": "1", "description": "Writes a gpumetrics capture",
        "disable_environment": {"GPUMETRICS_NO_LAYER": "1"}, "library_path": "../../lib/)"
             << layer_file << "\"}}\n";
    if (!manifest.flush())
        throw std::system_error(errno, std::generic_category(), "Cannot write in '" + folder_.string() + "'");
    set("XDG_DATA_DIRS", variable_or("XDG_DATA_DIRS", "/usr/local/share:/usr/share") + ":" + folder_.string());
}

void Injection::enable_preload(const fs::path& libraries) const {
    // LD_PRELOAD has no way to quote.
    const bool is_plain = libraries.string().find_first_of(" :") == std::string::npos;
    prepend("LD_PRELOAD", (is_plain ? libraries : folder_ / "lib") / preload_file);
    // A program built with AddressSanitizer refuses to start after any preloaded library.
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void Injection::listen() {
    std::array<char, 4096> bytes{};
    for (ssize_t count = 0; (count = read(journal_, bytes.data(), bytes.size())) > 0;)
        unread_.append(bytes.data(), static_cast<size_t>(count));
    for (size_t end = 0; (end = unread_.find('\0')) != std::string::npos; unread_.erase(0, end + 1)) {
        const std::string text = end > 0 ? unread_.substr(1, end - 1) : "";
        switch (static_cast<guest::Entry>(unread_.front())) {
        case guest::Entry::api: apis.insert(text); break;
        case guest::Entry::capture: captures.push_back(text); break;
        case guest::Entry::done: is_done = true; break;
        case guest::Entry::message:
            if (messages_.insert(text).second) std::cerr << guest::message_prefix << text << '\n';
        }
    }
}

bool Injection::has_guests() const {
    struct flock presence{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = guest::presence_byte, .l_len = 1};
    return fcntl(journal_, F_OFD_GETLK, &presence) == 0 && presence.l_type != F_UNLCK;
}

} // namespace cli
