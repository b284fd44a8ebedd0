#include "sources/opengl/driver.hpp"

#include <algorithm>
#include <array>

namespace gpum::opengl {

Driver::Driver(gpum_gl_get_proc_address get_proc_address, void* (*get_current_context)())
    : get_proc_address_(get_proc_address), get_current_context_(get_current_context) {
    find_context();
    load(gl.get_string, "glGetString");
    load(gl.get_integer, "glGetIntegerv");
    load(gl.get_error, "glGetError");
    load(gl.flush, "glFlush");
    read_version();
    load_queries();
    if (is_desktop(32) || has("GL_ARB_sync") || (is_es && version_number_ >= 30)) {
        load(gl.fence_sync, "glFenceSync");
        load(gl.client_wait_sync, "glClientWaitSync");
        load(gl.delete_sync, "glDeleteSync");
        load(gl.get_integer64, "glGetInteger64v");
    }
    has_query_buffer = is_desktop(44) || has("GL_ARB_query_buffer_object") || has("GL_AMD_query_buffer_object");
    if (has_query_buffer) load(gl.bind_buffer, "glBindBuffer");
    if (is_desktop(43) || has("GL_KHR_debug")) {
        load(gl.is_enabled, "glIsEnabled");
        load(gl.enable, "glEnable");
        load(gl.disable, "glDisable");
        load(gl.push_debug_group, concat("glPushDebugGroup", is_es ? "KHR" : ""));
        load(gl.pop_debug_group, concat("glPopDebugGroup", is_es ? "KHR" : ""));
    }
    is_mesa_intel = vendor.starts_with("Intel") && version.contains("Mesa");
    needs_flush_to_time = renderer.contains("llvmpipe");
}

gpum_device_id Driver::device_id() const {
    gpum_device_id id{};
    if (!has("GL_EXT_memory_object")) return id;
    void (*get_bytes)(Enum, uint32_t, uint8_t*) = nullptr;
    load(get_bytes, "glGetUnsignedBytei_vEXT");
    get_bytes(gl::device_uuid, 0, id.uuid);
    return id;
}

void Driver::find_context() {
    constexpr std::array<std::pair<const char*, const char*>, 3> window_systems{
        {{"libEGL.so.1", "eglGetCurrentContext"},
         {"libGLX.so.0", "glXGetCurrentContext"},
         {"libGL.so.1", "glXGetCurrentContext"}}};
    const bool is_given = get_current_context_ != nullptr;
    if (is_given) context_ = get_current_context_();
    for (const auto& [library, function] : window_systems) {
        if (is_given || context_ != nullptr) break;
        window_system_ = std::make_unique<platform::DynamicLibrary>(library, platform::DynamicLibrary::Load::never);
        get_current_context_ = window_system_->find<void* (*)()>(function);
        context_ = get_current_context_ != nullptr ? get_current_context_() : nullptr;
    }
    if (context_ != nullptr) return;
    fail(GPUM_ERROR_INVALID_OPERATION, "No GL context is current on this thread. Make it current first.",
         is_given ? "" : " If it comes from neither EGL nor GLX, set `get_current_context`.");
}

void Driver::read_version() {
    version = to_valid_utf8(or_empty(gl.get_string(gl::version)));
    const size_t dot = version.find('.');
    if (dot == std::string::npos || dot == 0 || !is_digit(version[dot - 1]) || !is_digit(version[dot + 1])) {
        fail(GPUM_ERROR_INVALID_OPERATION, "The context gave ", in_quotes(version),
             " as its version. It is lost, or `get_proc_address` is another API's.");
    }
    version_number_ = static_cast<uint32_t>((10 * (version[dot - 1] - '0')) + (version[dot + 1] - '0'));
    is_es = version.starts_with("OpenGL ES");
    vendor = to_valid_utf8(or_empty(gl.get_string(gl::vendor)));
    renderer = to_valid_utf8(or_empty(gl.get_string(gl::renderer)));

    // A core profile refuses the single string, and older versions have nothing else.
    if (version_number_ < 30) {
        for (const std::string_view name : split(or_empty(gl.get_string(gl::extensions)), " "))
            extensions_.emplace(name);
        return;
    }
    load(gl.get_string_i, "glGetStringi");
    const int32_t count = integer(gl::num_extensions);
    for (int32_t i = 0; i < count; ++i)
        extensions_.emplace(or_empty(gl.get_string_i(gl::extensions, static_cast<uint32_t>(i))));
}

void Driver::load_queries() {
    has_disjoint_flag = is_es && has("GL_EXT_disjoint_timer_query");
    if (!is_desktop(15) && !has_disjoint_flag) return;
    const char* const suffix = is_es ? "EXT" : "";
    load(gl.gen_queries, concat("glGenQueries", suffix));
    load(gl.delete_queries, concat("glDeleteQueries", suffix));
    load(gl.begin_query, concat("glBeginQuery", suffix));
    load(gl.end_query, concat("glEndQuery", suffix));
    load(gl.get_query, concat("glGetQueryiv", suffix));
    load(gl.get_query_object, concat("glGetQueryObjectuiv", suffix));

    const bool has_timestamps = is_desktop(33) || has("GL_ARB_timer_query") || has_disjoint_flag;
    has_timers = has_timestamps || has("GL_EXT_timer_query");
    if (has_timestamps) load(gl.query_counter, concat("glQueryCounter", suffix));
    if (has_timers) load(gl.get_query_object64, concat("glGetQueryObjectui64v", has_timestamps ? suffix : "EXT"));
}

int32_t Driver::integer(Enum name) const {
    int32_t value = 0;
    gl.get_integer(name, &value);
    return value;
}

uint32_t Driver::counter_bits(Enum target) const {
    int32_t bits = 0;
    gl.get_query(target, gl::query_counter_bits, &bits);
    return static_cast<uint32_t>(std::clamp(bits, 0, 64));
}

// The first error, after clearing them all: an implementation may keep several flags.
Enum ErrorTrap::take() const {
    constexpr int most_flags = 8;
    const Enum first = driver_.gl.get_error();
    for (int i = 0; first != gl::no_error && i < most_flags && driver_.gl.get_error() != gl::no_error;) ++i;
    return first;
}

void ErrorTrap::draw_to_incomplete_framebuffer() const {
    void (*generate)(int32_t, Object*) = nullptr;
    void (*bind)(Enum, Object) = nullptr;
    void (*clear)(uint32_t) = nullptr;
    void (*destroy)(int32_t, const Object*) = nullptr;
    driver_.load(generate, "glGenFramebuffers");
    driver_.load(bind, "glBindFramebuffer");
    driver_.load(clear, "glClear");
    driver_.load(destroy, "glDeleteFramebuffers");
    const auto bound = static_cast<Object>(driver_.integer(gl::draw_framebuffer_binding));
    Object empty = 0;
    generate(1, &empty);
    bind(gl::draw_framebuffer, empty);
    clear(0);
    bind(gl::draw_framebuffer, bound);
    destroy(1, &empty);
}

// GL has no call that sets an error, so each is raised by a mistake that has no other effect.
void ErrorTrap::raise_pending() const {
    const Functions& functions = driver_.gl;
    const int32_t depth = functions.pop_debug_group != nullptr ? driver_.integer(gl::debug_group_stack_depth) : 0;
    uint32_t unused = 0;
    if (pending_ == gl::invalid_framebuffer_operation) {
        draw_to_incomplete_framebuffer();
    } else if (pending_ == gl::stack_underflow && depth == 1) {
        functions.pop_debug_group();
    } else if (pending_ == gl::stack_overflow && depth > 0) {
        const int32_t room = driver_.integer(gl::max_debug_group_stack_depth) - depth;
        for (int32_t i = 0; i <= room; ++i) functions.push_debug_group(gl::debug_source_third_party, 0, 0, "");
        for (int32_t i = 0; i < room; ++i) functions.pop_debug_group();
    } else if (pending_ == gl::invalid_enum || functions.gen_queries == nullptr) {
        functions.get_string(0);
    } else if (pending_ == gl::invalid_value) {
        functions.gen_queries(-1, &unused);
    } else {
        functions.get_query_object(0, gl::query_result_available, &unused);
    }
}

ErrorTrap::~ErrorTrap() {
    static_cast<void>(take());
    if (pending_ == gl::no_error || pending_ == gl::context_lost) return;
    const Functions& functions = driver_.gl;
    // A debug callback has heard of this error already.
    const bool is_reporting = functions.is_enabled != nullptr && functions.is_enabled(gl::debug_output) != 0;
    if (is_reporting) functions.disable(gl::debug_output);
    try {
        raise_pending();
    } catch (...) {
        functions.get_string(0);
    }
    if (is_reporting) functions.enable(gl::debug_output);
}

} // namespace gpum::opengl
