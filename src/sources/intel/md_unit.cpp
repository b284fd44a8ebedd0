#include "sources/intel/md_unit.hpp"

#include "sources/intel/md_set.hpp"

#include <array>
#include <utility>

namespace gpum::intel {
namespace {

Counter describe(const md::CounterParams& params, Uses uses) {
    const auto text = [](const char* bytes) { return to_valid_utf8(or_empty(bytes)); };
    return {text(params.symbol),
            text(params.name),
            text(params.description),
            text(params.unit),
            static_cast<CounterType>(params.type),
            params.result_type == md::result_float,
            uses};
}

Parameter describe(const md::OptionDescriptor& option, uint32_t index) {
    Parameter parameter{static_cast<ParameterType>(option.type), to_valid_utf8(or_empty(option.symbol)), index};
    for (const md::ValidValue& value : std::span(option.values, option.value_count)) {
        const uint64_t low = static_cast<uint32_t>(value.bits);
        parameter.is_wide = parameter.is_wide || value.tag == md::Tag::u64 || value.tag == md::Tag::u64_range;
        if (value.tag == md::Tag::u32) parameter.ranges.push_back({low, low, ""});
        if (value.tag == md::Tag::u64) parameter.ranges.push_back({value.bits, value.bits, ""});
        if (value.tag == md::Tag::u32_range) parameter.ranges.push_back({low, value.bits >> 32U, ""});
        if (value.tag == md::Tag::u64_range) parameter.ranges.push_back({value.bits, value.end, ""});
    }
    return parameter;
}

gpum_category categories_of(uint32_t mask) {
    const gpum_category known = ((mask & md::category_render) != 0 ? GPUM_CATEGORY_GRAPHICS : 0) |
                                ((mask & md::category_compute) != 0 ? GPUM_CATEGORY_COMPUTE : 0);
    return known != 0 ? known : gpum_category{GPUM_CATEGORY_UNDEFINED};
}

constexpr std::array md_uses{use::stream, use::opengl, use::vulkan};

} // namespace

MdUnit::MdUnit(std::shared_ptr<MdLibrary> library, size_t index) : library_(std::move(library)) {
    source = md_name;
    device = library_->devices[index].id;
    md::Adapter* const adapter = library_->adapters[index];
    md::Device* opened = nullptr;
    if (const md::Code code = adapter->open_device(&opened); code != md::Code::already_open)
        check(code, "OpenMetricsDevice");
    device_ = {opened, {adapter}};
    for (uint32_t i = 0; opened != nullptr && i < opened->params()->unit_count; ++i) {
        md::Unit* const unit = opened->unit(i);
        if (unit != nullptr && or_empty(unit->params()->symbol) == "OA") unit_ = unit;
    }
    for (uint32_t i = 0; unit_ != nullptr && i < unit_->params()->set_count; ++i) {
        if (md::Set* const set = unit_->set(i)) list_set(*set);
    }
    if (sets.empty()) fail(GPUM_ERROR_UNSUPPORTED, "Metrics Discovery has no counters for this GPU.");
    if (library_->has_prototypes) list_prototypes();
}

// Other code in the process may have the device open too, so it is left as it was found, as far as it allows.
MdUnit::~MdUnit() {
    close_sets();
    for (md::Set* set : built_) unit_->remove_set(set);
    for (const auto& [recipe, clone] : clones_) {
        if (clone != nullptr) enumerator_->remove_clone(clone);
    }
}

// Which counters a set has depends on the API that it is filtered for.
void MdUnit::list_set(md::Set& set) {
    if (set.filter(0) != md::Code::ok) return;
    const md::SetParams whole = *set.params();
    ListedSet listed{to_valid_utf8(or_empty(whole.symbol)), to_valid_utf8(or_empty(whole.name)),
                     categories_of(whole.categories)};
    for (uint32_t i = 0; i < whole.metric_count; ++i) {
        md::Metric* const metric = set.metric(i);
        if (metric == nullptr) continue;
        const md::CounterParams& params = metric->params()->counter;
        Uses uses = 0;
        for (const Uses use : md_uses) uses |= (params.apis & whole.apis & api_of(use)) != 0 ? use : 0;
        if (uses != 0) listed.add(describe(params, uses));
    }
    if (!std::ranges::contains(listed.counters, time_symbol, &Counter::symbol)) return;
    sets.push_back(std::move(listed));
    listed_.push_back(&set);
}

void MdUnit::list_prototypes() {
    enumerator_ = unit_->enumerator();
    for (uint32_t i = 0; enumerator_ != nullptr && i < enumerator_->count(); ++i) {
        md::Prototype* const original = enumerator_->prototype(i);
        if (original == nullptr) continue;
        const md::PrototypeParams& params = *original->params();
        Uses uses = 0;
        for (const Uses use : md_uses) uses |= (params.counter.apis & api_of(use)) != 0 ? use : 0;
        Prototype& prototype = prototypes.emplace_back(Prototype{describe(params.counter, uses)});
        originals_.push_back(original);
        for (uint32_t index = 0; index < params.option_count; ++index) {
            const md::OptionDescriptor* const option = original->option(index);
            if (option != nullptr) prototype.parameters.push_back(describe(*option, index));
        }
        std::erase_if(prototype.parameters, [](const Parameter& parameter) { return parameter.ranges.empty(); });
    }
}

// Null if the library refuses it. Options are set on a clone, and cannot change once it is in a set.
md::Prototype* MdUnit::clone_for(const Recipe& recipe) {
    const auto [known, is_new] = clones_.try_emplace(recipe);
    md::Prototype*& clone = known->second;
    if (!is_new) return clone;
    clone = originals_[recipe.prototype]->clone();
    for (const auto& [index, number] : recipe.values) {
        const Parameter& parameter = prototypes[recipe.prototype].parameters[index];
        const md::TypedValue value{parameter.is_wide ? md::Tag::u64 : md::Tag::u32, number};
        if (clone != nullptr && clone->set_option(static_cast<uint32_t>(parameter.type), &value) != md::Code::ok)
            enumerator_->remove_clone(std::exchange(clone, nullptr));
    }
    return clone;
}

std::optional<Counter> MdUnit::specialize(const Recipe& recipe) {
    md::Prototype* const clone = clone_for(recipe);
    return clone != nullptr ? std::optional(describe(clone->params()->counter, 0)) : std::nullopt;
}

md::Set& MdUnit::open_new_set() {
    const std::string symbol = concat("gpumetrics", unit_->params()->set_count);
    md::Set* const set = unit_->add_set(symbol.c_str(), symbol.c_str());
    if (set == nullptr) fail(GPUM_ERROR_UNSUPPORTED, "Metrics Discovery cannot make a set of counters on this GPU.");
    const md::Code code = set->open();
    if (code != md::Code::ok) unit_->remove_set(set);
    check(code, "Opening a set");
    return *set;
}

// Gives how many went in before one was refused.
size_t MdUnit::add_to(md::Set& set, std::span<const Recipe> recipes) {
    const auto is_added = [&](const Recipe& recipe) {
        md::Prototype* const clone = clone_for(recipe);
        return clone != nullptr && set.add(clone) == md::Code::ok;
    };
    return static_cast<size_t>(std::ranges::find_if_not(recipes, is_added) - recipes.begin());
}

// An open set cannot be removed. Finalizing an empty one fails, but closes it, and is quick.
void MdUnit::discard(md::Set& set, std::span<const Recipe> added) {
    for (const Recipe& recipe : added) set.remove(clone_for(recipe));
    set.finalize();
    unit_->remove_set(&set);
}

bool MdUnit::fits(std::span<const Recipe> recipes) {
    md::Set& set = open_new_set();
    const size_t added = add_to(set, recipes);
    discard(set, recipes.first(added));
    return added == recipes.size();
}

std::unique_ptr<Set> MdUnit::open_listed(uint32_t index, Uses use) { return wrap_set(*unit_, *listed_[index], use); }

std::unique_ptr<Set> MdUnit::build(std::span<const Recipe> recipes, Uses use) {
    built_.reserve(built_.size() + 1);
    md::Set& set = open_new_set();
    if (const size_t added = add_to(set, recipes); added != recipes.size()) {
        discard(set, recipes.first(added));
        fail(GPUM_ERROR_UNSUPPORTED, "Metrics Discovery has no room in a set for ",
             in_quotes(prototypes[recipes[added].prototype].counter.symbol), ".");
    }
    built_.push_back(&set);
    check(set.finalize(), "Finalizing a set");
    return wrap_set(*unit_, set, use);
}

} // namespace gpum::intel
