#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace cli {

// Answers GET /metrics on threads of its own, within fixed limits, until it is destroyed.
class MetricsServer {
public:
    // A `port` of 0 takes any that is free.
    MetricsServer(const std::string& host, uint16_t port, std::function<std::string()> metrics);
    ~MetricsServer();
    MetricsServer(const MetricsServer&) = delete;
    MetricsServer& operator=(const MetricsServer&) = delete;

    [[nodiscard]] int port() const;

private:
    class Listener;
    std::unique_ptr<Listener> listener_;
};

} // namespace cli
