#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

// Every operating-system call that the library makes.
namespace gpum::platform {

// The clock of every time in the ABI: CLOCK_MONOTONIC.
int64_t monotonic_ns();

// Empty if it is not set, or the program is set-user-id.
std::string environment(const char* name);

// The start of a small text file, such as a sysctl. Empty if it cannot be read.
std::string read_small_file(const std::string& path);

struct Directory {
    enum class State : uint8_t { listed, missing, forbidden };

    State state = State::missing;
    std::vector<std::string> names; // In no order, and without "." and "..".
};
Directory list_directory(const std::string& path);

// Empty if it is not a link.
std::string read_link(const std::string& path);
bool exists(const std::string& path);
// Whether it is there, and may not be read.
bool is_forbidden(const std::string& path);

uint32_t process_id();
bool is_privileged();
// Whether it has CAP_PERFMON or CAP_SYS_ADMIN.
bool may_monitor_performance();

struct ProcessMemory {
    uint64_t resident_bytes = 0;
    uint64_t virtual_bytes = 0;
};
std::optional<ProcessMemory> process_memory(const char* statm_path = "/proc/self/statm");

// The handlers are removed when the library is unloaded.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

class DynamicLibrary {
public:
    enum class Load : uint8_t {
        if_needed,
        for_good, // For a library that does not clean up after itself when it is unloaded.
        never,    // Finds only one that the process already has.
    };

    explicit DynamicLibrary(const char* name, Load load = Load::if_needed);
    ~DynamicLibrary();
    DynamicLibrary(const DynamicLibrary&) = delete;
    DynamicLibrary& operator=(const DynamicLibrary&) = delete;

    // The loader's message if the library did not load; else empty.
    [[nodiscard]] const std::string& error() const { return error_; }

    // Null if the library did not load or lacks the symbol.
    template <class Function> Function find(const char* symbol) const {
        return reinterpret_cast<Function>(address_of(symbol));
    }

private:
    void* address_of(const char* symbol) const;

    void* handle_;
    std::string error_;
};

// The file of the loaded library that holds `address`. It is empty for the program itself.
std::string library_holding(const void* address);

// It takes none of the process's signals, and keeps this library loaded. Destroying it waits for `body` to return.
class BackgroundThread {
public:
    BackgroundThread(const char* name, std::function<void()> body);
    ~BackgroundThread() { thread_.join(); }
    BackgroundThread(const BackgroundThread&) = delete;
    BackgroundThread& operator=(const BackgroundThread&) = delete;

private:
    DynamicLibrary self_;
    std::thread thread_;
};

} // namespace gpum::platform
