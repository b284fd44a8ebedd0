#pragma once

#include "output.hpp"

#include <gpumetrics/gpumetrics.hpp>

#include <optional>

namespace cli {

// What the user typed cannot be done.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct CommonOptions {
    Format format = Format::table;
    std::optional<uint32_t> device;
};

struct ListOptions {
    std::string pattern;
    std::string source;
    std::vector<gpum_category> categories;
    bool prototypes = false;
    bool all = false;
};

struct PlanOptions {
    std::vector<std::string> metrics;
    gpum_pass_mode mode = GPUM_PASSES_ROTATE;
    gpum_graphics_api api = GPUM_GRAPHICS_NONE;
};

// The metric that the user wants may belong to a source that did not start.
void mention_unavailable_sources(const gpumetrics::Context& context, const CommonOptions& common);
gpum_device_id chosen_device(const gpumetrics::Context& context, const CommonOptions& common);

void doctor(const gpumetrics::Context& context, const CommonOptions& common);
void list(const gpumetrics::Context& context, const CommonOptions& common, const ListOptions& options);
void describe(const gpumetrics::Context& context, const CommonOptions& common, const std::string& name);
void plan(const gpumetrics::Context& context, const CommonOptions& common, const PlanOptions& options);

} // namespace cli
