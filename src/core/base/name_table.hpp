#pragma once

#include "core/base/ids.hpp"

#include <atomic>
#include <cstring>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

namespace gpum {

struct Name {
    // The first and last eight bytes. With the length, they are the whole of a name of up to 16 bytes.
    struct Key {
        uint64_t head = 0;
        uint64_t tail = 0;
        size_t length = 0;
        bool operator==(const Key&) const = default;
    };

    Key key;
    uint64_t id = 0;
    std::string bytes; // As given.
    std::string text;  // Valid UTF-8.
};

// Interned names, which never move. Looking up a known name takes no lock and writes nothing.
class NameTable {
public:
    static constexpr size_t max_length = 4096;
    static constexpr size_t max_names = size_t{1} << 20U;
    static constexpr size_t max_total_bytes = size_t{64} << 20U;

    NameTable();

    const Name& intern(const char* text) {
        const std::string_view bytes(text, strnlen(text, max_length + 1));
        const Name* name = find(bytes, key_of(bytes));
        return name != nullptr ? *name : insert(bytes);
    }

    [[nodiscard]] const Name& by_id(uint64_t id) const {
        if (!id_in_range(id, first_id_, count_.load(std::memory_order_acquire))) refuse_id();
        return *index_.load(std::memory_order_acquire)->by_number[id_index(id)];
    }

private:
    // Replaced when half full. Old ones are kept, because a lookup may still be inside one.
    struct Index {
        explicit Index(size_t size) : buckets(size), by_number(size / 2), mask(size - 1) {}
        std::vector<std::atomic<const Name*>> buckets;
        std::vector<const Name*> by_number;
        size_t mask;
    };

    template <class Word> static uint64_t load(const char* bytes) {
        Word word = 0;
        std::memcpy(&word, bytes, sizeof word);
        return word;
    }

    static Name::Key key_of(std::string_view bytes) {
        const char* first = bytes.data();
        const size_t size = bytes.size();
        if (size >= 8) return {load<uint64_t>(first), load<uint64_t>(first + size - 8), size};
        if (size >= 4) return {load<uint32_t>(first), load<uint32_t>(first + size - 4), size};
        if (size >= 2) return {load<uint16_t>(first), load<uint16_t>(first + size - 2), size};
        return {load<uint8_t>(first), 0, size};
    }

    static uint64_t mix(uint64_t hash, uint64_t word) {
        hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
        return hash ^ hash >> 32U;
    }

    static size_t hash_of(std::string_view bytes, const Name::Key& key) {
        uint64_t hash = mix(key.length, key.head);
        for (size_t i = 8; i + 8 < bytes.size(); i += 8) hash = mix(hash, load<uint64_t>(bytes.data() + i));
        return mix(mix(hash, key.tail), 0);
    }

    [[nodiscard]] const Name* find(std::string_view bytes, const Name::Key& key) const {
        const Index& index = *index_.load(std::memory_order_acquire);
        for (size_t i = hash_of(bytes, key);; ++i) {
            const Name* name = index.buckets[i & index.mask].load(std::memory_order_acquire);
            if (name == nullptr || (name->key == key && (key.length <= 16 || name->bytes == bytes))) return name;
        }
    }

    const Name& insert(std::string_view bytes);
    static void add_to(Index& index, const Name& name);
    [[noreturn]] static void refuse_id();

    const uint64_t first_id_ = make_id(IdType::name, next_stamp(), 0);
    std::atomic<const Index*> index_{nullptr};
    std::atomic<uint32_t> count_{0};

    std::mutex mutex_;
    std::deque<Index> indices_;
    std::deque<Name> names_;
    size_t total_bytes_ = 0;
};

} // namespace gpum
