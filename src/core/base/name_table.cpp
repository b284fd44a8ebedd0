#include "core/base/name_table.hpp"

#include "core/base/error.hpp"

namespace gpum {

NameTable::NameTable() { index_.store(&indices_.emplace_back(1024), std::memory_order_release); }

const Name& NameTable::insert(std::string_view bytes) {
    if (bytes.size() > max_length) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The name ", quoted(bytes), " is longer than ", max_length, " bytes.");
    }
    const Name::Key key = key_of(bytes);
    const std::scoped_lock lock(mutex_);
    if (const Name* raced = find(bytes, key)) return *raced;
    if (names_.size() == max_names || total_bytes_ + bytes.size() > max_total_bytes) {
        fail(GPUM_ERROR_OUT_OF_MEMORY, "The context has no room for the name ", quoted(bytes), ": it holds at most ",
             max_names, " names and ", max_total_bytes, " bytes. Put numbers that keep changing in the tag.");
    }

    if (names_.size() == indices_.back().by_number.size()) {
        Index& larger = indices_.emplace_back(2 * indices_.back().buckets.size());
        for (const Name& name : names_) {
            larger.by_number[id_index(name.id)] = &name;
            add_to(larger, name);
        }
        index_.store(&larger, std::memory_order_release);
    }
    names_.push_back({key, first_id_ + names_.size(), std::string(bytes), to_valid_utf8(bytes)});
    total_bytes_ += bytes.size();
    // Counted before it can be found, so that whoever finds it gets an id that by_id accepts.
    indices_.back().by_number[names_.size() - 1] = &names_.back();
    count_.store(static_cast<uint32_t>(names_.size()), std::memory_order_release);
    add_to(indices_.back(), names_.back());
    return names_.back();
}

void NameTable::add_to(Index& index, const Name& name) {
    size_t i = hash_of(name.bytes, name.key);
    while (index.buckets[i & index.mask].load(std::memory_order_relaxed) != nullptr) ++i;
    index.buckets[i & index.mask].store(&name, std::memory_order_release);
}

void NameTable::refuse_id() {
    fail(GPUM_ERROR_INVALID_PARAMETER, "The interned name does not come from gpum_name_intern on this context.");
}

} // namespace gpum
