#pragma once

#include "core/base/value.hpp"
#include "core/capture/bytes.hpp"
#include "core/capture/output.hpp"

#include <unordered_map>

namespace gpum::exports {

// Buffers an export. No locale has a say in its numbers.
class TextOutput {
public:
    explicit TextOutput(const gpum_output& output) : output_(output) {}

    template <class... Parts> void put(const Parts&... parts) {
        (add(parts), ...);
        if (buffer_.size() >= buffer_bytes) flush();
    }

    void close() {
        flush();
        output_.close();
    }

private:
    static constexpr size_t buffer_bytes = size_t{256} << 10U;
    static constexpr size_t max_number_bytes = 32;

    void add(std::string_view text) { buffer_.raw(std::as_bytes(std::span(text))); }
    void add(char letter) { buffer_.fixed(letter); }
    void add(std::integral auto number) {
        char* const first = reinterpret_cast<char*>(buffer_.room(max_number_bytes));
        buffer_.grow_to(reinterpret_cast<std::byte*>(std::to_chars(first, first + max_number_bytes, number).ptr));
    }

    void flush() {
        output_.write(buffer_.bytes());
        buffer_.clear();
    }

    Output output_;
    capture::ByteWriter buffer_;
};

// Empty if it has no value, or one that is not finite. A partial value is its lower bound.
std::string number_text(Value value, gpum_storage storage);
// An event's value, or its size.
inline std::string number_text(const gpum_event& event) {
    if (event.kind == GPUM_EVENT_I64 || event.kind == GPUM_EVENT_F64)
        return number_text(Value::valid(event.value),
                           event.kind == GPUM_EVENT_I64 ? GPUM_STORAGE_I64 : GPUM_STORAGE_F64);
    return event.value != GPUM_NO_VALUE ? concat(event.value) : "";
}
std::string to_hex(std::span<const std::byte> bytes);

std::string json_string(std::string_view text);
// Quoted if need be. Text that a spreadsheet would run as a formula is made harmless.
std::string csv_field(std::string_view text);

// Escapes each of a file's names once. They must stay where they are for as long as this lasts.
class EscapedNames {
public:
    explicit EscapedNames(std::string (*escape)(std::string_view)) : escape_(escape) {}

    const std::string& operator()(const char* name) {
        const auto [known, is_new] = known_.try_emplace(name);
        if (is_new) known->second = escape_(name);
        return known->second;
    }

private:
    std::string (*escape_)(std::string_view);
    std::unordered_map<const char*, std::string> known_;
};

} // namespace gpum::exports
