#pragma once

#include "sources/intel/queries.hpp"
#include "sources/opengl/counters.hpp"

namespace gpum::opengl {

// Collects the raw reports of the `intel.md` source. Fails with the reason and the remedy.
std::unique_ptr<intel::ReportCollector> make_report_collector(std::shared_ptr<const Driver> driver,
                                                              std::shared_ptr<CounterUnit> unit);

} // namespace gpum::opengl
