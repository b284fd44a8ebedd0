#pragma once

#include "core/catalog/formula.hpp"
#include "core/catalog/metrics_source.hpp"
#include "core/catalog/selection_text.hpp"

namespace gpum {

// A selection resolved against a source: the columns of a batch, in the order asked. After them come the inputs of
// formulas, which users do not see.
class Selection {
public:
    static constexpr size_t max_columns = 65'536;

    // Where a column's values come from.
    struct Recipe {
        const Metric* metric = nullptr;
        std::vector<uint32_t> candidates; // Several if a short URI leaves the group to the planner. None for a formula.
        Formula formula;                  // Its inputs are columns.
        std::string identity;             // Of a visible column: the same in every selection where it means the same.

        // The same for the same request, in every selection of one source.
        [[nodiscard]] uint32_t key() const { return (2 * candidates.front()) + uint32_t{candidates.size() > 1}; }
    };

    // Why the caller cannot collect a metric, or nothing.
    using Veto = std::function<std::string(const Metric&, const Supplier&)>;

    // Instantiates and prepares the prototypes that `text` names, once all of it is known to be good.
    Selection(std::shared_ptr<IMetricsSource> source, std::string_view text, const Veto& veto = {});
    // One that a capture stored. It has no source, and its recipes have only formulas. The strings are copied.
    Selection(std::span<const gpum_column> columns, size_t visible_count, std::vector<Formula> formulas);
    Selection(const Selection&) = delete;
    Selection& operator=(const Selection&) = delete;

    [[nodiscard]] std::span<const gpum_column> columns() const { return columns_; }
    [[nodiscard]] std::span<const gpum_column> visible_columns() const { return columns().first(visible_count_); }
    [[nodiscard]] const Recipe& recipe(size_t column) const { return recipes_[column]; }
    [[nodiscard]] const Metric& metric(size_t column) const { return *recipes_[column].metric; }
    [[nodiscard]] bool is_supported(size_t column) const { return *columns_[column].unsupported_reason == '\0'; }
    [[nodiscard]] std::span<const uint32_t> derived_columns() const { return derived_; }

    // On patterns that gave no column, and columns that will have no value.
    [[nodiscard]] std::vector<std::string> warnings() const;

    // For a planner, before the selection is shared. The first reason stands.
    void reject(size_t column, std::string reason);
    // Whether one of the formula's inputs is rejected, in which case it is too.
    bool reject_for_inputs(size_t column);

private:
    void identify_columns();
    const char* keep(std::string text) { return strings_.emplace_back(std::move(text)).c_str(); }

    std::shared_ptr<IMetricsSource> source_; // Owns most of the columns' strings.
    std::deque<std::string> strings_;
    std::deque<Metric> defined_; // By the selection's own formulas.
    std::vector<gpum_column> columns_;
    std::vector<Recipe> recipes_;
    std::vector<uint32_t> derived_;
    std::vector<std::string> warnings_;
    size_t visible_count_ = 0;
};

} // namespace gpum
