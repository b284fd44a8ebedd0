#include "doubles/engine.hpp"

#include <random>
#include <set>

using gpumetrics::Plan;
using gpumetrics::Source;

namespace {

// Random hardware, and a selection of it. A key may be in several groups, which leaves the choice to the planner.
struct Problem {
    Problem(uint32_t seed, uint32_t group_count, uint32_t key_count) {
        std::mt19937 generator(seed);
        const auto random = [&] { return static_cast<uint32_t>(generator()); };
        for (uint32_t i = 0; i < group_count; ++i) engine.add_group(random() % 4, random() % 3);
        for (uint32_t key = 0; key < key_count; ++key) {
            std::set<uint32_t>& homes = groups_of_key.emplace_back();
            for (size_t count = 1 + (random() % 3); count > 0; --count) homes.insert(random() % group_count);
            for (const uint32_t group : homes) engine.add_metric("m" + std::to_string(key), group);
        }
        // Each key is wanted alone, or as one of a formula's two inputs.
        for (uint32_t key = 0; key < key_count;) {
            const bool is_formula = key + 1 < key_count && random() % 4 == 0;
            const std::string uri = "engine:m" + std::to_string(key);
            names.push_back(is_formula ? "f" + std::to_string(key) : uri);
            text += names.back() + (is_formula ? "=" + uri + " / engine:m" + std::to_string(key + 1) : "") + ",";
            wanted.push_back(is_formula ? std::vector{key, key + 1} : std::vector{key});
            key += static_cast<uint32_t>(wanted.back().size());
        }
    }

    [[nodiscard]] bool is_legal(const std::vector<uint32_t>& groups) const {
        return std::ranges::all_of(groups, [&](uint32_t index) {
            const gpum_custom_group& group = engine.groups[index];
            const auto excludes = [&](uint32_t other) {
                return other != index && engine.groups[other].exclusive_set == group.exclusive_set;
            };
            return (group.max_metrics_per_pass == 0 ||
                    std::ranges::count(groups, index) <= group.max_metrics_per_pass) &&
                   (group.exclusive_set == 0 || std::ranges::none_of(groups, excludes));
        });
    }

    [[nodiscard]] bool fit_one_pass(const std::vector<uint32_t>& keys, std::vector<uint32_t> groups = {}) const {
        if (!is_legal(groups)) return false;
        if (groups.size() == keys.size()) return true;
        const std::set<uint32_t>& homes = groups_of_key[keys[groups.size()]];
        groups.emplace_back();
        return std::ranges::any_of(homes, [&](uint32_t group) {
            groups.back() = group;
            return fit_one_pass(keys, groups);
        });
    }

    // Over every way of splitting the entries that can be had.
    [[nodiscard]] uint32_t fewest_passes() const {
        std::vector<std::vector<uint32_t>> entries = wanted;
        std::erase_if(entries, [this](const auto& keys) { return !fit_one_pass(keys); });
        std::vector<bool> fits(size_t{1} << entries.size());
        std::vector<uint32_t> fewest(fits.size(), 0);
        for (size_t set = 1; set < fits.size(); ++set) {
            std::vector<uint32_t> keys;
            for (size_t i = 0; i < entries.size(); ++i) {
                if ((set >> i & 1U) != 0) keys.insert(keys.end(), entries[i].begin(), entries[i].end());
            }
            fits[set] = fit_one_pass(keys);
            fewest[set] = UINT32_MAX;
            for (size_t pass = set; pass != 0; pass = (pass - 1) & set) {
                if (fits[pass]) fewest[set] = std::min(fewest[set], fewest[set ^ pass] + 1);
            }
        }
        return std::max(fewest.back(), 1U);
    }

    // Checks that the plan is legal and whole, and gives its passes.
    uint32_t plan() {
        const gpumetrics::Context context;
        gpumetrics::check(engine.add_to(context));
        const Source source(context, {.name = "engine"});
        const Plan made(source, text.c_str());
        const gpum_plan_info info = made.info();
        std::set<uint32_t> covered;
        for (uint32_t pass = 0; pass < info.pass_count; ++pass) {
            std::vector<uint32_t> groups;
            for (const gpum_pass_metric& metric : made.pass(pass)) {
                covered.insert(metric.column);
                if (*metric.uri != '\0')
                    groups.push_back(engine.metrics[source.metric(source.find_metric(metric.uri)).id].group);
            }
            if (!is_legal(groups)) FAIL("pass " << pass << " is not legal");
        }
        REQUIRE(info.column_count == wanted.size());
        for (uint32_t column = 0; column < wanted.size(); ++column) {
            const bool can_be_had = fit_one_pass(wanted[column]);
            const bool is_rejected = *gpumetrics::column_of(info, column).unsupported_reason != '\0';
            if (covered.contains(column) != can_be_had || is_rejected == can_be_had)
                FAIL(names[column] << " is misplanned");
        }
        CHECK(info.conflict_count == info.pass_count - 1);
        return info.pass_count;
    }

    Engine engine;
    std::vector<std::set<uint32_t>> groups_of_key;
    std::vector<std::vector<uint32_t>> wanted; // The keys of each entry.
    std::vector<std::string> names;
    std::string text;
};

std::vector<std::string> names_in(const Plan& plan, uint32_t pass) {
    std::vector<std::string> names;
    for (const gpum_pass_metric& metric : plan.pass(pass)) names.emplace_back(metric.name);
    return names;
}

} // namespace

TEST_CASE("small plans are legal, whole, and as short as can be") {
    // The search for the fewest is slow under a sanitizer.
    constexpr uint32_t cases = is_sanitized ? 24 : 500;
    uint32_t shortest = 0;
    uint32_t with_several_passes = 0;
    for (uint32_t seed = 0; seed < cases; ++seed) {
        CAPTURE(seed);
        Problem problem(seed, 2 + (seed % 4), 3 + (seed % 6));
        const uint32_t passes = problem.plan();
        const uint32_t fewest = problem.fewest_passes();
        REQUIRE(passes >= fewest);
        shortest += passes == fewest ? 1 : 0;
        with_several_passes += fewest > 1 ? 1 : 0;
    }
    CAPTURE(shortest, with_several_passes);
    CHECK(100 * shortest >= 99 * cases);
    CHECK(with_several_passes > cases / (is_sanitized ? 4 : 2));
}

TEST_CASE("large plans are legal and whole") {
    for (uint32_t seed = 0; seed < 12; ++seed) {
        CAPTURE(seed);
        CHECK(Problem(seed, 3 + (5 * seed), 40 * (seed + 1)).plan() > 1);
    }
}

TEST_CASE("sources' passes run side by side, and a shorter list of them goes round again") {
    Engine engine;
    engine.add_group(1);
    for (const char* key : {"a", "b", "c"}) engine.add_metric(key);
    const gpumetrics::Context context;
    gpumetrics::check(engine.add_to(context));
    const char* const text =
        "engine:a, engine:b, engine:c, simulated:triangles, simulated:pixels, simulated:texels, process:cpu.duration";
    const Plan plan(Source(context, {.selection = text}), text);
    REQUIRE(plan.info().pass_count == 3);
    CHECK(names_in(plan, 0) ==
          std::vector<std::string>{"engine:a", "simulated:triangles", "simulated:pixels", "process:cpu.duration"});
    CHECK(names_in(plan, 2) ==
          std::vector<std::string>{"engine:c", "simulated:triangles", "simulated:pixels", "process:cpu.duration"});
}

TEST_CASE("a plan says why it needs each pass") {
    Engine engine;
    engine.add_group(0, 1);
    engine.add_group(0, 1);
    engine.add_metric("a", 0);
    engine.add_metric("b", 1);
    engine.add_metric("busy", 0, GPUM_AGGREGATION_MEAN);
    const gpumetrics::Context context;
    gpumetrics::check(engine.add_to(context));
    const Source source(context, {.name = "engine"});

    const Plan exclusive(source, "engine:a, engine:b");
    CHECK(std::string(exclusive.conflicts().at(0).reason) == "The groups 'g1' and 'g0' exclude each other.");
    const Plan nested(source, "engine:busy@frame@draw");
    CHECK(nested.info().pass_count == 2);
    CHECK(contains(nested.conflicts().at(0).reason, "cannot nest"));

    const char* const formula = "x = engine:a / engine:b";
    const Plan rotating(source, formula);
    CHECK(contains(gpumetrics::column_of(rotating.info(), 0).unsupported_reason, "Use the replay mode"));
    const Plan replayed(source, formula, GPUM_PASSES_REPLAY);
    CHECK(names_in(replayed, 1) == std::vector<std::string>{"x", "engine:b"});
}
