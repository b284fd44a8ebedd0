#pragma once

#include "core/catalog/provider.hpp"

#include <optional>

// What the sources of hardware counters have in common, whichever API they go through.
namespace gpum::counters {

// Drivers say little about a counter, so what it is and whether it adds up follow from its name, unit and type.
// `unit` is empty if the driver gives none.
MetricSpec describe(std::string_view name, std::string_view description, std::string_view unit, gpum_storage storage);

// The counter that says how long an Intel query ran. Mesa does not allow for the wrap of its 32-bit clock, and gives
// some twelve minutes for a query that spans one.
inline constexpr std::string_view intel_elapsed_time = "GPU Time Elapsed";
inline constexpr uint32_t intel_vendor_id = 0x8086;

inline constexpr std::string_view intel_unit = "Intel's counter unit";

// Set if an Intel GPU's counters are kept from this process. Mesa is stricter than the kernel.
std::optional<Probe> intel_permission_problem(bool is_through_mesa = true);

inline constexpr const char* busy_remedy =
    "One program at a time can use a GPU's counters. Close the other profiler, or its other session, and try again.";

// A catalogue that has been read from the driver.
class Listing final : public Adapter {
public:
    Listing(std::vector<GroupSpec> groups, PassRules rules) : groups_(std::move(groups)), rules_(rules) {}

    std::vector<GroupSpec> groups() override { return groups_; }
    [[nodiscard]] PassRules pass_rules() const override { return rules_; }

private:
    std::vector<GroupSpec> groups_;
    PassRules rules_;
};

} // namespace gpum::counters
