#include "sources/opengl/counters.hpp"

#include "core/base/polling.hpp"
#include "core/session/query_plan.hpp"
#include "sources/shared/counters.hpp"

#include <numeric>
#include <utility>

namespace gpum::opengl {
namespace {

using Counter = CounterApi::Counter;

constexpr int64_t patience_ns = 2'000'000'000;

} // namespace

struct Monitor {
    enum class State : uint8_t { idle, unread, failed };

    Object handle = 0; // Made on first use: drivers allow few.
    State state = State::idle;
};

class MonitorPool final : public ArrayPool<Monitor> {
public:
    MonitorPool(Connection connection, std::span<const uint32_t> ordinals, uint32_t max_blocks)
        : ArrayPool({.values_per_slot = static_cast<uint32_t>(ordinals.size()),
                     .blocks_per_page = 1,
                     .nests = connection.api->rules.nests},
                    max_blocks, 1),
          connection_(std::move(connection)), api_(*connection_.api), unit_(*connection_.unit) {
        for (const uint32_t ordinal : ordinals) wanted_.push_back(api_.counters[ordinal]);
        for (uint32_t i = 0; i < api_.counters.size(); ++i) {
            const Counter& guard = api_.counters[i];
            if (guard.limit && guard.group == wanted_.front().group && !std::ranges::contains(ordinals, i))
                wanted_.push_back(guard);
        }
        values_.resize(wanted_.size());
        unit_.pools.push_back(this);
    }

    ~MonitorPool() override {
        std::erase(unit_.pools, this);
        if (connection_.driver->is_current()) delete_monitors();
    }

    void delete_monitors() {
        const ErrorTrap trap(*connection_.driver);
        for (std::vector<Monitor>& page : pages()) {
            for (Monitor& monitor : page) {
                move(monitor, Monitor::State::idle);
                if (monitor.handle != 0) api_.destroy(std::exchange(monitor.handle, 0));
            }
        }
    }

    bool try_enter() override {
        return (!connection_.driver->is_mesa_intel || unit_.set_in_use == set() || unit_.is_free()) && api_.try_enter();
    }
    void leave() noexcept override { api_.leave(); }

    void begin(void* /*commands*/, Slot slot) override {
        Monitor& monitor = *elements(slot);
        const ErrorTrap trap(*connection_.driver);
        if (monitor.handle == 0) monitor.handle = api_.create(wanted_);
        const bool holds_unit = unit_.unread_monitors > 0 && unit_.set_in_use == set();
        const bool has_begun =
            !trap.has_failed() && monitor.handle != 0 && api_.begin(monitor.handle, wanted_, holds_unit, trap);
        move(monitor, has_begun ? Monitor::State::unread : Monitor::State::failed);
        if (!has_begun) return;
        unit_.set_in_use = set();
        unit_.last_used_ns = platform::monotonic_ns();
    }

    void end(void* /*commands*/, Slot slot) override {
        Monitor& monitor = *elements(slot);
        if (monitor.state != Monitor::State::unread) return;
        const ErrorTrap trap(*connection_.driver);
        api_.end(monitor.handle);
        if (trap.has_failed()) move(monitor, Monitor::State::failed);
    }

    Readout read(Slot first, uint32_t count, uint64_t* words) override {
        const ErrorTrap trap(*connection_.driver);
        for (Monitor& monitor : std::span(elements(first), count)) {
            uint64_t* const result = std::exchange(words, words + words_per_slot());
            uint64_t& written = result[traits().values_per_slot];
            if (written != 0) continue;
            const bool has_values =
                monitor.state == Monitor::State::unread && api_.read(monitor.handle, wanted_, values_.data());
            // iris says only now that the begin failed.
            const bool has_failed = trap.has_failed() || monitor.state != Monitor::State::unread;
            if (!has_failed && !has_values) return Readout::pending;
            move(monitor, Monitor::State::idle);
            std::copy_n(values_.begin(), traits().values_per_slot, result);
            written = written_with(has_failed ? gpum_status{GPUM_STATUS_DROPPED} : judge());
            if (has_failed && !std::exchange(unit_.has_warned, true)) {
                unit_.context->log().write(
                    GPUM_LOG_WARNING,
                    concat("The driver refused a counter query, so its values are dropped. ", counters::busy_remedy));
            }
        }
        return Readout::complete;
    }

    // Runs one empty query, and says whether the driver took it.
    bool try_out() {
        const Slot slot{create_page(1), 0};
        std::vector<uint64_t> words(words_per_slot());
        const bool had_warned = std::exchange(unit_.has_warned, true);
        begin(nullptr, slot);
        end(nullptr, slot);
        connection_.driver->gl.flush();
        poll_until(patience_ns, [&] { return read(slot, 1, words.data()) != Readout::pending; });
        unit_.has_warned = had_warned;
        return status_in(words.back()) != GPUM_STATUS_DROPPED;
    }

private:
    [[nodiscard]] std::pair<const CounterApi*, uint32_t> set() const { return {&api_, wanted_.front().group}; }

    void move(Monitor& monitor, Monitor::State state) {
        unit_.unread_monitors +=
            uint32_t{state == Monitor::State::unread} - uint32_t{monitor.state == Monitor::State::unread};
        monitor.state = state;
    }

    [[nodiscard]] gpum_status judge() const {
        for (size_t i = 0; i < wanted_.size(); ++i) {
            if (values_[i] > wanted_[i].limit.value_or(UINT64_MAX)) return GPUM_STATUS_DISJOINT;
        }
        return api_.status();
    }

    Connection connection_;
    CounterApi& api_;
    CounterUnit& unit_;
    std::vector<Counter> wanted_; // The slot's values, then those that only guard them.
    std::vector<uint64_t> values_;
};

bool CounterUnit::is_free() const {
    return unread_monitors == 0 || platform::monotonic_ns() - last_used_ns > patience_ns;
}

void CounterUnit::delete_monitors() const { std::ranges::for_each(pools, &MonitorPool::delete_monitors); }

std::shared_ptr<SlotPool> make_monitor_pool(Connection connection, uint32_t max_blocks) {
    std::vector<uint32_t> all(connection.api->counters.size());
    std::iota(all.begin(), all.end(), 0U);
    return std::make_shared<MonitorPool>(std::move(connection), all, max_blocks);
}

namespace {

class CountersAdapter final : public ScopeAdapter {
public:
    explicit CountersAdapter(Connection connection) : connection_(std::move(connection)) {}

    std::vector<GroupSpec> groups() override { return connection_.api->groups; }
    [[nodiscard]] PassRules pass_rules() const override { return connection_.api->rules; }

    void claim(std::span<const Plan::Entry> entries) override {
        // With results still to read, the unit is ours already.
        if (connection_.unit->unread_monitors > 0 || MonitorPool(connection_, ordinals_of(entries), 1).try_out())
            return;
        fail(GPUM_ERROR_BUSY, "The driver refused to measure ", in_quotes(entries.front().metric->uri), ". ",
             counters::busy_remedy);
    }

    void add_queries(LaneBuilder& builder) override {
        const std::vector<uint32_t> ordinals = ordinals_of(builder.wanted);
        builder.add_lane(
            builder.pool(ordinals,
                         [&] { return std::make_shared<MonitorPool>(connection_, ordinals, builder.max_blocks); }),
            builder.wanted);
    }

private:
    Connection connection_;
};

} // namespace

Probe probe_counters(const Vendor& vendor, const Driver& driver) {
    if (!driver.has(vendor.extension)) {
        return {GPUM_UNAVAILABLE_UNSUPPORTED, "", concat("The driver lacks ", vendor.extension, "."),
                "Intel's and AMD's drivers each have their own extension. Use the source for your GPU."};
    }
    // It still lists a few counters then, which are those of the `opengl` source.
    return driver.is_mesa_intel ? counters::intel_permission_problem().value_or(Probe{}) : Probe{};
}

std::unique_ptr<Adapter> make_counters_adapter(const Vendor& vendor, const std::shared_ptr<const Driver>& driver,
                                               std::shared_ptr<CounterUnit> unit) {
    if (const Probe state = probe_counters(vendor, *driver); state.availability != GPUM_AVAILABLE)
        refuse_to_start(vendor.source, state);
    const ErrorTrap trap(*driver);
    return std::make_unique<CountersAdapter>(Connection{driver, vendor.open(*driver), std::move(unit)});
}

} // namespace gpum::opengl
