#include "core/sampler/meter_bank.hpp"

#include "core/base/error.hpp"

#include <utility>

namespace gpum {

MeterBank::MeterBank(const Plan& plan, uint64_t period_ns, Log& log)
    : selection_(plan.selection()), log_(log), passes_(plan.pass_count()) {
    for (uint32_t pass = 0; pass < passes_.size(); ++pass) {
        std::vector<Plan::Entry> rest(plan.entries(pass).begin(), plan.entries(pass).end());
        while (!rest.empty()) {
            Adapter* const adapter = rest.front().supplier.adapter;
            const auto its = std::ranges::stable_partition(
                rest, [&](const Plan::Entry& entry) { return entry.supplier.adapter != adapter; });
            passes_[pass].push_back(&station_for(*adapter, its, period_ns));
            rest.erase(its.begin(), its.end());
        }
    }
    for (size_t column = 0; column < selection_.columns().size(); ++column) {
        const bool is_selected = (selection_.columns()[column].boundaries & GPUM_BOUNDARY_FRAME) != 0;
        const gpum_status status = is_selected ? GPUM_STATUS_NOT_IN_THIS_PASS : GPUM_STATUS_NOT_COLLECTED;
        unmeasured_.push_back(
            Value::missing(selection_.is_supported(column) ? status : gpum_status{GPUM_STATUS_UNSUPPORTED}));
    }
    for (Station* station : passes_.front()) station->meter->start();
}

MeterBank::Station& MeterBank::station_for(Adapter& adapter, std::span<const Plan::Entry> entries, uint64_t period_ns) {
    MeterRequest request{.period_ns = period_ns, .log = &log_, .sampler = this};
    for (const Plan::Entry& entry : entries) request.entries.push_back({entry.metric, entry.supplier.instance});
    for (Station& known : stations_) {
        if (known.request.entries == request.entries) return known;
    }
    Station& station =
        stations_.emplace_back(Station{request, adapter.make_meter(request), std::vector<Value>(entries.size())});
    for (uint32_t column = 0; column < selection_.columns().size(); ++column) {
        const Selection::Recipe& recipe = selection_.recipe(column);
        const bool is_selected = (selection_.columns()[column].boundaries & GPUM_BOUNDARY_FRAME) != 0;
        if (!recipe.formula.is_empty() || !selection_.is_supported(column) || !is_selected) continue;
        const auto entry = std::ranges::lower_bound(entries, recipe.key(), {}, &Plan::Entry::key);
        if (entry != entries.end() && entry->key == recipe.key())
            station.columns.emplace_back(column, entry - entries.begin());
    }
    if (const uint64_t asked = station.meter->drain_period_ns(); asked != 0)
        drain_period_ns_ = drain_period_ns_ != 0 ? std::min(drain_period_ns_, asked) : asked;
    return station;
}

// A meter that fails costs only its own values, and only for that window.
template <class Call> void MeterBank::attempt(Station& station, Call call) {
    if (station.failure != GPUM_STATUS_VALID) return;
    try {
        call();
    } catch (const Error& error) {
        station.failure = error.code() == GPUM_ERROR_DEVICE_LOST ? GPUM_STATUS_DEVICE_LOST : GPUM_STATUS_DROPPED;
        if (!std::exchange(station.has_warned, true))
            log_.write(GPUM_LOG_WARNING,
                       concat("A sample failed, and later failures of that source are not logged. ", error.what()));
    }
}

void MeterBank::start(Station& station) {
    station.failure = GPUM_STATUS_VALID;
    attempt(station, [&] { station.meter->start(); });
}

void MeterBank::restart() {
    for (Station* station : passes_[pass_]) start(*station);
}

void MeterBank::drain() {
    for (Station* station : passes_[pass_]) attempt(*station, [&] { station->meter->drain(); });
}

void MeterBank::move_to(uint32_t next) {
    const std::vector<Station*>& before = passes_[std::exchange(pass_, next)];
    for (Station* station : before) {
        if (!std::ranges::contains(passes_[next], station)) station->meter->stop();
    }
    for (Station* station : passes_[next]) {
        if (station->failure != GPUM_STATUS_VALID || !std::ranges::contains(before, station)) start(*station);
    }
}

bool MeterBank::measure(Batch& batch) {
    for (size_t column = 0; column < unmeasured_.size(); ++column) batch.set_value(column, 0, unmeasured_[column]);
    bool is_lost = false;
    for (Station* station : passes_[pass_]) {
        attempt(*station, [&] { station->meter->measure(station->values); });
        for (const auto& [column, place] : station->columns) {
            const Value value = station->failure == GPUM_STATUS_VALID
                                    ? if_plausible(station->values[place], *station->request.entries[place].metric)
                                    : Value::missing(station->failure);
            batch.set_value(column, 0, value);
            is_lost = is_lost || value.status == GPUM_STATUS_DEVICE_LOST;
        }
    }
    if (!is_lost) move_to((pass_ + 1) % static_cast<uint32_t>(passes_.size()));
    return is_lost;
}

} // namespace gpum
