#pragma once

#include <memory>
#include <vector>

namespace gpum {

// Owns objects that are costly to make, and lends them out again and again. Not thread-safe.
template <class T> class Recycler {
public:
    template <class Make> T& take(Make make) {
        if (free_.empty()) {
            // Room for all, so that giving back cannot fail.
            if (free_.capacity() <= all_.size()) free_.reserve((2 * all_.size()) + 4);
            return *all_.emplace_back(make());
        }
        T* const object = free_.back();
        free_.pop_back();
        return *object;
    }

    void give_back(T& object) noexcept { free_.push_back(&object); }

    // Lent out or not.
    template <class Visit> void for_each(Visit visit) const {
        for (const std::unique_ptr<T>& object : all_) visit(*object);
    }

    void clear() {
        free_.clear();
        all_.clear();
    }

private:
    std::vector<std::unique_ptr<T>> all_;
    std::vector<T*> free_;
};

} // namespace gpum
