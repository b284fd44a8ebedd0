#pragma once

#include "core/base/value.hpp"

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gpum {

// Arithmetic on numbered inputs: + - * /, min and max.
class Formula {
public:
    static constexpr size_t max_nesting = 32;
    static constexpr size_t max_steps = 4096;

    // Captures store these numbers.
    enum class Operation : uint8_t { number, input, negate, add, subtract, multiply, divide, min, max };

    struct Step {
        Operation operation = Operation::number;
        uint32_t input = 0;
        double number = 0;
    };

    struct Operand {
        double number = 0;
        gpum_status status = GPUM_STATUS_VALID;
    };

    // Gives what a name stands for: an input, or another formula. Its errors gain the column.
    using Resolve = std::function<Formula(std::string_view name)>;

    // Parses `text` from `start` on. Errors quote all of it, and count columns from its beginning.
    static Formula parse(std::string_view text, size_t start, const Resolve& resolve);
    static Formula input(uint32_t number);
    // Empty unless they are a whole formula, or none, over that many inputs.
    static std::optional<Formula> of_steps(std::vector<Step> steps, size_t input_count);

    [[nodiscard]] std::span<const Step> steps() const { return steps_; }
    [[nodiscard]] bool is_empty() const { return steps_.empty(); }
    // In order, each once.
    [[nodiscard]] std::vector<uint32_t> inputs() const;
    void renumber_inputs(std::span<const uint32_t> new_numbers);

    // Text that is the same for the same arithmetic on the same names.
    [[nodiscard]] std::string spell(const std::function<const char*(uint32_t input)>& name_of) const;

    // An f64. An input that is not valid passes its status on.
    [[nodiscard]] Value evaluate(const std::function<Operand(uint32_t input)>& read) const;

private:
    class Parser;

    static double apply(Operation operation, double left, double right);

    std::vector<Step> steps_; // Postfix.
};

} // namespace gpum
