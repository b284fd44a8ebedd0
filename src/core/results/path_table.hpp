#pragma once

#include "core/base/append_only_array.hpp"
#include "core/base/name_table.hpp"

#include <memory>

namespace gpum {

// Numbers each chain of scope names. Path 0 is the frame. One thread adds; batches carry views for the others.
class PathTable {
public:
    static constexpr uint32_t max_paths = 1U << 20U;

    struct View {
        const char* const* names = nullptr;
        const uint32_t* parents = nullptr;
        uint32_t count = 0;
    };

    explicit PathTable(std::shared_ptr<NameTable> names);

    uint32_t child(uint32_t parent, const Name& name) {
        const uint64_t key = key_of(parent, name);
        const Bucket& bucket = buckets_[position_of(key)];
        return bucket.key == key ? bucket.path : add(parent, name);
    }

    [[nodiscard]] const char* name(uint32_t path) const { return names_[path]; }
    [[nodiscard]] View view() const { return {names_.data(), parents_.data(), static_cast<uint32_t>(names_.size())}; }

private:
    struct Bucket {
        uint64_t key = 0;
        uint32_t path = 0;
    };

    static uint64_t key_of(uint32_t parent, const Name& name) {
        return (uint64_t{parent} + 1) << 32U | id_index(name.id);
    }

    // The bucket that holds `key`, or the empty one where it belongs.
    [[nodiscard]] size_t position_of(uint64_t key) const {
        size_t i = (key * 0x9E3779B97F4A7C15U) >> shift_;
        while (buckets_[i].key != key && buckets_[i].key != 0) i = (i + 1) & (buckets_.size() - 1);
        return i;
    }

    uint32_t add(uint32_t parent, const Name& name);
    uint32_t append(uint32_t parent, const char* name);

    std::shared_ptr<NameTable> name_table_; // Owns the strings.
    uint32_t shift_ = 64 - 10;
    std::vector<Bucket> buckets_;
    AppendOnlyArray<const char*> names_;
    AppendOnlyArray<uint32_t> parents_;
};

} // namespace gpum
