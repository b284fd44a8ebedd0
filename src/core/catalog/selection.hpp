#pragma once

#include "core/catalog/metrics_source.hpp"

namespace gpum {

constexpr gpum_boundary all_boundaries =
    GPUM_BOUNDARY_FRAME | GPUM_BOUNDARY_REGION | GPUM_BOUNDARY_DRAW | GPUM_BOUNDARY_CALL;

// One entry of a selection's text: name[?options][@modifier]...
struct SelectionTerm {
    std::string_view name;
    std::string_view options;
    gpum_boundary boundaries = all_boundaries;
    bool is_exclusive = false;

    [[nodiscard]] bool is_pattern() const { return name.find('*') != std::string_view::npos; }
    // The source that a URI names; empty for a portable name.
    [[nodiscard]] std::string_view source() const {
        const size_t colon = name.find(':');
        return colon == std::string_view::npos ? std::string_view() : name.substr(0, colon);
    }
};

std::vector<SelectionTerm> parse_selection(std::string_view text);

// A selection resolved against a source: the columns of a batch, in the order asked. Immutable.
class Selection {
public:
    static constexpr size_t max_text_bytes = size_t{1} << 20U;
    static constexpr size_t max_term_bytes = 1024;
    static constexpr size_t max_terms = 16'384;

    // Instantiates and prepares the prototypes that `text` names, once all of it is known to be good.
    Selection(std::shared_ptr<IMetricsSource> source, std::string_view text);
    Selection(const Selection&) = delete;
    Selection& operator=(const Selection&) = delete;

    [[nodiscard]] std::span<const gpum_column> columns() const { return columns_; }
    [[nodiscard]] const Metric& metric(size_t column) const { return *metrics_[column]; }

private:
    std::shared_ptr<IMetricsSource> source_; // Owns most of the columns' strings.
    std::deque<std::string> names_;
    std::vector<gpum_column> columns_;
    std::vector<const Metric*> metrics_;
};

} // namespace gpum
