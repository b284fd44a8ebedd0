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
    std::optional<std::string> chip;
    std::optional<std::string> procfs;
    std::optional<std::string> sysfs;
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

struct SamplingOptions {
    std::vector<std::string> metrics;
    uint64_t period_ns = 0;
    uint32_t pid = 0;
    bool all_devices = false;
};

struct SampleOptions {
    uint64_t count = 0; // 0 is no limit.
    std::optional<std::string> capture;
    gpum_codec codec = GPUM_CODEC_FAST;
    bool prints = true;
};

struct ExportOptions {
    std::string capture;
    std::optional<gpum_export_format> format;
    std::optional<std::string> output;
};

struct RunOptions {
    std::vector<std::string> command;
    std::vector<std::string> metrics;
    std::string output;
    uint32_t per = GPUM_BOUNDARY_REGION;
    uint64_t warmup = 0;
    uint64_t frames = 0; // 0 is no limit.
    uint64_t period_ns = 0;
    std::string frame_end = "auto";
};

struct ReportOptions {
    std::string capture;
    Format format = Format::table;
    std::optional<std::string> html;
};

enum class CompareFormat : uint8_t { table, markdown, json, junit };

struct CompareOptions {
    std::string base;
    std::string candidate;
    double relative = 0.1;
    double absolute_ns = 50'000;
    CompareFormat format = CompareFormat::table;
};

inline const char* or_none(const std::optional<std::string>& text) { return text ? text->c_str() : nullptr; }
std::string selection_from(const std::vector<std::string>& parts);
// Its PCI address, or else its UUID.
std::string identity_of(const gpum_device_id& id);

// The metric that the user wants may belong to a source that did not start.
void mention_unavailable_sources(const gpumetrics::Context& context, const CommonOptions& common,
                                 gpum_source_type type = GPUM_SOURCE_ANY);
gpum_device_id chosen_device(const gpumetrics::Context& context, const CommonOptions& common);

void doctor(const gpumetrics::Context& context, const CommonOptions& common);
void list(const gpumetrics::Context& context, const CommonOptions& common, const ListOptions& options);
void describe(const gpumetrics::Context& context, const CommonOptions& common, const std::string& name);
void plan(const gpumetrics::Context& context, const CommonOptions& common, const PlanOptions& options);
// These two give whether every device lasted to the end.
bool sample(const gpumetrics::Context& context, const CommonOptions& common, const SamplingOptions& options,
            const SampleOptions& own);
bool serve(const gpumetrics::Context& context, const CommonOptions& common, const SamplingOptions& options,
           const std::string& address);
// Gives the exit status. `unknown` are the arguments before "--" that are not options.
int run_program(RunOptions options, const std::vector<std::string>& unknown);
// By the ending of its name.
std::optional<gpum_export_format> export_format_of(const std::string& path);
void export_capture(const gpumetrics::Context& context, const ExportOptions& options);
void report_capture(const gpumetrics::Context& context, const ReportOptions& options);
// Gives the exit status.
int compare_captures(const gpumetrics::Context& context, const CompareOptions& options);

} // namespace cli
