#include "cli/server.hpp"

#include <netinet/in.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

namespace {

std::string text_in(const std::string& path) {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
}

} // namespace

void wait_until(const std::function<bool()>& is_so) {
    for (int attempt = 0; !is_so(); ++attempt) {
        if (attempt == 3000) FAIL("It did not happen within a minute");
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
}

Background::Background(const std::string& command) {
    static int count = 0;
    log_ = std::filesystem::temp_directory_path() /
           ("gpumetrics-log-" + std::to_string(getpid()) + "-" + std::to_string(count++));
    const std::string line = "exec env " + command + " 2>'" + log_ + "'";
    const std::array<const char*, 4> words{"sh", "-c", line.c_str(), nullptr};
    REQUIRE(posix_spawnp(&pid_, "sh", nullptr, nullptr, const_cast<char* const*>(words.data()), environ) == 0);
}

Background::~Background() {
    if (pid_ != 0) stop();
    std::filesystem::remove(log_);
}

int Background::stop() {
    int status = 0;
    kill(pid_, SIGTERM);
    waitpid(std::exchange(pid_, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

std::string Background::errors() const { return text_in(log_); }

int Background::port_after(const std::string& prefix) const {
    siginfo_t ended{};
    wait_until([&] {
        return contains(errors(), prefix) ||
               (waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0);
    });
    const std::string text = errors();
    INFO(text);
    REQUIRE(contains(text, prefix));
    return std::stoi(text.substr(text.find(prefix) + prefix.size()));
}

long Background::peak_resident_kib() const {
    const std::string status = text_in("/proc/" + std::to_string(pid_) + "/status");
    return std::stol(status.substr(status.find("VmHWM:") + 6));
}

Server::Server(const std::string& arguments, const std::string& environment)
    : Background(environment + " '" GPUM_CLI_FILE "' serve --listen 127.0.0.1:0 " + arguments),
      port(port_after("Serving http://127.0.0.1:")) {}

std::string Server::scrape_until(const std::string& wanted) const {
    std::string answer;
    INFO("waiting for " << wanted);
    wait_until([&] { return contains(answer = http_get(port, "/metrics"), wanted); });
    return answer.substr(answer.find("\r\n\r\n") + 4);
}

Connection::Connection(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
}

Connection::~Connection() { close(socket_); }

bool Connection::send(const std::string& bytes) const {
    return ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

std::string Connection::receive() const {
    std::string bytes;
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0; (count = read(socket_, buffer.data(), buffer.size())) > 0;)
        bytes.append(buffer.data(), count);
    return bytes;
}

std::string http_get(int port, const std::string& path) {
    const Connection connection(port);
    REQUIRE(connection.send("GET " + path + " HTTP/1.0\r\nHost: localhost\r\n\r\n"));
    return connection.receive();
}
