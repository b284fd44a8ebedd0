// Follows which context each thread has, and passes it the calls that the preload library has caught.
#include "gl_preload/calls.hpp"
#include "gl_preload/context.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <cstring>
#include <map>

namespace preload {
namespace {

using Cue = guest::Frames::Cue;

struct Known {
    uintptr_t handle = 0;
    uintptr_t display = 0;
    uintptr_t surface = 0;
    bool is_current = false;
    bool is_destroyed = false; // By the program. It lasts until it is released.
    // GLX has no safe way to make a context current without a drawable.
    uint32_t (*egl_make_current)(uintptr_t display, uintptr_t draw, uintptr_t read, uintptr_t context) = nullptr;
    std::unique_ptr<Context> context;
};

// They outlive `main`, as the program's threads may.
struct Contexts {
    std::mutex mutex;
    std::map<uintptr_t, Known> by_handle;
};
constinit Contexts* all = nullptr;

constinit thread_local Known* current = nullptr;

void forget_all() {
    all = new Contexts();
    current = nullptr;
}

Contexts& contexts() {
    [[maybe_unused]] static const int registered = (forget_all(), pthread_atfork(nullptr, nullptr, forget_all));
    return *all;
}

Context* current_context() { return current != nullptr && current->context ? &*current->context : nullptr; }

// From the library that has `beside`, since a process may have several. No hook is handed out during a hook.
template <class Function> Function find_function(void* beside, const char* name, const char* usual_file) {
    Dl_info info{};
    dladdr(beside, &info);
    for (const char* file : {info.dli_fname, usual_file}) {
        void* const library = file != nullptr ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
        if (void* const found = library != nullptr ? dlsym(library, name) : nullptr)
            return reinterpret_cast<Function>(found);
    }
    return nullptr;
}

bool is_window(const Call& call) {
    if (call.event != Event::egl_make_current || call.arguments[1] == 0) return call.arguments[1] != 0;
    // EGL leaves the value alone for any surface but a pbuffer.
    constexpr int32_t largest_pbuffer = 0x3058;
    int32_t value = -1;
    using Query = uint32_t (*)(uintptr_t, uintptr_t, int32_t, int32_t*);
    if (const auto query = find_function<Query>(call.function, "eglQuerySurface", "libEGL.so.1"))
        query(call.arguments[0], call.arguments[1], largest_pbuffer, &value);
    return value == -1;
}

void settle_current() {
    if (Context* const context = current_context()) context->settle();
}

void* current_handle() { return current != nullptr ? reinterpret_cast<void*>(current->handle) : nullptr; }

// For a thread that ends with a context current.
struct ThreadEnd {
    ThreadEnd() = default;
    ThreadEnd(const ThreadEnd&) = delete;
    ThreadEnd& operator=(const ThreadEnd&) = delete;
    ~ThreadEnd() { settle_current(); }
};

void acquire(const Call& call, uintptr_t handle) {
    static thread_local const ThreadEnd thread_end;
    bool is_new = false;
    {
        const std::scoped_lock lock(contexts().mutex);
        const auto [entry, was_added] = contexts().by_handle.try_emplace(handle, handle, call.arguments[0]);
        current = &entry->second;
        current->is_current = true;
        is_new = was_added;
    }
    if (is_new) {
        const bool is_egl = call.event == Event::egl_make_current;
        const auto get_proc_address = find_function<gpum_gl_get_proc_address>(
            call.function, is_egl ? "eglGetProcAddress" : "glXGetProcAddressARB",
            is_egl ? "libEGL.so.1" : "libGLX.so.0");
        guest::Process* const process = guest::Process::get(GPUM_GRAPHICS_OPENGL, settle_current);
        if (process != nullptr && get_proc_address != nullptr)
            current->context = std::make_unique<Context>(*process, get_proc_address, current_handle);
        if (is_egl) current->egl_make_current = reinterpret_cast<decltype(Known::egl_make_current)>(call.function);
    }
    if (current->context) current->context->acquire();
}

// Its last results can be read only while it is current.
void destroy_released(Known& known) {
    const bool is_borrowed = known.context->has_unread_frames() && current == nullptr &&
                             known.egl_make_current != nullptr &&
                             known.egl_make_current(known.display, 0, 0, known.handle) != 0;
    if (is_borrowed) current = &known;
    known.context->destroy(is_borrowed);
    if (is_borrowed) known.egl_make_current(known.display, 0, 0, 0);
}

template <class Matches> void destroy_contexts(Matches matches) {
    std::vector<std::map<uintptr_t, Known>::node_type> gone;
    {
        const std::scoped_lock lock(contexts().mutex);
        auto& by_handle = contexts().by_handle;
        for (auto entry = by_handle.begin(); entry != by_handle.end();) {
            Known& known = (entry++)->second;
            if (!matches(known)) continue;
            known.is_destroyed = true;
            if (!known.is_current || &known == current) gone.push_back(by_handle.extract(known.handle));
        }
    }
    for (auto& node : gone) {
        Known& known = node.mapped();
        if (known.context) &known == current ? known.context->destroy(true) : destroy_released(known);
        if (&known == current) current = nullptr;
    }
}

void release() {
    destroy_contexts([](const Known& known) { return &known == current && known.is_destroyed; });
    if (Context* const context = current_context()) context->release();
}

void follow_make_current(const Call& call, uintptr_t handle) {
    const bool is_same = current != nullptr && current->handle == handle;
    if (!call.has_returned) {
        if (!is_same) release();
        return;
    }
    if (call.result == 0) {
        // It failed, so the old one is still current.
        if (Context* const context = is_same ? nullptr : current_context()) context->acquire();
        return;
    }
    if (!is_same) {
        if (const std::scoped_lock lock(contexts().mutex); current != nullptr)
            std::exchange(current, nullptr)->is_current = false;
        if (handle != 0) acquire(call, handle);
    }
    Context* const context = current_context();
    if (context != nullptr && std::exchange(current->surface, call.arguments[1]) != call.arguments[1] &&
        is_window(call))
        context->note_window();
}

gpum_queries kind_of_query(uintptr_t target) {
    constexpr uintptr_t time_elapsed = 0x88BF;
    constexpr std::array<uintptr_t, 3> samples_passed{0x8914, 0x8C2F, 0x8D6A};
    constexpr uintptr_t geometry_invocations = 0x887F;
    constexpr uintptr_t first_statistic = 0x82EE;
    constexpr uintptr_t last_statistic = 0x82F7;
    if (target == time_elapsed) return GPUM_QUERIES_ELAPSED_TIME;
    if (std::ranges::contains(samples_passed, target)) return GPUM_QUERIES_OCCLUSION;
    const bool is_statistic = target == geometry_invocations || (target >= first_statistic && target <= last_statistic);
    return is_statistic ? gpum_queries{GPUM_QUERIES_STATISTICS} : 0;
}

// Its text ends with a zero byte if the length is below `shortest`.
std::string_view label_of(uintptr_t length, uintptr_t address, int32_t shortest) {
    const auto* const text = reinterpret_cast<const char*>(address);
    if (text == nullptr) return {};
    const auto given = static_cast<int32_t>(length);
    return {text, given < shortest ? std::strlen(text) : strnlen(text, static_cast<size_t>(given))};
}

// The program must not see the session's query as one of its own.
void hide_active_query(const Context& context, const Call& call) {
    constexpr uintptr_t current_query = 0x8865;
    const size_t name = std::string_view(call.name) == "glGetQueryIndexediv" ? 2 : 1;
    auto* const result = reinterpret_cast<int32_t*>(call.arguments[name + 1]);
    const gpum_queries kind = kind_of_query(call.arguments[0]);
    if (call.arguments[name] == current_query && result != nullptr && kind != 0 && !context.has_own_query(kind))
        *result = 0;
}

void before(Context& context, const Call& call) {
    switch (call.event) {
    case Event::swap: return context.before_cue(Cue::present);
    case Event::flush: return context.before_cue(Cue::drawing_submit);
    case Event::wait: return context.before_cue(Cue::wait);
    case Event::draw:
    case Event::begin_primitives: return context.before_work(call.name);
    case Event::transfer: return context.before_work(nullptr);
    case Event::pop_group: return context.pop_label(Context::group);
    case Event::pop_marker: return context.pop_label(Context::marker);
    // Ending one that it never began is the program's mistake, and must stay one.
    case Event::begin_query:
    case Event::end_query: return context.set_own_query(kind_of_query(call.arguments[0]), call.arguments[0], true);
    case Event::begin_counters: return context.set_own_query(GPUM_QUERIES_COUNTERS, call.arguments[0], true);
    default: return;
    }
}

void after(Context& context, const Call& call) {
    constexpr uintptr_t read_framebuffer = 0x8CA8;
    constexpr uintptr_t source_third_party = 0x8249;
    constexpr uintptr_t source_application = 0x824A;
    const auto& arguments = call.arguments;
    switch (call.event) {
    case Event::swap:
    case Event::flush:
    case Event::wait: return context.after_cue();
    case Event::begin_primitives: return context.set_in_primitives(true);
    case Event::end_primitives: context.set_in_primitives(false); return context.after_work();
    case Event::draw: return context.after_work();
    case Event::new_list: return context.set_compiling(true);
    case Event::end_list: return context.set_compiling(false);
    case Event::bind_framebuffer:
        if (arguments[0] != read_framebuffer) context.bind_framebuffer(static_cast<uint32_t>(arguments[1]));
        return;
    case Event::push_group:
        if (arguments[0] == source_third_party || arguments[0] == source_application)
            context.push_label(Context::group, label_of(arguments[2], arguments[3], 0));
        return;
    case Event::push_marker: return context.push_label(Context::marker, label_of(arguments[0], arguments[1], 1));
    case Event::end_query: return context.set_own_query(kind_of_query(arguments[0]), arguments[0], false);
    case Event::end_counters: return context.set_own_query(GPUM_QUERIES_COUNTERS, arguments[0], false);
    case Event::get_query: return hide_active_query(context, call);
    default: return;
    }
}

void observe(const Call& call) {
    const auto& arguments = call.arguments;
    switch (call.event) {
    case Event::glx_make_current: return follow_make_current(call, arguments[2]);
    case Event::egl_make_current:
    case Event::glx_make_context_current: return follow_make_current(call, arguments[3]);
    case Event::release_thread: return follow_make_current(call, 0);
    case Event::destroy_context:
        if (call.has_returned) return;
        if (current == nullptr || current->handle != arguments[1])
            return destroy_contexts([&](const Known& known) { return known.handle == arguments[1]; });
        if (const std::scoped_lock lock(contexts().mutex); current != nullptr) current->is_destroyed = true;
        return settle_current();
    case Event::egl_terminate:
    case Event::close_display:
        if (call.has_returned) return;
        destroy_contexts([&](const Known& known) { return known.display == arguments[0]; });
        // An EGL context may need that connection too.
        if (Context* const context = current_context()) context->wait();
        return;
    default:
        if (Context* const context = current_context())
            call.has_returned ? after(*context, call) : before(*context, call);
    }
}

} // namespace

extern "C" [[gnu::visibility("default")]] bool gpumetrics_gl_observe(const Call& call) {
    observe(call);
    const Context* const context = current_context();
    return context != nullptr && context->wants_work();
}

} // namespace preload
