#pragma once

#include "core/export/text_output.hpp"
#include "core/results/batch.hpp"

namespace gpum::exports {

struct Ending {
    bool is_cut_short = false;
    uint64_t dropped_rows = 0;
    uint64_t dropped_events = 0;
};

// One format. What it keeps may grow with the number of names and tracks, but not with the length of the capture.
class Exporter {
public:
    virtual ~Exporter() = default;

    virtual void add_rows(const Batch& batch) = 0;
    // Zones that never ended come last, as ends with no time.
    virtual void add_events(const Batch& batch) = 0;
    virtual void finish(const Ending& /*ending*/) {}

    uint64_t unplaced = 0; // Rows and events that a viewer has no place for, since they have no usable time.
    uint64_t crossed = 0;  // Zones that were open when one around them ended.
};

using Properties = std::span<const gpum_property>;

std::unique_ptr<Exporter> make_jsonl(TextOutput& out, Properties properties);
std::unique_ptr<Exporter> make_csv(TextOutput& out, std::vector<std::string> columns);
std::unique_ptr<Exporter> make_chrome(TextOutput& out, Properties properties);
std::unique_ptr<Exporter> make_perfetto(TextOutput& out, Properties properties);

// "zone", "span", "value" and so on. Null for a begin, which is written with its end.
const char* type_of(const gpum_event& event);
// Its PCI address or its UUID. Empty if it has neither.
std::string identity_of(const gpum_device_id& id);
// From the frame down. Of a very long one, the frame and the end.
std::vector<uint32_t> chain_of(const Batch& batch, size_t row);

inline bool is_sample(const Batch& batch, size_t row) { return (batch.flags[row] & GPUM_ROW_SAMPLE) != 0; }

} // namespace gpum::exports
