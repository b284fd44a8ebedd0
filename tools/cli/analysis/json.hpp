// The JSON forms of a report and a comparison.
#pragma once

#include "gate.hpp"
#include "output.hpp"

namespace cli {

// As json, jsonl or csv.
void print_report_data(const CaptureStats& capture, Format format);
// What page.js reads: the report's costliest scopes, with plots.
std::string page_json(const CaptureStats& capture);
void print_comparison_json(const Comparison& comparison);

} // namespace cli
