#pragma once

#include <gpumetrics/base.h>

#include <memory>
#include <mutex>
#include <string>

namespace spdlog {
class logger;
}

namespace gpum {

// A context's log, which ends in the user's callback, and its latest error. Thread-safe.
class Log {
public:
    Log(gpum_log_level level, gpum_log_callback callback, void* user_data);
    ~Log();

    void write(gpum_log_level level, std::string_view message);
    void record_error(std::string_view message);
    [[nodiscard]] std::string last_error() const;

    // After this returns the callback is neither running nor called again.
    void detach();

private:
    mutable std::mutex mutex_;
    std::unique_ptr<spdlog::logger> logger_;
    std::string last_error_;
};

} // namespace gpum
