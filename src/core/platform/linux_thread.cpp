#include "core/base/text.hpp"
#include "core/platform/platform.hpp"
#include "core/platform/thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>
#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

namespace gpum::platform {

uint32_t thread_id() {
    static constinit thread_local uint32_t known = 0;
    static constinit std::atomic<bool> watches_fork{false};
    if (known != 0) return known;
    if (!watches_fork.exchange(true)) pthread_atfork(nullptr, nullptr, [] { known = 0; });
    return known = static_cast<uint32_t>(gettid());
}

std::string thread_name() {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    return text_of(name);
}

std::optional<int32_t> thread_priority(uint32_t id) {
    errno = 0;
    const int priority = getpriority(PRIO_PROCESS, id);
    return errno == 0 ? std::optional(priority) : std::nullopt;
}

std::optional<uint16_t> current_cpu() {
    const int cpu = sched_getcpu();
    return cpu >= 0 ? std::optional(static_cast<uint16_t>(cpu)) : std::nullopt;
}

const volatile uint32_t* current_cpu_address() {
#if __has_include(<sys/rseq.h>)
    const auto* const area =
        reinterpret_cast<const volatile rseq*>(static_cast<char*>(__builtin_thread_pointer()) + __rseq_offset);
    if (__rseq_size != 0 && area->cpu_id <= UINT16_MAX) return &area->cpu_id_start;
#endif
    return nullptr;
}

bool has_steady_counter() {
#ifdef __x86_64__
    constexpr uint32_t power_leaf = 0x80000007;
    constexpr uint32_t invariant_bit = 1U << 8U;
    uint32_t unused = 0;
    uint32_t features = 0;
    if (__get_cpuid(power_leaf, &unused, &unused, &unused, &features) == 0 || (features & invariant_bit) == 0)
        return false;
    // The kernel takes it off this list if it finds the processors out of step.
    const std::string sources = read_small_file("/sys/devices/system/clocksource/clocksource0/available_clocksource");
    return sources.empty() || std::ranges::contains(split(sources, " \n"), "tsc");
#else
    return false;
#endif
}

void keep_library_loaded() {
    const DynamicLibrary self(library_holding(reinterpret_cast<const void*>(&thread_id)).c_str(),
                              DynamicLibrary::Load::for_good);
}

ThreadExit::ThreadExit(void (*on_exit)(void*)) {
    if (pthread_key_create(&key_, on_exit) != 0) throw std::bad_alloc();
}

void ThreadExit::ask(void* argument) const {
    if (pthread_setspecific(key_, argument) != 0) throw std::bad_alloc();
}

ThreadBytes::~ThreadBytes() {
    const int64_t key = key_.exchange(no_key);
    if (key == no_key) return;
    std::free(pthread_getspecific(static_cast<pthread_key_t>(key)));
    pthread_key_delete(static_cast<pthread_key_t>(key));
}

char* ThreadBytes::get() noexcept {
    int64_t known = key_.load();
    pthread_key_t key = 0;
    if (known == no_key) {
        if (pthread_key_create(&key, std::free) != 0) return nullptr;
        if (!key_.compare_exchange_strong(known, key)) pthread_key_delete(key);
    }
    if (known != no_key) key = static_cast<pthread_key_t>(known);
    if (void* const bytes = pthread_getspecific(key)) return static_cast<char*>(bytes);
    void* const bytes = std::calloc(size_, 1);
    if (pthread_setspecific(key, bytes) == 0) return static_cast<char*>(bytes);
    std::free(bytes);
    return nullptr;
}

} // namespace gpum::platform
