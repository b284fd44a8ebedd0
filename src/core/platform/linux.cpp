#include "core/platform/platform.hpp"

#include "core/base/text.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <new>

namespace gpum::platform {
namespace {

size_t read_start(const char* path, std::span<char> text) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    const ssize_t length = read(file, text.data(), text.size());
    close(file);
    return length > 0 ? static_cast<size_t>(length) : 0;
}

} // namespace

int64_t monotonic_ns() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t{now.tv_sec} * 1'000'000'000) + now.tv_nsec;
}

std::string environment(const char* name) { return std::string(or_empty(secure_getenv(name))); }

std::string read_small_file(const std::string& path) {
    std::array<char, 16384> text;
    return {text.data(), read_start(path.c_str(), text)};
}

Directory list_directory(const std::string& path) {
    const auto close = [](DIR* open) { closedir(open); };
    const std::unique_ptr<DIR, decltype(close)> folder(opendir(path.c_str()), close);
    if (!folder)
        return {errno == ENOENT || errno == ENOTDIR || errno == ESRCH ? Directory::State::missing
                                                                      : Directory::State::forbidden};
    Directory listing{Directory::State::listed};
    while (const dirent* const entry = readdir(folder.get())) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") listing.names.emplace_back(name);
    }
    return listing;
}

std::string read_link(const std::string& path) {
    std::array<char, 4096> target;
    return {target.data(),
            static_cast<size_t>(std::max<ssize_t>(readlink(path.c_str(), target.data(), target.size()), 0))};
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_forbidden(const std::string& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return errno == EACCES || errno == EPERM;
    char byte = 0;
    const bool is_refused = read(file, &byte, 1) < 0 && errno == EACCES;
    close(file);
    return is_refused;
}

uint32_t process_id() { return static_cast<uint32_t>(getpid()); }

bool is_privileged() { return geteuid() == 0; }

bool may_monitor_performance() {
    constexpr uint64_t sys_admin_or_perfmon = uint64_t{1} << 21U | uint64_t{1} << 38U;
    constexpr std::string_view label = "CapEff:";
    const std::string status = read_small_file("/proc/self/status");
    return std::ranges::any_of(split(status, "\n"), [&](std::string_view line) {
        return line.starts_with(label) &&
               (to_number<uint64_t>(trim(line.substr(label.size())), 16).value_or(0) & sys_admin_or_perfmon) != 0;
    });
}

std::optional<ProcessMemory> process_memory(const char* statm_path) {
    std::array<char, 128> text{};
    const size_t length = read_start(statm_path, text);

    // The first two fields are the size and the resident size, in pages.
    const char* end = text.data() + length;
    ProcessMemory pages;
    const auto size = std::from_chars(text.data(), end, pages.virtual_bytes);
    if (size.ec != std::errc{} || size.ptr == end) return std::nullopt;
    if (std::from_chars(size.ptr + 1, end, pages.resident_bytes).ec != std::errc{}) return std::nullopt;
    const auto page_bytes = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
    return ProcessMemory{pages.resident_bytes * page_bytes, pages.virtual_bytes * page_bytes};
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
    if (pthread_atfork(before, in_parent, in_child) != 0) throw std::bad_alloc();
}

DynamicLibrary::DynamicLibrary(const char* name, Load load)
    : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL | (load == Load::never ? RTLD_NOLOAD : 0) |
                               (load == Load::for_good ? RTLD_NODELETE : 0))) {
    if (handle_ == nullptr) error_ = to_valid_utf8(or_empty(dlerror()));
}

DynamicLibrary::~DynamicLibrary() {
    if (handle_ != nullptr) dlclose(handle_);
}

void* DynamicLibrary::address_of(const char* symbol) const {
    return handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
}

std::string library_holding(const void* address) {
    Dl_info info{};
    void* map = nullptr;
    // dli_fname would be argv[0] for the program itself, and dlopen would search for a library of that name.
    return dladdr1(address, &info, &map, RTLD_DL_LINKMAP) != 0 ? static_cast<const link_map*>(map)->l_name : "";
}

BackgroundThread::BackgroundThread(const char* name, std::function<void()> body)
    : self_(library_holding(reinterpret_cast<const void*>(&monotonic_ns)).c_str(), DynamicLibrary::Load::never) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
    const std::unique_ptr<const sigset_t, decltype(restore)> mask(&before, restore);
    thread_ = std::thread([name, run = std::move(body)] {
        pthread_setname_np(pthread_self(), name);
        run();
    });
}

} // namespace gpum::platform
