#include "core/timeline/timeline.hpp"

#include <utility>

namespace gpum {
namespace {

constexpr std::chrono::milliseconds collection_period{8};
constexpr uint64_t default_buffer_bytes = uint64_t{32} << 20U;
constexpr uint64_t min_buffer_bytes = uint64_t{1} << 20U;

// Of the last event in a block that is no longer being written.
int64_t last_ticks_of(const EventHub::Stretch& stretch) {
    int64_t& ticks = stretch.block->last_ticks;
    if (ticks != INT64_MIN) return ticks;
    for (const Record* head = stretch.first; head != stretch.end; head += slots_of(head)) {
        if (head->kind() != Record::context_kind) ticks = std::max(ticks, head->time);
    }
    return ticks;
}

// A log's record has the caller's own time in place of its ticks, and a payload only if it says something.
Record* convert_payload(const Record* head, Record* out) {
    Payload payload = Payload::after(head);
    if (payload.own_time != GPUM_NO_TIME) out->time = std::exchange(payload.own_time, GPUM_NO_TIME);
    if (head->kind() <= GPUM_EVENT_MARK && payload.context_id == 0) {
        out->tag &= ~Record::payload_bit;
        return out + 1;
    }
    payload.put_after(out);
    constexpr size_t before_data = 1 + Payload::slots;
    return std::copy(head + before_data, head + slots_of(head), out + before_data);
}

} // namespace

Timeline::Timeline(std::shared_ptr<Context> context, const gpum_timeline_desc& desc)
    : context_(std::move(context)),
      stream_(std::make_shared<const Stream>(
          gpum_stream{
              .kind = GPUM_STREAM_TIMELINE, .process_id = platform::process_id(), .device_name = "", .source = ""},
          names_)) {
    check_enum("`is_paused`", desc.is_paused, 2);
    if (desc.buffer_bytes != 0 && desc.buffer_bytes < min_buffer_bytes)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`buffer_bytes` is ", desc.buffer_bytes, ". It must be at least 1 MiB.");
    names_->add("");
    hub_.open(desc.buffer_bytes != 0 ? desc.buffer_bytes : default_buffer_bytes);
    try {
        // Whatever is there was recorded as the last timeline closed.
        collect(Urgency::routine);
        dropped_ = 0;
        std::vector<std::string> opened;
        for (const std::string_view name : split(or_empty(desc.activity), ",")) {
            if (std::ranges::contains(opened, lower(name))) continue;
            opened.push_back(lower(name));
            const auto lock = context_->lock_catalogs();
            feeds_.push_back(context_->open_activity(name));
        }
        set_paused(desc.is_paused != 0);
        thread_.emplace("gpum timeline", collection_period, [this] {
            const std::scoped_lock lock(mutex_);
            collect(Urgency::routine);
        });
    } catch (...) {
        hub_.close();
        throw;
    }
}

gpum_timeline_info Timeline::info() const {
    return {.is_paused = hub_.state() != EventHub::State::recording ? 1U : 0U,
            .dropped_events = dropped_.load(),
            .buffer_bytes_used = hub_.used_bytes()};
}

// It gets only what is recorded from now on.
void Timeline::add_reader(const std::shared_ptr<Reader>& reader) {
    const std::scoped_lock lock(mutex_);
    collect(Urgency::routine);
    publisher_.add_reader(reader);
}

void Timeline::flush() {
    const std::scoped_lock lock(mutex_);
    collect(Urgency::flush);
}

void Timeline::set_paused(bool is_paused) {
    const std::scoped_lock lock(mutex_);
    if (state_.load() == State::ended) return;
    constexpr size_t max_pauses = 1024;
    const bool was_paused = hub_.state() == EventHub::State::paused;
    if (is_paused && !was_paused) pauses_.emplace_back(platform::monotonic_ns(), INT64_MAX);
    if (!is_paused && was_paused) pauses_.back().second = platform::monotonic_ns();
    if (pauses_.size() > max_pauses) pauses_.pop_front();
    hub_.set_state(is_paused ? EventHub::State::paused : EventHub::State::recording);
}

bool Timeline::was_paused_at(int64_t time_ns) const {
    const auto pause = std::ranges::upper_bound(pauses_, time_ns, {}, [](const auto& both) { return both.second; });
    return pause != pauses_.end() && pause->first <= time_ns;
}

void Timeline::close() noexcept {
    thread_.reset();
    const std::scoped_lock lock(mutex_);
    if (state_.load() == State::ended) return;
    collect(Urgency::last);
    hub_.close();
    feeds_.clear();
    stretches_.clear();
    state_.store(State::ended);
    publisher_.wake_readers();
}

void Timeline::publish(std::shared_ptr<EventLog> log) {
    log->dropped += hub_.take_dropped();
    if (log->size() == 0 && log->dropped == 0) return;
    dropped_ += log->dropped;
    const bool is_first_loss =
        log->dropped != 0 && hub_.state() != EventHub::State::closed && !std::exchange(has_warned_, true);
    const NameTable& names = hub_.names();
    while (names_->size() <= names.size()) names_->add(names[names_->size() - 1].text.c_str());
    publisher_.publish(
        Batch::of_events(stream_, {names_->texts.data(), names_->parents.data(), names_->size()}, std::move(log)));
    if (!is_first_loss) return;
    context_->log().write(GPUM_LOG_WARNING,
                          "Events were dropped: the timeline's `buffer_bytes` or a driver's buffer was full, or a name "
                          "was not from gpum_event_name_intern. Later losses are only counted.");
}

void Timeline::collect(Urgency urgency) noexcept {
    if (state_.load() == State::ended) return;
    try {
        clock_.advance();
        while (collect_some_events()) {
        }
        for (const auto& feed : feeds_) collect_activity(*feed, urgency);
    } catch (const std::exception&) {
        ++dropped_; // It is out of memory. What is still in the buffers keeps.
    }
}

void Timeline::refresh_priority(EventHub::Stretch& stretch, int64_t now_ns) {
    if (stretch.has_exited || std::exchange(stretch.buffer->priority_read_ns, now_ns) == now_ns) return;
    const std::optional<int32_t> priority = platform::thread_priority(stretch.track->thread_id);
    if (priority && *priority != stretch.track->priority) stretch.track = hub_.set_priority(*stretch.buffer, *priority);
}

Record* Timeline::convert(EventHub::Stretch& stretch, int64_t cutoff, Record* out, uint64_t& dropped) {
    ThreadBuffer& buffer = *stretch.buffer;
    Record* const first = out;
    if (buffer.read_context_id != 0) *out++ = Record::context(buffer.read_context_id);
    const Record* const first_event = out;
    const TickMap clock = clock_;
    const uint32_t name_count = hub_.names().size();
    // Processors' counters can differ by a few ticks, and a thread's time must not run backwards.
    int64_t latest_ns = buffer.latest_ns;
    const Record* head = stretch.first;
    for (const Record* const end = stretch.end; head != end;) {
        __builtin_prefetch(head + 32);
        const Record record = *head;
        const bool has_name = record.name - 1 < name_count;
        if (has_name && record.tag < Record::payload_bit && record.time <= cutoff && clock.covers(record.time))
            [[likely]] {
            latest_ns = std::max(latest_ns, clock.covered_ns(record.time));
            *out++ = {latest_ns, record.name, record.tag};
            ++head;
        } else if (record.kind() == Record::context_kind) {
            buffer.read_context_id = static_cast<uint64_t>(record.time);
            *out++ = *head++;
        } else if (record.time > cutoff && (clock_.covers(record.time) || clock_.is_ahead(record.time))) {
            break;
        } else {
            if (has_name) {
                latest_ns = std::max(latest_ns, clock_.to_ns(record.time));
                *out = {latest_ns, record.name, record.tag};
                out = record.has_payload() ? convert_payload(head, out) : out + 1;
            } else if (!is_end(record.kind())) {
                ++dropped;
            }
            head += slots_of(head);
        }
    }
    buffer.latest_ns = latest_ns;
    stretch.first = head;
    return out != first_event ? out : first;
}

// A log takes at most one block from each thread, which keeps it small. It ends where the first such block does, so
// that no thread's events in a later log are older than these. Gives whether there are more.
bool Timeline::collect_some_events() {
    hub_.list_unread(stretches_);
    size_t slots = 0;
    size_t count = 0;
    for (; count < std::min(stretches_.size(), EventLog::max_runs); ++count) {
        const auto more = static_cast<size_t>(stretches_[count].end - stretches_[count].first) + 1;
        if (slots + more > EventLog::max_slots) break;
        slots += more;
    }
    bool has_more = count < stretches_.size();
    stretches_.resize(count);
    int64_t cutoff = clock_.end_ticks();
    for (const EventHub::Stretch& stretch : stretches_) {
        if (stretch.has_more && count > 1) cutoff = std::min(cutoff, last_ticks_of(stretch));
    }

    std::shared_ptr<EventLog> log = logs_->take(slots);
    bool has_advanced = false;
    for (EventHub::Stretch& stretch : stretches_) {
        refresh_priority(stretch, clock_.end_ticks());
        const Record* const before = stretch.first;
        log->end_run(stretch.track, convert(stretch, cutoff, log->next(), log->dropped));
        has_advanced = has_advanced || stretch.first != before;
        has_more = has_more || (stretch.has_more && stretch.first == stretch.end) || cutoff != clock_.end_ticks();
    }
    hub_.mark_read(stretches_);
    publish(logs_->fit(std::move(log)));
    return has_more && has_advanced;
}

void Timeline::collect_activity(ActivityFeed& feed, Urgency urgency) {
    Activities taken = feed.take(urgency);
    std::erase_if(taken.finished, [this](const Activity& activity) { return was_paused_at(activity.start_ns); });
    std::map<std::pair<uint32_t, std::string>, std::vector<const Activity*>> by_engine;
    for (const Activity& activity : taken.finished)
        by_engine[{activity.process_id, activity.engine}].push_back(&activity);
    if (engines_.size() > EventLog::max_runs) engines_.clear();

    auto log = std::make_shared<EventLog>(taken.finished.size() * (1 + Payload::slots));
    log->dropped = taken.dropped;
    for (auto& [key, activities] : by_engine) {
        std::shared_ptr<const Track>& track = engines_[key];
        if (!track) {
            const uint32_t flags =
                GPUM_TRACK_GPU | (activities.front()->is_time_estimated ? GPUM_TRACK_TIME_ESTIMATED : 0);
            track = std::make_shared<const Track>(Track{hub_.new_track_id(), key.second, flags, key.first});
        }
        std::ranges::stable_sort(activities, {}, &Activity::end_ns);
        Record* out = log->next();
        for (const Activity* activity : activities) {
            try {
                if (log->runs().size() == EventLog::max_runs)
                    fail(GPUM_ERROR_OUT_OF_MEMORY, "There are too many engines.");
                const std::string name(utf8_prefix(activity->name, NameTable::max_length));
                *out = {activity->end_ns, hub_.names().intern(name).number + 1,
                        Record::tag_of(GPUM_EVENT_ACTIVITY, GPUM_NO_CPU) | Record::payload_bit};
            } catch (const Error&) {
                ++log->dropped;
                continue;
            }
            Payload{.span_ns = static_cast<uint64_t>(activity->end_ns) - static_cast<uint64_t>(activity->start_ns),
                    .context_id = activity->id,
                    .value = activity->bytes}
                .put_after(out);
            out += 1 + Payload::slots;
        }
        log->end_run(track, out);
    }
    publish(std::move(log));
}

} // namespace gpum
