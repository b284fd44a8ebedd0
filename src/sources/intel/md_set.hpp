#pragma once

#include "sources/intel/md_api.hpp"
#include "sources/intel/unit.hpp"

namespace gpum::intel {

// Fails, with the matching code, unless it is ok.
void check(md::Code code, std::string_view call);

uint32_t api_of(Uses use);

std::unique_ptr<Set> wrap_set(md::Unit& unit, md::Set& set, Uses use);

} // namespace gpum::intel
