#include "numbered_names.hpp"

#include "capture_stats.hpp"

#include <unordered_set>

namespace cli {
namespace {

std::string pattern_of(std::string_view name) {
    std::string pattern;
    bool is_in_number = false;
    for (const char c : name) {
        const bool is_digit = c >= '0' && c <= '9';
        if (!is_digit || !is_in_number) pattern += is_digit ? '#' : c;
        is_in_number = is_digit;
    }
    return pattern;
}

} // namespace

bool NumberedNames::learn_from(const StreamStats& stream) {
    constexpr size_t least = 8;
    if (stream.snapshot.frame_count < least) return false;
    struct Family {
        std::unordered_set<std::string_view> names;
        size_t appearances = 0;
    };
    std::map<std::string, Family> families;
    for (uint32_t entry = 1; entry < stream.snapshot.entry_count; ++entry) {
        Family& family = families[pattern_of(stream.snapshot.names[entry])];
        family.names.insert(stream.snapshot.names[entry]);
        family.appearances += stream.calls[entry].count;
    }
    bool has_any = false;
    for (const auto& [pattern, family] : families) {
        // One label may be on several queues, or span a frame's end.
        const size_t most_each = std::min<size_t>(4, stream.snapshot.frame_count / 4);
        if (family.names.size() < least || family.appearances > most_each * family.names.size()) continue;
        patterns_.insert(pattern);
        has_any = true;
    }
    return has_any;
}

const char* NumberedNames::rename(void* self, const char* name) {
    const std::set<std::string>& patterns = static_cast<NumberedNames*>(self)->patterns_;
    const auto found = patterns.find(pattern_of(name));
    return found != patterns.end() ? found->c_str() : nullptr;
}

} // namespace cli
