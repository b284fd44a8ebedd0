#include "sources/powervr/connection.hpp"

#include <algorithm>
#include <utility>

namespace gpum::powervr {
namespace {

// The driver's ring overwrites itself unless it is emptied at 100 to 200 Hz. This leaves room for late wakes.
constexpr std::chrono::microseconds drain_period{5500};
// PVRScope cannot average over more than about four minutes.
constexpr int64_t longest_reading_ns = 60'000'000'000;
constexpr uint32_t standard_counters = 8;

Probe why_not_started(api::Start result) {
    switch (result) {
    case api::Start::out_of_memory:
        return {GPUM_UNAVAILABLE_UNSUPPORTED, "", "PVRScope ran out of memory as it started.", "Free some memory."};
    case api::Start::no_driver_support:
        return {GPUM_UNAVAILABLE_NO_DEVICE, "", "PVRScope found no driver to talk to (libPVRScopeServices.so).",
                "It needs Imagination's own PowerVR driver, built with PVRScope support. Mesa's has none."};
    case api::Start::old_driver_support:
        return {GPUM_UNAVAILABLE_UNSUPPORTED, "", "The driver's PVRScope support is too old for this PVRScope.",
                "Update the driver, or use the PVRScope of an older SDK."};
    case api::Start::failed:
        return {GPUM_UNAVAILABLE_UNSUPPORTED, "", "The driver's PVRScope support failed to start.",
                "Stop PVRPerfServer and any other profiler, and check that this user may open the GPU."};
    case api::Start::no_driver_info:
        return {GPUM_UNAVAILABLE_UNSUPPORTED, "", "The driver did not describe the GPU to PVRScope.",
                "Use a PVRScope that is as new as the driver."};
    default:
        return {GPUM_UNAVAILABLE_UNSUPPORTED, "",
                concat("PVRScope failed to start, with code ", static_cast<uint32_t>(result), "."),
                "See whether PVRTune works on this device."};
    }
}

bool is_in(uint32_t active_group, uint32_t group) { return group == active_group || group == api::every_group; }

} // namespace

Connection::Connection() : state_(library_.state) {
    if (state_.availability != GPUM_AVAILABLE) return;
    if (const api::Start result = library_.call.PVRScopeInitialise(&client_); result != api::Start::ok) {
        client_ = nullptr;
        state_ = why_not_started(result);
    } else if (!list_counters() || counters_.empty()) {
        state_ = {GPUM_UNAVAILABLE_UNSUPPORTED, "", "PVRScope started, but lists no counter.",
                  "Use a PVRScope that is as new as the driver."};
    }
    state_.library_version = to_valid_utf8(trim(or_empty(library_.call.PVRScopeGetDescription())));
}

Connection::~Connection() {
    {
        const std::scoped_lock lock(mutex_);
        is_closing_ = true;
    }
    woken_.notify_one();
    drainer_.reset();
    if (client_ != nullptr) library_.call.PVRScopeDeInitialise(&client_, &definitions_, &reading_);
}

// It frees the last definitions and the reading's values.
bool Connection::list_counters() {
    uint32_t count = 0;
    listed_.clear();
    if (library_.call.PVRScopeGetCounters(client_, &count, &definitions_, &reading_) == 0) return false;
    const std::span<const api::Definition> definitions(definitions_, definitions_ != nullptr ? count : 0);
    std::vector<bool> is_taken(counters_.size() + definitions.size());
    for (const api::Definition& definition : definitions) {
        const std::string_view name = or_empty(definition.name);
        uint32_t place = 0;
        while (place < counters_.size() &&
               (is_taken[place] || counters_[place].group != definition.group || counters_[place].name != name))
            ++place;
        if (place == counters_.size())
            counters_.push_back({std::string(name), definition.group, definition.is_percentage != 0});
        is_taken[place] = true;
        listed_.push_back(place);
    }
    mark_standard_counters(definitions);
    return true;
}

// PVRScope answers with a position in that group's reading.
void Connection::mark_standard_counters(std::span<const api::Definition> definitions) {
    std::vector<uint32_t> seen;
    for (const api::Definition& definition : definitions) {
        if (std::ranges::contains(seen, definition.group)) continue;
        seen.push_back(definition.group);
        const std::vector<uint32_t> present = counters_in_reading(definition.group);
        for (uint32_t standard = 0; standard < standard_counters; ++standard) {
            const uint32_t position = library_.call.PVRScopeFindStandardCounter(
                static_cast<uint32_t>(definitions.size()), definitions.data(), definition.group, standard);
            if (position < present.size()) counters_[present[position]].standard = standard;
        }
    }
}

std::vector<uint32_t> Connection::counters_in_reading(uint32_t group) const {
    std::vector<uint32_t> present = listed_;
    std::erase_if(present, [&](uint32_t place) { return !is_in(group, counters_[place].group); });
    return present;
}

std::vector<Counter> Connection::counters() {
    const std::scoped_lock lock(mutex_);
    read();
    list_counters();
    return counters_;
}

// Takes the averages since the last reading.
void Connection::read() {
    const int64_t now = platform::monotonic_ns();
    const bool has_values = library_.call.PVRScopeReadCounters(client_, &reading_) != 0;
    // With none yet, the next reading covers this time too.
    if (!has_values && now - last_read_ns_ < 2 * longest_reading_ns) return;
    const auto length = static_cast<double>(now - std::exchange(last_read_ns_, now));
    if (!has_values) return;

    const uint32_t group = active_group_ = reading_.active_group;
    const std::vector<float> values(reading_.values, reading_.values + reading_.value_count);
    std::vector<uint32_t> present = counters_in_reading(group);
    if (values.size() != present.size()) {
        const std::vector<uint32_t> before = present;
        list_counters();
        present = counters_in_reading(group);
        // Only counters that were added at the end leave the others' positions certain.
        const bool is_extended = std::ranges::mismatch(before, present).in1 == before.end();
        if (values.size() != present.size() && !is_extended) present.clear();
        present.resize(std::min(present.size(), values.size()));
    }
    for (Subscriber* subscriber : subscribers_) {
        subscriber->saw_other_group = subscriber->saw_other_group || !is_in(group, subscriber->group);
        for (size_t i = 0; i < subscriber->counters.size(); ++i) {
            const auto found = std::ranges::find(present, subscriber->counters[i]);
            if (found != present.end())
                subscriber->window.add(i, values[static_cast<size_t>(found - present.begin())], length);
        }
    }
}

// Empties the driver's ring. The packets last until the next call.
std::span<const api::Packet> Connection::read_packets() {
    library_.call.PVRScopeReadCounters(client_, nullptr);
    uint32_t count = 0;
    const api::Packet* const packets =
        has_read_packets_ ? library_.call.PVRScopeReadTimingData(client_, &count) : nullptr;
    return {packets, packets != nullptr ? count : 0};
}

void Connection::start_draining() {
    if (!drainer_) drainer_.emplace("gpum powervr", [this] { keep_draining(); });
    woken_.notify_one();
}

void Connection::start_tasks() {
    const std::scoped_lock lock(mutex_);
    start_draining();
    has_read_packets_ = true;
    read_packets();
    tasks_.emplace();
}

Activities Connection::take_tasks(ActivityFeed::Urgency urgency) {
    const std::scoped_lock lock(mutex_);
    if (!tasks_) return {};
    auto& tasks = *tasks_;
    if (urgency != ActivityFeed::Urgency::routine) {
        const std::span<const api::Packet> packets = read_packets();
        tasks.add(packets, platform::monotonic_ns());
    }
    if (urgency == ActivityFeed::Urgency::last) tasks.abandon_open();
    return tasks.take();
}

void Connection::stop_tasks() noexcept {
    const std::scoped_lock lock(mutex_);
    tasks_.reset();
}

// On a thread of its own, so that a sampler that its caller ticks, or that a slow source holds up, loses nothing.
void Connection::keep_draining() {
    std::unique_lock lock(mutex_);
    while (true) {
        woken_.wait(lock, [this] { return is_closing_ || !subscribers_.empty() || tasks_; });
        if (is_closing_) return;
        try {
            // The driver changes group only at a reading, and not always at the first.
            const bool awaits_group = std::ranges::any_of(
                subscribers_, [this](const Subscriber* waiting) { return !is_in(active_group_, waiting->group); });
            if (awaits_group || platform::monotonic_ns() - last_read_ns_ >= longest_reading_ns) read();
        } catch (const std::bad_alloc&) {
            for (Subscriber* subscriber : subscribers_) subscriber->window.is_lost = true;
        }
        const std::span<const api::Packet> packets = read_packets();
        if (tasks_) tasks_->add(packets, platform::monotonic_ns());
        lock.unlock();
        std::this_thread::sleep_for(drain_period);
        lock.lock();
    }
}

void Connection::admit(const Subscriber& subscriber) {
    const std::scoped_lock lock(mutex_);
    const auto conflicts = [&](const Subscriber* other) {
        return other->sampler != subscriber.sampler && !is_in(subscriber.group, other->group);
    };
    if (subscriber.group != api::every_group && std::ranges::any_of(admitted_, conflicts)) {
        fail(GPUM_ERROR_BUSY, "Another sampler in this process has PVRScope on another group of counters. Select them "
                              "all in one sampler, which takes them in turns.");
    }
    admitted_.push_back(&subscriber);
}

void Connection::dismiss(const Subscriber& subscriber) noexcept {
    const std::scoped_lock lock(mutex_);
    std::erase(admitted_, &subscriber);
    std::erase(subscribers_, &subscriber);
}

void Connection::join(Subscriber& subscriber) {
    const std::scoped_lock lock(mutex_);
    std::erase(subscribers_, &subscriber);
    // To PVRScope, `every_group` here means no change.
    if (subscriber.group != api::every_group) library_.call.PVRScopeSetGroup(client_, subscriber.group);
    read();
    if (subscribers_.empty()) last_read_ns_ = platform::monotonic_ns();
    start_draining();
    subscriber.window = ReportWindow(subscriber.counters.size());
    subscriber.saw_other_group = false;
    subscribers_.push_back(&subscriber);
}

void Connection::leave(Subscriber& subscriber) noexcept {
    const std::scoped_lock lock(mutex_);
    std::erase(subscribers_, &subscriber);
}

Subscriber Connection::take(Subscriber& subscriber) {
    const std::scoped_lock lock(mutex_);
    read();
    return {.window = std::exchange(subscriber.window, ReportWindow(subscriber.counters.size())),
            .saw_other_group = std::exchange(subscriber.saw_other_group, false)};
}

} // namespace gpum::powervr
