// Stands in for the C library's functions, and passes on every call that is not about the device.
#include "i915/device_tree.hpp"
#include "i915/node.hpp"
#include "i915/settings.hpp"
#include "i915/support.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include <cstdarg>

// The definition that this library hides.
#define NEXT(name)                                                                      \
    ([] {                                                                               \
        static const auto next = reinterpret_cast<decltype(&(name))>(find_next(#name)); \
        return next;                                                                    \
    }())

namespace {

constexpr mode_t node_mode = S_IFCHR | 0666;

void* find_next(const char* name) {
    void* function = dlsym(RTLD_NEXT, name);
    if (function == nullptr) i915::fail(std::string("the C library has no ") + name);
    return function;
}

// A path as the program gave it. For one outside the tree, this neither allocates nor locks.
class Path {
public:
    explicit Path(const char* path) : given_(path) {
        // The C library answers a null path with EFAULT, but its headers let the compiler drop a check for one.
        const char* volatile unchecked = path;
        if (unchecked != nullptr && i915::is_in_tree(path)) redirected_ = i915::real_location(path);
    }

    bool is_redirected() const { return !redirected_.empty(); }
    const char* real() const { return is_redirected() ? redirected_.c_str() : given_; }
    std::optional<unsigned> minor_number() const { return is_redirected() ? i915::node_minor(given_) : std::nullopt; }

private:
    const char* given_;
    std::string redirected_;
};

int with_errno(int result) {
    if (result >= 0) return result;
    errno = -result;
    return -1;
}

bool takes_mode(int flags) { return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; }

int open_path(int directory, const char* given, int flags, mode_t mode) {
    const Path path(given);
    if (const auto minor = path.minor_number()) return with_errno(i915::open_node(*minor, flags));
    return NEXT(openat)(directory, path.real(), flags, mode);
}

// With an empty path and AT_EMPTY_PATH, `directory` is the file to look at.
int stat_path(int directory, const char* given, struct stat* status, int flags) {
    const Path path(given);
    if (NEXT(fstatat)(directory, path.real(), status, flags) != 0) return -1;
    if (const auto minor = path.is_redirected() ? path.minor_number() : i915::open_node_minor(*status)) {
        status->st_mode = node_mode;
        status->st_rdev = makedev(i915::drm_major, *minor);
        status->st_size = 0;
    }
    return 0;
}

int stat_descriptor(int fd, struct stat* status) {
    return fd < 0 ? with_errno(-EBADF) : stat_path(fd, "", status, AT_EMPTY_PATH);
}

char* to_apparent(const Path& path, char* resolved) {
    if (resolved == nullptr || !path.is_redirected()) return resolved;
    const std::string_view apparent = i915::apparent_location(resolved);
    std::memmove(resolved, apparent.data(), apparent.size());
    resolved[apparent.size()] = '\0';
    return resolved;
}

// Mesa lets root past perf_stream_paranoid. Both ids change, or the process would look like a setuid one.
uid_t unprivileged(uid_t id) {
    constexpr uid_t nobody = 65534;
    return id == 0 && i915::is_paranoid() ? nobody : id;
}

} // namespace

static_assert(sizeof(struct stat) == sizeof(struct stat64), "The 64-bit forms are taken to be the plain ones");

// NOLINTBEGIN(*-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

int open(const char* path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return open_path(AT_FDCWD, path, flags, mode);
}

int openat(int directory, const char* path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return open_path(directory, path, flags, mode);
}

FILE* fopen(const char* path, const char* mode) { return NEXT(fopen)(Path(path).real(), mode); }

DIR* opendir(const char* path) { return NEXT(opendir)(Path(path).real()); }

int access(const char* path, int mode) noexcept { return NEXT(access)(Path(path).real(), mode); }

int faccessat(int directory, const char* path, int mode, int flags) noexcept {
    return NEXT(faccessat)(directory, Path(path).real(), mode, flags);
}

int stat(const char* path, struct stat* status) noexcept { return stat_path(AT_FDCWD, path, status, 0); }

int lstat(const char* path, struct stat* status) noexcept {
    return stat_path(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int fstat(int fd, struct stat* status) noexcept { return stat_descriptor(fd, status); }

int fstatat(int directory, const char* path, struct stat* status, int flags) noexcept {
    return stat_path(directory, path, status, flags);
}

int statx(int directory, const char* given, int flags, unsigned mask, struct statx* status) noexcept {
    const Path path(given);
    if (NEXT(statx)(directory, path.real(), flags, mask, status) != 0) return -1;
    if (const auto minor = path.minor_number()) {
        status->stx_mode = node_mode;
        status->stx_rdev_major = i915::drm_major;
        status->stx_rdev_minor = *minor;
        status->stx_size = 0;
    }
    return 0;
}

ssize_t readlink(const char* path, char* target, size_t size) noexcept {
    return NEXT(readlink)(Path(path).real(), target, size);
}

ssize_t readlinkat(int directory, const char* path, char* target, size_t size) noexcept {
    return NEXT(readlinkat)(directory, Path(path).real(), target, size);
}

char* realpath(const char* given, char* resolved) noexcept {
    const Path path(given);
    return to_apparent(path, NEXT(realpath)(path.real(), resolved));
}

int ioctl(int fd, unsigned long request, ...) noexcept {
    va_list rest;
    va_start(rest, request);
    void* argument = va_arg(rest, void*);
    va_end(rest);
    // Some callers hold the request in an int, which extends its sign; the kernel drops those bits too.
    if (const auto result = i915::device_ioctl(fd, static_cast<uint32_t>(request), {argument})) {
        return with_errno(*result);
    }
    return NEXT(ioctl)(fd, request, argument);
}

uid_t getuid() noexcept { return unprivileged(NEXT(getuid)()); }

uid_t geteuid() noexcept { return unprivileged(NEXT(geteuid)()); }

// What fortified programs call.

int __open_2(const char* path, int flags) { return open_path(AT_FDCWD, path, flags, 0); }

int __openat_2(int directory, const char* path, int flags) { return open_path(directory, path, flags, 0); }

ssize_t __readlink_chk(const char* path, char* target, size_t size, size_t capacity) noexcept {
    return NEXT(__readlink_chk)(Path(path).real(), target, size, capacity);
}

char* __realpath_chk(const char* given, char* resolved, size_t capacity) noexcept {
    const Path path(given);
    return to_apparent(path, NEXT(__realpath_chk)(path.real(), resolved, capacity));
}

// What the sanitizers, and programs built before glibc 2.33, call in place of stat.

int __xstat(int /*version*/, const char* path, struct stat* status) noexcept {
    return stat_path(AT_FDCWD, path, status, 0);
}

int __lxstat(int /*version*/, const char* path, struct stat* status) noexcept {
    return stat_path(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int __fxstat(int /*version*/, int fd, struct stat* status) noexcept { return stat_descriptor(fd, status); }

} // extern "C"
// NOLINTEND(*-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

// By the assembler, because the C library declares some of them with types of their own.
#define ALIAS(alias, name) asm(".globl " #alias "\n.set " #alias ", " #name)
ALIAS(open64, open);
ALIAS(openat64, openat);
ALIAS(fopen64, fopen);
ALIAS(stat64, stat);
ALIAS(lstat64, lstat);
ALIAS(fstat64, fstat);
ALIAS(fstatat64, fstatat);
ALIAS(__open64_2, __open_2);
ALIAS(__openat64_2, __openat_2);
ALIAS(__xstat64, __xstat);
ALIAS(__lxstat64, __lxstat);
ALIAS(__fxstat64, __fxstat);
