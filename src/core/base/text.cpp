#include "core/base/text.hpp"

#include <algorithm>
#include <numeric>

namespace gpum {
namespace {

char lower_char(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

// 0 if `bytes` does not start with a well-formed sequence (Unicode, table 3-7).
size_t sequence_length(std::string_view bytes) {
    const auto lead = static_cast<unsigned char>(bytes[0]);
    if (lead < 0x80) return 1;
    if (lead < 0xC2 || lead > 0xF4) return 0;
    const size_t length = 2 + size_t{lead >= 0xE0} + size_t{lead >= 0xF0};
    if (bytes.size() < length || !std::ranges::all_of(bytes.substr(1, length - 1), is_continuation)) return 0;
    const auto second = static_cast<unsigned char>(bytes[1]);
    const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
    const bool out_of_range = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
    return overlong || out_of_range ? 0 : length;
}

size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), size_t{0});
    for (const char c : a) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j < row.size(); ++j) {
            const size_t replaced = diagonal + size_t{c != b[j - 1]};
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

std::string to_valid_utf8(std::string_view bytes) {
    std::string out;
    out.reserve(bytes.size());
    while (!bytes.empty()) {
        const size_t length = sequence_length(bytes);
        out += length == 0 ? "\xEF\xBF\xBD" : bytes.substr(0, length);
        bytes.remove_prefix(std::max<size_t>(length, 1));
    }
    return out;
}

std::string_view utf8_prefix(std::string_view text, size_t max_bytes) {
    if (text.size() <= max_bytes) return text;
    while (max_bytes > 0 && is_continuation(text[max_bytes])) --max_bytes;
    return text.substr(0, max_bytes);
}

std::string in_quotes(std::string_view text) {
    constexpr size_t max_shown = 120;
    const std::string valid = to_valid_utf8(text.substr(0, 2 * max_shown));
    return concat("'", utf8_prefix(valid, max_shown), valid.size() > max_shown ? "...'" : "'");
}

std::string lower(std::string_view text) {
    std::string out(text);
    std::ranges::transform(out, out.begin(), lower_char);
    return out;
}

std::string snake_case(std::string_view text) {
    std::string out;
    for (const char c : text) {
        if (is_letter(c) || is_digit(c)) {
            out += lower_char(c);
        } else if (!out.empty() && out.back() != '_') {
            out += '_';
        }
    }
    if (out.ends_with('_')) out.pop_back();
    return out;
}

bool is_identifier(std::string_view text) {
    return !text.empty() && (is_letter(text[0]) || text[0] == '_') &&
           std::ranges::all_of(text, [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; });
}

std::string text_of(std::span<const char> array) {
    return to_valid_utf8({array.begin(), std::ranges::find(array, '\0')});
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view space = " \t\r\n";
    const size_t first = text.find_first_not_of(space);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        const size_t end = std::min(text.find_first_of(separators), text.size());
        if (const auto piece = trim(text.substr(0, end)); !piece.empty()) pieces.push_back(piece);
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return pieces;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
    std::string out;
    for (const std::string& part : parts) {
        if (&part != parts.data()) out += separator;
        out += part;
    }
    return out;
}

bool matches_pattern(std::string_view pattern, std::string_view text) {
    size_t p = 0;
    size_t t = 0;
    size_t after_star = std::string_view::npos;
    size_t retry_from = 0;
    while (t < text.size()) {
        if (p < pattern.size() && pattern[p] == '*') {
            after_star = ++p;
            retry_from = t;
        } else if (p < pattern.size() && lower_char(pattern[p]) == lower_char(text[t])) {
            ++p;
            ++t;
        } else if (after_star != std::string_view::npos) {
            p = after_star;
            t = ++retry_from;
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

std::string suggest(std::string_view name, std::span<const std::string_view> candidates) {
    constexpr size_t max_suggestions = 3;
    constexpr size_t max_compared = 200;
    const std::string wanted = lower(name.substr(0, max_compared));
    const size_t limit = 1 + (wanted.size() / 4);
    std::vector<std::pair<size_t, std::string_view>> close;
    for (const std::string_view candidate : candidates) {
        const std::string text = lower(candidate);
        const bool contains = wanted.size() > 2 && text.contains(wanted);
        // Someone who leaves out the source still means this metric.
        const std::string_view tail = std::string_view(text).substr(text.find(':') + 1);
        const size_t distance = std::min(edit_distance(wanted, text), edit_distance(wanted, tail) + 1);
        if (contains || distance <= limit) close.emplace_back(std::min(distance, limit + 1), candidate);
    }
    std::ranges::sort(close);
    close.erase(std::unique(close.begin(), close.end()), close.end());
    std::vector<std::string> best;
    for (size_t i = 0; i < std::min(close.size(), max_suggestions); ++i) best.push_back(in_quotes(close[i].second));
    return best.empty() ? "" : concat(" Did you mean ", join(best, " or "), "?");
}

} // namespace gpum
