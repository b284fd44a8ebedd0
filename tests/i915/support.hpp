#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <utility>

// As in the kernel, whatever answers a system call returns a negative errno when it fails.
namespace i915 {

[[noreturn]] inline void fail(const std::string& message) {
    std::fprintf(stderr, "simulated i915: %s\n", message.c_str());
    std::abort();
}

// For system calls without which the simulation cannot go on.
inline int checked(int result, const char* what) {
    if (result < 0) fail(std::string("cannot ") + what + ": " + std::strerror(errno));
    return result;
}

inline std::string hex(uint64_t value) {
    char text[sizeof "0x0123456789abcdef"];
    std::snprintf(text, sizeof text, "0x%llx", static_cast<unsigned long long>(value));
    return text;
}

// Never destroyed, because drivers still make calls while the process exits.
template <class T> T& immortal() {
    static T* const instance = new T;
    return *instance;
}

// The kernel's interface passes pointers as integers.
template <class T> std::span<T> user_array(uint64_t address, size_t count) {
    return {reinterpret_cast<T*>(address), count};
}

// Stands for an ioctl's argument, as whichever structure the handler takes.
struct Argument {
    void* pointer;
    template <class T> operator T&() const { return *static_cast<T*>(pointer); }
};

// The lowest from 1 that is not a key of the map, as in the kernel: anv keeps an array that is indexed by handle.
template <class Map> uint32_t free_handle(const Map& objects) {
    uint32_t handle = 1;
    for (auto used = objects.lower_bound(handle); used != objects.end() && used->first == handle; ++used) ++handle;
    return handle;
}

// Names a file, whichever descriptor it is reached by.
using FileId = std::pair<dev_t, ino_t>;

inline std::optional<FileId> file_id(int fd) {
    struct stat status{};
    if (syscall(SYS_fstat, fd, &status) != 0) return std::nullopt;
    return FileId(status.st_dev, status.st_ino);
}

class Descriptor {
public:
    explicit Descriptor(int fd) : fd_(fd) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { close(fd_); }

    int get() const { return fd_; }

private:
    int fd_;
};

// Unlike dup, this shares no locks with `fd`, and can give the other end of a pipe.
inline int reopen(int fd, int flags) {
    return checked(open(("/proc/self/fd/" + std::to_string(fd)).c_str(), flags | O_CLOEXEC), "reopen a descriptor");
}

} // namespace i915
