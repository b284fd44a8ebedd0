// What every source must hold to when it measures, over time and in each of its kinds of session.
#include "conformance/subject.hpp"
#include "support/rows.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <thread>

using namespace std::chrono_literals;

namespace {

// A sampler, or a rig's session.
class Collection {
public:
    // Null `rig` means a sampler.
    Collection(const gpumetrics::Context& context, Rig* rig, const std::string& selection) : rig_(rig) {
        if (rig != nullptr) {
            session = rig->open(context, selection);
            plan = session.plan();
            reader = gpumetrics::Reader(session);
            return;
        }
        source = gpumetrics::Source(context, {.flags = GPUM_SOURCE_EXTRA_GROUPS, .selection = selection.c_str()});
        sampler = gpumetrics::Sampler(source, {.metrics = selection.c_str(), .period_ns = 5'000'000});
        plan = sampler.plan();
        reader = gpumetrics::Reader(sampler);
    }

    void advance() {
        if (rig_ == nullptr) {
            std::this_thread::sleep_for(window);
            sampler.tick();
            return;
        }
        rig_->work(session);
        session.end_frame(next_frame_++);
        REQUIRE(session.wait(1min));
    }

    // Taking the rows also checks that nothing unmeasured reads as a value.
    std::pair<Row, uint32_t> next_row_and_pass() {
        advance();
        Rows rows;
        rows.take_from(reader);
        REQUIRE(rows.frames.size() == 1);
        return {rows.only(rig_ != nullptr ? "work" : "sample"), rows.frames[0].pass};
    }

    std::chrono::milliseconds window = 2ms;
    gpumetrics::Source source;
    gpumetrics::Sampler sampler;
    gpumetrics::Session session;
    gpumetrics::Plan plan{gpum_plan{}};
    gpumetrics::Reader reader;

private:
    Rig* rig_;
    uint64_t next_frame_ = 0;
};

void check_cell(const Row& row, const gpum_column& column, bool is_planned) {
    const std::string status = row.status(column.name);
    CAPTURE(column.name, status);
    CHECK((status == "unsupported" || *column.unsupported_reason == '\0'));
    if (*column.unsupported_reason == '\0' && !is_planned) CHECK(status == "not_in_this_pass");
    CHECK(!std::set<std::string>{"dropped", "device_lost", "mismatch", "unknown"}.contains(status));
    if (status != "valid") return;
    const double number = row.number(column.name);
    CHECK(std::isfinite(number));
    if (column.unit == std::string("percent")) CHECK((number >= 0 && number <= 110));
}

// Those of the selection that came to be measured. A formula that divides by 0 counts.
std::set<std::string> measured_in(Collection& collection) {
    const gpum_plan_info info = collection.plan.info();
    std::set<std::string> measured;
    size_t supported = 0;
    for (uint32_t i = 0; i < info.column_count; ++i)
        supported += size_t{*gpumetrics::column_of(info, i).unsupported_reason == '\0'};
    // A source may need a few windows, or longer ones, to have its first value.
    for (uint32_t round = 0; round == 0 || (round < 8 * info.pass_count && measured.size() < supported); ++round) {
        collection.window = 2ms * (1U << round / info.pass_count);
        const auto [row, pass] = collection.next_row_and_pass();
        const std::vector<gpum_pass_metric> planned = collection.plan.pass(pass);
        for (uint32_t i = 0; i < info.column_count; ++i) {
            const gpum_column& column = gpumetrics::column_of(info, i);
            check_cell(row, column, std::ranges::contains(planned, i, &gpum_pass_metric::column));
            if (std::set<std::string>{"valid", "partial", "undefined"}.contains(row.status(column.name)))
                measured.insert(column.name);
        }
    }
    return measured;
}

struct Collecting : Subject {
    [[nodiscard]] std::vector<std::string> uris() const {
        const gpumetrics::Source source = open();
        std::vector<std::string> found;
        for (const uint32_t index : spread_over(source.info().metric_count))
            found.emplace_back(source.metric(index).uri);
        for (const uint32_t index : spread_over(source.info().prototype_count))
            found.emplace_back(source.prototype(index).uri);
        return found;
    }

    // Empty if it is refused, which it must be with a reason.
    std::optional<Collection> try_alone(Rig* rig, const std::string& uri) const {
        try {
            return Collection(context, rig, uri);
        } catch (const gpumetrics::Error& error) {
            INFO(error.what());
            // Another use's metric, a prototype that needs an option, or what takes a replay.
            CHECK((error.code() == GPUM_ERROR_NOT_FOUND || contains(error.what(), uri + "?") ||
                   contains(error.what(), "passes over the same work")));
            return std::nullopt;
        }
    }

    std::vector<Rig*> ways() {
        std::vector<Rig*> all{nullptr};
        for (const std::unique_ptr<Rig>& rig : rigs) all.push_back(rig.get());
        return all;
    }

    std::vector<std::unique_ptr<Rig>> rigs = rigs_for(name);
};

bool is_supported(const Collection& collection) {
    return *gpumetrics::column_of(collection.plan.info(), 0).unsupported_reason == '\0';
}

} // namespace

TEST_CASE_METHOD(Collecting, "each metric is measured or refused with a reason, alone and with the others") {
    size_t measured_somehow = 0;
    for (Rig* rig : ways()) {
        CAPTURE(name, rig != nullptr);
        std::set<std::string> alone;
        std::string together;
        for (const std::string& uri : uris()) {
            CAPTURE(uri);
            std::optional<Collection> collection = try_alone(rig, uri);
            if (!collection) continue;
            const std::set<std::string> measured = measured_in(*collection);
            CHECK(measured.size() == size_t{is_supported(*collection)});
            alone.insert(measured.begin(), measured.end());
            if (!measured.empty()) together += uri + ",";
        }
        measured_somehow += alone.size();
        std::optional<Collection> collection = alone.empty() ? std::nullopt : try_alone(rig, together);
        if (!collection) continue;
        for (uint32_t i = 1; i < collection->plan.info().column_count; ++i) {
            const gpum_column& column = gpumetrics::column_of(collection->plan.info(), i);
            if (contains(column.unsupported_reason, "cannot be combined")) alone.erase(column.name);
        }
        CHECK(measured_in(*collection) == alone);
    }
    CHECK(measured_somehow > 0);
}

TEST_CASE_METHOD(Collecting, "teardown works in any order, and leaves the source fit for the next user") {
    for (Rig* rig : ways()) {
        const std::vector<std::string> all = uris();
        const auto first = std::ranges::find_if(all, [&](const std::string& uri) {
            const std::optional<Collection> collection = try_alone(rig, uri);
            return collection && is_supported(*collection);
        });
        std::array order{0, 1, 2, 3};
        for (bool is_left = first != all.end(); is_left; is_left = std::ranges::next_permutation(order).found) {
            CAPTURE(name, *first, order);
            gpumetrics::Context own = make_context();
            Collection collection(own, rig, *first);
            REQUIRE(measured_in(collection).size() == 1);
            collection.advance();
            const gpumetrics::Batch batch = collection.reader.poll();
            const std::string column = gpumetrics::column_of(*batch, 0).name;
            rig != nullptr ? rig->work(collection.session) : static_cast<void>(collection.sampler.start());

            const std::array<std::function<gpum_result()>, 4> steps{
                [&] { return gpum_context_destroy(own.release()); },
                [&] {
                    return rig != nullptr ? gpum_plan_destroy(collection.plan.release())
                                          : gpum_source_destroy(collection.source.release());
                },
                [&] {
                    return rig != nullptr ? gpum_session_destroy(collection.session.release(), 60'000'000'000)
                                          : gpum_sampler_destroy(collection.sampler.release());
                },
                [&] { return gpum_reader_destroy(collection.reader.release()); }};
            for (const int step : order) CHECK(steps.at(static_cast<size_t>(step))() == GPUM_SUCCESS);
            CHECK(gpumetrics::column_of(*batch, 0).name == column);
        }
    }
}
