#pragma once

#include "core/base/text.hpp"

#include <gpumetrics/base.h>

#include <stdexcept>

namespace gpum {

// The C boundary turns this into its code and message.
class Error : public std::runtime_error {
public:
    Error(gpum_result code, const std::string& message) : std::runtime_error(message), code_(code) {}
    [[nodiscard]] gpum_result code() const { return code_; }

private:
    gpum_result code_;
};

// Out of line, so that a check costs a hot path one branch.
template <class... Parts> [[noreturn, gnu::cold, gnu::noinline]] void fail(gpum_result code, const Parts&... parts) {
    throw Error(code, concat(parts...));
}

inline void check_index(std::string_view what, size_t index, size_t count) {
    if (index >= count) {
        fail(GPUM_ERROR_INVALID_PARAMETER, what, " index ", index, " is out of range: there are ", count, ".");
    }
}

inline void check_enum(std::string_view what, uint32_t value, size_t count) {
    if (value >= count) fail(GPUM_ERROR_INVALID_PARAMETER, what, " ", value, " is unknown.");
}

inline void check_flags(std::string_view what, uint32_t flags, uint32_t known) {
    if ((flags & ~known) != 0)
        fail(GPUM_ERROR_INVALID_PARAMETER, what, " has unknown bits set (", flags & ~known, ").");
}

} // namespace gpum
