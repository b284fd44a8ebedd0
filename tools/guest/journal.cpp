#include "guest/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

namespace guest {
namespace {

// False if another process is writing it.
bool try_open(OwnFile& file, const std::string& path) {
    int error = file.open(path, O_WRONLY | O_CREAT);
    if (error == 0 && flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        file.close();
        return false;
    }
    // A pipe or a device cannot be emptied, and need not be.
    if (error == 0 && ftruncate(file.descriptor(), 0) != 0 && errno != EINVAL) error = errno;
    if (error != 0) throw std::system_error(error, std::generic_category(), "Cannot write '" + path + "'");
    return true;
}

} // namespace

bool Journal::announce(const char* api) {
    const char* const path = std::getenv(variable::journal);
    is_in_run_ = path != nullptr;
    if (!is_in_run_) return true;
    if (file_.open(path, O_RDWR) != 0) return false;
    const struct flock presence{.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = presence_byte, .l_len = 1};
    fcntl(file_.descriptor(), F_OFD_SETLK, &presence);
    add(Entry::api, api);
    return true;
}

void Journal::add(Entry kind, std::string_view text) {
    if (is_in_run_) file_.append(static_cast<char>(kind) + std::string(text) + '\0');
}

void Journal::say(std::string_view message) {
    constexpr size_t max_messages = 32;
    // The C function that failed means nothing to the user.
    if (message.starts_with("gpum_")) message.remove_prefix(message.find(' ') + 1);
    const std::scoped_lock lock(mutex_);
    if (said_.size() == max_messages || !said_.emplace(message).second) return;
    if (is_in_run_) return add(Entry::message, message);
    dprintf(STDERR_FILENO, "%s\n", std::string(message_prefix).append(message).c_str());
}

bool Journal::has_capture() {
    const int file = file_.descriptor();
    std::string entries(static_cast<size_t>(std::max<off_t>(lseek(file, 0, SEEK_END), 0)), '\0');
    return pread(file, entries.data(), entries.size(), 0) > 0 &&
           entries.contains(std::string{'\0', static_cast<char>(Entry::capture)});
}

void Journal::open_capture(OwnFile& capture, const std::string& output, const char* api) {
    std::string path = output;
    bool is_open = !has_capture() && try_open(capture, path);
    for (int attempt = 1; !is_open; ++attempt) {
        const std::string number = attempt > 1 ? "-" + std::to_string(attempt) : "";
        path = std::filesystem::path(output).replace_extension(std::to_string(getpid()) + number + "-" + api + ".gpum");
        is_open = !std::filesystem::exists(path) && try_open(capture, path);
    }
    if (!is_in_run_ && path != output)
        say("Another process is writing '" + output + "', so this one writes '" + path + "'.");
    add(Entry::capture, path);
}

} // namespace guest
