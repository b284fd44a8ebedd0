#pragma once

#include <cstdint>
#include <optional>
#include <string>

// Every operating-system call that the library makes.
namespace gpum::platform {

// The clock of every time in the ABI: CLOCK_MONOTONIC.
int64_t monotonic_ns();

// Empty if it is not set.
std::string environment(const char* name);

// The start of a small text file, such as a sysctl. Empty if it cannot be read.
std::string read_small_file(const std::string& path);

bool is_privileged();

struct ProcessMemory {
    uint64_t resident_bytes = 0;
    uint64_t virtual_bytes = 0;
};
std::optional<ProcessMemory> process_memory();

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

} // namespace gpum::platform
