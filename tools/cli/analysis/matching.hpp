// What in one capture is the same as what in another. Indices and process ids play no part.
#pragma once

#include "capture_stats.hpp"

namespace cli {

struct StreamPair {
    const StreamStats* base = nullptr; // Either may be null.
    const StreamStats* candidate = nullptr;
    std::vector<uint32_t> partners; // For each of the base's entries, the candidate's or GPUM_NO_INDEX.
};

// In the order of the base's streams.
std::vector<StreamPair> match_streams(const CaptureStats& base, const CaptureStats& candidate);

} // namespace cli
