#include "core/base/log.hpp"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

namespace gpum {
namespace {

static_assert(int{GPUM_LOG_DEBUG} == spdlog::level::debug && int{GPUM_LOG_INFO} == spdlog::level::info &&
              int{GPUM_LOG_WARNING} == spdlog::level::warn && int{GPUM_LOG_ERROR} == spdlog::level::err);

class CallbackSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
public:
    CallbackSink(gpum_log_callback callback, void* user_data)
        : base_sink(nullptr), callback_(callback), user_data_(user_data) {}

private:
    void sink_it_(const spdlog::details::log_msg& message) override {
        const std::string text(message.payload.data(), message.payload.size());
        callback_(user_data_, static_cast<gpum_log_level>(message.level), text.c_str());
    }
    void flush_() override {}

    gpum_log_callback callback_;
    void* user_data_;
};

} // namespace

Log::Log(gpum_log_level level, gpum_log_callback callback, void* user_data) {
    if (callback == nullptr) return;
    logger_ = std::make_unique<spdlog::logger>("gpumetrics", std::make_shared<CallbackSink>(callback, user_data));
    logger_->set_level(level == GPUM_LOG_DEFAULT ? spdlog::level::warn : static_cast<spdlog::level::level_enum>(level));
    // spdlog's own handler would print to stderr.
    logger_->set_error_handler([](const std::string&) {});
}

Log::~Log() = default;

void Log::write(gpum_log_level level, std::string_view message) {
    const std::scoped_lock lock(mutex_);
    if (!logger_) return;
    logger_->log(static_cast<spdlog::level::level_enum>(level), spdlog::string_view_t(message.data(), message.size()));
}

void Log::record_error(std::string_view message) {
    write(GPUM_LOG_ERROR, message);
    const std::scoped_lock lock(mutex_);
    last_error_ = message;
}

std::string Log::last_error() const {
    const std::scoped_lock lock(mutex_);
    return last_error_;
}

void Log::detach() {
    const std::scoped_lock lock(mutex_);
    logger_.reset();
}

} // namespace gpum
