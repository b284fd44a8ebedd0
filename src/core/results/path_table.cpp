#include "core/results/path_table.hpp"

#include <gpumetrics/base.h>

namespace gpum {

PathTable::PathTable(std::shared_ptr<NameTable> names, const char* root)
    : name_table_(std::move(names)), buckets_(size_t{1} << (64 - shift_)) {
    append(GPUM_NO_INDEX, root);
}

uint32_t PathTable::append(uint32_t parent, const char* name) {
    names_.make_room();
    parents_.push_back(parent);
    names_.push_back(name);
    return static_cast<uint32_t>(names_.size() - 1);
}

// The bucket that holds `key`, or the empty one where it belongs.
PathTable::Bucket& PathTable::bucket_for(uint64_t key) {
    size_t i = (key * 0x9E3779B97F4A7C15U) >> shift_;
    while (buckets_[i].key != key && buckets_[i].key != 0) i = (i + 1) & (buckets_.size() - 1);
    return buckets_[i];
}

const PathTable::Step& PathTable::look_up(uint32_t parent, uint32_t name) {
    if (name >= unknown_name_) {
        latest_.resize(size_t{name} + 2);
        unknown_name_ = name + 1;
    }
    Step& step = latest_[name];
    if (step.parent == UINT32_MAX) step.name = (*name_table_)[name].text.c_str();
    const uint64_t key = (uint64_t{parent} + 1) << 32U | name;
    const Bucket& bucket = bucket_for(key);
    step.path = bucket.key == key ? bucket.path : add(key, parent, step.name);
    step.parent = parent;
    return step;
}

uint32_t PathTable::add(uint64_t key, uint32_t parent, const char* name) {
    // Rows keep their own names and parents; only statistics lump these together.
    if (names_.size() == max_paths) return append(0, "(too many paths)");
    if (names_.size() > max_paths) return max_paths;

    // A sparse table keeps a lookup to one probe, with no branch to mispredict.
    if (4 * names_.size() > buckets_.size()) {
        std::vector<Bucket> old(2 * buckets_.size());
        old.swap(buckets_);
        --shift_;
        for (const Bucket& bucket : old) {
            if (bucket.key != 0) bucket_for(bucket.key) = bucket;
        }
    }
    const uint32_t path = append(parent, name);
    bucket_for(key) = {key, path};
    return path;
}

} // namespace gpum
