#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

// Every failure names the file and the system's reason.
namespace gpum::platform {

class InputFile {
public:
    explicit InputFile(std::string path);
    ~InputFile();
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    // As it was when it was opened.
    [[nodiscard]] uint64_t size() const { return size_; }
    // Whether there were that many. Thread-safe.
    [[nodiscard]] bool read(uint64_t offset, std::span<std::byte> bytes) const;
    [[nodiscard]] bool is_at(const std::string& path) const;

private:
    const std::string path_;
    const int file_;
    uint64_t size_ = 0;
};

// Written beside its path, and moved there by `commit`. A device or a pipe is written in place.
class OutputFile {
public:
    explicit OutputFile(std::string path);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    // Whether `commit` has yet to replace an existing file.
    [[nodiscard]] bool would_replace() const { return replaces_ && !temporary_.empty(); }

    void write(std::span<const std::byte> bytes);
    // Writing may go on afterwards.
    void commit();
    // Commits, unless the system now finds that a write has failed.
    void close();

private:
    const std::string path_;
    std::string target_; // Past any link.
    std::string temporary_;
    bool replaces_ = false;
    int file_ = -1;
};

// Names and values: the system, the processor, the program and the date.
std::vector<std::pair<std::string, std::string>> describe_machine();

} // namespace gpum::platform
