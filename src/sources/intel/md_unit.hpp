#pragma once

#include "sources/intel/md_library.hpp"

namespace gpum::intel {

class MdUnit final : public Unit {
public:
    MdUnit(std::shared_ptr<MdLibrary> library, size_t index);
    ~MdUnit() override;
    MdUnit(const MdUnit&) = delete;
    MdUnit& operator=(const MdUnit&) = delete;

    std::optional<Counter> specialize(const Recipe& recipe) override;
    bool fits(std::span<const Recipe> recipes) override;

private:
    struct CloseDevice {
        md::Adapter* adapter;
        void operator()(md::Device* device) const { adapter->close_device(device); }
    };

    std::unique_ptr<Set> open_listed(uint32_t index, Uses use) override;
    std::unique_ptr<Set> build(std::span<const Recipe> recipes, Uses use) override;
    void list_set(md::Set& set);
    void list_prototypes();
    md::Prototype* clone_for(const Recipe& recipe);
    md::Set& open_new_set();
    size_t add_to(md::Set& set, std::span<const Recipe> recipes);
    void discard(md::Set& set, std::span<const Recipe> added);

    const std::shared_ptr<MdLibrary> library_;
    std::unique_ptr<md::Device, CloseDevice> device_;
    md::Unit* unit_ = nullptr;
    md::Enumerator* enumerator_ = nullptr;
    std::vector<md::Set*> listed_;
    std::vector<md::Prototype*> originals_;
    std::map<Recipe, md::Prototype*> clones_;
    std::vector<md::Set*> built_;
};

} // namespace gpum::intel
