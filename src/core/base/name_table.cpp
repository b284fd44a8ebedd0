#include "core/base/name_table.hpp"

#include "core/base/error.hpp"

namespace gpum {

NameTable::NameTable() { index_.store(&indices_.emplace_back(1024), std::memory_order_release); }

const Name& NameTable::look_up(std::string_view bytes, Guesses& guess) {
    const Name* const second = guess[1].load(std::memory_order_acquire);
    if (second != nullptr && second->is(bytes.data(), bytes.size())) return *second;
    if (bytes.size() > max_length) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The name ", in_quotes(bytes), " is longer than ", max_length, " bytes.");
    }
    // Names leave the library as C strings.
    bytes = bytes.substr(0, bytes.find('\0'));
    const size_t hash = std::hash<std::string_view>()(bytes);
    const Name* name = find(bytes, hash);
    if (name == nullptr) name = &insert(bytes, hash);
    guess[1].store(guess[0].load(std::memory_order_acquire), std::memory_order_release);
    guess[0].store(name, std::memory_order_release);
    return *name;
}

const Name* NameTable::find(std::string_view bytes, size_t hash) const {
    const Index& index = *index_.load(std::memory_order_acquire);
    for (size_t i = hash;; ++i) {
        const Name* name = index.buckets[i & index.mask].load(std::memory_order_acquire);
        if (name == nullptr || (name->hash == hash && name->bytes == bytes)) return name;
    }
}

const Name& NameTable::insert(std::string_view bytes, size_t hash) {
    const std::scoped_lock lock(mutex_);
    if (const Name* raced = find(bytes, hash)) return *raced;
    if (names_.size() == max_names || total_bytes_ + bytes.size() > max_total_bytes) {
        fail(GPUM_ERROR_OUT_OF_MEMORY, "There is no room for the name ", in_quotes(bytes), ": the limits are ",
             max_names, " names and ", max_total_bytes,
             " bytes. Put numbers that keep changing in the tag or the context id.");
    }

    if (names_.size() == indices_.back().by_number.size()) {
        Index& larger = indices_.emplace_back(2 * indices_.back().buckets.size());
        for (const Name& name : names_) {
            larger.by_number[name.number] = &name;
            add_to(larger, name);
        }
        index_.store(&larger, std::memory_order_release);
    }
    names_.push_back({static_cast<uint32_t>(names_.size()),
                      static_cast<uint32_t>(bytes.size()),
                      {},
                      hash,
                      std::string(bytes),
                      to_valid_utf8(bytes)});
    bytes.copy(names_.back().head.data(), names_.back().head.size());
    total_bytes_ += bytes.size();
    // Counted before it can be found, so that whoever finds it gets an id that number_of accepts.
    indices_.back().by_number[names_.size() - 1] = &names_.back();
    count_.store(static_cast<uint32_t>(names_.size()), std::memory_order_release);
    add_to(indices_.back(), names_.back());
    return names_.back();
}

void NameTable::add_to(Index& index, const Name& name) {
    size_t i = name.hash;
    while (index.buckets[i & index.mask].load(std::memory_order_relaxed) != nullptr) ++i;
    index.buckets[i & index.mask].store(&name, std::memory_order_release);
}

void NameTable::refuse_id() {
    fail(GPUM_ERROR_INVALID_PARAMETER, "The interned name does not come from gpum_name_intern on this context.");
}

} // namespace gpum
