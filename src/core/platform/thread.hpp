#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

// What the system knows about threads and processors.
namespace gpum::platform {

uint32_t thread_id();
std::string thread_name();
// Empty if the thread has gone.
std::optional<int32_t> thread_priority(uint32_t id);

std::optional<uint16_t> current_cpu();
// Where the kernel keeps the calling thread's processor number up to date. Null if it does not.
const volatile uint32_t* current_cpu_address();

// Whether the processor's counter runs at one rate, and in step on all processors.
bool has_steady_counter();

inline int64_t read_counter() {
#ifdef __x86_64__
    return static_cast<int64_t>(__builtin_ia32_rdtsc());
#else
    return 0;
#endif
}

// The counter comes in halves, and storing each saves joining them.
inline void store_counter(int64_t& place) {
#if defined(__x86_64__) && defined(__GNUC__)
    __asm__ volatile("rdtsc\n\tmovl %%eax, (%1)\n\tmovl %%edx, 4(%1)" : "=m"(place) : "r"(&place) : "rax", "rdx");
#else
    place = read_counter();
#endif
}

// Without this, the counter may be read before a lock that was taken just before it.
inline void finish_earlier_instructions() {
#ifdef __x86_64__
    __builtin_ia32_lfence();
#endif
}

// As `read_counter`, but after earlier instructions and before later ones.
inline int64_t read_counter_in_order() {
    finish_earlier_instructions();
    const int64_t ticks = read_counter();
    finish_earlier_instructions();
    return ticks;
}

// For good: `on_exit` and anything else in the library can then be reached until the process ends.
void keep_library_loaded();

// Calls a function as each thread that has asked for it exits, after its thread_local destructors.
class ThreadExit {
public:
    explicit ThreadExit(void (*on_exit)(void*));
    void ask(void* argument) const;

private:
    uint32_t key_ = 0;
};

// A zeroed buffer for each thread, which it frees on exit even while the library is being unloaded.
class ThreadBytes {
public:
    constexpr explicit ThreadBytes(size_t size) : size_(size) {}
    ~ThreadBytes();
    ThreadBytes(const ThreadBytes&) = delete;
    ThreadBytes& operator=(const ThreadBytes&) = delete;

    // Null if there is no memory.
    char* get() noexcept;

private:
    static constexpr int64_t no_key = -1;

    const size_t size_;
    std::atomic<int64_t> key_{no_key};
};

} // namespace gpum::platform
