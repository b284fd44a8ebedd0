#include "core/catalog/selection_text.hpp"

#include "core/base/enum_names.hpp"
#include "core/base/error.hpp"
#include "core/catalog/formula.hpp"

#include <algorithm>

namespace gpum {
namespace {

// At commas and line ends, but for those inside a formula's parentheses. A '#' in place of an entry starts a comment.
std::vector<std::string_view> split_entries(std::string_view text) {
    std::vector<std::string_view> entries;
    size_t start = 0;
    size_t depth = 0;
    for (size_t i = 0; i <= text.size(); ++i) {
        const char c = i < text.size() ? text[i] : ',';
        if (c == '#' && trim(text.substr(start, i - start)).empty()) {
            start = std::min(text.find_first_of("\r\n", i), text.size());
            i = start - 1;
            continue;
        }
        if (c == '(') ++depth;
        if (c == ')' && depth > 0) --depth;
        if ((c != ',' && c != '\r' && c != '\n') || (depth > 0 && i < text.size())) continue;
        if (const std::string_view entry = trim(text.substr(start, i - start)); !entry.empty())
            entries.push_back(entry);
        start = i + 1;
    }
    return entries;
}

SelectionTerm parse_definition(std::string_view text, size_t equals) {
    SelectionTerm term{.name = trim(text.substr(0, equals)), .definition = text, .formula_start = equals + 1};
    if (const size_t open = term.name.find('['); open != std::string_view::npos && term.name.ends_with(']')) {
        term.unit = trim(term.name.substr(open + 1, term.name.size() - open - 2));
        term.name = trim(term.name.substr(0, open));
    }
    if (!is_identifier(term.name)) {
        fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(term.name),
             " cannot name a formula: use letters, digits, '_' and '.'. A prototype's options follow a '?'.");
    }
    return term;
}

void parse_modifiers(std::string_view text, size_t start, SelectionTerm& term) {
    gpum_boundary boundaries = 0;
    for (const std::string_view piece : split(text.substr(start), "@")) {
        const std::string modifier = lower(piece);
        const auto* const boundary = std::ranges::find(names::boundaries, modifier);
        if (boundary != names::boundaries.end()) {
            boundaries |= static_cast<gpum_boundary>(1U << (boundary - names::boundaries.begin()));
        } else if (modifier == "exclusive") {
            term.is_exclusive = true;
        } else {
            fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(text), " has ", in_quotes(piece),
                 " after '@'. Use frame, region, draw, call or exclusive.");
        }
    }
    if (boundaries != 0) term.boundaries = boundaries;
}

SelectionTerm parse_term(std::string_view text) {
    if (text.size() > max_term_bytes) {
        fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(text), " is longer than ", max_term_bytes,
             " bytes. Separate metrics with commas.");
    }
    const std::string_view target = text.substr(0, text.find('@'));
    const size_t equals = target.find('=');
    SelectionTerm term = equals < target.find('?') ? parse_definition(target, equals) : parse_reference(target);
    parse_modifiers(text, target.size(), term);
    term.text = text;
    return term;
}

} // namespace

SelectionTerm parse_reference(std::string_view text) {
    const size_t query = std::min(text.find('?'), text.size());
    const SelectionTerm term{trim(text.substr(0, query)), trim(text.substr(std::min(query + 1, text.size())))};
    if (term.name.empty()) fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(text), " names no metric.");

    // A counter may be spelled as its vendor does, with spaces.
    const bool may_have_spaces = std::ranges::count(term.name, ':') == 1 && !term.is_pattern() &&
                                 term.name.find('.', term.name.find(':')) == std::string_view::npos;
    if (term.name.find_first_of(may_have_spaces ? "\t;" : " \t;") != std::string_view::npos) {
        const bool looks_like_formula = term.name.find_first_of("+/(") != std::string_view::npos;
        fail(GPUM_ERROR_INVALID_PARAMETER, in_quotes(term.name), " is not one name. ",
             looks_like_formula ? "Give a formula a name: x=a/b." : "Separate metrics with commas.");
    }
    if (term.is_pattern() && !term.options.empty()) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The pattern ", in_quotes(text),
             " cannot take options. Name each prototype.");
    }
    return term;
}

std::vector<SelectionTerm> parse_selection(std::string_view text) {
    if (text.size() > max_selection_bytes) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The selection is longer than ", max_selection_bytes, " bytes.");
    }
    // A selection that was read from a file may start with a byte-order mark.
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    const std::vector<std::string_view> pieces = split_entries(text);
    if (pieces.empty()) fail(GPUM_ERROR_NO_METRICS, "The selection is empty. Name a metric, such as 'gpu.duration'.");
    if (pieces.size() > max_terms) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The selection has more than ", max_terms, " entries.");
    }
    std::vector<SelectionTerm> terms(pieces.size());
    std::ranges::transform(pieces, terms.begin(), parse_term);
    return terms;
}

std::vector<SelectionTerm> references_in(std::string_view text) {
    std::vector<SelectionTerm> references;
    for (const SelectionTerm& term : parse_selection(text)) {
        if (!term.is_formula()) {
            references.push_back(term);
            continue;
        }
        Formula::parse(term.definition, term.formula_start, [&](std::string_view name) {
            references.push_back(parse_reference(name));
            return Formula::input(0);
        });
    }
    return references;
}

} // namespace gpum
