#pragma once

#include "core/base/ids.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

namespace gpum {

struct alignas(64) Name {
    // Whether it is the `size` bytes at `other`. Most names take a few loads from one cache line, and no loop.
    [[nodiscard]] bool is(const char* other, size_t size) const {
        const auto differs = [&]<class Word>(Word word, size_t offset) {
            Word ours = word;
            std::memcpy(&word, other + offset, sizeof word);
            std::memcpy(&ours, head.data() + offset, sizeof ours);
            return word ^ ours;
        };
        if (size != length) return false;
        if (size >= 8 && size <= head.size()) {
            const size_t last = size - 8;
            constexpr uint64_t word = 0;
            return (differs(word, 0) | differs(word, std::min<size_t>(8, last)) |
                    differs(word, std::min<size_t>(16, last)) | differs(word, last)) == 0;
        }
        if (size >= 4 && size < 8) return (differs(uint32_t{}, 0) | differs(uint32_t{}, size - 4)) == 0;
        return std::memcmp(bytes.data(), other, size) == 0;
    }

    uint32_t number = 0;
    uint32_t length = 0;
    std::array<char, 32> head{}; // The start of `bytes`.
    size_t hash = 0;
    std::string bytes; // As given.
    std::string text;  // Valid UTF-8.
};

// Interned names, which never move. Looking up a known name takes no lock.
class NameTable {
public:
    static constexpr size_t max_length = 4096;
    static constexpr size_t max_names = size_t{1} << 20U;
    static constexpr size_t max_total_bytes = size_t{64} << 20U;

    NameTable();

    // Most names come from the same address every time, so the address picks a guess and one comparison confirms it.
    const Name& intern(std::string_view text) {
        const auto address = reinterpret_cast<uintptr_t>(text.data());
        Guesses& guess = guesses_[(address * 0x9E3779B97F4A7C15U) >> (64 - guess_bits)];
        const Name* name = guess[0].load(std::memory_order_acquire);
        return name != nullptr && name->is(text.data(), text.size()) ? *name : look_up(text, guess);
    }

    [[nodiscard]] uint64_t id_of(const Name& name) const { return first_id_ + name.number; }

    // Fails unless the id comes from id_of.
    [[nodiscard]] uint32_t number_of(uint64_t id) const {
        if (!id_in_range(id, first_id_, count_.load(std::memory_order_acquire))) refuse_id();
        return id_index(id);
    }

    const Name& operator[](uint32_t number) const { return *index_.load(std::memory_order_acquire)->by_number[number]; }
    [[nodiscard]] uint32_t size() const { return count_.load(std::memory_order_acquire); }

    // Held across a fork, so that the child can go on using the table.
    std::mutex& mutex() { return mutex_; }

private:
    static constexpr uint32_t guess_bits = 13;
    // Two, so that two names whose addresses collide do not keep replacing each other, which other cores would feel.
    using Guesses = std::array<std::atomic<const Name*>, 2>;

    // Replaced when half full. Old ones are kept, because a lookup may still be inside one.
    struct Index {
        explicit Index(size_t size) : buckets(size), by_number(size / 2), mask(size - 1) {}
        std::vector<std::atomic<const Name*>> buckets;
        std::vector<const Name*> by_number;
        size_t mask;
    };

    const Name& look_up(std::string_view bytes, Guesses& guess);
    [[nodiscard]] const Name* find(std::string_view bytes, size_t hash) const;
    const Name& insert(std::string_view bytes, size_t hash);
    static void add_to(Index& index, const Name& name);
    [[noreturn]] static void refuse_id();

    const uint64_t first_id_ = make_id(IdType::name, next_stamp(), 0);
    std::atomic<const Index*> index_{nullptr};
    std::atomic<uint32_t> count_{0};
    alignas(64) std::array<Guesses, size_t{1} << guess_bits> guesses_{};

    std::mutex mutex_;
    std::deque<Index> indices_;
    std::deque<Name> names_;
    size_t total_bytes_ = 0;
};

} // namespace gpum
