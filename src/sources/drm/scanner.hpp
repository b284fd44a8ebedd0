#pragma once

#include "core/platform/platform.hpp"
#include "sources/drm/fdinfo.hpp"

#include <set>
#include <span>

// Finding the DRM files that processes have open.
namespace gpum::drm {

struct OpenFile {
    std::string path; // Of its fdinfo.
    std::string link; // To what is open.
    std::string node; // Its name under /dev, if procfs shows it.
    Usage usage;
};

struct ProcessFiles {
    platform::Directory::State state = platform::Directory::State::missing;
    std::vector<OpenFile> files;
    size_t descriptors = 0;
};

// Files of `skipped_nodes` are not read, since that can wake their GPU.
ProcessFiles files_of(const std::string& process_folder, std::span<const std::string> skipped_nodes);
std::vector<OpenFile> all_open_files(const std::string& procfs);

// Goes round the processes, a few at a time: looking at all of them takes tens of milliseconds. New processes, which
// are the likeliest to open a GPU, are looked at first and most often.
class Scanner {
public:
    Scanner(std::string procfs, std::vector<std::string> skipped_nodes);

    std::vector<OpenFile> scan_all(int64_t now_ns);
    // The files of as many processes as `elapsed_ns` has earned.
    std::vector<OpenFile> scan_some(int64_t now_ns, int64_t elapsed_ns);

    [[nodiscard]] bool has_unreadable_processes() const { return !unreadable_.empty(); }
    [[nodiscard]] bool knows_no_process() const { return known_.empty(); }

private:
    struct Youngster {
        uint32_t pid;
        int64_t found_ns;
        int64_t due_ns;
    };

    void add_new_processes(int64_t now_ns);
    void add(uint32_t pid, int64_t now_ns);
    // Whether the process still exists.
    bool visit(uint32_t pid, std::vector<OpenFile>& found, int64_t& credit);

    const std::string procfs_;
    const std::vector<std::string> skipped_nodes_;
    const bool is_own_namespace_;
    std::set<uint32_t> known_;
    std::set<uint32_t> unreadable_;
    std::vector<Youngster> young_;
    std::optional<uint32_t> newest_pid_;
    uint32_t last_visited_ = 0;
    int64_t listed_ns_ = 0;
    // In system calls. A process with thousands of files leaves a debt, which must not hold up the other kind.
    int64_t young_credit_ = 0;
    int64_t round_credit_ = 0;
};

} // namespace gpum::drm
