#pragma once

#include "core/catalog/metric.hpp"

#include <string_view>

// The syntax of a selection, before any name in it has a meaning.
namespace gpum {

inline constexpr size_t max_selection_bytes = size_t{1} << 20U;
inline constexpr size_t max_term_bytes = 1024;
inline constexpr size_t max_terms = 16'384;

// One entry: name[?options] or name[[unit]]=formula, then any @modifiers.
struct SelectionTerm {
    std::string_view name;
    std::string_view options;
    std::string_view unit;
    std::string_view definition; // All of the entry but its modifiers, if it has a formula.
    size_t formula_start = 0;    // In `definition`.
    gpum_boundary boundaries = all_boundaries;
    bool is_exclusive = false;
    std::string_view text; // All of the entry.

    [[nodiscard]] bool is_formula() const { return !definition.empty(); }
    [[nodiscard]] bool is_pattern() const { return name.contains('*'); }
    // The source that a URI names; empty for a portable name.
    [[nodiscard]] std::string_view source() const {
        const size_t colon = name.find(':');
        return colon == std::string_view::npos ? std::string_view() : name.substr(0, colon);
    }
};

std::vector<SelectionTerm> parse_selection(std::string_view text);

// Splits name?options.
SelectionTerm parse_reference(std::string_view text);

// The terms that name metrics, with each formula replaced by the names in it.
std::vector<SelectionTerm> references_in(std::string_view text);

} // namespace gpum
