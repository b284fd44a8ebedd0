// What the preload library tells the observer, which it loads once a context is current.
#pragma once

#include <array>
#include <cstdint>

namespace preload {

enum class Event : uint8_t {
    none, // What the driver looks up meanwhile is its own business, and is not hooked.
    get_proc_address,
    egl_make_current,
    glx_make_current,
    glx_make_context_current,
    release_thread,
    destroy_context,
    egl_terminate,
    close_display,
    swap,
    flush,
    wait,
    draw,
    begin_primitives,
    end_primitives,
    transfer,
    new_list,
    end_list,
    bind_framebuffer,
    push_group,
    pop_group,
    push_marker,
    pop_marker,
    begin_query,
    end_query,
    begin_counters,
    end_counters,
    get_query,
};

constexpr bool is_work(Event event) { return event >= Event::draw && event <= Event::transfer; }

struct Call {
    Event event;
    const char* name;
    void* function; // The driver's.
    bool has_returned = false;
    uintptr_t result = 0;
    std::array<uintptr_t, 4> arguments{}; // The first ones.
};

// Called before and after each hooked call. Gives whether to go on telling it of this thread's work.
using Observer = bool (*)(const Call& call);

inline constexpr const char* observer_file = "libgpumetrics_gl_observer.so";
inline constexpr const char* observer_symbol = "gpumetrics_gl_observe";

} // namespace preload
