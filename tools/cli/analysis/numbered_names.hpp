#pragma once

#include <set>
#include <string>

namespace cli {

struct StreamStats;

// Names such as "frame 1234" that are seen once and never again. They say something only when taken together.
class NumberedNames {
public:
    // Returns whether the stream has any.
    bool learn_from(const StreamStats& stream);

    // For gpum_stats_desc. Gives "frame #".
    static const char* rename(void* self, const char* name);

private:
    std::set<std::string> patterns_;
};

} // namespace cli
