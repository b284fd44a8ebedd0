// The built-in formulas. Their inputs have portable names, so they work with every graphics API.
#include "sources/derived/derived.hpp"

namespace gpum::derived {
namespace {

MetricSpec ratio(uint32_t id, const char* key, const char* name, const char* description, const char* formula,
                 gpum_direction direction) {
    return {.key = key,
            .name = name,
            .symbol = key,
            .description = description,
            .formula = formula,
            .id = id,
            .categories = GPUM_CATEGORY_GRAPHICS,
            .kind = GPUM_KIND_GENERIC,
            .storage = GPUM_STORAGE_F64,
            .aggregation = GPUM_AGGREGATION_MEAN,
            .direction = direction};
}

class DerivedAdapter final : public Adapter {
public:
    std::vector<GroupSpec> groups() override {
        GroupSpec group{.name = "Built-in formulas", .symbol = "formulas"};
        group.metrics = {
            ratio(0, "vertex_reuse", "Vertex reuse",
                  "Vertices read for each run of a vertex shader. 1 means no reuse; a good mesh nears 6.",
                  "pipeline.input_vertices / pipeline.vertex_invocations", GPUM_DIRECTION_HIGHER_IS_BETTER),
            ratio(1, "shading_per_sample", "Shading per sample",
                  "Runs of fragment shaders for each sample that passed. Above 1, shading is thrown away.",
                  "pipeline.fragment_invocations / pipeline.samples_passed", GPUM_DIRECTION_LOWER_IS_BETTER),
            ratio(2, "culled_primitives", "Primitives culled",
                  "The share of primitives that entered clipping and did not leave it. Some drivers cull back faces "
                  "there, and a primitive that is split hides one that is culled.",
                  "100 * max(0, 1 - pipeline.clipping_primitives / pipeline.clipping_invocations)",
                  GPUM_DIRECTION_LOWER_IS_BETTER)};
        group.metrics.back().unit = "percent";
        group.metrics.back().kind = GPUM_KIND_PERCENT;
        return {group};
    }

    std::vector<PrototypeSpec> prototypes() override {
        return {{ratio(3, "overdraw", "Overdraw",
                       "Samples that passed for each pixel of the target. With multisampling, give its samples.",
                       "pipeline.samples_passed / pixels", GPUM_DIRECTION_LOWER_IS_BETTER),
                 {{GPUM_OPTION_VENDOR, "pixels", GPUM_STORAGE_U64, {{1, uint64_t{1} << 40U, ""}}}}}};
    }

    void specialize(const Metric& prototype, Instance& instance) override {
        if (instance.options.empty()) {
            fail(GPUM_ERROR_INVALID_PARAMETER, "Overdraw needs the size of the target, as in '", prototype.uri,
                 "?pixels=2073600'.");
        }
        instance.metric.formula = concat("pipeline.samples_passed / ", instance.options.front().value);
    }
};

class DerivedProvider final : public Provider {
public:
    [[nodiscard]] ProviderInfo info() const override {
        return {.name = "derived",
                .description = "Overdraw, vertex reuse and other formulas over counts",
                .type = GPUM_SOURCE_DERIVED,
                .needs_gpu = false};
    }
    Probe probe(const Device* /*device*/) override { return {}; }
    std::unique_ptr<Adapter> open(const Target& /*target*/) override { return std::make_unique<DerivedAdapter>(); }
};

} // namespace

std::unique_ptr<Provider> make_provider() { return std::make_unique<DerivedProvider>(); }

} // namespace gpum::derived
