#include "guest/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace guest {
namespace {

// -1 if another process is writing it.
int try_open(const std::string& path) {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    const bool is_taken = file >= 0 && flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (is_taken) close(file);
    // A pipe or a device cannot be emptied, and need not be.
    if (file < 0 || (!is_taken && ftruncate(file, 0) != 0 && errno != EINVAL))
        throw std::system_error(errno, std::generic_category(), "Cannot write '" + path + "'");
    return is_taken ? -1 : file;
}

} // namespace

int write_all(int file, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = write(file, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) return errno;
        bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(count, 0)));
    }
    return 0;
}

Journal::Journal() {
    if (const char* const path = std::getenv(variable::journal)) file_ = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
}

void Journal::add(Entry kind, std::string_view text) const {
    if (file_ >= 0) write_all(file_, static_cast<char>(kind) + std::string(text) + '\0');
}

void Journal::say(std::string_view message) {
    constexpr size_t max_messages = 32;
    // The C function that failed means nothing to the user.
    if (message.starts_with("gpum_")) message.remove_prefix(message.find(' ') + 1);
    const std::scoped_lock lock(mutex_);
    if (said_.size() == max_messages || !said_.emplace(message).second) return;
    if (file_ >= 0) return add(Entry::message, message);
    write_all(STDERR_FILENO, std::string(message_prefix).append(message) + '\n');
}

void Journal::announce(const char* api) const {
    if (file_ < 0) return;
    const struct flock presence{.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = presence_byte, .l_len = 1};
    fcntl(file_, F_OFD_SETLK, &presence);
    add(Entry::api, api);
}

bool Journal::has_capture() const {
    std::string entries(static_cast<size_t>(std::max<off_t>(lseek(file_, 0, SEEK_END), 0)), '\0');
    return pread(file_, entries.data(), entries.size(), 0) > 0 &&
           entries.find({'\0', static_cast<char>(Entry::capture)}) != std::string::npos;
}

int Journal::open_capture(const std::string& output, const char* api) {
    std::string path = output;
    int file = has_capture() ? -1 : try_open(path);
    for (int attempt = 1; file < 0; ++attempt) {
        const std::string number = attempt > 1 ? "-" + std::to_string(attempt) : "";
        path = std::filesystem::path(output).replace_extension(std::to_string(getpid()) + number + "-" + api + ".gpum");
        if (!std::filesystem::exists(path)) file = try_open(path);
    }
    if (file_ < 0 && path != output)
        say("Another process is writing '" + output + "', so this one writes '" + path + "'.");
    add(Entry::capture, path);
    return file;
}

} // namespace guest
