#include "quantity.hpp"

#include <array>
#include <cmath>
#include <cstdio>

namespace cli {
namespace {

using Steps = std::array<const char*, 4>;

std::string digits_of(double value, bool keeps_zeros) {
    const double size = std::abs(value);
    const bool is_whole = value == std::floor(value) && (!keeps_zeros || value == 0);
    const int decimals = is_whole || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    const bool is_extreme = size >= 1e20 || (size < 0.1 && value != 0);
    std::array<char, 32> buffer{};
    std::snprintf(buffer.data(), buffer.size(), is_extreme ? "%.*g" : "%.*f", is_extreme ? 3 : decimals,
                  decimals == 0 && !is_extreme ? std::round(value) : value);
    std::string text = buffer.data();
    if (is_extreme || decimals != 0) return text;
    for (size_t end = text.size(); end > (value < 0 ? 4U : 3U);) text.insert(end -= 3, ",");
    return text;
}

std::string scaled(double value, double factor, const Steps& units) {
    size_t step = 0;
    for (; step + 1 < units.size() && std::abs(value) >= factor - 0.5; ++step) value /= factor;
    return digits_of(value, step != 0) + " " + units[step];
}

} // namespace

double nanoseconds_in(std::string_view unit) {
    if (unit == "ns") return 1;
    if (unit == "us" || unit == "µs") return 1e3;
    if (unit == "ms") return 1e6;
    return unit == "s" ? 1e9 : 0;
}

std::string quantity(double value, std::string_view unit) {
    if (const double ns = nanoseconds_in(unit); ns != 0) return scaled(value * ns, 1000, {"ns", "µs", "ms", "s"});
    if (unit == "bytes") return scaled(value, 1024, {"B", "KiB", "MiB", "GiB"});
    if (unit == "Hz") return scaled(value, 1000, {"Hz", "kHz", "MHz", "GHz"});
    if (unit == "percent") return digits_of(value, true) + "%";
    const bool is_symbol = unit == "W" || unit == "J" || unit == "V" || unit == "°C" || unit.ends_with("/s");
    return is_symbol ? digits_of(value, true).append(" ").append(unit) : digits_of(value, false);
}

std::string counted(uint64_t count, std::string_view noun) {
    return quantity(static_cast<double>(count)).append(" ").append(noun).append(count != 1 ? "s" : "");
}

} // namespace cli
