#include "output.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <iostream>

namespace cli {
namespace {

// The length of the character that `text` starts with, or 0 if that is not UTF-8.
size_t decode(std::string_view text, char32_t& character) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto length = static_cast<size_t>(std::countl_one(lead));
    character = lead & (0x7FU >> length);
    if (length == 0) return 1;
    if (length == 1 || length > 4 || length > text.size()) return 0;
    for (const char next : text.substr(1, length - 1)) {
        if ((next & 0xC0) != 0x80) return 0;
        character = character << 6U | (next & 0x3F);
    }
    constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
    const bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
    return character < least[length] || character > 0x10FFFF || is_surrogate ? 0 : length;
}

bool is_control(char32_t c) {
    const bool breaks_or_turns_line = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || breaks_or_turns_line || c == 0xFFFE || c == 0xFFFF;
}

// A file's name need not be UTF-8.
std::string dump(const Json& value, int indent) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::vector<std::vector<std::string>> lines_of(const Json& rows, const std::vector<std::string>& fields) {
    std::vector<std::vector<std::string>> lines{fields};
    for (const Json& row : rows) {
        std::vector<std::string>& line = lines.emplace_back();
        for (const std::string& field : fields) line.push_back(text_of(row.at(field)));
    }
    return lines;
}

} // namespace

size_t width_of(std::string_view text) {
    return static_cast<size_t>(std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0U) != 0x80U; }));
}

std::string printable(std::string_view text) {
    std::string safe;
    while (!text.empty()) {
        char32_t character = 0;
        const size_t length = decode(text, character);
        safe += length == 0 || is_control(character) ? "?" : text.substr(0, length);
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return safe;
}

std::string csv_field(std::string text) {
    if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
    if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
    std::string quoted = "\"";
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

std::string_view without_function(std::string_view message) {
    return message.starts_with("gpum_") ? message.substr(message.find(' ') + 1) : message;
}

Json or_null(const char* text) { return *text != '\0' ? Json(text) : Json(); }

std::string text_of(const Json& field) {
    if (field.is_null()) return "";
    if (field.is_string()) return field.get<std::string>();
    if (field.is_object()) return text_of(field.at("text"));
    if (!field.is_array()) return field.dump();
    std::string joined;
    for (const Json& item : field) joined += (joined.empty() ? "" : " ") + text_of(item);
    return joined;
}

void print_json(const Json& value) { std::cout << dump(value, 2) << '\n'; }

void print_table(const std::vector<std::vector<std::string>>& lines, std::string_view alignment) {
    std::vector<size_t> widths;
    for (const auto& line : lines) {
        widths.resize(std::max(widths.size(), line.size()));
        for (size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], width_of(line[i]));
    }
    for (const auto& line : lines) {
        std::string text;
        for (size_t i = 0; i < line.size(); ++i) {
            const std::string padding(widths[i] - width_of(line[i]), ' ');
            const bool is_right = i < alignment.size() && alignment[i] == 'r';
            text += (is_right ? padding + printable(line[i]) : printable(line[i]) + padding) + "  ";
        }
        std::cout << text.erase(text.find_last_not_of(' ') + 1) << '\n';
    }
}

void print_rows(const Json& rows, Format format, const std::vector<std::string>& table_fields,
                const std::vector<std::string>& csv_fields) {
    switch (format) {
    case Format::table: print_table(lines_of(rows, table_fields)); break;
    case Format::json: print_json(rows); break;
    case Format::jsonl:
        for (const Json& row : rows) std::cout << dump(row, -1) << '\n';
        break;
    case Format::csv:
        for (const std::string& field : csv_fields) std::cout << field << (&field == &csv_fields.back() ? '\n' : ',');
        print_csv_lines(rows, csv_fields);
    }
}

void print_csv_lines(const Json& rows, const std::vector<std::string>& fields) {
    for (const Json& row : rows) {
        for (const std::string& field : fields) {
            const Json& value = row.at(field);
            std::cout << (value.is_number() ? value.dump() : csv_field(text_of(value)))
                      << (&field == &fields.back() ? '\n' : ',');
        }
    }
}

} // namespace cli
