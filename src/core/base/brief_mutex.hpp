#pragma once

#include <mutex>

namespace gpum {

// For locks that are held for well under a microsecond. An engine's jobs all begin their recorders at the same moment,
// and going to sleep would cost each of them many times the wait.
class BriefMutex {
public:
    void lock() {
        constexpr int attempts = 200;
        for (int i = 0; i < attempts; ++i) {
            if (mutex_.try_lock()) return;
        }
        mutex_.lock();
    }

    void unlock() { mutex_.unlock(); }

private:
    std::mutex mutex_;
};

} // namespace gpum
