#include "commands.hpp"

#include <nlohmann/json.hpp>

#include <iostream>

namespace cli {
namespace {

Json boundaries_of(gpum_boundary boundaries) {
    Json names = Json::array();
    for (uint32_t bit = GPUM_BOUNDARY_FRAME; bit <= GPUM_BOUNDARY_CALL; bit <<= 1U) {
        if ((boundaries & bit) != 0) names.push_back(gpum_boundary_string(static_cast<gpum_boundary>(bit)));
    }
    return names;
}

// One for each metric of each pass, and one for each metric that is rejected.
Json rows_of(const gpumetrics::Plan& plan) {
    const gpum_plan_info info = plan.info();
    Json rows = Json::array();
    for (uint32_t pass = 0; pass < info.pass_count; ++pass) {
        for (const gpum_pass_metric& metric : plan.pass(pass)) {
            rows.push_back({{"pass", pass},
                            {"metric", metric.name},
                            {"uri", or_null(metric.uri)},
                            {"boundaries", boundaries_of(metric.boundaries)},
                            {"is_input", metric.column == GPUM_NO_INDEX},
                            {"reason", nullptr}});
        }
    }
    for (uint32_t i = 0; i < info.column_count; ++i) {
        const gpum_column& column = gpumetrics::column_of(info, i);
        if (*column.unsupported_reason == '\0') continue;
        rows.push_back({{"pass", nullptr},
                        {"metric", column.name},
                        {"uri", or_null(column.uri)},
                        {"boundaries", boundaries_of(column.boundaries)},
                        {"is_input", false},
                        {"reason", column.unsupported_reason}});
    }
    return rows;
}

Json summary_of(const gpumetrics::Plan& plan, const Json& rows, gpum_pass_mode mode) {
    const gpum_plan_info info = plan.info();
    const Json empty_pass{{"metrics", Json::array()}, {"details", Json::array()}};
    Json passes(info.pass_count, empty_pass);
    Json rejected = Json::array();
    for (Json row : rows) {
        if (row.at("pass").is_null()) {
            rejected.push_back({{"metric", row.at("metric")}, {"reason", row.at("reason")}});
            continue;
        }
        Json& pass = passes.at(row.at("pass").get<size_t>());
        Json& names = pass.at("metrics");
        if (!row.at("is_input").get<bool>()) names.push_back(row.at("metric"));
        row.erase("pass");
        row.erase("reason");
        pass.at("details").push_back(std::move(row));
    }
    Json conflicts = Json::array();
    for (const gpum_conflict& conflict : plan.conflicts()) {
        conflicts.push_back({{"pass", conflict.pass},
                             {"metric", conflict.metric},
                             {"other", conflict.other},
                             {"reason", conflict.reason}});
    }
    return {{"mode", gpum_pass_mode_string(mode)},
            {"needs_rerecording", info.needs_rerecording != 0},
            {"passes", passes},
            {"conflicts", conflicts},
            {"rejected", rejected}};
}

void print_passes(const Json& summary) {
    const Json& passes = summary.at("passes");
    std::cout << passes.size() << (passes.size() == 1 ? " pass\n" : " passes\n");
    for (size_t index = 0; index < passes.size(); ++index) {
        std::vector<std::vector<std::string>> lines;
        for (const Json& row : passes[index].at("details")) {
            std::string notes = row.at("boundaries").size() < 4 ? "@" + text_of(row.at("boundaries")) + " " : "";
            if (row.at("is_input").get<bool>()) notes += "(an input of a formula)";
            lines.push_back({"", text_of(row.at("metric")),
                             row.at("uri") != row.at("metric") ? text_of(row.at("uri")) : "", notes});
        }
        std::cout << "\nPass " << index << '\n';
        for (const Json& conflict : summary.at("conflicts")) {
            if (conflict.at("pass") != index) continue;
            print_table({{"", "Why: " + text_of(conflict.at("metric")) + " cannot join " +
                                  text_of(conflict.at("other")) + " in pass 0. " + text_of(conflict.at("reason"))}});
        }
        print_table(lines);
    }
    if (summary.at("rejected").empty()) return;
    std::vector<std::vector<std::string>> lines;
    for (const Json& row : summary.at("rejected"))
        lines.push_back({"", text_of(row.at("metric")), text_of(row.at("reason"))});
    std::cout << "\nRejected\n";
    print_table(lines);
}

} // namespace

std::string selection_from(const std::vector<std::string>& parts) {
    std::string selection;
    for (const std::string& part : parts) selection += part + '\n';
    return selection;
}

void plan(const gpumetrics::Context& context, const CommonOptions& common, const PlanOptions& options) {
    const std::string selection = selection_from(options.metrics);
    const gpumetrics::Source source(context, {.graphics_api = options.api,
                                              .flags = GPUM_SOURCE_EXTRA_GROUPS,
                                              .device = chosen_device(context, common),
                                              .selection = selection.c_str(),
                                              .chip = or_none(common.chip)});
    gpumetrics::Plan made;
    try {
        made = gpumetrics::Plan(source, selection.c_str(), options.mode);
    } catch (const gpumetrics::Error& error) {
        if (error.code() == GPUM_ERROR_NOT_FOUND) mention_unavailable_sources(context, common);
        throw;
    }

    const Json rows = rows_of(made);
    switch (common.format) {
    case Format::json: return print_json(summary_of(made, rows, options.mode));
    case Format::table: return print_passes(summary_of(made, rows, options.mode));
    default: print_rows(rows, common.format, {}, {"pass", "metric", "uri", "boundaries", "is_input", "reason"});
    }
}

} // namespace cli
