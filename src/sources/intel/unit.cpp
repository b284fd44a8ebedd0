#include "sources/intel/unit.hpp"

#include "sources/shared/counters.hpp"
#include "sources/shared/process_wide.hpp"

namespace gpum::intel {
namespace {

uint64_t key_of(const Unit& unit) {
    const gpum_device_id& id = unit.device;
    return uint64_t{id.pci_domain} << 32U | id.pci_bus << 24U | id.pci_device << 16U | id.pci_function << 8U |
           unit.tile;
}

} // namespace

void ListedSet::add(Counter counter) {
    const auto known = std::ranges::find(counters, counter.symbol, &Counter::symbol);
    if (known != counters.end()) {
        known->uses |= counter.uses;
    } else {
        counters.push_back(std::move(counter));
    }
}

std::optional<size_t> Set::find(std::string_view symbol) const {
    const auto found = std::ranges::find(symbols, symbol);
    return found != symbols.end() ? std::optional<size_t>(found - symbols.begin()) : std::nullopt;
}

Set& Unit::listed_set(uint32_t index, Uses use) {
    std::unique_ptr<Set>& known = listed_[{index, use}];
    if (!known) known = open_listed(index, use);
    return *known;
}

Set& Unit::built_set(const std::vector<Recipe>& recipes, Uses use) {
    std::unique_ptr<Set>& known = built_[{recipes, use}];
    if (!known) known = build(recipes, use);
    return *known;
}

void Unit::close_sets() {
    listed_.clear();
    built_.clear();
}

Lease::Lease(const Unit& unit, const char* user) : holder_(ProcessWide<std::atomic<const char*>>::get(key_of(unit))) {
    const char* other = nullptr;
    if (holder_->compare_exchange_strong(other, user)) return;
    fail(GPUM_ERROR_BUSY, "This process already has ", other, " on ", counters::intel_unit,
         ", which serves one at a time. Destroy that first.");
}

void refuse_stream(std::string_view detail) {
    if (const std::optional<Probe> problem = counters::intel_permission_problem(false))
        fail(GPUM_ERROR_PERMISSION_DENIED, problem->reason, " ", problem->remedy);
    fail(GPUM_ERROR_BUSY, "The driver did not give ", counters::intel_unit, " (", detail, "). ", counters::busy_remedy);
}

} // namespace gpum::intel
