// Counts the locks and allocations of frames in steady state, by standing in for the C library's functions.
#include "doubles/null_session.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <cstdio>
#include <string>

namespace {

struct Counts {
    uint64_t locks = 0;
    uint64_t allocations = 0;
};

Counts counts;

template <class Work> void add_counts_of(Counts& total, Work work) {
    const Counts before = counts;
    work();
    total.locks += counts.locks - before.locks;
    total.allocations += counts.allocations - before.allocations;
}

} // namespace

// NOLINTBEGIN(*-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" void* __libc_malloc(size_t size);
extern "C" void* __libc_memalign(size_t alignment, size_t size);

extern "C" void* malloc(size_t size) noexcept {
    ++counts.allocations;
    return __libc_malloc(size);
}

extern "C" void* aligned_alloc(size_t alignment, size_t size) noexcept {
    ++counts.allocations;
    return __libc_memalign(alignment, size);
}

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
    static const auto real = reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
    ++counts.locks;
    return real(mutex);
}

extern "C" int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
    static const auto real = reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_trylock"));
    ++counts.locks;
    return real(mutex);
}
// NOLINTEND(*-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

int main() try {
    constexpr uint64_t warm_up_frames = 10;
    constexpr uint64_t frames = 100;
    constexpr size_t scopes = 1024;
    NullSession fixture(null_driver::session_desc("gpu.duration,pipeline.*"));
    std::vector<std::string> names(scopes / 2);
    for (size_t i = 0; i < names.size(); ++i) names[i] = "a name that is made at run time, number " + std::to_string(i);

    Counts warm_up;
    Counts in_scopes;
    Counts in_frames;
    for (uint64_t frame = 0; frame < warm_up_frames + frames; ++frame) {
        const bool is_steady = frame >= warm_up_frames;
        add_counts_of(is_steady ? in_frames : warm_up, [&] {
            const gpum_recorder recorder = fixture.begin(0, frame % 2 == 0 ? GPUM_VK_RECORDER_COUNT : 0);
            add_counts_of(is_steady ? in_scopes : warm_up, [&] {
                for (const std::string& name : names) {
                    const gpumetrics::Scope parent(recorder, name.c_str());
                    const gpumetrics::Scope child(recorder, {.name = "child", .tag = frame});
                }
            });
            fixture.finish_frame(recorder, frame);
            while (fixture.reader.poll()) {
            }
        });
    }

    const auto print = [](const char* what, const Counts& total) {
        std::printf("%s: %g locks and %g allocations a frame\n", what, static_cast<double>(total.locks) / frames,
                    static_cast<double>(total.allocations) / frames);
    };
    print("Beginning and ending 1,024 scopes", in_scopes);
    print("The whole frame, with its recorder, submit and poll", in_frames);
    // The warm-up shows that the counters do count.
    const bool is_right =
        warm_up.allocations > 0 && warm_up.locks > 0 && in_scopes.locks == 0 && in_frames.allocations == 0;
    return is_right ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
