#include "report.hpp"

#include <gpumetrics/gpumetrics.hpp>

#include <array>
#include <cstdio>
#include <string>

namespace {

void print_cell(const gpum_summary& summary, double value, int decimals) {
    if (summary.count == 0) {
        std::printf(" %11s", gpum_status_string(summary.last_status));
    } else {
        std::printf(" %11.*f", decimals, value);
    }
}

} // namespace

void print_report(const gpum_snapshot& snapshot) {
    std::printf("%-16s", "pass");
    for (const char* title : std::array{"median ms", "p95 ms", "vertices", "fragments", "compute", "samples"})
        std::printf(" %11s", title);
    std::printf("\n");

    for (uint32_t entry = 0; entry < snapshot.entry_count; ++entry) {
        std::printf("%-16s", (std::string(size_t{2} * snapshot.depths[entry], ' ') + snapshot.names[entry]).c_str());
        const gpum_summary& time = gpumetrics::summary_of(snapshot, 0, entry);
        print_cell(time, time.median / 1e6, 3);
        print_cell(time, time.p95 / 1e6, 3);
        for (uint32_t column = 1; column < snapshot.column_count; ++column) {
            const gpum_summary& count = gpumetrics::summary_of(snapshot, column, entry);
            print_cell(count, count.last, 0);
        }
        std::printf("\n");
    }
}
