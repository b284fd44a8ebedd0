#include "run/measured.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

namespace {

std::string quoted_words(const std::string& script) {
    std::istringstream words(script);
    std::string all;
    for (std::string word; words >> word;) all += " '" + word + "'";
    return all;
}

} // namespace

Measured::Measured(const std::string& options, const std::string& program, const std::string& environment)
    : outcome(run("run -o '" + scratch.path("a.gpum") + "' " + options + " -- " + program, environment)) {
    if (!std::filesystem::exists(scratch.path("a.gpum"))) return;
    const gpumetrics::Context context;
    const gpumetrics::File file(context, scratch.path("a.gpum").c_str());
    REQUIRE(rows.take_from(file) == GPUM_END);
    is_cut_short = file.info().is_cut_short != 0;
}

std::vector<std::string> Measured::values(uint64_t frame, const std::string& column) const {
    std::vector<Row> found;
    std::ranges::copy_if(rows.all, std::back_inserter(found), [&](const Row& row) { return row.frame == frame; });
    std::ranges::stable_sort(found, {}, &Row::path);
    std::vector<std::string> texts;
    for (const Row& row : found) {
        const bool is_valid = row.status(column) == "valid";
        texts.push_back(row.path + "=" +
                        (is_valid && column != duration ? std::to_string(row.value(column)) : row.status(column)));
    }
    return texts;
}

Undisturbed::Undisturbed(const std::string& options, const std::string& program) : Measured(options, program) {
    const Outcome plain = run_shell(program);
    INFO(outcome.err);
    CHECK(outcome.out == plain.out);
    CHECK(outcome.status == plain.status);
    CHECK(contains(plain.out, "picture"));
    CHECK(!is_cut_short);
}

std::string vulkan_subject(const std::string& script) { return "'" GPUM_VULKAN_SUBJECT "'" + quoted_words(script); }
std::string gl_subject(const std::string& script) { return "'" GPUM_GL_SUBJECT "'" + quoted_words(script); }

std::string repeated(const std::string& words, int times) {
    std::string all;
    for (int i = 0; i < times; ++i) all += " " + words + " ";
    return all;
}
