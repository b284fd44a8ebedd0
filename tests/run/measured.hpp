#pragma once

#include "cli/run.hpp"
#include "support/events.hpp"
#include "support/rows.hpp"

inline constexpr const char* duration = "gpu.duration";
inline constexpr const char* vertices = "pipeline.input_vertices";
inline constexpr const char* samples = "pipeline.samples_passed";
inline const std::string counting = "-m gpu.duration,pipeline.input_vertices,pipeline.samples_passed ";

// A command line that goes through `gpumetrics run`, and its capture.
struct Measured {
    Measured(const std::string& options, const std::string& program, const std::string& environment = "");

    // One text for each row of a frame, in order of path: "frame/a=3" or "frame/a=partial".
    [[nodiscard]] std::vector<std::string> values(uint64_t frame, const std::string& column = vertices) const;

    Scratch scratch;
    Outcome outcome;
    Rows rows;
    bool is_cut_short = false;
};

// The same, but it fails the test unless the program prints and exits just as it does without gpumetrics.
struct Undisturbed : Measured {
    Undisturbed(const std::string& options, const std::string& program);
};

// Each takes a script's words, with spaces between.
std::string vulkan_subject(const std::string& script);
std::string gl_subject(const std::string& script);
std::string repeated(const std::string& words, int times);

using Values = std::vector<std::string>;
