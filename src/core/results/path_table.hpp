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

    struct Step {
        uint32_t parent = UINT32_MAX;
        uint32_t path = 0;
        const char* name = "";
    };

    explicit PathTable(std::shared_ptr<NameTable> names, const char* root = "frame");

    // A name mostly has the parent that it had last time. Guessing so lets a child's lookup start before its parent's
    // has finished.
    const Step& child(uint32_t parent, uint32_t name) {
        const Step* const latest = latest_.data() + std::min(name, unknown_name_);
        return latest->parent == parent ? *latest : look_up(parent, name);
    }

    [[nodiscard]] View view() const { return {names_.data(), parents_.data(), static_cast<uint32_t>(names_.size())}; }

private:
    struct Bucket {
        uint64_t key = 0;
        uint32_t path = 0;
    };

    const Step& look_up(uint32_t parent, uint32_t name);
    Bucket& bucket_for(uint64_t key);
    uint32_t add(uint64_t key, uint32_t parent, const char* name);
    uint32_t append(uint32_t parent, const char* name);

    std::vector<Step> latest_{1};           // By name.
    uint32_t unknown_name_ = 0;             // The last of those, which matches no parent.
    std::shared_ptr<NameTable> name_table_; // Owns the strings.
    uint32_t shift_ = 64 - 10;
    std::vector<Bucket> buckets_;
    AppendOnlyArray<const char*> names_;
    AppendOnlyArray<uint32_t> parents_;
};

} // namespace gpum
