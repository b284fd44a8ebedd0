#pragma once

#include "sources/intel/ze_loader.hpp"

namespace gpum::intel {

class ZeUnit final : public Unit {
public:
    ZeUnit(std::shared_ptr<const ZeLoader> loader, const ZeLoader::Gpu& gpu);
    ~ZeUnit() override;
    ZeUnit(const ZeUnit&) = delete;
    ZeUnit& operator=(const ZeUnit&) = delete;

    std::optional<Counter> specialize(const Recipe& recipe) override;
    bool fits(std::span<const Recipe> recipes) override;

    [[nodiscard]] const ze::Functions& call() const { return loader_->call; }
    [[nodiscard]] ze::Handle handle() const { return handle_; }
    // For streams. Needs the lock.
    ze::Handle own_context();
    // In the order of a row.
    [[nodiscard]] std::vector<Counter> counters_of(ze::Handle group, Uses use) const;

private:
    struct Programmable {
        ze::Handle handle;
        ze::ProgrammableProperties properties;
        std::vector<uint64_t> defaults;
    };

    std::unique_ptr<Set> open_listed(uint32_t index, Uses use) override;
    std::unique_ptr<Set> build(std::span<const Recipe> recipes, Uses use) override;
    [[nodiscard]] ze::GroupProperties properties_of(ze::Handle group) const;
    [[nodiscard]] Counter describe(ze::Handle metric, Uses uses) const;
    void list_group(ze::Handle group);
    void list_programmable(ze::Handle handle);
    ze::Handle metric_for(const Recipe& recipe);
    std::vector<ze::Handle> make_groups(std::span<const Recipe> recipes);

    const std::shared_ptr<const ZeLoader> loader_;
    const ze::Handle driver_;
    const ze::Handle handle_;
    ze::Handle context_ = nullptr;
    std::map<std::pair<uint32_t, Uses>, ze::Handle> groups_; // By set and use.
    std::vector<Programmable> programmables_;
    std::map<Recipe, ze::Handle> metrics_;
    std::vector<ze::Handle> built_;
};

std::unique_ptr<Set> wrap_group(ZeUnit& unit, ze::Handle group);

} // namespace gpum::intel
