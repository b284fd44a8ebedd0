#include "guest/own_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace guest {
namespace {

// Out of the way of closed standard streams, and of the numbers that the program is about to get.
int open_high(const std::string& path, int flags) {
    constexpr int lowest = 200;
    const int low = open(path.c_str(), flags | O_APPEND | O_CLOEXEC, 0666);
    const int high = low >= 0 ? fcntl(low, F_DUPFD_CLOEXEC, lowest) : -1;
    if (high >= 0) close(low);
    return high >= 0 ? high : low;
}

} // namespace

int OwnFile::open(const std::string& path, int flags) {
    struct stat status{};
    file_ = open_high(path, flags);
    if (file_ < 0 || fstat(file_, &status) != 0) return errno;
    path_ = path;
    device_ = status.st_dev;
    inode_ = status.st_ino;
    return 0;
}

bool OwnFile::is_ours(int file) const {
    struct stat status{};
    return fstat(file, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

int OwnFile::descriptor() {
    const std::scoped_lock lock(mutex_);
    if (file_ < 0 || is_ours(file_)) return file_;
    file_ = open_high(path_, O_RDWR);
    if (file_ >= 0 && !is_ours(file_)) ::close(std::exchange(file_, -1));
    return file_;
}

int OwnFile::append(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = write(descriptor(), bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) return errno;
        bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(count, 0)));
    }
    return 0;
}

void OwnFile::close() {
    if (is_ours(file_)) ::close(file_);
    file_ = -1;
}

} // namespace guest
