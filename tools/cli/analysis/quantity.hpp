#pragma once

#include <cstdint>
#include <string>

namespace cli {

// For people: "2.30 ms", "1.50 GiB", "33,792". The unit of a plain count is left out.
std::string quantity(double value, std::string_view unit = "");
// "1 frame", "2 frames"
std::string counted(uint64_t count, std::string_view noun);
// 0 if it is not a unit of time.
double nanoseconds_in(std::string_view unit);

} // namespace cli
