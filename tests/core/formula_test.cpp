#include "doubles/engine.hpp"

#include <bit>
#include <cmath>

namespace {

// For each unit of work, a is 1 and b is 2.
struct Formulas : EngineSession {
    Formulas() {
        engine.add_metric("a");
        engine.add_metric("b");
    }

    Row one_scope(uint64_t units) {
        return frame([&](gpum_recorder recorder) { leaf(recorder, "scope", units); }).only("scope");
    }
};

} // namespace

TEST_CASE_METHOD(Formulas, "formulas follow the rules of arithmetic") {
    const auto [formula, expected] = GENERATE(table<std::string, double>({
        {"engine:a + engine:b * 2", 15},
        {"(engine:a + engine:b) * 2", 18},
        {"engine:b - engine:a - 1", 2},
        {"engine:b / engine:a / 4", 0.5},
        {"-engine:a * - -2", -6},
        {"MIN(engine:a, engine:b, 2.5)", 2.5},
        {"max( 1e1 ,\r\n {engine:b} )", 10},
        {"ENGINE:A*.5", 1.5},
        {"half * 4", 6},
    }));
    CAPTURE(formula);
    start(("half = engine:a / 2, x[ms] = " + formula).c_str());
    const Row row = one_scope(3);
    CHECK(row.number("x") == expected);
    CHECK(row.cells.size() == 2);
    const gpumetrics::Plan plan = session.plan();
    CHECK(std::string(gpumetrics::column_of(plan.info(), 1).unit) == "ms");
}

TEST_CASE_METHOD(Formulas, "an error in a formula points at its column, and keeps the old selection") {
    start("engine:a");
    const auto [selection, message] = GENERATE(table<std::string, std::string>({
        {"x = engine:a +", "at column 15: expected a metric, a number or '(', not the end"},
        {"x = (engine:a", "at column 14: expected ')'"},
        {"x = engine:a engine:b", "at column 14: expected +, -, * or /"},
        {"x = engine:a ^ 2", "at column 14"},
        {"x = sqrt(engine:a)", "at column 5: there is no function 'sqrt'"},
        {"x = min(engine:a)", "at column 17: expected ','"},
        {"x = {engine:a", "at column 5: this '{' has no '}'"},
        {"x = 1e999", "fits a double"},
        {"x[µs] = ?", "at column 9"},
        {"x = " + std::string(40, '(') + "1" + std::string(40, ')'), "nests more than 32 deep"},
        {"engine:a / engine:b", "Give a formula a name"},
        {"2x = 1", "cannot name a formula"},
        {"x = 1, X = 2", "defined twice"},
        {"cpu.duration = 1", "is a metric"},
        {"derived:overdraw", "?pixels=2073600"},
    }));
    CHECK_FAILS(INVALID_PARAMETER, message, session.select(std::string(selection).c_str()));
    CHECK_FAILS(NOT_FOUND, "at column 9: There is no metric 'engine:aa' here. Did you mean 'engine:a'",
                session.select("x = 1 + engine:aa"));
    CHECK_FAILS(NOT_FOUND, "no metric 'x'", session.select("x = x + 1"));
    CHECK(one_scope(3).value("engine:a") == 3);
}

TEST_CASE_METHOD(Formulas, "formulas that double each other are refused before they grow large") {
    start("engine:a");
    std::string selection = "f0 = engine:a";
    for (int i = 0; i < 60; ++i)
        selection += ", f" + std::to_string(i + 1) + " = f" + std::to_string(i) + " + f" + std::to_string(i);
    CHECK_FAILS(INVALID_PARAMETER, "more than 4096 steps", session.select(selection.c_str()));
}

TEST_CASE_METHOD(Formulas, "a frame's and a path's ratio come from their totals, not from a mean of ratios") {
    start("ratio = (engine:a + 10) / engine:b, own = engine:a @exclusive");
    gpumetrics::Reader second(session);
    const Rows rows = frame([&](gpum_recorder recorder) {
        leaf(recorder, "draw", 1);
        const gpumetrics::Scope scope(recorder, "draw");
        engine.work(6);
        leaf(recorder, "inner", 3);
    });
    CHECK(rows.named("draw").at(0).number("ratio") == 5.5);
    CHECK(rows.named("draw").at(1).number("own@exclusive") == 6);
    CHECK(rows.only("frame").number("ratio") == 1);
    gpumetrics::Stats stats(context);
    stats.add_all(second);
    const gpum_snapshot snapshot = stats.snapshot();
    REQUIRE(snapshot.column_count == 2);
    CHECK(gpumetrics::summary_of(snapshot, 0, 1).last == 1);
}

TEST_CASE_METHOD(Formulas, "junk gets a status, its neighbours stay valid, and averages skip it") {
    engine.add_metric("load", 0, GPUM_AGGREGATION_MEAN);
    engine.metrics.back().kind = GPUM_KIND_PERCENT;
    engine.add_metric("rate", 0, GPUM_AGGREGATION_MEAN);
    engine.metrics.back().storage = GPUM_STORAGE_F64;
    start("engine:a, engine:b, engine:load, engine:rate, ratio = engine:a / engine:b, least = min(1, 1 / engine:b)");
    gpumetrics::Reader second(session);

    std::array<uint64_t, 4> values{4, 2, 50, std::bit_cast<uint64_t>(1.5)};
    engine.edit_value = [&](uint32_t metric, uint64_t& value) { value = values.at(metric); };
    CHECK(one_scope(1).number("ratio") == 2);

    values = {13'900'000'000'000'000'000U, 2, 655, std::bit_cast<uint64_t>(std::nan(""))};
    const Rows junk = frame([&](gpum_recorder recorder) { leaf(recorder, "scope", 1); });
    for (const Row& row : junk.all) {
        for (const char* column : {"engine:a", "engine:load", "engine:rate", "ratio"})
            CHECK(row.status(column) == "undefined");
        CHECK(row.value("engine:b") == 2);
    }
    values = {0, 0, 70, GPUM_NO_VALUE};
    const Row idle = one_scope(1);
    CHECK(idle.value("engine:a") == 0);
    for (const char* column : {"ratio", "least", "engine:rate"}) CHECK(idle.status(column) == "undefined");

    gpumetrics::Stats stats(context);
    stats.add_all(second);
    const gpum_snapshot snapshot = stats.snapshot();
    CHECK(gpumetrics::summary_of(snapshot, 0, 1).mean == 2);
    CHECK(gpumetrics::summary_of(snapshot, 2, 1).mean == 60);
    CHECK(gpumetrics::summary_of(snapshot, 3, 1).mean == 1.5);
    CHECK(gpumetrics::summary_of(snapshot, 4, 1).count == 1);
}

TEST_CASE_METHOD(Formulas, "a built-in formula takes its inputs from whichever source has their portable names") {
    engine.metrics[0].portable_name = "pipeline.vertex_invocations";
    engine.metrics[1].portable_name = "pipeline.input_vertices";
    start("derived:vertex_reuse, derived:culled_primitives");
    const Row row = one_scope(5);
    CHECK(row.number("derived:vertex_reuse") == 2);
    CHECK(row.status("derived:culled_primitives") == "unsupported");
    CHECK(contains(warnings.at(0), "No source here has the inputs"));
}
