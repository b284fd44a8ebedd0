#include "doubles/gl_wrapper.hpp"

#include "support/catch.hpp"

namespace {

GlWrapper* current = nullptr;
std::set<GLuint> timestamps;

constexpr GLenum gpu_disjoint = 0x8FBB;

uint64_t wrapped(uint64_t time) {
    const auto bits = current->counter_bits.find(GL_TIMESTAMP);
    return (time + current->timestamp_offset) &
           (bits != current->counter_bits.end() && bits->second > 0 ? UINT64_MAX >> (64 - bits->second) : UINT64_MAX);
}

const GLubyte* get_string(GLenum name) {
    if (name == GL_VERSION && current->version != nullptr) return reinterpret_cast<const GLubyte*>(current->version);
    if (name == GL_RENDERER && current->renderer != nullptr) return reinterpret_cast<const GLubyte*>(current->renderer);
    return glGetString(name);
}

const GLubyte* get_string_i(GLenum name, GLuint index) {
    const GLubyte* const text = glGetStringi(name, index);
    return current->hidden_extensions.contains(reinterpret_cast<const char*>(text))
               ? reinterpret_cast<const GLubyte*>("hidden")
               : text;
}

void get_integer(GLenum name, GLint* out) {
    if (current->is_lost) return;
    glGetIntegerv(name, out);
    if (name == gpu_disjoint) *out = std::exchange(current->is_disjoint, false) ? 1 : 0;
}

void get_integer64(GLenum name, GLint64* out) {
    ++current->clock_reads;
    glGetInteger64v(name, out);
    *out = static_cast<GLint64>(wrapped(*out));
}

GLenum get_error() {
    ++current->error_reads;
    return glGetError();
}

void get_query(GLenum target, GLenum name, GLint* out) {
    glGetQueryiv(target, name, out);
    if (current->counter_bits.contains(target)) *out = current->counter_bits.at(target);
}

void gen_queries(GLsizei count, GLuint* out) {
    current->live_queries += std::max(count, 0);
    glGenQueries(count, out);
}

void delete_queries(GLsizei count, const GLuint* queries) {
    ++current->query_calls;
    current->live_queries -= count;
    for (GLsizei i = 0; i < count; ++i) timestamps.erase(queries[i]);
    glDeleteQueries(count, queries);
}

void query_counter(GLuint query, GLenum target) {
    ++current->query_calls;
    timestamps.insert(query);
    glQueryCounter(query, target);
}

void begin_query(GLenum target, GLuint query) {
    ++current->query_calls;
    glBeginQuery(target, query);
}

void get_query_object(GLuint query, GLenum name, GLuint* out) {
    ++current->query_calls;
    if (current->is_lost || current->is_stalled) {
        *out = current->is_lost ? GL_TRUE : GL_FALSE;
        return;
    }
    glGetQueryObjectuiv(query, name, out);
}

void get_query_object64(GLuint query, GLenum name, GLuint64* out) {
    ++current->query_calls;
    if (current->is_stalled) FAIL_CHECK("the library waited for a result");
    if (current->is_lost) return;
    glGetQueryObjectui64v(query, name, out);
    if (timestamps.contains(query)) {
        *out = wrapped(*out);
    } else if (current->elapsed_ns != 0) {
        *out = current->elapsed_ns;
    }
}

GLsync fence_sync(GLenum condition, GLbitfield flags) {
    ++current->live_fences;
    return glFenceSync(condition, flags);
}

void delete_sync(GLsync sync) {
    --current->live_fences;
    glDeleteSync(sync);
}

GLenum client_wait_sync(GLsync sync, GLbitfield flags, GLuint64 timeout) {
    if (timeout != 0) FAIL_CHECK("the library waited inside the driver");
    if (current->is_lost) return GL_ALREADY_SIGNALED;
    return current->is_stalled ? GL_TIMEOUT_EXPIRED : glClientWaitSync(sync, flags, timeout);
}

template <class Function> gpum_gl_function hook(Function* function) {
    return reinterpret_cast<gpum_gl_function>(function);
}

} // namespace

GlWrapper::GlWrapper() { current = this; }

GlWrapper::~GlWrapper() {
    current = nullptr;
    timestamps.clear();
}

gpum_gl_function GlWrapper::get_proc_address(const char* name) {
    static const std::map<std::string, gpum_gl_function> hooks{
        {"glBeginQuery", hook(begin_query)},
        {"glClientWaitSync", hook(client_wait_sync)},
        {"glDeleteQueries", hook(delete_queries)},
        {"glDeleteSync", hook(delete_sync)},
        {"glFenceSync", hook(fence_sync)},
        {"glGenQueries", hook(gen_queries)},
        {"glGetError", hook(get_error)},
        {"glGetInteger64v", hook(get_integer64)},
        {"glGetIntegerv", hook(get_integer)},
        {"glGetQueryObjectui64v", hook(get_query_object64)},
        {"glGetQueryObjectuiv", hook(get_query_object)},
        {"glGetQueryiv", hook(get_query)},
        {"glGetString", hook(get_string)},
        {"glGetStringi", hook(get_string_i)},
        {"glQueryCounter", hook(query_counter)},
    };
    // Mesa has one function behind each pair of names.
    std::string core = name;
    if (core.ends_with("EXT")) core.resize(core.size() - 3);
    const auto found = hooks.find(core);
    return found != hooks.end() ? found->second : eglGetProcAddress(name);
}
