// Stands between a program and its GL library, whether it links that, or finds functions by dlsym or by proc address.
#include "gl_preload/calls.hpp"
#include "gl_preload/functions.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <tuple>
#include <utility>

namespace preload {
namespace {

// One name can have several addresses, in different libraries and with different suffixes, so each has its own hook.
// The first is the exported one.
constexpr size_t hooks_per_function = 8;

struct Function {
    const char* name;
    Event event;
};

#define GPUM_ID(name, event, count, ...) name,
enum class Id : uint8_t { GPUM_GL_FUNCTIONS(GPUM_ID) };
#define GPUM_FUNCTION(name, event, count, ...) Function{#name, Event::event},
constexpr std::array functions{GPUM_GL_FUNCTIONS(GPUM_FUNCTION)};

constinit std::array<std::array<std::atomic<void*>, hooks_per_function>, functions.size()> targets{};
constinit std::atomic<Observer> observer{nullptr};

struct ThreadState {
    bool is_in_hook; // What drivers and the observer call is passed straight on.
    bool observes_work;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadState thread{};

using Dlsym = void* (*)(void*, const char*);

[[gnu::noinline]] Dlsym real_dlsym() {
    static constinit std::atomic<void*> found{nullptr};
    // The present version, and the first of x86-64 and of Arm.
    for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
        if (found.load(std::memory_order_relaxed) == nullptr) found = dlvsym(RTLD_NEXT, "dlsym", version);
    }
    return reinterpret_cast<Dlsym>(found.load(std::memory_order_relaxed));
}

Dl_info library_of(const void* address) {
    Dl_info info{};
    dladdr(address, &info);
    return info;
}

bool is_ours(const void* address) { return library_of(address).dli_fbase == library_of(&targets).dli_fbase; }

// A hook, and a session, may call it after the program has closed its library.
void keep_loaded(const void* address) {
    if (const char* const file = library_of(address).dli_fname) dlopen(file, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    dlerror();
}

// What the name would mean to that caller without this library. It may have been loaded, with its GL, out of global
// sight.
void* find_next(const char* name, const void* caller) {
    void* found = real_dlsym()(RTLD_NEXT, name);
    const char* const file = found == nullptr ? library_of(caller).dli_fname : nullptr;
    if (void* const library = file != nullptr ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
        found = real_dlsym()(library, name);
        dlclose(library);
    }
    // Again, so that dlerror says why.
    return found != nullptr && !is_ours(found) ? found : real_dlsym()(RTLD_NEXT, name);
}

[[gnu::noinline]] void resolve_export(size_t id, const void* caller) {
    void* found = find_next(functions[id].name, caller);
    // After a tail call the caller is some other library.
    for (const char* file : {"libGL.so.1", "libOpenGL.so.0", "libGLESv2.so.2", "libGLESv1_CM.so.1", "libGLX.so.0",
                             "libEGL.so.1", "libOSMesa.so.8", "libX11.so.6"}) {
        if (void* const library = found == nullptr ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : nullptr)
            found = real_dlsym()(library, functions[id].name);
    }
    if (found != nullptr) keep_loaded(found);
    targets[id][0] = found;
}

// Only now, so that it shares whichever C++ runtime the program and the driver have loaded.
Observer load_observer() {
    static constinit std::atomic_flag has_failed;
    if (has_failed.test()) return nullptr;
    const char* const own_file = library_of(&targets).dli_fname;
    std::array<char, 4096> path{};
    std::snprintf(path.data(), path.size(), "%.*s%s", static_cast<int>(std::string_view(own_file).rfind('/') + 1),
                  own_file, observer_file);
    void* const library = dlopen(path.data(), RTLD_NOW);
    const auto found =
        reinterpret_cast<Observer>(library != nullptr ? real_dlsym()(library, observer_symbol) : nullptr);
    if (found == nullptr && !has_failed.test_and_set())
        std::fprintf(stderr, "gpumetrics: Nothing is measured: %s\n", dlerror());
    return observer = found;
}

void* hook_for(const char* name, void* target);

void notify(Call& call) {
    const int error = errno;
    const bool makes_current = call.event >= Event::egl_make_current && call.event <= Event::glx_make_context_current;
    Observer observe = observer.load(std::memory_order_acquire);
    if (observe == nullptr && makes_current && call.result != 0) observe = load_observer();
    if (observe != nullptr) thread.observes_work = observe(call);
    errno = error;
}

template <class Value> uintptr_t bits_of(Value value) {
    if constexpr (std::is_pointer_v<Value>) {
        return reinterpret_cast<uintptr_t>(value);
    } else if constexpr (std::is_floating_point_v<Value>) {
        return 0;
    } else {
        return static_cast<uintptr_t>(value);
    }
}

template <class Type> struct Hook;

template <class Result, class... Parameters> struct Hook<Result(Parameters...)> {
    using Return = Result;
    template <size_t Index> using Parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;

    [[gnu::noinline]] static Result observed(Parameters... arguments, size_t id, void* target) {
        // A program that refers to it weakly has found ours, and has no GL.
        if (target == nullptr) return Result();
        const auto real = reinterpret_cast<Result (*)(Parameters...)>(target);
        if (thread.is_in_hook) return real(arguments...);

        Call call{functions[id].event, functions[id].name, target};
        const std::array<uintptr_t, sizeof...(Parameters)> bits{bits_of(arguments)...};
        std::copy_n(bits.begin(), std::min(bits.size(), call.arguments.size()), call.arguments.begin());
        const auto finish = [&] {
            call.has_returned = true;
            if (call.event > Event::get_proc_address) notify(call);
            thread.is_in_hook = false;
        };
        thread.is_in_hook = true;
        if (call.event > Event::get_proc_address) notify(call);
        if constexpr (std::is_void_v<Result>) {
            real(arguments...);
            finish();
        } else {
            Result result = real(arguments...);
            call.result = bits_of(result);
            finish();
            if constexpr (std::is_pointer_v<Result>) result = hook_for(reinterpret_cast<const char*>(bits[0]), result);
            return result;
        }
    }

    template <Id Which, size_t Slot> static Result call(Parameters... arguments) {
        constexpr auto id = static_cast<size_t>(Which);
        void* const target = targets[id][Slot].load(std::memory_order_acquire);
        if (is_work(functions[id].event) && !thread.observes_work && target != nullptr) [[likely]]
            return reinterpret_cast<Result (*)(Parameters...)>(target)(arguments...);
        return observed(arguments..., id, target);
    }

    template <Id Which, size_t... Slots> static void* address(size_t slot, std::index_sequence<Slots...> /*all*/) {
        return reinterpret_cast<void*>(std::array{&call<Which, Slots>...}[slot]);
    }
};

void* hook_address(size_t id, size_t slot) {
    switch (static_cast<Id>(id)) {
#define GPUM_ADDRESS(name, event, count, ...) \
    case Id::name: return Hook<__VA_ARGS__>::address<Id::name>(slot, std::make_index_sequence<hooks_per_function>());
        GPUM_GL_FUNCTIONS(GPUM_ADDRESS)
    }
    return nullptr;
}

// `functions.size()` if it is not hooked.
[[gnu::noinline]] size_t id_of(const char* text) {
    // Sanitizers call dlsym before the C library's functions work.
    if (text == nullptr || (text[0] != 'g' && text[0] != 'e' && text[0] != 'X') ||
        (text[1] != 'l' && text[1] != 'g' && text[1] != 'C'))
        return functions.size();
    const std::string_view name = text;
    for (const std::string_view suffix : {"", "ARB", "EXT", "OES", "KHR", "NV", "AMD", "ANGLE", "APPLE"}) {
        if (!name.ends_with(suffix)) continue;
        const std::string_view stem(name.data(), name.size() - suffix.size());
        const auto* const found = std::ranges::find(functions, stem, &Function::name);
        if (found != functions.end()) return static_cast<size_t>(found - functions.begin());
    }
    return functions.size();
}

void* hook_for(const char* name, void* target) {
    const size_t id = id_of(name);
    if (id == functions.size() || target == nullptr || is_ours(target)) return target;
    for (size_t slot = 1; slot < hooks_per_function; ++slot) {
        void* known = nullptr;
        if (targets[id][slot].compare_exchange_strong(known, target)) keep_loaded(target);
        if (known == nullptr || known == target) return hook_address(id, slot);
    }
    return target;
}

[[gnu::noinline]] void* look_up(void* handle, const char* name, const void* caller) {
    void* found = real_dlsym()(handle, name);
    // A program that asks whether it has GL must not find ours.
    if (found != nullptr && is_ours(found)) found = find_next(name, caller);
    return thread.is_in_hook ? found : hook_for(name, found);
}

} // namespace

#define GPUM_PARAMETER(name, index) name##_hook::Parameter<index> a##index
#define GPUM_PARAMETERS_0(name)
#define GPUM_PARAMETERS_1(name) GPUM_PARAMETER(name, 0)
#define GPUM_PARAMETERS_2(name) GPUM_PARAMETERS_1(name), GPUM_PARAMETER(name, 1)
#define GPUM_PARAMETERS_3(name) GPUM_PARAMETERS_2(name), GPUM_PARAMETER(name, 2)
#define GPUM_PARAMETERS_4(name) GPUM_PARAMETERS_3(name), GPUM_PARAMETER(name, 3)
#define GPUM_PARAMETERS_5(name) GPUM_PARAMETERS_4(name), GPUM_PARAMETER(name, 4)
#define GPUM_PARAMETERS_6(name) GPUM_PARAMETERS_5(name), GPUM_PARAMETER(name, 5)
#define GPUM_PARAMETERS_7(name) GPUM_PARAMETERS_6(name), GPUM_PARAMETER(name, 6)
#define GPUM_PARAMETERS_8(name) GPUM_PARAMETERS_7(name), GPUM_PARAMETER(name, 7)
#define GPUM_PARAMETERS_9(name) GPUM_PARAMETERS_8(name), GPUM_PARAMETER(name, 8)
#define GPUM_PARAMETERS_10(name) GPUM_PARAMETERS_9(name), GPUM_PARAMETER(name, 9)
#define GPUM_PARAMETERS_12(name) GPUM_PARAMETERS_10(name), GPUM_PARAMETER(name, 10), GPUM_PARAMETER(name, 11)
#define GPUM_ARGUMENTS_12 GPUM_ARGUMENTS_10, a10, a11
#define GPUM_ARGUMENTS_0
#define GPUM_ARGUMENTS_1 a0
#define GPUM_ARGUMENTS_2 a0, a1
#define GPUM_ARGUMENTS_3 a0, a1, a2
#define GPUM_ARGUMENTS_4 a0, a1, a2, a3
#define GPUM_ARGUMENTS_5 a0, a1, a2, a3, a4
#define GPUM_ARGUMENTS_6 a0, a1, a2, a3, a4, a5
#define GPUM_ARGUMENTS_7 a0, a1, a2, a3, a4, a5, a6
#define GPUM_ARGUMENTS_8 a0, a1, a2, a3, a4, a5, a6, a7
#define GPUM_ARGUMENTS_9 a0, a1, a2, a3, a4, a5, a6, a7, a8
#define GPUM_ARGUMENTS_10 a0, a1, a2, a3, a4, a5, a6, a7, a8, a9

#define GPUM_EXPORT(name, event, count, ...)                                                            \
    using name##_hook = Hook<__VA_ARGS__>;                                                              \
    extern "C" [[gnu::visibility("default")]] name##_hook::Return name(GPUM_PARAMETERS_##count(name)) { \
        constexpr auto id = static_cast<size_t>(Id::name);                                              \
        if (targets[id][0].load(std::memory_order_acquire) == nullptr)                                  \
            resolve_export(id, __builtin_return_address(0));                                            \
        return name##_hook::call<Id::name, 0>(GPUM_ARGUMENTS_##count);                                  \
    }
GPUM_GL_FUNCTIONS(GPUM_EXPORT) // NOLINT(readability-identifier-naming)

extern "C" [[gnu::visibility("default")]] void gpumetrics_gl_is_preloaded() {}

} // namespace preload

// The real one finds its caller by the return address, which only a tail call leaves as it is.
extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* name) noexcept {
    if (handle != RTLD_NEXT && preload::id_of(name) != preload::functions.size())
        return preload::look_up(handle, name, __builtin_return_address(0));
    return preload::real_dlsym()(handle, name);
}
