#include "core/selection_split.hpp"

#include "core/base/enum_names.hpp"
#include "core/catalog/formula.hpp"
#include "core/catalog/portable.hpp"
#include "core/catalog/selection_text.hpp"

namespace gpum {
namespace {

struct Uses {
    bool in_scopes = false;
    bool in_samples = false;
    bool in_other_api = false;

    void add(Uses other) {
        *this = {in_scopes || other.in_scopes, in_samples || other.in_samples, in_other_api || other.in_other_api};
    }
};

Uses uses_of(const ProviderInfo& source, gpum_graphics_api api) {
    const bool is_foreign =
        api != GPUM_GRAPHICS_NONE && source.graphics_api != GPUM_GRAPHICS_NONE && source.graphics_api != api;
    const bool is_sampled = source.type == GPUM_SOURCE_TIME_BASED || source.other_type == GPUM_SOURCE_TIME_BASED;
    return {!is_foreign && !is_sampled, is_sampled, is_foreign};
}

Uses uses_of(const Context& context, const SelectionTerm& term, gpum_graphics_api api) {
    const std::string_view source = term.source();
    if (!source.empty() && !source.contains('*')) return uses_of(context.provider_named(source).info(), api);

    const std::string name = lower(term.name);
    Uses uses{matches_portable_metric(name),
              matches_portable_gauge(name) || name.starts_with("device.") || name.starts_with("process.")};
    if (!term.is_pattern() || uses.in_scopes || uses.in_samples) return uses;
    const std::string_view stem = source.empty() ? term.name.substr(0, term.name.find('*') + 1) : source;
    for (const Provider* provider : context.listed_providers()) {
        if (stem != "*" && matches_pattern(stem, provider->info().name)) uses.add(uses_of(provider->info(), api));
    }
    // A vendor's other sources are for its compute APIs.
    uses.in_scopes = uses.in_scopes && !uses.in_samples;
    return uses;
}

} // namespace

SplitSelection split_selection(const Context& context, std::string_view text, gpum_graphics_api api) {
    check_enum("`api`", api, names::graphics_apis.size());
    SplitSelection split;
    std::unordered_map<std::string, Uses> formulas;
    for (const SelectionTerm& term : parse_selection(text)) {
        Uses uses;
        if (term.is_formula()) {
            Formula::parse(term.definition, term.formula_start, [&](std::string_view name) {
                const auto earlier = formulas.find(lower(name));
                uses.add(earlier != formulas.end() ? earlier->second : uses_of(context, parse_reference(name), api));
                return Formula::input(0);
            });
            if (uses.in_scopes && uses.in_samples && term.boundaries == all_boundaries) {
                fail(GPUM_ERROR_INVALID_PARAMETER, "The formula ", in_quotes(term.name),
                     " mixes metrics that are measured per scope with metrics that are sampled over time.");
            }
            if (uses.in_other_api) uses = {.in_other_api = true};
            formulas[lower(term.name)] = uses;
        } else {
            uses = uses_of(context, term, api);
        }
        const bool is_sampled = uses.in_samples && term.boundaries == all_boundaries;
        // A name that nothing knows goes to the session, which suggests near ones.
        const bool is_of_scopes = uses.in_scopes || (!is_sampled && !uses.in_other_api);
        const auto append_to = [&](std::string& half) { half.append(half.empty() ? "" : ",").append(term.text); };
        if (is_of_scopes) append_to(split.scopes);
        if (is_sampled) append_to(split.samples);
    }
    return split;
}

} // namespace gpum
