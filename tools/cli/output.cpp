#include "output.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <iostream>

namespace cli {
namespace {

size_t width_of(const std::string& text) {
    return static_cast<size_t>(std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0U) != 0x80U; }));
}

// A driver's text must not break a line or steer the terminal.
std::string printable(std::string text) {
    std::ranges::replace_if(text, [](unsigned char c) { return c < 0x20 || c == 0x7F; }, '?');
    return text;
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

void print_json(const Json& value) { std::cout << value.dump(2) << '\n'; }

void print_table(const std::vector<std::vector<std::string>>& lines) {
    std::vector<size_t> widths;
    for (const auto& line : lines) {
        widths.resize(std::max(widths.size(), line.size()));
        for (size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], width_of(line[i]));
    }
    for (const auto& line : lines) {
        std::string text;
        for (size_t i = 0; i < line.size(); ++i)
            text += printable(line[i]) + std::string(widths[i] - width_of(line[i]) + 2, ' ');
        std::cout << text.erase(text.find_last_not_of(' ') + 1) << '\n';
    }
}

void print_rows(const Json& rows, Format format, const std::vector<std::string>& table_fields,
                const std::vector<std::string>& csv_fields) {
    switch (format) {
    case Format::table: print_table(lines_of(rows, table_fields)); break;
    case Format::json: print_json(rows); break;
    case Format::jsonl:
        for (const Json& row : rows) std::cout << row.dump() << '\n';
        break;
    case Format::csv:
        for (const auto& line : lines_of(rows, csv_fields)) {
            for (const std::string& field : line)
                std::cout << csv_field(field) << (&field == &line.back() ? '\n' : ',');
        }
    }
}

} // namespace cli
