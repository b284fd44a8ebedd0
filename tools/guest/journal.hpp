#pragma once

#include "guest/protocol.hpp"

#include <mutex>
#include <set>
#include <string>

namespace guest {

// A process's end of its run's journal. With no run, messages go to stderr. Thread-safe.
class Journal {
public:
    Journal();

    void add(Entry kind, std::string_view text = {}) const;
    // Each message once, and not without end.
    void say(std::string_view message);
    void announce(const char* api) const;

    // Creates or empties `output` if no other process has it, and else a file beside it. Gives the descriptor.
    int open_capture(const std::string& output, const char* api);

private:
    [[nodiscard]] bool has_capture() const;

    int file_ = -1;
    std::mutex mutex_;
    std::set<std::string, std::less<>> said_;
};

// Gives 0, or the error.
int write_all(int file, std::string_view bytes);

} // namespace guest
