#include "commands.hpp"

#include <nlohmann/json.hpp>

#include <iostream>

namespace cli {
namespace {

using gpumetrics::Source;

const std::vector<std::string>& metric_fields() {
    static const std::vector<std::string> fields{
        "uri",       "portable_name", "name",      "symbol",  "source",      "group",
        "unit",      "categories",    "kind",      "storage", "aggregation", "reach",
        "direction", "description",   "prototype", "options", "formula",     "unsupported_reason"};
    return fields;
}

Json json_of(const gpum_option_info& option) {
    Json values = Json::array();
    std::string text;
    for (uint32_t i = 0; i < option.range_count; ++i) {
        const gpum_option_range& range = *GPUM_AT(gpum_option_range, option.ranges, option.range_stride, i);
        values.push_back({{"min", range.min}, {"max", range.max}, {"name", or_null(range.name)}});
        text += i == 0 ? "=" : "|";
        text += *range.name != '\0' ? range.name : std::to_string(range.min);
        if (range.max > range.min) text += ".." + std::to_string(range.max);
    }
    return {{"symbol", option.symbol},
            {"type", gpum_option_type_string(option.type)},
            {"storage", gpum_storage_string(option.storage)},
            {"values", values},
            {"text", option.symbol + text}};
}

Json json_of(const Source& source, uint32_t index, bool is_prototype) {
    const gpum_metric_info metric = is_prototype ? source.prototype(index) : source.metric(index);
    Json categories = Json::array();
    for (gpum_category bit = 1; bit <= metric.categories; bit <<= 1U) {
        if ((metric.categories & bit) != 0) categories.push_back(gpum_category_string(bit));
    }
    Json options = Json::array();
    if (is_prototype) {
        for (const gpum_option_info& option : source.options(index)) options.push_back(json_of(option));
    }
    return {{"uri", metric.uri},
            {"portable_name", or_null(metric.portable_name)},
            {"name", metric.name},
            {"symbol", metric.symbol},
            {"source", metric.source},
            {"group", is_prototype ? Json() : Json(source.group(metric.group).name)},
            {"unit", metric.unit},
            {"categories", categories},
            {"kind", gpum_kind_string(metric.kind)},
            {"storage", gpum_storage_string(metric.storage)},
            {"aggregation", gpum_aggregation_string(metric.aggregation)},
            {"reach", gpum_reach_string(metric.reach)},
            {"direction", gpum_direction_string(metric.direction)},
            {"description", metric.description},
            {"prototype", is_prototype},
            {"options", options},
            {"formula", or_null(metric.formula)},
            {"unsupported_reason", or_null(metric.unsupported_reason)}};
}

Source open_for(const gpumetrics::Context& context, const CommonOptions& common, const ListOptions& options) {
    gpum_source_desc desc{.flags = options.all ? uint32_t{GPUM_SOURCE_EXTRA_GROUPS} : 0,
                          .device = chosen_device(context, common),
                          .chip = or_none(common.chip)};
    for (const gpum_category category : options.categories) desc.categories |= category;
    if (!options.source.empty()) desc.name = options.source.c_str();
    if (!options.pattern.empty()) desc.selection = options.pattern.c_str();
    return Source(context, desc);
}

} // namespace

void list(const gpumetrics::Context& context, const CommonOptions& common, const ListOptions& options) {
    const Source source = open_for(context, common, options);
    const bool is_plain_text = !options.pattern.contains('*');
    const std::string pattern = is_plain_text ? "*" + options.pattern + "*" : options.pattern;
    const std::vector<uint32_t> metrics = source.match_metrics(pattern.c_str());
    const std::vector<uint32_t> prototypes = source.match_prototypes(pattern.c_str());
    if (source.info().type == GPUM_SOURCE_COMPOSITE && !options.pattern.contains(':')) {
        mention_unavailable_sources(context, common);
    }
    // Looking it up fails, with the library's suggestions.
    if (metrics.empty() && prototypes.empty() && !options.pattern.empty())
        std::ignore = source.find_metric(options.pattern.c_str());

    Json rows = Json::array();
    size_t unsupported = 0;
    for (const uint32_t index : options.prototypes ? prototypes : metrics) {
        Json row = json_of(source, index, options.prototypes);
        if (options.all || row.at("unsupported_reason").is_null()) {
            rows.push_back(std::move(row));
        } else {
            ++unsupported;
        }
    }
    std::vector<std::string> table_fields{"uri", "portable_name", "unit", "name"};
    if (options.prototypes) table_fields = {"uri", "unit", "options"};
    if (options.all) table_fields.emplace_back("unsupported_reason");
    if (!rows.empty() || common.format != Format::table) print_rows(rows, common.format, table_fields, metric_fields());

    if (common.format != Format::table) return;
    std::cout.flush();
    if (unsupported > 0) std::cerr << "Not shown, as unsupported here: " << unsupported << ". See --all.\n";
    if (!options.prototypes && !prototypes.empty())
        std::cerr << "Not shown, as prototypes: " << prototypes.size() << ". See --prototypes.\n";
}

void describe(const gpumetrics::Context& context, const CommonOptions& common, const std::string& name) {
    const Source source = open_for(context, common, {.pattern = name, .all = true});
    uint32_t index = GPUM_NO_INDEX;
    const bool is_prototype = gpum_source_find_prototype(source, name.c_str(), &index) == GPUM_SUCCESS;
    if (!is_prototype) {
        if (!name.contains(':')) mention_unavailable_sources(context, common);
        const gpumetrics::Selection selection(source, name.c_str());
        const gpum_selection_info info = selection.info();
        if (info.column_count > 1) {
            throw UsageError("'" + name + "' means " + std::to_string(info.column_count) +
                             " metrics. Describe one, or use `gpumetrics list`.");
        }
        index = gpumetrics::column_of(info, 0).metric;
        if (index == GPUM_NO_INDEX) throw UsageError("That is a formula. `gpumetrics plan` shows what it needs.");
    }

    const Json metric = json_of(source, index, is_prototype);
    if (common.format == Format::json) return print_json(metric);
    if (common.format != Format::table) return print_rows(Json::array({metric}), common.format, {}, metric_fields());
    std::vector<std::vector<std::string>> lines;
    for (const std::string& field : metric_fields()) {
        if (field == "options") {
            for (const Json& option : metric.at(field)) lines.push_back({"option", text_of(option)});
        } else if (std::string text = text_of(metric.at(field)); !text.empty()) {
            lines.push_back({field, std::move(text)});
        }
    }
    print_table(lines);
}

} // namespace cli
