#pragma once

#include "guest/own_file.hpp"
#include "guest/protocol.hpp"

#include <set>

namespace guest {

// A process's end of its run's journal. With no run, messages go to stderr. Thread-safe.
class Journal {
public:
    // Gives false if the process belongs to a run that is over, whose capture it must leave alone.
    [[nodiscard]] bool announce(const char* api);
    // For the child of a fork, which the run must not wait for.
    void leave() { file_.close(); }

    void add(Entry kind, std::string_view text = {});
    // Each message once, and not without end.
    void say(std::string_view message);

    // Creates or empties `output` if no other process has it, and else a file beside it.
    void open_capture(OwnFile& capture, const std::string& output, const char* api);

private:
    [[nodiscard]] bool has_capture();

    OwnFile file_;
    bool is_in_run_ = false;
    std::mutex mutex_;
    std::set<std::string, std::less<>> said_;
};

} // namespace guest
