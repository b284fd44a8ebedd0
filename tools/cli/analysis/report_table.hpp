#pragma once

#include "capture_stats.hpp"

namespace cli {

void print_report_table(const CaptureStats& capture);

} // namespace cli
