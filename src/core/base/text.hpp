#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpum {

inline void append(std::string& out, std::string_view text) { out += text; }
inline void append(std::string& out, std::integral auto number) { out += std::to_string(number); }

template <class... Parts> std::string concat(const Parts&... parts) {
    std::string out;
    (append(out, parts), ...);
    return out;
}

inline std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

// Replaces each byte that is not part of a well-formed sequence with U+FFFD.
std::string to_valid_utf8(std::string_view bytes);

// The longest start of valid UTF-8 that fits in `max_bytes`.
std::string_view utf8_prefix(std::string_view text, size_t max_bytes);

// A user's text for a message: in quotes, valid UTF-8, and shortened if it is long.
std::string in_quotes(std::string_view text);

// ASCII only, so that the host's locale cannot change what a name means.
std::string lower(std::string_view text);
// Lower case, with each run of anything but letters and digits as one '_', and none at either end.
std::string snake_case(std::string_view text);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
// Letters, digits, '_' and '.', starting with a letter or '_'.
bool is_identifier(std::string_view text);

// A driver's text, which may fill its array and leave no terminator, as valid UTF-8.
std::string text_of(std::span<const char> array);

std::string_view trim(std::string_view text);

// Empty unless all of `text` is such a number.
template <std::integral Number> std::optional<Number> to_number(std::string_view text, int base = 10) {
    Number number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Trimmed pieces between any of `separators`, empty ones left out.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string join(std::span<const std::string> parts, std::string_view separator);

// `*` matches any run of characters. Letter case is ignored.
bool matches_pattern(std::string_view pattern, std::string_view text);

// " Did you mean 'a' or 'b'?", or nothing if no candidate is close.
std::string suggest(std::string_view name, std::span<const std::string_view> candidates);

} // namespace gpum
