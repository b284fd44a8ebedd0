#include "sources/opengl/queries.hpp"

#include "core/catalog/portable.hpp"

namespace gpum::opengl {
namespace {

// A shader stage that a context may lack.
struct Stage {
    uint32_t core_since;
    const char* extension;
};

struct QueryKind {
    const char* metric;
    Enum target;
    const char* symbol;
    Stage stage{};
};

constexpr Stage geometry{32, "GL_ARB_geometry_shader4"};
constexpr Stage tessellation{40, "GL_ARB_tessellation_shader"};
constexpr Stage compute{43, "GL_ARB_compute_shader"};

constexpr auto kinds = std::to_array<QueryKind>({
    {gpu_duration, gl::time_elapsed, "GL_TIME_ELAPSED"},
    {"pipeline.input_vertices", gl::vertices_submitted, "GL_VERTICES_SUBMITTED"},
    {"pipeline.input_primitives", gl::primitives_submitted, "GL_PRIMITIVES_SUBMITTED"},
    {"pipeline.vertex_invocations", gl::vertex_shader_invocations, "GL_VERTEX_SHADER_INVOCATIONS"},
    {"pipeline.geometry_invocations", gl::geometry_shader_invocations, "GL_GEOMETRY_SHADER_INVOCATIONS", geometry},
    {"pipeline.geometry_primitives", gl::geometry_shader_primitives_emitted, "GL_GEOMETRY_SHADER_PRIMITIVES_EMITTED",
     geometry},
    {"pipeline.clipping_invocations", gl::clipping_input_primitives, "GL_CLIPPING_INPUT_PRIMITIVES"},
    {"pipeline.clipping_primitives", gl::clipping_output_primitives, "GL_CLIPPING_OUTPUT_PRIMITIVES"},
    {"pipeline.fragment_invocations", gl::fragment_shader_invocations, "GL_FRAGMENT_SHADER_INVOCATIONS"},
    {"pipeline.tessellation_patches", gl::tess_control_shader_patches, "GL_TESS_CONTROL_SHADER_PATCHES", tessellation},
    {"pipeline.tessellation_invocations", gl::tess_evaluation_shader_invocations,
     "GL_TESS_EVALUATION_SHADER_INVOCATIONS", tessellation},
    {"pipeline.compute_invocations", gl::compute_shader_invocations, "GL_COMPUTE_SHADER_INVOCATIONS", compute},
    {"pipeline.samples_passed", gl::samples_passed, "GL_SAMPLES_PASSED"},
});

gpum_queries kind_of(Enum target) {
    if (target == gl::time_elapsed) return GPUM_QUERIES_ELAPSED_TIME;
    return target == gl::samples_passed ? GPUM_QUERIES_OCCLUSION : GPUM_QUERIES_STATISTICS;
}

std::string why_missing(const QueryKind& target, const Driver& driver) {
    if (target.target == gl::time_elapsed) {
        if (!driver.has_timers)
            return concat("It needs ", driver.is_es ? "GL_EXT_disjoint_timer_query" : "GL_ARB_timer_query",
                          ", which this context lacks.");
        if (driver.renderer.starts_with("llvmpipe"))
            return "The driver has no timestamps, and llvmpipe's GL_TIME_ELAPSED misses most of the work.";
    } else if (!driver.is_desktop(15)) {
        return "OpenGL ES has no such count.";
    } else if (target.target != gl::samples_passed && !driver.is_desktop(46) &&
               !driver.has("GL_ARB_pipeline_statistics_query")) {
        return "It needs GL_ARB_pipeline_statistics_query, which this context lacks.";
    } else if (target.stage.extension != nullptr && !driver.is_desktop(target.stage.core_since) &&
               !driver.has(target.stage.extension)) {
        return "This context lacks that shader stage.";
    }
    return driver.counter_bits(target.target) == 0 ? "The driver's counter for it has no bits." : "";
}

std::string why_barred(const QueryKind& target, uint32_t flags) {
    const bool is_timer = target.target == gl::time_elapsed;
    const uint32_t count_flag = target.target == gl::samples_passed ? GPUM_GL_OWN_OCCLUSION : GPUM_GL_OWN_STATISTICS;
    if ((flags & (is_timer ? uint32_t{GPUM_GL_OWN_TIMERS} : count_flag)) != 0)
        return "The session's `flags` say that you use such queries yourself.";
    if (is_timer && (flags & GPUM_GL_COUNT) == 0)
        return "The driver has no timestamps. Set GPUM_GL_COUNT to use GL_TIME_ELAPSED instead.";
    return {};
}

class QueryAdapter final : public ScopeAdapter {
public:
    QueryAdapter(std::shared_ptr<const Driver> driver, uint32_t flags) : driver_(std::move(driver)), flags_(flags) {}

    std::vector<GroupSpec> groups() override {
        std::vector<MetricSpec> metrics;
        for (const QueryKind& target : kinds) {
            MetricSpec& metric = metrics.emplace_back(portable_metric(target.metric));
            metric.is_from_timestamps = metric.is_from_timestamps && timestamp_bits(*driver_) != 0;
            metric.symbol = metric.is_from_timestamps ? "GL_TIMESTAMP" : target.symbol;
            if (flags_ == switched_off) metric.unsupported_reason = "The source 'opengl' is switched off.";
            if (metric.is_from_timestamps || flags_ == switched_off) continue;
            metric.unsupported_reason = why_missing(target, *driver_);
            if (metric.unsupported_reason.empty()) metric.unsupported_reason = why_barred(target, flags_);
        }
        return portable_groups(std::move(metrics));
    }

    void add_queries(LaneBuilder& builder) override {
        // A lane for each kind, so that the application's own query of one leaves the others counting.
        for (const gpum_queries kind : {GPUM_QUERIES_ELAPSED_TIME, GPUM_QUERIES_STATISTICS, GPUM_QUERIES_OCCLUSION}) {
            std::vector<Plan::Entry> entries;
            std::vector<Enum> targets;
            for (const Plan::Entry& entry : builder.wanted) {
                if (kind_of(kinds[entry.metric->ordinal].target) != kind) continue;
                entries.push_back(entry);
                targets.push_back(kinds[entry.metric->ordinal].target);
            }
            const auto make = [&] { return std::make_shared<QueryPool>(driver_, targets, builder.max_blocks); };
            if (!targets.empty()) builder.add_lane(builder.pool(targets, make), entries);
        }
    }

private:
    std::shared_ptr<const Driver> driver_;
    uint32_t flags_;
};

} // namespace

uint32_t timestamp_bits(const Driver& driver) {
    return driver.gl.query_counter != nullptr ? driver.counter_bits(gl::timestamp) : 0;
}

std::unique_ptr<Adapter> make_query_adapter(std::shared_ptr<const Driver> driver, uint32_t flags) {
    return std::make_unique<QueryAdapter>(std::move(driver), flags);
}

QueryPool::QueryPool(std::shared_ptr<const Driver> driver, std::vector<Enum> targets, uint32_t max_blocks)
    : ArrayPool({.values_per_slot = static_cast<uint32_t>(targets.size()),
                 .blocks_per_page = 4,
                 .kind = kind_of(targets.front())},
                max_blocks, static_cast<uint32_t>(targets.size())),
      driver_(std::move(driver)), targets_(std::move(targets)),
      flushes_(driver_->needs_flush_to_time && targets_.front() == gl::time_elapsed) {}

// In another context these names would be someone else's queries.
QueryPool::~QueryPool() {
    if (!driver_->is_current()) return;
    for (const std::vector<Object>& page : pages())
        driver_->gl.delete_queries(static_cast<int32_t>(page.size()), page.data());
}

uint64_t QueryPool::create_page(uint32_t slots) {
    const uint64_t handle = ArrayPool::create_page(slots);
    std::vector<Object>& page = pages().back();
    driver_->gl.gen_queries(static_cast<int32_t>(page.size()), page.data());
    return page.back() != 0 ? handle : 0;
}

void QueryPool::begin(void* /*commands*/, Slot slot) {
    const Object* query = elements(slot);
    if (flushes_) driver_->gl.flush();
    for (const Enum target : targets_) driver_->gl.begin_query(target, *query++);
    if (flushes_) driver_->gl.flush();
}

void QueryPool::end(void* /*commands*/, Slot /*slot*/) {
    if (flushes_) driver_->gl.flush();
    for (const Enum target : targets_) driver_->gl.end_query(target);
    if (flushes_) driver_->gl.flush();
}

Readout QueryPool::read(Slot first, uint32_t count, uint64_t* words) {
    const Functions& functions = driver_->gl;
    const size_t width = targets_.size();
    const std::span<const Object> queries(elements(first), count * width);
    // Reading a result would wait for it. Queries of one target finish in order, so the last speaks for all.
    for (const Object last : queries.last(width)) {
        uint32_t is_available = 0;
        functions.get_query_object(last, gl::query_result_available, &is_available);
        if (is_available == 0) return Readout::pending;
    }
    const auto get_result = functions.get_query_object64;
    if (width == 1 && get_result != nullptr) {
        for (const Object query : queries) {
            get_result(query, gl::query_result, words);
            words[1] = 1;
            words += 2;
        }
        return Readout::complete;
    }
    for (auto query = queries.begin(); query != queries.end(); *words++ = 1) {
        for (const uint64_t* const end = words + width; words != end; ++words, ++query) {
            if (get_result != nullptr) {
                get_result(*query, gl::query_result, words);
                continue;
            }
            uint32_t narrow = 0;
            functions.get_query_object(*query, gl::query_result, &narrow);
            *words = narrow != UINT32_MAX ? narrow : GPUM_NO_VALUE;
        }
    }
    return Readout::complete;
}

} // namespace gpum::opengl
