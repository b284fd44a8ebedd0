#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace cli {

// A program that this process has started, and everything that it starts in turn.
class Program {
public:
    // From here on, signals that would end this process are passed on to it instead. Throws if it cannot start.
    explicit Program(const std::vector<std::string>& command);

    // Returns early if a process ends or a signal comes.
    void wait(std::chrono::milliseconds timeout);
    void signal_all(int signal) const;

    // As waitpid gives it, once the first process has ended.
    [[nodiscard]] std::optional<int> status() const { return status_; }
    [[nodiscard]] bool has_processes() const { return has_processes_; }
    [[nodiscard]] int signals_received() const { return signals_received_; }

    // Gives the exit status to pass on. If a signal ended the program, the same one ends this process.
    [[nodiscard]] int end_alike() const;

private:
    sigset_t watched_{};
    pid_t first_ = 0;
    std::optional<int> status_;
    bool has_processes_ = true;
    int signals_received_ = 0;
};

} // namespace cli
