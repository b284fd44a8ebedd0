#include "core/catalog/formula.hpp"

#include "core/base/error.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace gpum {

class Formula::Parser {
public:
    Parser(std::string_view text, size_t start, const Resolve& resolve) : text_(text), at_(start), resolve_(resolve) {}

    std::vector<Step> parse() {
        sum();
        if (peek() != end_of_text) refuse(at_, "expected +, -, * or /, not ", found(), ".");
        return std::move(steps_);
    }

private:
    static constexpr char end_of_text = '\0';

    template <class... Parts> [[noreturn]] void refuse_with(gpum_result code, size_t at, const Parts&... parts) const {
        const auto starts_character = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; };
        fail(code, "In ", in_quotes(text_), " at column ",
             std::ranges::count_if(text_.substr(0, at), starts_character) + 1, ": ", parts...);
    }
    template <class... Parts> [[noreturn]] void refuse(size_t at, const Parts&... parts) const {
        refuse_with(GPUM_ERROR_INVALID_PARAMETER, at, parts...);
    }

    [[nodiscard]] std::string found() const { return at_ < text_.size() ? in_quotes(text_.substr(at_)) : "the end"; }

    char peek() {
        at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
        return at_ < text_.size() ? text_[at_] : end_of_text;
    }

    bool accept(char c) {
        if (peek() != c) return false;
        ++at_;
        return true;
    }

    void expect(char c) {
        if (!accept(c)) refuse(at_, "expected ", in_quotes({&c, 1}), ", not ", found(), ".");
    }

    void emit(Step step) {
        if (steps_.size() == max_steps)
            refuse(at_, "with the formulas that it uses, it has more than ", max_steps, " steps.");
        steps_.push_back(step);
    }

    void sum() {
        product();
        for (char c = peek(); accept('+') || accept('-'); c = peek()) {
            product();
            emit({c == '+' ? Operation::add : Operation::subtract});
        }
    }

    void product() {
        factor();
        for (char c = peek(); accept('*') || accept('/'); c = peek()) {
            factor();
            emit({c == '*' ? Operation::multiply : Operation::divide});
        }
    }

    void factor() {
        const char c = peek();
        if (++nesting_ > max_nesting) refuse(at_, "it nests more than ", max_nesting, " deep.");
        if (accept('-')) {
            factor();
            emit({Operation::negate});
        } else if (accept('(')) {
            sum();
            expect(')');
        } else if (c == '{') {
            braced_name();
        } else if (is_digit(c) || c == '.') {
            number();
        } else if (is_letter(c) || c == '_') {
            name_or_call();
        } else {
            refuse(at_, "expected a metric, a number or '(', not ", found(), ".");
        }
        --nesting_;
    }

    void number() {
        Step step;
        const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), step.number);
        if (error != std::errc{}) refuse(at_, "expected a number that fits a double, not ", found(), ".");
        at_ = static_cast<size_t>(end - text_.data());
        emit(step);
    }

    void braced_name() {
        const size_t start = at_ + 1;
        const size_t end = text_.find('}', start);
        if (end == std::string_view::npos) refuse(at_, "this '{' has no '}'.");
        at_ = end + 1;
        operand(trim(text_.substr(start, end - start)), start, "");
    }

    void name_or_call() {
        const size_t start = at_;
        const auto is_in_name = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.' || c == ':'; };
        while (at_ < text_.size() && is_in_name(text_[at_])) ++at_;
        const std::string_view name = text_.substr(start, at_ - start);
        const bool may_be_cut_short = text_.substr(at_).find_first_of("/?-") == 0 && name.contains(':');
        if (!accept('('))
            return operand(name, start, may_be_cut_short ? " Put a URI that has /, ? or - in {braces}." : "");

        const std::string function = lower(name);
        if (function != "min" && function != "max")
            refuse(start, "there is no function ", in_quotes(name), ". There are min and max.");
        sum();
        expect(',');
        do {
            sum();
            emit({function == "min" ? Operation::min : Operation::max});
        } while (accept(','));
        expect(')');
    }

    void operand(std::string_view name, size_t start, std::string_view hint) {
        Formula meaning;
        try {
            meaning = resolve_(name);
        } catch (const Error& error) {
            refuse_with(error.code(), start, error.what(), hint);
        }
        for (const Step& step : meaning.steps_) emit(step);
    }

    std::string_view text_;
    size_t at_;
    const Resolve& resolve_;
    size_t nesting_ = 0;
    std::vector<Step> steps_;
};

Formula Formula::parse(std::string_view text, size_t start, const Resolve& resolve) {
    Formula formula;
    formula.steps_ = Parser(text, start, resolve).parse();
    return formula;
}

Formula Formula::input(uint32_t number) {
    Formula formula;
    formula.steps_.push_back({Operation::input, number});
    return formula;
}

std::optional<Formula> Formula::of_steps(std::vector<Step> steps, size_t input_count) {
    size_t depth = 0;
    for (const Step& step : steps) {
        const size_t operands = step.operation <= Operation::input ? 0 : step.operation == Operation::negate ? 1 : 2;
        if (step.operation > Operation::max || depth < operands) return std::nullopt;
        if (step.operation == Operation::input && step.input >= input_count) return std::nullopt;
        depth = depth - operands + 1;
    }
    if (depth > 1 || steps.size() > max_steps) return std::nullopt;
    Formula formula;
    formula.steps_ = std::move(steps);
    return formula;
}

std::vector<uint32_t> Formula::inputs() const {
    std::vector<uint32_t> numbers;
    for (const Step& step : steps_) {
        if (step.operation == Operation::input) numbers.push_back(step.input);
    }
    std::ranges::sort(numbers);
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    return numbers;
}

void Formula::renumber_inputs(std::span<const uint32_t> new_numbers) {
    for (Step& step : steps_) {
        if (step.operation == Operation::input) step.input = new_numbers[step.input];
    }
}

double Formula::apply(Operation operation, double left, double right) {
    switch (operation) {
    case Operation::add: return left + right;
    case Operation::subtract: return left - right;
    case Operation::multiply: return left * right;
    case Operation::divide: return left / right;
    case Operation::min: return std::min(left, right);
    default: return std::max(left, right);
    }
}

std::string Formula::spell(const std::function<const char*(uint32_t)>& name_of) const {
    std::string text;
    for (const Step& step : steps_) {
        text += step.operation == Operation::input
                    ? concat(name_of(step.input), " ")
                    : concat(static_cast<uint32_t>(step.operation), ":", std::bit_cast<uint64_t>(step.number), " ");
    }
    return text;
}

Value Formula::evaluate(const std::function<Operand(uint32_t)>& read) const {
    std::array<double, (max_steps / 2) + 1> stack;
    size_t size = 0;
    gpum_status status = GPUM_STATUS_VALID;
    // At every step, since min and max would hide an infinity.
    bool is_finite = true;
    for (const Step& step : steps_) {
        if (step.operation == Operation::number) {
            stack[size++] = step.number;
        } else if (step.operation == Operation::input) {
            const Operand operand = read(step.input);
            // A replay may yet get that input from another pass.
            if (status == GPUM_STATUS_VALID || operand.status == GPUM_STATUS_NOT_IN_THIS_PASS) status = operand.status;
            stack[size++] = operand.number;
        } else if (step.operation == Operation::negate) {
            stack[size - 1] = -stack[size - 1];
        } else {
            --size;
            stack[size - 1] = apply(step.operation, stack[size - 1], stack[size]);
            is_finite = is_finite && std::isfinite(stack[size - 1]);
        }
    }
    if (status != GPUM_STATUS_VALID) return Value::missing(status);
    return is_finite ? Value::valid(to_bits(stack[0], GPUM_STORAGE_F64)) : Value::missing(GPUM_STATUS_UNDEFINED);
}

} // namespace gpum
