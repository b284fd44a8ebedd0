#pragma once

#include <chrono>
#include <cstdint>
#include <ratio>

namespace i915 {

constexpr int pci_revision = 1;

// Tiger Lake GT2's one slice, whatever the PCI id.
constexpr int subslice_count = 6;
constexpr int eus_per_subslice = 16;
constexpr int eu_count = subslice_count * eus_per_subslice;
constexpr int address_bits = 48;

constexpr int timestamp_hz = 19'200'000;
using Ticks = std::chrono::duration<int64_t, std::ratio<1, timestamp_hz>>;

constexpr int core_mhz = 1000;
constexpr std::chrono::microseconds draw_time{1000};

} // namespace i915
