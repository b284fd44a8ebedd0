#include "core/catalog/selection.hpp"

#include "core/base/enum_names.hpp"
#include "core/base/error.hpp"
#include "core/catalog/options.hpp"

#include <algorithm>

namespace gpum {
namespace {

SelectionTerm parse_term(std::string_view text) {
    if (text.size() > Selection::max_term_bytes) {
        fail(GPUM_ERROR_INVALID_PARAMETER, quoted(text), " is longer than ", Selection::max_term_bytes,
             " bytes. Separate metrics with commas.");
    }
    const std::string_view target = text.substr(0, text.find('@'));
    const size_t query = std::min(target.find('?'), target.size());
    SelectionTerm term{trim(target.substr(0, query)), trim(target.substr(std::min(query + 1, target.size())))};
    if (term.name.empty()) fail(GPUM_ERROR_INVALID_PARAMETER, quoted(text), " names no metric.");
    if (term.name.find_first_of(" \t;") != std::string_view::npos) {
        fail(GPUM_ERROR_INVALID_PARAMETER, quoted(term.name), " is not one name. Separate metrics with commas.");
    }
    if (term.is_pattern() && !term.options.empty()) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The pattern ", quoted(text), " cannot take options. Name each prototype.");
    }

    gpum_boundary boundaries = 0;
    for (const std::string_view piece : split(text.substr(target.size()), "@")) {
        const std::string modifier = lower(piece);
        const auto* const boundary = std::ranges::find(names::boundaries, modifier);
        if (boundary != names::boundaries.end()) {
            boundaries |= static_cast<gpum_boundary>(1U << (boundary - names::boundaries.begin()));
        } else if (modifier == "exclusive") {
            term.is_exclusive = true;
        } else {
            fail(GPUM_ERROR_INVALID_PARAMETER, quoted(text), " has ", quoted(piece),
                 " after '@'. Use frame, region, draw, call or exclusive.");
        }
    }
    if (boundaries != 0) term.boundaries = boundaries;
    return term;
}

// One column to be. An instance's metric does not exist until the whole text has been checked.
struct Choice {
    std::string name;
    std::string uri;
    gpum_boundary boundaries = 0;
    bool is_exclusive = false;
};

class Resolver {
public:
    explicit Resolver(IMetricsSource& source) : source_(source), catalog_(source.catalog()) {}

    void add(const SelectionTerm& term) {
        if (term.is_pattern()) {
            add_pattern(term);
        } else if (const auto index = catalog_.metrics().find(term.name); index && term.options.empty()) {
            const Metric& metric = catalog_.metrics()[*index];
            choose(term, metric, term.source().empty());
        } else {
            add_instance(term);
        }
    }

    std::vector<Choice> finish() {
        if (choices_.empty()) {
            fail(GPUM_ERROR_NO_METRICS, "The selection matches nothing that this device supports. ", first_refusal_);
        }
        std::vector<std::string> uris;
        for (Instance& draft : drafts_) {
            uris.push_back(draft.metric.uri);
            if (!source_.find_instance(uris.back())) source_.instantiate(std::move(draft));
        }
        source_.prepare(uris, {});
        return std::move(choices_);
    }

private:
    void add_pattern(const SelectionTerm& term) {
        const std::vector<uint32_t> matches = catalog_.metrics().match(term.name);
        if (matches.empty() && !catalog_.prototypes().match(term.name).empty()) {
            fail(GPUM_ERROR_NOT_FOUND, "The pattern ", quoted(term.name),
                 " matches only prototypes. Name each by its URI.");
        }
        if (matches.empty()) catalog_.refuse_unknown("metric like", term.name);
        for (const uint32_t index : matches) {
            const Metric& metric = catalog_.metrics()[index];
            if (!metric.unsupported_reason.empty()) {
                if (first_refusal_.empty()) first_refusal_ = metric.unsupported_reason;
            } else if (!term.is_exclusive || can_be_exclusive(metric)) {
                const bool supplies_portable_name = catalog_.metrics().find(metric.portable_name) == index;
                choose(term, metric, supplies_portable_name && matches_pattern(term.name, metric.portable_name));
            }
        }
    }

    void add_instance(const SelectionTerm& term) {
        if (term.options.empty() && !catalog_.prototypes().find(term.name))
            catalog_.refuse_unknown("metric", term.name);
        const uint32_t prototype = catalog_.find_prototype(term.name);
        drafts_.push_back(source_.draft(prototype, parse_options(catalog_.prototype(prototype), term.options)));
        choose(term, drafts_.back().metric, false);
    }

    static bool can_be_exclusive(const Metric& metric) {
        return metric.aggregation == GPUM_AGGREGATION_SUM && metric.reach == GPUM_REACH_SCOPE &&
               metric.storage == GPUM_STORAGE_U64;
    }

    void choose(const SelectionTerm& term, const Metric& metric, bool by_portable_name) {
        if (term.is_exclusive && !can_be_exclusive(metric)) {
            fail(GPUM_ERROR_INVALID_PARAMETER, quoted(metric.uri),
                 " does not add up over scopes, so it has no exclusive value.");
        }
        std::string name =
            concat(by_portable_name ? metric.portable_name : metric.uri, term.is_exclusive ? "@exclusive" : "");
        const auto [known, is_new] = positions_.try_emplace(name, choices_.size());
        if (is_new) choices_.push_back({std::move(name), metric.uri, 0, term.is_exclusive});
        choices_[known->second].boundaries |= term.boundaries;
    }

    IMetricsSource& source_;
    const Catalog& catalog_;
    std::vector<Choice> choices_;
    std::unordered_map<std::string, size_t> positions_;
    std::vector<Instance> drafts_;
    std::string first_refusal_;
};

} // namespace

std::vector<SelectionTerm> parse_selection(std::string_view text) {
    if (text.size() > Selection::max_text_bytes) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The selection is longer than ", Selection::max_text_bytes, " bytes.");
    }
    // A selection that was read from a file may start with a byte-order mark.
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    const std::vector<std::string_view> pieces = split(text, ",\r\n");
    if (pieces.empty()) fail(GPUM_ERROR_NO_METRICS, "The selection is empty. Name a metric, such as 'gpu.duration'.");
    if (pieces.size() > Selection::max_terms) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The selection has more than ", Selection::max_terms, " entries.");
    }
    std::vector<SelectionTerm> terms(pieces.size());
    std::ranges::transform(pieces, terms.begin(), parse_term);
    return terms;
}

Selection::Selection(std::shared_ptr<IMetricsSource> source, std::string_view text) : source_(std::move(source)) {
    Resolver resolver(*source_);
    for (const SelectionTerm& term : parse_selection(text)) resolver.add(term);
    std::vector<Choice> choices = resolver.finish();

    const Catalog& catalog = source_->catalog();
    for (Choice& choice : choices) {
        const uint32_t index = catalog.find_metric(choice.uri);
        const Metric& metric = catalog.metrics()[index];
        metrics_.push_back(&metric);
        columns_.push_back({.name = names_.emplace_back(std::move(choice.name)).c_str(),
                            .uri = metric.uri.c_str(),
                            .unit = metric.unit.c_str(),
                            .unsupported_reason = metric.unsupported_reason.c_str(),
                            .metric = index,
                            .storage = metric.storage,
                            .aggregation = metric.aggregation,
                            .boundaries = choice.boundaries,
                            .is_exclusive = static_cast<uint8_t>(choice.is_exclusive)});
    }
}

} // namespace gpum
