#pragma once

#include <gpumetrics/base.h>

#include <bit>
#include <cmath>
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

inline bool is_float(gpum_storage storage) { return storage == GPUM_STORAGE_F32 || storage == GPUM_STORAGE_F64; }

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

inline uint64_t to_bits(double number, gpum_storage storage) {
    if (storage == GPUM_STORAGE_F64) return std::bit_cast<uint64_t>(number);
    if (storage == GPUM_STORAGE_F32) return std::bit_cast<uint32_t>(static_cast<float>(number));
    return static_cast<uint64_t>(static_cast<int64_t>(number));
}

// A reading in another unit. Dividing by a thousand keeps a round reading round, as multiplying by 0.001 would not.
inline double scaled(double reading, double scale) {
    return scale < 1 ? reading / std::round(1 / scale) : reading * scale;
}

// a + sign * b. Integers wrap, so a sum may pass below zero on its way.
inline uint64_t add_bits(uint64_t a, uint64_t b, gpum_storage storage, int sign = 1) {
    if (!is_float(storage)) return a + (static_cast<uint64_t>(sign) * b);
    return to_bits(to_double(Value::valid(a), storage) + (sign * to_double(Value::valid(b), storage)), storage);
}

} // namespace gpum
