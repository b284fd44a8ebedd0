#include "doubles/null_gl.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <numeric>
#include <string_view>

namespace null_gl {
namespace {

constexpr uint32_t num_extensions = 0x821D;
constexpr uint32_t already_signaled = 0x911A;

constinit uint32_t last_query = 0;
constinit uint64_t next_time = 0;

int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void nothing() {}
uint32_t no_error() { return 0; }
const char* get_string(uint32_t /*name*/) { return "3.3 null"; }
void get_integer(uint32_t name, int32_t* out) { *out = name == num_extensions ? 0 : 1; }
void get_integer64(uint32_t /*name*/, int64_t* out) { *out = now_ns(); }
void get_query(uint32_t /*target*/, uint32_t /*name*/, int32_t* out) { *out = 64; }
void get_query_object(uint32_t /*query*/, uint32_t /*name*/, uint32_t* out) { *out = 1; }
void get_query_object64(uint32_t /*query*/, uint32_t /*name*/, uint64_t* out) { *out = next_time++; }
uint32_t client_wait_sync(void* /*sync*/, uint32_t /*flags*/, uint64_t /*timeout*/) { return already_signaled; }

void gen_queries(int32_t count, uint32_t* out) {
    std::iota(out, out + count, last_query + 1);
    last_query += static_cast<uint32_t>(count);
}

void* fence_sync(uint32_t /*condition*/, uint32_t /*flags*/) {
    next_time = std::max(next_time, static_cast<uint64_t>(now_ns()));
    return &next_time;
}

template <class Function> std::pair<std::string_view, gpum_gl_function> entry(const char* name, Function* function) {
    return {name, reinterpret_cast<gpum_gl_function>(function)};
}

} // namespace

void* get_current_context() { return &last_query; }

gpum_gl_function get_proc_address(const char* name) {
    static const std::array entries{entry("glClientWaitSync", client_wait_sync),
                                    entry("glFenceSync", fence_sync),
                                    entry("glGenQueries", gen_queries),
                                    entry("glGetError", no_error),
                                    entry("glGetInteger64v", get_integer64),
                                    entry("glGetIntegerv", get_integer),
                                    entry("glGetQueryObjectiv", get_query_object),
                                    entry("glGetQueryObjectui64v", get_query_object64),
                                    entry("glGetQueryObjectuiv", get_query_object),
                                    entry("glGetQueryiv", get_query),
                                    entry("glGetString", get_string)};
    const auto* const found = std::ranges::find_if(entries, [name](const auto& known) { return known.first == name; });
    return found != entries.end() ? found->second : nothing;
}

} // namespace null_gl
