#include "core/platform/platform.hpp"

#include "core/base/text.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <charconv>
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

std::string environment(const char* name) { return std::string(or_empty(std::getenv(name))); }

std::string read_small_file(const std::string& path) {
    std::array<char, 4096> text{};
    return {text.data(), read_start(path.c_str(), text)};
}

bool is_privileged() { return geteuid() == 0; }

std::optional<ProcessMemory> process_memory() {
    std::array<char, 128> text{};
    const size_t length = read_start("/proc/self/statm", text);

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

} // namespace gpum::platform
