#include "doubles/null_gl.hpp"
#include "scopes.hpp"

#include <gpumetrics/opengl.hpp>

#include <GL/glcorearb.h>

namespace {

// As a loader such as glad gives them to Tracy.
// NOLINTBEGIN(readability-identifier-naming)
const auto glGenQueries = null_gl::function<PFNGLGENQUERIESPROC>("glGenQueries");
const auto glGetInteger64v = null_gl::function<PFNGLGETINTEGER64VPROC>("glGetInteger64v");
const auto glGetQueryiv = null_gl::function<PFNGLGETQUERYIVPROC>("glGetQueryiv");
const auto glGetQueryObjectiv = null_gl::function<PFNGLGETQUERYOBJECTIVPROC>("glGetQueryObjectiv");
const auto glGetQueryObjectui64v = null_gl::function<PFNGLGETQUERYOBJECTUI64VPROC>("glGetQueryObjectui64v");
const auto glQueryCounter = null_gl::function<PFNGLQUERYCOUNTERPROC>("glQueryCounter");
// NOLINTEND(readability-identifier-naming)

} // namespace

#include <tracy/TracyOpenGL.hpp>

namespace {

class Floor final : public Contender {
public:
    explicit Floor(const Workload& workload) : workload_(workload) {}

    void record(size_t /*thread*/) override {
        GLuint query = 0;
        workload_.replay([&](uint32_t, size_t) { glQueryCounter(++query, GL_TIMESTAMP); },
                         [&](size_t) {
                             glQueryCounter(++query, GL_TIMESTAMP);
                             asm volatile("");
                         });
    }

    size_t collect(size_t /*threads*/) override {
        size_t timed = 0;
        for (GLuint query = 1; query < 2 * workload_.scopes; query += 2) {
            GLuint64 begin = 0;
            GLuint64 end = 0;
            glGetQueryObjectui64v(query, GL_QUERY_RESULT, &begin);
            glGetQueryObjectui64v(query + 1, GL_QUERY_RESULT, &end);
            timed += size_t{end > begin};
        }
        return timed;
    }

private:
    const Workload& workload_;
};

class Gpumetrics final : public Contender {
public:
    Gpumetrics(const Workload& workload, Interface interface)
        : session_(context_, null_gl::session_desc(Scopes::selection_for(interface))),
          scopes_(workload, interface, context_) {}

    void record(size_t /*thread*/) override { scopes_.record(session_.recorder()); }

    size_t collect(size_t /*threads*/) override {
        session_.end_frame(frame_++);
        return scopes_.read(reader_);
    }

private:
    gpumetrics::Context context_;
    gpumetrics::opengl::Session session_;
    gpumetrics::Reader reader_{session_};
    Scopes scopes_;
    uint64_t frame_ = 0;
};

// Tracy's cheapest form: a static source location for each site.
class Tracy final : public Contender {
public:
    explicit Tracy(const Workload& workload)
        : workload_(workload), sites_(tracy_sites<tracy::SourceLocationData>(workload)) {}

    void record(size_t /*thread*/) override {
        tracy::GetGpuCtx().ptr = &context_;
        std::array<std::optional<tracy::GpuCtxScope>, Workload::max_depth> scopes;
        workload_.replay([&](uint32_t site, size_t depth) { scopes[depth].emplace(&sites_[site], true); },
                         [&](size_t depth) { scopes[depth].reset(); });
    }

    // Its results go to its queue, where they cannot be counted.
    size_t collect(size_t /*threads*/) override {
        context_.Collect();
        return workload_.scopes;
    }

private:
    const Workload& workload_;
    std::vector<tracy::SourceLocationData> sites_;
    tracy::GpuCtx context_;
};

} // namespace

std::unique_ptr<Contender> make_gl_floor(const Workload& workload) { return std::make_unique<Floor>(workload); }

std::unique_ptr<Contender> make_gl_gpumetrics(const Workload& workload, Interface interface) {
    return std::make_unique<Gpumetrics>(workload, interface);
}

std::unique_ptr<Contender> make_gl_tracy(const Workload& workload) { return std::make_unique<Tracy>(workload); }
