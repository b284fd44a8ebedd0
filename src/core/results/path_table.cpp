#include "core/results/path_table.hpp"

#include <gpumetrics/base.h>

namespace gpum {

PathTable::PathTable(std::shared_ptr<NameTable> names)
    : name_table_(std::move(names)), buckets_(size_t{1} << (64 - shift_)) {
    append(GPUM_NO_INDEX, "frame");
}

uint32_t PathTable::append(uint32_t parent, const char* name) {
    names_.make_room();
    parents_.push_back(parent);
    names_.push_back(name);
    return static_cast<uint32_t>(names_.size() - 1);
}

uint32_t PathTable::add(uint32_t parent, const Name& name) {
    // Rows keep their own names and parents; only statistics lump these together.
    if (names_.size() == max_paths) return append(0, "(too many paths)");
    if (names_.size() > max_paths) return max_paths;

    // A sparse table keeps a lookup to one probe, with no branch to mispredict.
    if (4 * names_.size() > buckets_.size()) {
        std::vector<Bucket> old(2 * buckets_.size());
        old.swap(buckets_);
        --shift_;
        for (const Bucket& bucket : old) {
            if (bucket.key != 0) buckets_[position_of(bucket.key)] = bucket;
        }
    }
    const uint64_t key = key_of(parent, name);
    const uint32_t path = append(parent, name.text.c_str());
    buckets_[position_of(key)] = {key, path};
    return path;
}

} // namespace gpum
