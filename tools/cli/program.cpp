#include "program.hpp"

#include "commands.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <map>

namespace cli {
namespace {

std::vector<pid_t> descendants() {
    std::multimap<pid_t, pid_t> children;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", error)) {
        std::string line;
        std::getline(std::ifstream(entry.path() / "stat"), line, '\0');
        // "pid (name) state parent ...", where the name may hold anything.
        const size_t name_end = line.rfind(')');
        if (name_end != std::string::npos && !entry.is_symlink(error))
            children.emplace(std::stoi(line.substr(name_end + 4)), std::stoi(line));
    }
    std::vector<pid_t> found{getpid()};
    for (size_t i = 0; i < found.size(); ++i) {
        while (auto child = children.extract(found[i])) found.push_back(child.mapped());
    }
    return {found.begin() + 1, found.end()};
}

} // namespace

Program::Program(const std::vector<std::string>& command) {
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
    arguments.push_back(nullptr);

    // So that a process whose launcher has gone stays a descendant.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    std::signal(SIGCHLD, SIG_DFL);
    sigemptyset(&watched_);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
        struct sigaction action{};
        // As under nohup.
        if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&watched_, signal);
    }
    sigset_t original{};
    sigprocmask(SIG_BLOCK, &watched_, &original);

    std::array<int, 2> report{};
    first_ = pipe2(report.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (first_ < 0) throw std::system_error(errno, std::generic_category(), "Cannot start a process");
    int error = 0;
    if (first_ == 0) {
        sigprocmask(SIG_SETMASK, &original, nullptr);
        execvp(arguments.front(), arguments.data());
        error = errno;
        _exit(write(report[1], &error, sizeof error) < 0 ? 126 : 127);
    }
    close(report[1]);
    const bool has_failed = read(report[0], &error, sizeof error) > 0;
    close(report[0]);
    if (!has_failed) return;
    const bool is_here = error == ENOENT && !command.front().contains('/') && access(arguments.front(), X_OK) == 0;
    throw UsageError("Cannot run '" + command.front() + "': " + std::generic_category().message(error) + "." +
                     (is_here ? " For the file in this folder, write ./" + command.front() + "." : ""));
}

void Program::wait(std::chrono::milliseconds timeout) {
    const timespec time{timeout.count() / 1000, (timeout.count() % 1000) * 1'000'000};
    siginfo_t info{};
    if (const int signal = sigtimedwait(&watched_, &info, &time); signal > 0 && signal != SIGCHLD) {
        const bool is_users_own = signal == SIGUSR1 || signal == SIGUSR2;
        if (!is_users_own) ++signals_received_;
        // The terminal sends its own to the whole group, but a hang-up only to the session's leader.
        const bool has_reached_all =
            info.si_code == SI_KERNEL && !status_ && (signal != SIGHUP || getsid(0) != getpid());
        if (is_users_own && !status_) kill(first_, signal);
        if (!is_users_own && !has_reached_all) signal_all(signal);
    }
    int status = 0;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended == first_) status_ = status;
    }
    has_processes_ = ended == 0;
}

void Program::signal_all(int signal) const {
    for (const pid_t process : has_processes_ ? descendants() : std::vector<pid_t>()) kill(process, signal);
}

int Program::end_alike() const {
    const int status = status_.value_or(0);
    if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &watched_, nullptr);
    std::raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

} // namespace cli
