#pragma once

#include "commands.hpp"

#include <filesystem>
#include <set>

namespace cli {

// Sets this process's environment so that the programs it starts are measured, and hears what they say.
class Injection {
public:
    explicit Injection(const RunOptions& options);
    ~Injection();
    Injection(const Injection&) = delete;
    Injection& operator=(const Injection&) = delete;

    // Prints the messages that have come, and brings the fields below up to date.
    void listen();
    // Whether any process that has a device or a context is still running.
    [[nodiscard]] bool has_guests() const;

    std::vector<std::string> captures;
    std::set<std::string> apis;
    bool is_done = false;

private:
    void enable_layer(const std::filesystem::path& libraries) const;
    void enable_preload(const std::filesystem::path& libraries) const;

    std::filesystem::path folder_;
    int journal_ = -1;
    std::string unread_;
    std::set<std::string> messages_;
};

} // namespace cli
