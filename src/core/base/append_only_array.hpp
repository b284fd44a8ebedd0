#pragma once

#include <algorithm>
#include <vector>

namespace gpum {

// A flat array that keeps its outgrown copies, so a (data, size) pair stays readable from any thread while one thread
// goes on appending. The old copies together are smaller than the current one.
template <class T> class AppendOnlyArray {
public:
    // After this, the next push_back cannot throw.
    void make_room() {
        if (current_.size() < current_.capacity()) return;
        std::vector<T> larger;
        larger.reserve(std::max<size_t>(16, 2 * current_.size()));
        larger.assign(current_.begin(), current_.end());
        outgrown_.push_back(std::move(current_));
        current_ = std::move(larger);
    }

    void push_back(T value) {
        make_room();
        current_.push_back(value);
    }

    [[nodiscard]] const T* data() const { return current_.data(); }
    [[nodiscard]] size_t size() const { return current_.size(); }
    const T& operator[](size_t index) const { return current_[index]; }

private:
    std::vector<T> current_;
    std::vector<std::vector<T>> outgrown_;
};

} // namespace gpum
