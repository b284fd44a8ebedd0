#pragma once

#include "core/base/error.hpp"

#include <bit>
#include <cstring>
#include <memory>

// The numbers, strings and bit fields that chunks are made of. docs/capture-format.md defines them.
namespace gpum::capture {

static_assert(std::endian::native == std::endian::little);

using Bytes = std::span<const std::byte>;

// A file contradicts the format. The reader adds where.
class Damage : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

[[noreturn, gnu::cold]] inline void damaged(const char* what) { throw Damage(what); }

// Differences wrap, so every pair of 64-bit values has one.
constexpr uint64_t zigzag(uint64_t difference) { return (difference << 1U) ^ (0 - (difference >> 63U)); }
constexpr uint64_t unzigzag(uint64_t folded) { return (folded >> 1U) ^ (0 - (folded & 1U)); }

class ByteWriter {
public:
    [[nodiscard]] size_t size() const { return size_; }
    [[nodiscard]] Bytes bytes() const { return {data_.get(), size_}; }
    void clear() { size_ = 0; }

    // Room for that many at the end, which `grow_to` then takes.
    std::byte* room(size_t count) {
        if (capacity_ - size_ < count) [[unlikely]]
            reallocate(count);
        return data_.get() + size_;
    }
    void grow_to(const std::byte* end) { size_ = static_cast<size_t>(end - data_.get()); }

    void raw(Bytes given) { grow_to(std::ranges::copy(given, room(given.size())).out); }
    template <class T> void fixed(const T& value) { raw(std::as_bytes(std::span(&value, 1))); }

    // Its length is in the first byte, so neither side loops.
    void number(uint64_t value) {
        std::byte* out = room(9);
        const auto length = (static_cast<uint32_t>(std::bit_width(value | 1U)) + 6) / 7;
        if (length > 8) *out++ = std::byte{0};
        const uint64_t word = length > 8 ? value : (value << 1U | 1U) << (length - 1);
        std::memcpy(out, &word, sizeof word);
        grow_to(out + std::min(length, 8U));
    }

    void text(std::string_view value) {
        number(value.size());
        raw(std::as_bytes(std::span(value)));
    }

private:
    [[gnu::noinline]] void reallocate(size_t count) {
        const size_t capacity = std::max(2 * capacity_, size_ + count);
        auto larger = std::make_unique_for_overwrite<std::byte[]>(capacity);
        std::ranges::copy(bytes(), larger.get());
        data_ = std::move(larger);
        capacity_ = capacity;
    }

    std::unique_ptr<std::byte[]> data_;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

// The bytes must be followed by `padding` more that may be read.
class ByteReader {
public:
    static constexpr size_t padding = 16;

    ByteReader() = default;
    explicit ByteReader(Bytes bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    [[nodiscard]] size_t left() const { return static_cast<size_t>(end_ - next_); }

    Bytes raw(uint64_t count) {
        if (count > left()) [[unlikely]]
            damaged("it ends in the middle of a field");
        next_ += count;
        return {next_ - count, static_cast<size_t>(count)};
    }

    template <class T> T fixed() {
        T value;
        std::memcpy(&value, raw(sizeof value).data(), sizeof value);
        return value;
    }

    uint64_t number() {
        if (next_ == end_) [[unlikely]]
            damaged("it ends in the middle of a field");
        uint64_t word = 0;
        std::memcpy(&word, next_, sizeof word);
        if ((word & 0xFFU) == 0) return raw(1), fixed<uint64_t>();
        const auto length = static_cast<uint32_t>(std::countr_zero(word)) + 1;
        raw(length);
        return (word << (64 - (8 * length))) >> (64 - (7 * length));
    }

    template <class T = uint32_t> T at_most(uint64_t limit = std::numeric_limits<T>::max()) {
        const uint64_t value = number();
        if (value > limit) [[unlikely]]
            damaged("a number is out of range");
        return static_cast<T>(value);
    }

    // Valid UTF-8 with no terminator inside, whatever the file holds.
    std::string text() {
        constexpr size_t max_bytes = size_t{1} << 20U;
        const Bytes bytes = raw(at_most(max_bytes));
        const std::string_view all(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        return to_valid_utf8(all.substr(0, all.find('\0')));
    }

private:
    const std::byte* next_ = nullptr;
    const std::byte* end_ = nullptr;
};

// Fields of up to 32 bits, from the low bits of each byte upwards.
class BitWriter {
public:
    void put(uint64_t value, uint32_t count) {
        pending_ |= value << count_;
        count_ += count;
        if (count_ < 32) return;
        bytes_.fixed(static_cast<uint32_t>(pending_));
        pending_ >>= 32U;
        count_ -= 32;
    }

    [[nodiscard]] size_t size() const { return bytes_.size(); }
    Bytes finish() {
        if (count_ != 0) put(0, 32 - count_);
        return bytes_.bytes();
    }

private:
    ByteWriter bytes_;
    uint64_t pending_ = 0;
    uint32_t count_ = 0;
};

// With a ByteReader's padding.
class BitReader {
public:
    BitReader() = default;
    explicit BitReader(Bytes bytes) : data_(bytes.data()), bits_(8 * bytes.size()) {}

    uint32_t get(uint32_t count) {
        if (count > bits_ - position_) [[unlikely]]
            damaged("it ends in the middle of a field");
        uint64_t word = 0;
        std::memcpy(&word, data_ + (position_ / 8), sizeof word);
        word >>= position_ % 8;
        position_ += count;
        return static_cast<uint32_t>(word & ((uint64_t{1} << count) - 1));
    }

private:
    const std::byte* data_ = nullptr;
    size_t bits_ = 0;
    size_t position_ = 0;
};

} // namespace gpum::capture
