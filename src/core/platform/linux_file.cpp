#include "core/base/error.hpp"
#include "core/platform/file.hpp"
#include "core/platform/platform.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <filesystem>

namespace gpum::platform {
namespace {

[[noreturn]] void refuse(const char* action, const std::string& path, int error = errno) {
    gpum_result code = GPUM_ERROR_FAILED;
    if (error == ENOENT || error == ENOTDIR) code = GPUM_ERROR_NOT_FOUND;
    if (error == EACCES || error == EPERM || error == EROFS) code = GPUM_ERROR_PERMISSION_DENIED;
    if (error == EISDIR || error == ENAMETOOLONG) code = GPUM_ERROR_INVALID_PARAMETER;
    fail(code, "Cannot ", action, " '", to_valid_utf8(path), "': ", std::generic_category().message(error), ".");
}

std::string processor_name() {
    const std::string text = read_small_file("/proc/cpuinfo");
    for (const std::string_view line : split(text, "\n")) {
        if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
    }
    return "";
}

} // namespace

// Not blocking, so that a pipe with no writer is refused at once.
InputFile::InputFile(std::string path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (file_ < 0) refuse("open", path_);
    struct stat status{};
    if (fstat(file_, &status) != 0 || !S_ISREG(status.st_mode)) {
        ::close(file_);
        fail(GPUM_ERROR_INVALID_PARAMETER, "Cannot read '", to_valid_utf8(path_), "': it is ",
             S_ISDIR(status.st_mode) ? "a folder." : "a pipe or a device. Save it as a file first.");
    }
    size_ = static_cast<uint64_t>(status.st_size);
}

InputFile::~InputFile() { ::close(file_); }

bool InputFile::read(uint64_t offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = pread(file_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count == 0) return false;
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) refuse("read", path_);
        offset += static_cast<uint64_t>(count);
        bytes = bytes.subspan(static_cast<size_t>(count));
    }
    return true;
}

bool InputFile::is_at(const std::string& path) const {
    struct stat ours{};
    struct stat other{};
    return fstat(file_, &ours) == 0 && stat(path.c_str(), &other) == 0 && ours.st_dev == other.st_dev &&
           ours.st_ino == other.st_ino;
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
    static constinit std::atomic<uint32_t> count{0};
    if (path_.empty()) fail(GPUM_ERROR_INVALID_PARAMETER, "The path to write to is empty.");
    struct stat status{};
    const bool exists = stat(path_.c_str(), &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        file_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    } else {
        if (exists && access(path_.c_str(), W_OK) != 0) refuse("write", path_);
        replaces_ = exists;
        std::error_code error;
        const std::filesystem::path target = weakly_canonical(std::filesystem::absolute(path_), error);
        if (error) refuse("write", path_, error.value());
        target_ = target;
        do {
            temporary_ = target.parent_path() / concat(".gpumetrics-", process_id(), "-", ++count, ".part");
            file_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        } while (file_ < 0 && errno == EEXIST);
        if (file_ >= 0 && exists) fchmod(file_, status.st_mode & 0777U);
    }
    if (file_ < 0) refuse("write", path_);
}

OutputFile::~OutputFile() {
    if (file_ >= 0) ::close(file_);
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(file_, bytes.data(), bytes.size());
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) refuse("write", path_);
        bytes = bytes.subspan(static_cast<size_t>(count));
    }
}

void OutputFile::commit() {
    if (temporary_.empty()) return;
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) refuse("write", path_);
    temporary_.clear();
}

void OutputFile::close() {
    struct stat status{};
    if (!target_.empty() && fstat(file_, &status) == 0 && status.st_nlink == 0)
        fail(GPUM_ERROR_FAILED, "'", to_valid_utf8(path_),
             "' was replaced or deleted while it was written. Give each writer a file of its own.");
    if (::close(std::exchange(file_, -1)) != 0 && errno != EINTR) refuse("write", path_);
    commit();
}

std::vector<std::pair<std::string, std::string>> describe_machine() {
    utsname system{};
    uname(&system);
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t monotonic = monotonic_ns();
    return {{"system", concat(system.sysname, " ", system.release, " ", system.machine)},
            {"processor", processor_name()},
            {"processor_count", concat(std::thread::hardware_concurrency())},
            {"program", std::filesystem::path(read_link("/proc/self/exe")).filename()},
            {"process_id", concat(process_id())},
            {"start_ns", concat(monotonic)},
            {"start_unix_ns", concat((int64_t{now.tv_sec} * 1'000'000'000) + now.tv_nsec)}};
}

} // namespace gpum::platform
