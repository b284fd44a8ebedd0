#include "core/catalog/selection.hpp"

#include "core/base/error.hpp"
#include "core/catalog/options.hpp"

#include <algorithm>

namespace gpum {
namespace {

// One column to be. An instance's metric does not exist until the whole text has been checked.
struct Choice {
    std::string name;
    std::string uri; // Empty for a formula of the selection's own.
    std::string unit;
    std::string unsupported_reason;
    std::vector<uint32_t> namesakes;
    Formula formula;
    gpum_boundary boundaries = 0;
    bool is_exclusive = false;
};

class ChoiceList {
public:
    // Gives its position. One that is there already gains the boundaries.
    uint32_t add(Choice choice) {
        const auto [known, is_new] = positions_.try_emplace(choice.name, static_cast<uint32_t>(all.size()));
        if (is_new && all.size() == Selection::max_columns) {
            fail(GPUM_ERROR_INVALID_PARAMETER, "The selection comes to more than ", Selection::max_columns,
                 " metrics.");
        }
        if (is_new) {
            all.push_back(std::move(choice));
        } else {
            all[known->second].boundaries |= choice.boundaries;
        }
        return known->second;
    }

    std::vector<Choice> all;

private:
    std::unordered_map<std::string, uint32_t> positions_;
};

bool can_be_exclusive(const Metric& metric) {
    return !metric.formula.empty() || (metric.aggregation == GPUM_AGGREGATION_SUM && metric.reach == GPUM_REACH_SCOPE);
}

std::string column_name(std::string_view name, const SelectionTerm& term) {
    return concat(name, term.is_exclusive ? "@exclusive" : "");
}

class Resolver {
public:
    Resolver(IMetricsSource& source, const Selection::Veto& veto)
        : source_(source), catalog_(source.catalog()), veto_(veto) {}

    void add(const SelectionTerm& term) {
        if (term.is_formula()) {
            add_definition(term);
        } else if (term.is_pattern()) {
            add_pattern(term);
        } else {
            keep(look_up(term));
        }
    }

    void finish() {
        if (visible.all.empty()) {
            fail(GPUM_ERROR_NO_METRICS, "The selection matches nothing that this device supports. ", first_refusal_);
        }
        std::vector<std::string> uris;
        for (Instance& draft : drafts_) {
            uris.push_back(draft.metric.uri);
            if (!source_.find_instance(uris.back())) source_.instantiate(std::move(draft));
        }
        source_.prepare(uris, {});
    }

    ChoiceList visible;
    std::vector<std::string> warnings;
    ChoiceList inputs; // Those with no boundary belong to no formula that was kept.

private:
    void keep(Choice choice) {
        for (const uint32_t input : choice.formula.inputs()) inputs.all[input].boundaries |= choice.boundaries;
        visible.add(std::move(choice));
    }

    void add_pattern(const SelectionTerm& term) {
        std::vector<uint32_t> matches = catalog_.metrics().match(term.name);
        if (source_.info().type == GPUM_SOURCE_COMPOSITE && source_.children().size() > 1) {
            std::erase_if(matches, [&](uint32_t index) {
                return source_.supplier(index).is_simulated && lower(term.source()) != catalog_.metrics()[index].source;
            });
        }
        if (matches.empty() && !catalog_.prototypes().match(term.name).empty()) {
            fail(GPUM_ERROR_NOT_FOUND, "The pattern ", in_quotes(term.name),
                 " matches only prototypes. Name each by its URI.");
        }
        if (matches.empty()) catalog_.refuse_unknown("metric like", term.name);

        std::string refusal;
        bool has_kept = false;
        for (const uint32_t index : matches) {
            const Metric& metric = catalog_.metrics()[index];
            if (term.is_exclusive && !can_be_exclusive(metric)) continue;
            const bool supplies_portable_name = catalog_.metrics().find(metric.portable_name) == index;
            const bool is_by_portable_name =
                !metric.portable_name.empty() && matches_pattern(term.name, metric.portable_name);
            // Another source of the composite supplies what was asked for.
            if (is_by_portable_name && !supplies_portable_name && !matches_pattern(term.name, metric.uri)) continue;

            const std::string short_uri = metric.short_uri();
            const bool leaves_group_open =
                is_by_portable_name ? supplies_portable_name : !matches_pattern(term.name, metric.uri);
            SelectionTerm named = term;
            named.name = is_by_portable_name ? metric.portable_name : short_uri;
            Choice choice = leaves_group_open ? look_up(named) : choose(term, metric, false);
            if (choice.unsupported_reason.empty() && veto_ && metric.formula.empty())
                choice.unsupported_reason = veto_(metric, source_.supplier(index));
            if (choice.unsupported_reason.empty()) {
                keep(std::move(choice));
                has_kept = true;
            } else if (refusal.empty()) {
                refusal = choice.unsupported_reason;
            }
        }
        if (first_refusal_.empty()) first_refusal_ = refusal;
        if (!has_kept)
            warnings.push_back(concat(in_quotes(term.name), " matches nothing that is supported. ", refusal));
    }

    void add_definition(const SelectionTerm& term) {
        if (catalog_.metrics().find(term.name)) {
            fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(term.name), " is a metric. Give the formula another name.");
        }
        Formula formula = parse(term.definition, term.formula_start, term);
        if (!definitions_.try_emplace(lower(column_name(term.name, term)), formula).second) {
            fail(GPUM_ERROR_INVALID_PARAMETER, "The formula ", in_quotes(term.name), " is defined twice.");
        }
        keep({.name = column_name(term.name, term),
              .unit = to_valid_utf8(term.unit),
              .formula = std::move(formula),
              .boundaries = term.boundaries,
              .is_exclusive = term.is_exclusive});
    }

    Formula parse(std::string_view text, size_t start, const SelectionTerm& whole) {
        return Formula::parse(text, start, [&](std::string_view name) {
            if (const auto known = definitions_.find(lower(column_name(name, whole))); known != definitions_.end())
                return known->second;
            SelectionTerm reference = parse_reference(name);
            reference.boundaries = 0;
            reference.is_exclusive = whole.is_exclusive;
            Choice input = look_up(reference);
            if (!input.formula.is_empty()) return input.formula;
            return Formula::input(inputs.add(std::move(input)));
        });
    }

    Choice look_up(const SelectionTerm& term) {
        const std::optional<uint32_t> index = catalog_.metrics().find(term.name);
        if (!index || !term.options.empty()) return choose_instance(term);

        const Metric& metric = catalog_.metrics()[*index];
        const bool is_portable = term.source().empty();
        Choice choice = choose(term, metric, is_portable);
        for (const uint32_t other : catalog_.metrics().namesakes(is_portable ? metric.short_uri() : term.name)) {
            const auto traits = [](const Metric& m) {
                return std::tie(m.storage, m.aggregation, m.unit, m.unsupported_reason);
            };
            if (traits(catalog_.metrics()[other]) == traits(metric)) choice.namesakes.push_back(other);
        }
        if (choice.namesakes.size() > 1 && !is_portable) choice.name = column_name(metric.short_uri(), term);
        return choice;
    }

    Choice choose_by_suffix(const SelectionTerm& term) {
        for (size_t dot = term.name.find('.'); dot != std::string_view::npos; dot = term.name.find('.', dot + 1)) {
            const std::optional<uint32_t> index = catalog_.prototypes().find(term.name.substr(0, dot));
            if (!index || catalog_.prototype(*index).suffixes.empty()) continue;
            const Metric& prototype = catalog_.prototype(*index);
            const auto suffix = std::ranges::find(prototype.suffixes, lower(term.name.substr(dot)), &Suffix::text);
            if (suffix == prototype.suffixes.end()) {
                fail(GPUM_ERROR_NOT_FOUND, in_quotes(prototype.uri), " has no form ", in_quotes(term.name.substr(dot)),
                     ". `gpumetrics describe` shows its options.");
            }
            drafts_.push_back(source_.draft(*index, parse_options(prototype, suffix->options)));
            Choice choice = choose(term, drafts_.back().metric, false);
            choice.name = column_name(prototype.uri + suffix->text, term);
            return choice;
        }
        catalog_.refuse_unknown("metric", term.name);
    }

    Choice choose_instance(const SelectionTerm& term) {
        if (term.options.empty() && !catalog_.prototypes().find(term.name)) return choose_by_suffix(term);
        const uint32_t prototype = catalog_.find_prototype(term.name);
        drafts_.push_back(source_.draft(prototype, parse_options(catalog_.prototype(prototype), term.options)));
        return choose(term, drafts_.back().metric, false);
    }

    Choice choose(const SelectionTerm& term, const Metric& metric, bool by_portable_name) {
        if (term.is_exclusive && !can_be_exclusive(metric)) {
            fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(metric.uri),
                 " does not add up over scopes, so it has no exclusive value.");
        }
        Choice choice{.name = column_name(by_portable_name ? metric.portable_name : metric.uri, term),
                      .uri = metric.uri,
                      .unsupported_reason = metric.unsupported_reason,
                      .boundaries = term.boundaries,
                      .is_exclusive = term.is_exclusive};
        if (!metric.formula.empty()) expand(metric, term, choice);
        return choice;
    }

    // A built-in formula is unsupported where its inputs are, or are not there at all.
    void expand(const Metric& metric, const SelectionTerm& term, Choice& choice) {
        try {
            choice.formula = parse(metric.formula, 0, term);
        } catch (const Error& error) {
            if (error.code() != GPUM_ERROR_NOT_FOUND) throw;
            choice.unsupported_reason = concat("No source here has the inputs of ", in_quotes(metric.formula), ".");
        }
        for (const uint32_t input : choice.formula.inputs()) {
            if (choice.unsupported_reason.empty()) choice.unsupported_reason = inputs.all[input].unsupported_reason;
        }
    }

    IMetricsSource& source_;
    const Catalog& catalog_;
    const Selection::Veto& veto_;
    std::unordered_map<std::string, Formula> definitions_;
    std::deque<Instance> drafts_;
    std::string first_refusal_;
};

} // namespace

Selection::Selection(std::shared_ptr<IMetricsSource> source, std::string_view text, const Veto& veto)
    : source_(std::move(source)) {
    Resolver resolver(*source_, veto);
    for (const SelectionTerm& term : parse_selection(text)) resolver.add(term);
    resolver.finish();
    warnings_ = std::move(resolver.warnings);

    std::vector<Choice>& choices = resolver.visible.all;
    visible_count_ = choices.size();
    std::vector<uint32_t> input_columns;
    for (Choice& input : resolver.inputs.all) {
        input_columns.push_back(static_cast<uint32_t>(choices.size()));
        if (input.boundaries != 0) choices.push_back(std::move(input));
    }

    const Catalog& catalog = source_->catalog();
    for (Choice& choice : choices) {
        const uint32_t index = choice.uri.empty() ? GPUM_NO_INDEX : catalog.find_metric(choice.uri);
        if (choice.uri.empty()) {
            const MetricSpec spec{.unit = choice.unit,
                                  .kind = GPUM_KIND_GENERIC,
                                  .storage = GPUM_STORAGE_F64,
                                  .aggregation = GPUM_AGGREGATION_MEAN};
            defined_.push_back({spec});
        }
        const Metric& metric = choice.uri.empty() ? defined_.back() : catalog.metrics()[index];
        const bool has_namesakes = choice.namesakes.size() > 1;
        Recipe& recipe = recipes_.emplace_back(Recipe{&metric, std::move(choice.namesakes), std::move(choice.formula)});
        recipe.formula.renumber_inputs(input_columns);
        if (!recipe.formula.is_empty()) {
            derived_.push_back(static_cast<uint32_t>(columns_.size()));
        } else if (!has_namesakes) {
            recipe.candidates = {index};
        }
        columns_.push_back({.name = keep(std::move(choice.name)),
                            .uri = has_namesakes ? keep(metric.short_uri()) : metric.uri.c_str(),
                            .unit = metric.unit.c_str(),
                            .unsupported_reason = keep(std::move(choice.unsupported_reason)),
                            .metric = index,
                            .storage = metric.storage,
                            .aggregation = metric.aggregation,
                            .boundaries = static_cast<gpum_boundary>(choice.boundaries & metric.boundaries),
                            .is_exclusive = static_cast<uint8_t>(choice.is_exclusive),
                            .description = metric.description.c_str(),
                            .kind = metric.kind,
                            .direction = metric.direction});
        if (columns_.back().boundaries == 0)
            reject(columns_.size() - 1, "The driver measures it only for whole command buffers. Select it @frame.");
    }
    for (size_t column = 0; veto && column < columns_.size(); ++column) {
        const Recipe& recipe = recipes_[column];
        if (!recipe.candidates.empty())
            reject(column, veto(*recipe.metric, source_->supplier(recipe.candidates.front())));
    }
    identify_columns();
    for (const uint32_t column : derived_) reject_for_inputs(column);
}

Selection::Selection(std::span<const gpum_column> columns, size_t visible_count, std::vector<Formula> formulas)
    : columns_(columns.begin(), columns.end()), visible_count_(visible_count) {
    for (uint32_t index = 0; index < columns_.size(); ++index) {
        gpum_column& column = columns_[index];
        for (const char** text :
             {&column.name, &column.uri, &column.unit, &column.unsupported_reason, &column.description})
            *text = keep(*text);
        if (!formulas[index].is_empty()) derived_.push_back(index);
        recipes_.push_back({.formula = std::move(formulas[index])});
    }
    identify_columns();
}

void Selection::identify_columns() {
    for (size_t column = 0; column < visible_count_; ++column) {
        recipes_[column].identity =
            concat(columns_[column].name, "=",
                   recipes_[column].formula.spell([this](uint32_t input) { return columns_[input].name; }));
    }
}

std::vector<std::string> Selection::warnings() const {
    std::vector<std::string> all = warnings_;
    for (const gpum_column& column : visible_columns()) {
        if (*column.unsupported_reason != '\0')
            all.push_back(concat(in_quotes(column.name), " will be unsupported. ", column.unsupported_reason));
    }
    return all;
}

void Selection::reject(size_t column, std::string reason) {
    if (is_supported(column)) columns_[column].unsupported_reason = keep(std::move(reason));
}

bool Selection::reject_for_inputs(size_t column) {
    for (const uint32_t input : recipes_[column].formula.inputs()) {
        if (is_supported(input)) continue;
        reject(column, concat("It needs ", in_quotes(columns_[input].name), ". ", columns_[input].unsupported_reason));
    }
    return !is_supported(column);
}

} // namespace gpum
