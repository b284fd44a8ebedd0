#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <utility>

namespace cli {

// Shown on a terminal, once the work has taken a moment.
class Progress {
public:
    explicit Progress(const char* work, bool is_wanted = true)
        : work_(work), is_wanted_(is_wanted && isatty(STDERR_FILENO) != 0) {}
    ~Progress() { clear(); }
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    void show(double fraction) {
        const auto now = std::chrono::steady_clock::now();
        if (fraction >= 1) {
            clear();
        } else if (is_wanted_ && now - shown_at_ > std::chrono::milliseconds(250)) {
            shown_at_ = now;
            is_shown_ = true;
            std::cerr << "\x1b[K" << work_ << ": " << static_cast<int>(100 * fraction) << "%\r";
        }
    }

private:
    void clear() {
        if (std::exchange(is_shown_, false)) std::cerr << "\x1b[K";
    }

    const char* work_;
    const bool is_wanted_;
    bool is_shown_ = false;
    std::chrono::steady_clock::time_point shown_at_ = std::chrono::steady_clock::now();
};

} // namespace cli
