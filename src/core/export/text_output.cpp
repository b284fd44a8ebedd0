#include "core/export/text_output.hpp"

#include <nlohmann/json.hpp>

namespace gpum::exports {

std::string number_text(Value value, gpum_storage storage) {
    if (!value.is_measured() || (!value.is_valid() && value.bits == GPUM_NO_VALUE)) return "";
    if (storage == GPUM_STORAGE_BOOL) return value.bits != 0 ? "true" : "false";
    if (storage == GPUM_STORAGE_I64) return concat(static_cast<int64_t>(value.bits));
    if (!is_float(storage)) return concat(value.bits);
    const double number = to_double(Value::valid(value.bits), storage);
    if (!std::isfinite(number)) return "";
    std::array<char, 32> digits{};
    std::string text(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
    // So that a parser takes it for a float, and keeps the sign of zero.
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string to_hex(std::span<const std::byte> bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    text.reserve(2 * bytes.size());
    for (const std::byte byte : bytes)
        text += {digits[static_cast<size_t>(byte) / 16], digits[static_cast<size_t>(byte) % 16]};
    return text;
}

std::string json_string(std::string_view text) { return nlohmann::json(text).dump(); }

std::string csv_field(std::string_view text) {
    std::string field = concat(text.find_first_of("=+-@\t\r") == 0 ? "'" : "", text);
    if (field.find_first_of(",\"\r\n") == std::string::npos) return field;
    std::string escaped = "\"";
    for (const char c : field) escaped.append(c == '"' ? 2 : 1, c);
    return escaped + '"';
}

} // namespace gpum::exports
