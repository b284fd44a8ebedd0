// cpp-httplib speaks HTTP. Its own connections have no limit of size, time or number, so these are used instead.
#include "http.hpp"

#include "commands.hpp"

#include <httplib.h>

#include <poll.h>

namespace cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t max_request_bytes = 8192;
constexpr auto time_to_ask = std::chrono::seconds(2);
constexpr auto time_to_finish = std::chrono::seconds(5);
constexpr int max_connections = 8;
constexpr int max_waiting = 64;

// The library's versions differ in which of these they declare, so none can say `override`.
// NOLINTBEGIN(modernize-use-override, clang-diagnostic-inconsistent-missing-override,
// readability-convert-member-functions-to-static)
class BoundedStream final : public httplib::Stream {
public:
    explicit BoundedStream(int socket) : socket_(socket) {}

    [[nodiscard]] bool wait_readable() const { return unread_ > 0 && wait_for(POLLIN, time_to_ask); }
    [[nodiscard]] bool wait_writable() const { return wait_for(POLLOUT, time_to_finish); }
    [[nodiscard]] bool is_readable() const { return wait_readable(); }
    [[nodiscard]] bool is_writable() const { return wait_writable(); }
    [[nodiscard]] socket_t socket() const { return socket_; }
    [[nodiscard]] time_t duration() const { return 0; }
    void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
    void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}

    ssize_t read(char* data, size_t size) {
        const ssize_t count = wait_readable() ? recv(socket_, data, std::min(size, unread_), MSG_DONTWAIT) : -1;
        unread_ -= static_cast<size_t>(std::max<ssize_t>(count, 0));
        return count;
    }
    ssize_t write(const char* data, size_t size) {
        return wait_writable() ? send(socket_, data, size, MSG_DONTWAIT | MSG_NOSIGNAL) : -1;
    }

private:
    [[nodiscard]] bool wait_for(short event, Clock::duration allowed) const {
        const auto left = std::chrono::duration_cast<std::chrono::milliseconds>(accepted_at_ + allowed - Clock::now());
        pollfd watched{socket_, event, 0};
        return left.count() > 0 && poll(&watched, 1, static_cast<int>(left.count())) > 0;
    }

    int socket_;
    size_t unread_ = max_request_bytes;
    Clock::time_point accepted_at_ = Clock::now();
};
// NOLINTEND(modernize-use-override, clang-diagnostic-inconsistent-missing-override,
// readability-convert-member-functions-to-static)

} // namespace

class MetricsServer::Listener : public httplib::Server {
public:
    Listener(const std::string& host, uint16_t wanted_port, std::function<std::string()> metrics)
        : metrics_(std::move(metrics)) {
        // Before routing, so that no body is ever read.
        set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
            answer(request, response);
            return HandlerResponse::Handled;
        });
        // By default a second server would silently share the port.
        set_socket_options([](socket_t socket) {
            const int yes = 1;
            setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
        });
        errno = 0;
        if (wanted_port == 0) port = bind_to_any_port(host);
        if (wanted_port != 0 && bind_to_port(host, wanted_port)) port = wanted_port;
        if (port < 0) {
            const bool is_known = errno == EADDRINUSE || errno == EACCES;
            throw UsageError(
                "Cannot listen on " + host + " port " + std::to_string(wanted_port) + ": " +
                (is_known ? std::generic_category().message(errno) : "It is not an address of this machine") + ".");
        }
        ::listen(svr_sock_, max_waiting);
        for (int i = 0; i < max_connections; ++i) threads_.emplace_back([this] { work(); });
    }

    ~Listener() override {
        is_ending_ = true;
        shutdown(svr_sock_, SHUT_RDWR);
        threads_.clear();
        close(svr_sock_.exchange(INVALID_SOCKET));
    }
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    int port = -1;

private:
    void answer(const httplib::Request& request, httplib::Response& response) const {
        if (request.method != "GET" && request.method != "HEAD") {
            response.status = 405;
            response.set_header("Allow", "GET, HEAD");
        } else if (request.path == "/metrics") {
            response.status = 200;
            response.set_content(metrics_(), "text/plain; version=0.0.4; charset=utf-8");
        } else {
            response.status = 404;
            response.set_content("The metrics are at /metrics.\n", "text/plain");
        }
    }

    template <class Self> static void process(Self& self, httplib::Stream& stream) {
        // Compressing or repeating the answer would take more memory than all the rest.
        const auto simplify = [](httplib::Request& request) {
            request.headers.erase("Accept-Encoding");
            request.ranges.clear();
        };
        bool is_closed = false;
        if constexpr (requires { self.process_request(stream, true, is_closed, simplify); }) {
            self.process_request(stream, true, is_closed, simplify);
        } else {
            self.process_request(stream, "", 0, "", 0, true, is_closed, simplify);
        }
    }

    void work() {
        while (!is_ending_) {
            const int socket = accept4(svr_sock_, nullptr, nullptr, SOCK_CLOEXEC);
            if (socket < 0) {
                std::this_thread::sleep_for(std::chrono::milliseconds(10));
                continue;
            }
            BoundedStream stream(socket);
            process(*this, stream);
            shutdown(socket, SHUT_RDWR);
            close(socket);
        }
    }

    std::function<std::string()> metrics_;
    std::atomic<bool> is_ending_{false};
    std::vector<std::jthread> threads_;
};

MetricsServer::MetricsServer(const std::string& host, uint16_t port, std::function<std::string()> metrics)
    : listener_(std::make_unique<Listener>(host, port, std::move(metrics))) {}

MetricsServer::~MetricsServer() = default;

int MetricsServer::port() const { return listener_->port; }

} // namespace cli
