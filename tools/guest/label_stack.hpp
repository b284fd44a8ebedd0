#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace guest {

// As long as the library takes.
inline std::string_view fit_name(std::string_view name) { return name.substr(0, 4096); }

// The labels that are open on a queue or a context, whether or not the program balances them. An API may have several
// kinds, each of which ends only its own.
class LabelStack {
public:
    struct Label {
        std::string name;
        uint32_t kind = 0;
        uint64_t frame = 0; // That it began in.
    };

    [[nodiscard]] const std::vector<Label>& labels() const { return labels_; }

    void push(uint32_t kind, std::string_view name, uint64_t frame) {
        constexpr size_t max_depth = 64;
        name = fit_name(name);
        // A label that is begun in each frame and never ended would make every frame's paths new ones.
        const auto forgotten = std::ranges::find_if(
            labels_, [&](const Label& open) { return open.frame != frame && open.kind == kind && open.name == name; });
        if (forgotten != labels_.end() || labels_.size() == max_depth)
            erase(forgotten != labels_.end() ? forgotten : labels_.begin());
        labels_.push_back({std::string(name), kind, frame});
    }

    void pop(uint32_t kind) {
        const auto last = std::ranges::find(labels_.rbegin(), labels_.rend(), kind, &Label::kind);
        if (last != labels_.rend()) erase(std::prev(last.base()));
    }

    // How many of the outermost labels are as they were at the last call.
    size_t take_unchanged() { return std::exchange(unchanged_, labels_.size()); }

private:
    void erase(std::vector<Label>::iterator label) {
        unchanged_ = std::min(unchanged_, static_cast<size_t>(label - labels_.begin()));
        labels_.erase(label);
    }

    std::vector<Label> labels_;
    size_t unchanged_ = 0;
};

} // namespace guest
