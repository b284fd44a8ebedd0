#pragma once

#include <sys/types.h>

#include <mutex>
#include <string>

namespace guest {

// A file to append to, in a process that may close any descriptor and use its number again. Thread-safe.
class OwnFile {
public:
    // Gives 0, or the error.
    int open(const std::string& path, int flags);
    int append(std::string_view bytes);
    // It is opened again if need be. -1 if it cannot be.
    int descriptor();
    // It takes no lock, so that the child of a fork can call it.
    void close();

private:
    [[nodiscard]] bool is_ours(int file) const;

    std::mutex mutex_;
    std::string path_;
    int file_ = -1;
    dev_t device_ = 0;
    ino_t inode_ = 0;
};

} // namespace guest
