#include "core/plan/plan.hpp"

#include "core/base/enum_names.hpp"
#include "core/base/error.hpp"
#include "core/plan/packing.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace gpum {

using packing::Bundle;
using packing::Obstacle;

// Turns columns into a packing problem, and its solution into entries.
class Plan::Builder {
public:
    Builder(Plan& plan, IMetricsSource& source)
        : plan_(plan), selection_(plan.selection_), source_(source), catalog_(source.catalog()) {}

    void build() {
        for (uint32_t column = 0; column < selection_.columns().size(); ++column) check_alone(column);
        check_together();
        for (uint32_t column = 0; column < selection_.visible_columns().size(); ++column) request(column);
        reject_cut_scopes();
        prefer_popular_groups();

        packing::Packer packer(items_);
        std::vector<std::vector<packing::Pass>> schedules;
        for (std::vector<Bundle>& bundles : independent_parts(bundles_that_fit(packer))) {
            if (is_spread_by_driver(items_[bundles.front().front()])) {
                schedules.push_back(leave_to_driver(bundles));
                const bool replays = plan_.mode_ != GPUM_PASSES_RESUBMIT && schedules.back().size() > 1;
                plan_.needs_replay_ = plan_.needs_replay_ || replays;
                plan_.needs_rerecording_ = plan_.needs_rerecording_ || replays;
                continue;
            }
            schedules.push_back(packer.pack(std::move(bundles)));
            plan_.needs_rerecording_ = plan_.needs_rerecording_ || schedules.back().size() > 1;
            explain(packer, schedules.back());
        }
        std::ranges::stable_sort(plan_.conflicts_, {}, &gpum_conflict::pass);
        combine(schedules);
    }

private:
    // What an item stands for.
    struct Purpose {
        uint32_t column;
        gpum_boundary boundaries;
    };

    struct Request {
        uint32_t column;
        Bundle items;
    };

    [[nodiscard]] bool is_spread_by_driver(const packing::Item& item) const {
        return is_spread_by_driver(item.adapter->pass_rules());
    }
    [[nodiscard]] bool is_spread_by_driver(const PassRules& rules) const {
        return rules.spreads_passes || (plan_.mode_ == GPUM_PASSES_RESUBMIT && rules.picks_pass_at_submit);
    }

    void check_alone(uint32_t column) {
        const Selection::Recipe& recipe = selection_.recipe(column);
        if (recipe.candidates.empty() || !selection_.is_supported(column)) return;
        const Supplier supplier = source_.supplier(recipe.candidates.front());
        const PassRules rules = supplier.adapter->pass_rules();
        if (plan_.mode_ == GPUM_PASSES_RESUBMIT && !rules.reruns)
            return selection_.reject(column,
                                     "Its source's queries must be recorded for each run. Use the replay mode.");
        const std::string_view source = recipe.metric->source;
        const std::string_view holder = unit_holders_.try_emplace(rules.shared_unit, source).first->second;
        if (!rules.shared_unit.empty() && holder != source) {
            return selection_.reject(column, concat("The source ", in_quotes(holder), " has ", rules.shared_unit,
                                                    ". Select from one of the two."));
        }
        const uint32_t passes = rules.asks_driver ? supplier.adapter->passes_for({&recipe.metric, 1}) : 1;
        if (passes == 0) return selection_.reject(column, "The driver lists it, but cannot collect it.");
        if (passes == 1 || is_spread_by_driver(rules)) return;
        selection_.reject(column, concat("It needs ", passes, " passes over the same ",
                                         rules.picks_pass_at_submit ? "command buffers. Use the resubmit mode."
                                                                    : "work, which this source cannot repeat."));
    }

    // A driver that takes everything at once may refuse some metrics beside others. The earlier one stays.
    void check_together() {
        std::map<Adapter*, std::vector<uint32_t>> columns_of;
        for (uint32_t column = 0; column < selection_.columns().size(); ++column) {
            const std::vector<uint32_t>& candidates = selection_.recipe(column).candidates;
            if (candidates.empty() || !selection_.is_supported(column)) continue;
            Adapter* const adapter = source_.supplier(candidates.front()).adapter;
            if (adapter->pass_rules().spreads_passes) columns_of[adapter].push_back(column);
        }
        for (auto& [adapter, columns] : columns_of) reject_incompatible(*adapter, columns);
    }

    void reject_incompatible(Adapter& adapter, std::vector<uint32_t>& columns) {
        // Whether the first `count` can be had along with `extra`.
        const auto fit = [&](size_t count, uint32_t extra) {
            std::vector<const Metric*> metrics{&selection_.metric(extra)};
            for (const uint32_t column : std::span(columns).first(count)) metrics.push_back(&selection_.metric(column));
            return adapter.passes_for(metrics) != 0;
        };
        const auto first_where_not = [](size_t end, const auto& holds) {
            size_t begin = 0;
            while (begin < end) holds((begin + end) / 2) ? begin = ((begin + end) / 2) + 1 : end = (begin + end) / 2;
            return begin;
        };
        while (!fit(columns.size() - 1, columns.back())) {
            const size_t refused = first_where_not(columns.size() - 1, [&](size_t i) { return fit(i, columns[i]); });
            const size_t other = first_where_not(refused, [&](size_t i) { return fit(i + 1, columns[refused]); });
            selection_.reject(columns[refused], concat("It cannot be combined with ",
                                                       in_quotes(selection_.columns()[columns[other]].name),
                                                       " in any number of passes."));
            columns.erase(columns.begin() + static_cast<ptrdiff_t>(refused));
        }
    }

    // A value that does not add up is lost when a scope is cut around its children.
    bool needs_whole_scopes(uint32_t column) {
        const Selection::Recipe& recipe = selection_.recipe(column);
        return recipe.metric->aggregation != GPUM_AGGREGATION_SUM &&
               !source_.supplier(recipe.candidates.front()).adapter->pass_rules().nests;
    }

    uint32_t item_for(uint32_t column, gpum_boundary boundaries) {
        const Selection::Recipe& recipe = selection_.recipe(column);
        // An exclusive value needs its children's, whatever their boundary.
        if (selection_.columns()[column].is_exclusive != 0) boundaries = all_boundaries;
        boundaries &= recipe.metric->boundaries;
        const auto [known, is_new] =
            item_numbers_.try_emplace({recipe.key(), boundaries}, static_cast<uint32_t>(items_.size()));
        if (!is_new) return known->second;

        Adapter* const adapter = source_.supplier(recipe.candidates.front()).adapter;
        const auto finest = static_cast<uint32_t>(std::bit_width(uint32_t{boundaries}));
        packing::Item item{
            adapter, adapter->pass_rules().asks_driver, {}, finest, needs_whole_scopes(column) ? finest : UINT32_MAX};
        for (const uint32_t index : recipe.candidates) {
            const Metric& metric = catalog_.metrics()[index];
            const Group& group = catalog_.groups()[metric.group];
            item.candidates.push_back({&metric, index, metric.group, group.max_metrics_per_pass, group.exclusive_set});
        }
        items_.push_back(std::move(item));
        purposes_.push_back({column, boundaries});
        return known->second;
    }

    // Where boundaries are named, each gets its values. By default only the innermost scopes are sure to.
    void request(uint32_t column) {
        if (selection_.reject_for_inputs(column)) return;
        const Formula& formula = selection_.recipe(column).formula;
        const std::vector<uint32_t> inputs = formula.is_empty() ? std::vector{column} : formula.inputs();
        const gpum_boundary boundaries = selection_.columns()[column].boundaries;
        const bool is_split = boundaries != all_boundaries &&
                              std::ranges::any_of(inputs, [this](uint32_t input) { return needs_whole_scopes(input); });
        for (gpum_boundary rest = boundaries; rest != 0 && !inputs.empty();) {
            const auto part = static_cast<gpum_boundary>(is_split ? rest & -rest : rest);
            rest ^= part;
            Request& added = requests_.emplace_back(Request{column});
            for (const uint32_t input : inputs) added.items.push_back(item_for(input, part));
        }
    }

    // So that an item which opens a pass opens one that many others can join.
    void prefer_popular_groups() {
        std::vector<uint32_t> popularity(catalog_.groups().size());
        for (const packing::Item& item : items_) {
            for (const packing::Candidate& candidate : item.candidates) ++popularity[candidate.group];
        }
        for (packing::Item& item : items_) {
            std::ranges::stable_sort(item.candidates, std::greater(),
                                     [&](const auto& candidate) { return popularity[candidate.group]; });
        }
    }

    // The driver's passes all run one recording, in which a scope is cut around the finest that are measured.
    void reject_cut_scopes() {
        uint32_t finest = 0;
        for (const packing::Item& item : items_) finest = std::max(finest, is_spread_by_driver(item) ? item.finest : 0);
        const auto is_cut = [&](uint32_t index) {
            const packing::Item& item = items_[index];
            const bool is_for_scopes = item.candidates.front().metric->boundaries != GPUM_BOUNDARY_FRAME;
            return is_spread_by_driver(item) && is_for_scopes && item.finest_allowed < finest;
        };
        for (const Request& request : requests_) {
            if (std::ranges::none_of(request.items, is_cut)) continue;
            selection_.reject(request.column, "It does not add up, and finer scopes cut its own. Select one boundary, "
                                              "or for Vulkan use the replay mode.");
        }
    }

    std::vector<Bundle> bundles_that_fit(packing::Packer& packer) {
        std::vector<Bundle> bundles;
        std::vector<bool> is_bundled(items_.size());
        for (const Request& request : requests_) {
            Bundle together = request.items;
            std::erase_if(together, [this](uint32_t item) { return is_spread_by_driver(items_[item]); });
            if (together.size() < 2) continue;
            if (packing::Pass alone; packer.try_add(alone, together)) {
                bundles.push_back(std::move(together));
            } else if (plan_.mode_ == GPUM_PASSES_ROTATE) {
                selection_.reject(
                    request.column,
                    "Its inputs do not fit in one pass, so no frame would have them all. Use the replay mode.");
            }
        }
        for (const Bundle& bundle : bundles) {
            for (const uint32_t item : bundle) is_bundled[item] = true;
        }
        for (const Request& request : requests_) {
            for (const uint32_t item : request.items) {
                if (is_bundled[item] || !selection_.is_supported(request.column)) continue;
                is_bundled[item] = true;
                bundles.push_back({item});
            }
        }
        return bundles;
    }

    // Sources run side by side, unless a formula ties them together.
    [[nodiscard]] std::vector<std::vector<Bundle>> independent_parts(std::vector<Bundle> bundles) const {
        std::map<const Adapter*, size_t> part_of;
        for (const packing::Item& item : items_) part_of.try_emplace(item.adapter, part_of.size());
        for (const Bundle& bundle : bundles) {
            for (const uint32_t item : bundle) {
                const size_t from = part_of[items_[item].adapter];
                const size_t to = part_of[items_[bundle.front()].adapter];
                for (auto& [adapter, part] : part_of) part = part == from ? to : part;
            }
        }
        std::vector<std::vector<Bundle>> parts(part_of.size());
        for (Bundle& bundle : bundles) parts[part_of[items_[bundle.front()].adapter]].push_back(std::move(bundle));
        std::erase_if(parts, [](const auto& part) { return part.empty(); });
        return parts;
    }

    // Each of the driver's passes takes part in every value.
    [[nodiscard]] std::vector<packing::Pass> leave_to_driver(std::span<const Bundle> bundles) const {
        packing::Pass all;
        std::vector<const Metric*> metrics;
        for (const Bundle& bundle : bundles) {
            all.push_back({bundle.front(), items_[bundle.front()].candidates.data()});
            metrics.push_back(all.back().candidate->metric);
        }
        return {std::max(items_[all.front().item].adapter->passes_for(metrics), 1U), all};
    }

    [[nodiscard]] std::string describe(packing::Placed placed, const Obstacle& obstacle) const {
        const Group& group = catalog_.groups()[placed.candidate->group];
        switch (obstacle.kind) {
        case Obstacle::Kind::group_is_full:
            return concat("The group ", in_quotes(group.symbol), " gives ", group.max_metrics_per_pass, " at a time.");
        case Obstacle::Kind::groups_exclude:
            return concat("The groups ", in_quotes(group.symbol), " and ",
                          in_quotes(catalog_.groups()[obstacle.other.candidate->group].symbol), " exclude each other.");
        case Obstacle::Kind::boundaries_nest:
            return "They are for different boundaries. The source cannot nest its queries, and a value that does not "
                   "add up needs its scope uncut.";
        default: return "The driver cannot collect it along with the others of that pass.";
        }
    }

    void explain(packing::Packer& packer, std::span<const packing::Pass> passes) {
        const auto name_of = [this](packing::Placed placed) {
            return selection_.columns()[purposes_[placed.item].column].name;
        };
        for (uint32_t index = 1; index < passes.size(); ++index) {
            // Inputs that must stay together may each have fitted alone.
            packing::Pass first = passes.front();
            for (const packing::Placed placed : passes[index]) {
                if (std::ranges::contains(first, placed.item, &packing::Placed::item)) continue;
                Obstacle obstacle = packer.obstacle(first, placed);
                if (obstacle.kind == Obstacle::Kind::none) {
                    first.push_back(placed);
                    continue;
                }
                // A driver names no culprit, but there may be one that it refuses even alone.
                for (const packing::Placed other :
                     obstacle.kind == Obstacle::Kind::driver_refuses ? first : packing::Pass()) {
                    if (packer.obstacle({other}, placed).kind == obstacle.kind) obstacle.other = other;
                }
                const char* const reason = plan_.reasons_.emplace_back(describe(placed, obstacle)).c_str();
                plan_.conflicts_.push_back({name_of(placed), name_of(obstacle.other), reason, index});
                break;
            }
        }
    }

    // A source that has fewer passes than the plan goes round them again.
    void combine(std::span<const std::vector<packing::Pass>> schedules) {
        size_t count = 1;
        for (const auto& passes : schedules) count = std::max(count, passes.size());
        plan_.entries_.resize(count);
        for (size_t index = 0; index < count; ++index) {
            std::map<uint32_t, Entry> by_key;
            for (const auto& passes : schedules) {
                for (const packing::Placed placed : passes[index % passes.size()]) {
                    const Purpose& purpose = purposes_[placed.item];
                    const uint32_t key = selection_.recipe(purpose.column).key();
                    const Entry entry{key, placed.candidate->metric, source_.supplier(placed.candidate->index)};
                    by_key.try_emplace(key, entry).first->second.boundaries |= purpose.boundaries;
                }
            }
            for (const auto& [key, entry] : by_key) plan_.entries_[index].push_back(entry);
        }
    }

    Plan& plan_;
    Selection& selection_;
    IMetricsSource& source_;
    const Catalog& catalog_;
    std::vector<packing::Item> items_;
    std::vector<Purpose> purposes_; // By item.
    std::map<std::pair<uint32_t, gpum_boundary>, uint32_t> item_numbers_;
    std::vector<Request> requests_;
    std::map<std::string_view, std::string_view> unit_holders_;
};

namespace {

gpum_pass_mode checked(gpum_pass_mode mode) {
    check_enum("The pass mode", mode, names::pass_modes.size());
    return mode;
}

} // namespace

Plan::Plan(const std::shared_ptr<IMetricsSource>& source, std::string_view text, gpum_pass_mode mode,
           const Selection::Veto& veto)
    : mode_(checked(mode)), selection_(source, text, veto) {
    Builder(*this, *source).build();
    list_metrics();
}

// As users know them: by column, with each formula wherever all its inputs are.
void Plan::list_metrics() {
    const std::span<const gpum_column> columns = selection_.columns();
    const size_t visible = selection_.visible_columns().size();
    std::multimap<uint32_t, uint32_t> columns_by_key;
    for (uint32_t column = 0; column < columns.size(); ++column) {
        const Selection::Recipe& recipe = selection_.recipe(column);
        if (recipe.formula.is_empty() && selection_.is_supported(column)) columns_by_key.emplace(recipe.key(), column);
    }
    std::vector<gpum_boundary> measured(columns.size()); // Of inputs, in the pass at hand.
    std::vector<bool> is_listed(columns.size());
    for (const std::vector<Entry>& entries : entries_) {
        std::vector<gpum_pass_metric>& listed = listed_.emplace_back();
        std::fill(measured.begin() + static_cast<ptrdiff_t>(visible), measured.end(), 0);
        for (const Entry& entry : entries) {
            const size_t before = listed.size();
            for (auto [found, end] = columns_by_key.equal_range(entry.key); found != end; ++found) {
                const uint32_t column = found->second;
                measured[column] = entry.boundaries & columns[column].boundaries;
                if (measured[column] == 0 || (column >= visible && listed.size() > before)) continue;
                listed.push_back({columns[column].name, entry.metric->uri.c_str(),
                                  column < visible ? column : GPUM_NO_INDEX, measured[column]});
            }
        }
        const bool is_last = listed_.size() == entries_.size();
        for (const uint32_t column : selection_.derived_columns()) {
            gpum_boundary boundaries = columns[column].boundaries;
            for (const uint32_t input : selection_.recipe(column).formula.inputs()) boundaries &= measured[input];
            // A replay has the inputs from several passes by its end.
            if (is_last && boundaries == 0 && !is_listed[column]) boundaries = columns[column].boundaries;
            if (boundaries == 0 || !selection_.is_supported(column)) continue;
            listed.push_back({columns[column].name, columns[column].uri, column, boundaries});
            is_listed[column] = true;
        }
        std::ranges::stable_sort(listed, {}, &gpum_pass_metric::column);
    }
}

gpum_plan_info Plan::info() const {
    return {.pass_count = pass_count(),
            .needs_rerecording = needs_rerecording_ ? 1U : 0U,
            .column_count = static_cast<uint32_t>(selection_.visible_columns().size()),
            .column_stride = sizeof(gpum_column),
            .conflict_count = static_cast<uint32_t>(conflicts_.size()),
            .conflict_stride = sizeof(gpum_conflict),
            .columns = selection_.columns().data(),
            .conflicts = conflicts_.data()};
}

gpum_pass_info Plan::pass_info(uint32_t pass) const {
    check_index("Pass", pass, listed_.size());
    return {.metric_count = static_cast<uint32_t>(listed_[pass].size()),
            .metric_stride = sizeof(gpum_pass_metric),
            .metrics = listed_[pass].data()};
}

} // namespace gpum
