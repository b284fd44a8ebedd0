#pragma once

#include "support/catch.hpp"

#include <functional>

// A command that runs through a shell until it is stopped, with its stderr in a file.
class Background {
public:
    explicit Background(const std::string& command);
    ~Background();
    Background(const Background&) = delete;
    Background& operator=(const Background&) = delete;

    // Gives its exit status.
    int stop();
    [[nodiscard]] std::string errors() const;
    // The port after `prefix` in its stderr, once it is there.
    [[nodiscard]] int port_after(const std::string& prefix) const;
    [[nodiscard]] long peak_resident_kib() const;

private:
    std::string log_;
    int pid_ = 0;
};

// `gpumetrics serve`, on a free port of the loopback.
class Server : public Background {
public:
    explicit Server(const std::string& arguments, const std::string& environment = "");

    // The body, once it holds `wanted`.
    [[nodiscard]] std::string scrape_until(const std::string& wanted) const;

    int port;
};

// A connection to the loopback.
class Connection {
public:
    explicit Connection(int port);
    ~Connection();
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    // Whether all of it was taken.
    [[nodiscard]] bool send(const std::string& bytes) const;
    // Until the other end closes.
    [[nodiscard]] std::string receive() const;

private:
    int socket_;
};

// The whole answer.
std::string http_get(int port, const std::string& path);
// Fails the test if it is not so within a minute.
void wait_until(const std::function<bool()>& is_so);
