#pragma once

#include "core/platform/platform.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace gpum {

// Calls `step`, which must not throw, with a pause before each call, until it is destroyed.
class PeriodicThread {
public:
    PeriodicThread(const char* name, std::chrono::nanoseconds pause, std::function<void()> step)
        : thread_(name, [this, pause, run = std::move(step)] {
              while (sleep(pause)) run();
          }) {}

    ~PeriodicThread() {
        const std::scoped_lock lock(mutex_);
        is_stopping_ = true;
        woken_.notify_one();
    }
    PeriodicThread(const PeriodicThread&) = delete;
    PeriodicThread& operator=(const PeriodicThread&) = delete;

private:
    bool sleep(std::chrono::nanoseconds pause) {
        std::unique_lock lock(mutex_);
        return !woken_.wait_for(lock, pause, [this] { return is_stopping_; });
    }

    std::mutex mutex_;
    std::condition_variable woken_;
    bool is_stopping_ = false;
    platform::BackgroundThread thread_;
};

} // namespace gpum
