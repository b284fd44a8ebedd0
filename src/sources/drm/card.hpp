#pragma once

#include "core/catalog/provider.hpp"
#include "sources/drm/fdinfo.hpp"

namespace gpum::drm {

// What a driver's clients are known to report, even before it has any.
struct KnownDriver {
    std::string_view name;
    const char* engines; // Separated by spaces.
    const char* regions;
    bool omits_idle_engines = false;
    bool wakes_to_report = false;
};

// A GPU or an accelerator, as the kernel shows it.
struct Card {
    Device device;
    std::string folder; // In sysfs. Empty if only its clients show that it exists.
    std::string driver;
    std::string pci_address;
    std::vector<std::string> nodes; // Their names under /dev.
    std::vector<std::string> foreign_nodes;

    // Null for any other driver.
    [[nodiscard]] const KnownDriver* known_driver() const;
    // `node` is empty if it is not known.
    [[nodiscard]] bool owns(const Usage& usage, std::string_view node) const;
    [[nodiscard]] bool is_suspended() const;
    [[nodiscard]] bool is_gone() const;
};

// From sysfs, or where that has none, from the processes' open files.
std::vector<Card> find_cards(const SystemRoots& roots);

} // namespace gpum::drm
