#pragma once

#include <gpumetrics/base.h>

#include <bit>
#include <limits>

namespace gpum {

struct Value {
    uint64_t bits = GPUM_NO_VALUE;
    gpum_status status = GPUM_STATUS_NOT_COLLECTED;

    static Value valid(uint64_t bits) { return {bits, GPUM_STATUS_VALID}; }
    static Value missing(gpum_status status) { return {GPUM_NO_VALUE, status}; }
    // A lower bound of 0 says nothing, and would read as a measurement.
    static Value partial(uint64_t bits) { return {bits == 0 ? GPUM_NO_VALUE : bits, GPUM_STATUS_PARTIAL}; }

    [[nodiscard]] bool is_valid() const { return status == GPUM_STATUS_VALID; }
    [[nodiscard]] bool is_measured() const { return is_valid() || status == GPUM_STATUS_PARTIAL; }
    [[nodiscard]] uint64_t lower_bound() const { return bits == GPUM_NO_VALUE ? 0 : bits; }
};

// The sum of two unsigned counts. If only one was measured, the sum is a lower bound.
inline Value add_counts(Value a, Value b) {
    if (a.is_valid() && b.is_valid()) return Value::valid(a.bits + b.bits);
    if (a.status == GPUM_STATUS_DEVICE_LOST) return a;
    if (b.status == GPUM_STATUS_DEVICE_LOST) return b;
    if (a.is_measured() || b.is_measured()) return Value::partial(a.lower_bound() + b.lower_bound());
    return a;
}

inline double to_double(Value value, gpum_storage storage) {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    if (!value.is_valid()) return nan;
    switch (storage) {
    case GPUM_STORAGE_U64:
    case GPUM_STORAGE_U32:
    case GPUM_STORAGE_BOOL: return static_cast<double>(value.bits);
    case GPUM_STORAGE_I64: return static_cast<double>(static_cast<int64_t>(value.bits));
    case GPUM_STORAGE_F32: return std::bit_cast<float>(static_cast<uint32_t>(value.bits));
    case GPUM_STORAGE_F64: return std::bit_cast<double>(value.bits);
    default: return nan;
    }
}

} // namespace gpum
