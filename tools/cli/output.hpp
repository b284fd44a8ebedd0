#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace cli {

using Json = nlohmann::ordered_json;

enum class Format : uint8_t { table, json, jsonl, csv };

// Prints an array of objects. JSON shows every field; a table and CSV show those that are named.
void print_rows(const Json& rows, Format format, const std::vector<std::string>& table_fields,
                const std::vector<std::string>& csv_fields);

// With no titles, for output that comes in parts.
void print_csv_lines(const Json& rows, const std::vector<std::string>& fields);

void print_json(const Json& value);

// Aligned columns, with control characters made visible. An 'r' in `alignment` sets that column to the right.
void print_table(const std::vector<std::vector<std::string>>& lines, std::string_view alignment = "");

// In characters.
size_t width_of(std::string_view text);

// With '?' for whatever would break a line, steer the terminal, or not be text in UTF-8 or XML.
std::string printable(std::string_view text);

// Quoted if need be. Text that a spreadsheet would run as a formula is made harmless.
std::string csv_field(std::string text);

// A field as a table or CSV shows it. An array's items, or their "text", are joined.
std::string text_of(const Json& field);

// The library's messages start with the C function, which means nothing on a command line.
std::string_view without_function(std::string_view message);

// JSON's null stands for the ABI's empty string.
Json or_null(const char* text);

} // namespace cli
