#include "core/timeline/event_hub.hpp"

#include "core/base/error.hpp"
#include "core/platform/platform.hpp"

#include <utility>

namespace gpum {
namespace {

// Blocks start small and double, so that a thread which records little holds little.
constexpr size_t min_block_slots = 64;
constexpr size_t max_block_slots = 4096;
constexpr size_t thread_bytes = sizeof(ThreadBuffer) + sizeof(Track) + 64;

constinit WriteCursor no_buffer;

} // namespace

[[gnu::tls_model("initial-exec")]] constinit thread_local WriteCursor* own_cursor = &no_buffer;

EventHub::EventHub() {
    platform::on_fork(
        [] {
            get().names_.mutex().lock();
            get().mutex_.lock();
        },
        [] {
            get().mutex_.unlock();
            get().names_.mutex().unlock();
        },
        [] { get().forget_all_in_child(); });
}

EventHub& EventHub::get() {
    if (EventHub* const known = existing()) return *known;
    // Outside the guard below, since a library that is being loaded may record events under the loader's lock.
    platform::keep_library_loaded();
    static auto* const hub = new EventHub();
    instance.store(hub, std::memory_order_release);
    return *hub;
}

// The parent's threads and timeline do not exist here. Names stay good.
void EventHub::forget_all_in_child() {
    state_.store(State::closed);
    site_state_ = GPUM_SITE_OFF;
    has_timeline_ = false;
    for (ThreadBuffer* buffer : buffers_) {
        seal(*buffer);
        buffer->has_exited = true;
    }
    own_cursor = &no_buffer;
    mutex_.unlock();
    names_.mutex().unlock();
}

void EventHub::on_thread_exit(void* /*buffer*/) {
    if (own_cursor == &no_buffer) return;
    auto& buffer = static_cast<ThreadBuffer&>(*own_cursor);
    EventHub& hub = get();
    // It waits one round, for the program's own destructors.
    if (!std::exchange(buffer.is_exiting, true)) return hub.thread_exit_.ask(&buffer);
    own_cursor = &no_buffer;
    const std::scoped_lock lock(hub.mutex_);
    seal(buffer);
    buffer.has_exited = true;
    if (!hub.has_timeline_) hub.remove_exited();
}

ThreadBuffer& EventHub::own_buffer() {
    if (own_cursor != &no_buffer) return static_cast<ThreadBuffer&>(*own_cursor);
    auto buffer = std::make_unique<ThreadBuffer>();
    buffer->cpu = platform::current_cpu_address();
    const uint32_t id = platform::thread_id();
    buffer->track = std::make_shared<const Track>(Track{.id = new_track_id(),
                                                        .name = platform::thread_name(),
                                                        .process_id = platform::process_id(),
                                                        .thread_id = id,
                                                        .priority = platform::thread_priority(id).value_or(0)});
    thread_exit_.ask(buffer.get());
    const std::scoped_lock lock(mutex_);
    buffers_.push_back(buffer.get());
    used_bytes_ += thread_bytes;
    own_cursor = buffer.get();
    return *buffer.release();
}

// The last eighth is for the ends of zones whose begins were recorded.
bool EventHub::has_room_for(size_t bytes, bool is_for_end) const {
    const uint64_t budget = budget_bytes_.load();
    return used_bytes_.load() + bytes <= (is_for_end ? budget : budget - (budget / 8));
}

void EventHub::seal(ThreadBuffer& buffer) {
    buffer.limit.store(nullptr);
    if (buffer.last != nullptr) std::exchange(buffer.last, nullptr)->written = buffer.next.load();
}

void EventHub::free_spares(uint64_t down_to_bytes) {
    while (spares_ != nullptr && spare_bytes_ > down_to_bytes) {
        spare_bytes_ -= spares_->bytes();
        operator delete(std::exchange(spares_, spares_->next));
    }
}

EventBlock* EventHub::allocate(size_t slots) {
    const size_t bytes = EventBlock{slots}.bytes();
    void* memory = nullptr;
    if (spares_ != nullptr && slots == spares_->slots) {
        spare_bytes_ -= bytes;
        memory = std::exchange(spares_, spares_->next);
    } else {
        free_spares(budget_bytes_ - std::min<uint64_t>(used_bytes_ + bytes, budget_bytes_));
        memory = operator new(bytes);
    }
    used_bytes_ += bytes;
    auto* const block = new (memory) EventBlock{slots, bytes};
    block->read = block->begin();
    return block;
}

void EventHub::free_first_block(ThreadBuffer& buffer) {
    EventBlock* const block = std::exchange(buffer.first, buffer.first->next);
    used_bytes_ -= block->charged_bytes;
    if (block->slots == full_block_slots_ && spare_bytes_ < budget_bytes_ / 4) {
        spare_bytes_ += block->bytes();
        block->next = std::exchange(spares_, block);
    } else {
        operator delete(block);
    }
}

bool EventHub::add_block(ThreadBuffer& buffer, size_t slots, bool is_for_end) {
    // With no lock, since a thread that is dropping events comes here for each.
    if (!has_room_for(EventBlock{std::max(slots, min_block_slots)}.bytes(), is_for_end)) return false;
    const std::scoped_lock lock(mutex_);
    // Idle threads keep the block that they were writing, so with many threads blocks are smaller.
    const size_t share = budget_bytes_ / (4 * sizeof(Record) * buffers_.size());
    size_t size = std::max(std::min({2 * buffer.next_block_slots, full_block_slots_, share}), min_block_slots);
    if (!has_room_for(EventBlock{size}.bytes(), false)) size = min_block_slots;
    buffer.next_block_slots = size;
    size = std::max(size, slots);
    if (!has_room_for(EventBlock{size}.bytes(), is_for_end)) return false;
    buffer.is_starved = !has_room_for(EventBlock{size}.bytes(), false);

    EventBlock* const block = allocate(size);
    (buffer.first != nullptr ? buffer.newest->next : buffer.first) = block;
    buffer.newest = block;
    seal(buffer);
    buffer.last = block;
    buffer.next.store(block->begin(), std::memory_order_relaxed);
    return true;
}

Record* EventHub::reserve(size_t slots, bool is_for_end) noexcept {
    try {
        if (own_cursor == &no_buffer && !has_room_for(thread_bytes, is_for_end)) return nullptr;
        ThreadBuffer& buffer = own_buffer();
        const bool has_new_context = buffer.context_id != buffer.written_context_id;
        slots += has_new_context ? 1 : 0;
        if (buffer.last != nullptr && static_cast<size_t>(buffer.last->end() - buffer.next.load()) < slots) {
            // Even if there is no room for another, since only a sealed block is freed.
            const std::scoped_lock lock(mutex_);
            seal(buffer);
        }
        const bool fits = buffer.last != nullptr && (is_for_end || !buffer.is_starved);
        if (!fits && !add_block(buffer, slots, is_for_end)) return nullptr;
        Record* next = buffer.next.load(std::memory_order_relaxed);
        if (has_new_context) *next++ = Record::context(buffer.written_context_id = buffer.context_id);
        return next;
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
}

void EventHub::publish(Record* end) noexcept {
    auto& buffer = static_cast<ThreadBuffer&>(*own_cursor);
    buffer.next.store(end, std::memory_order_release);
    if (buffer.last->slots > buffer.next_block_slots) {
        // An idle thread must not keep a large buffer's block.
        const std::scoped_lock lock(mutex_);
        return seal(buffer);
    }
    if (buffer.is_starved || buffer.cpu == nullptr || !uses_counter_ || buffer.limit.load() != nullptr) return;
    // In this order, either `set_state` clears the limit or its new state is seen here.
    buffer.limit.store(buffer.last->end() - WriteCursor::max_slots);
    if (state() != State::recording) buffer.limit.store(nullptr);
}

int64_t EventHub::read_ticks() const {
    platform::finish_earlier_instructions();
    return uses_counter_ ? platform::read_counter() : platform::monotonic_ns();
}

void EventHub::note_dropped_span(const SpanKey& key) noexcept try {
    constexpr size_t max_remembered = 65'536;
    const std::scoped_lock lock(mutex_);
    // Some never end.
    if (dropped_spans_.size() == max_remembered) dropped_spans_.erase(dropped_spans_.begin());
    dropped_spans_.insert(key);
    has_dropped_spans_ = true;
} catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): its end then comes with no start
}

bool EventHub::forget_dropped_span(const SpanKey& key) noexcept {
    if (!has_dropped_spans_) return false;
    const std::scoped_lock lock(mutex_);
    const bool was_dropped = !dropped_spans_.extract(key).empty();
    has_dropped_spans_ = !dropped_spans_.empty();
    return was_dropped;
}

gpum_result EventHub::record(uint32_t kind, gpum_event_name name, const Payload* payload, const void* data) noexcept {
    const State now = state();
    if (now == State::closed) return GPUM_NOT_READY;
    const SpanKey span(payload != nullptr ? payload->context_id : 0, name);
    if (kind == GPUM_EVENT_SPAN_END && forget_dropped_span(span))
        return now == State::recording ? GPUM_INCOMPLETE : GPUM_NOT_READY;
    const bool is_wanted = now == State::recording || is_end(kind);
    const size_t size = kind == GPUM_EVENT_BUFFER && payload != nullptr ? static_cast<uint32_t>(payload->value) : 0;
    const size_t slots = 1 + (payload != nullptr ? Payload::slots : 0) + slots_for_bytes(size);
    // A zone's time leaves out any wait for room.
    int64_t ticks = is_wanted && is_end(kind) ? read_ticks() : 0;
    Record* const head = is_wanted ? reserve(slots, is_end(kind)) : nullptr;
    if (head == nullptr) {
        if (kind == GPUM_EVENT_SPAN_BEGIN) note_dropped_span(span);
        if (is_wanted) dropped_.fetch_add(1, std::memory_order_relaxed);
        return is_wanted ? GPUM_INCOMPLETE : GPUM_NOT_READY;
    }
    if (!is_end(kind)) ticks = read_ticks();
    *head = {ticks, name, Record::tag_of(kind, platform::current_cpu().value_or(GPUM_NO_CPU))};
    if (payload != nullptr) {
        head->tag |= Record::payload_bit;
        payload->put_after(head);
    }
    if (size != 0) std::memcpy(head + 1 + Payload::slots, data, size);
    publish(head + slots);
    return GPUM_SUCCESS;
}

bool EventHub::record_next(gpum_event_name ended, gpum_event_name begun) noexcept {
    Record* const head = ended != 0 && state() == State::recording ? reserve(2, false) : nullptr;
    if (head == nullptr) {
        if (ended != 0) record(GPUM_EVENT_ZONE_END, ended);
        return record(GPUM_EVENT_ZONE_BEGIN, begun) == GPUM_SUCCESS;
    }
    const uint32_t cpu = platform::current_cpu().value_or(GPUM_NO_CPU);
    head[0] = {read_ticks(), ended, Record::tag_of(GPUM_EVENT_ZONE_END, cpu)};
    head[1] = {head[0].time, begun, Record::tag_of(GPUM_EVENT_ZONE_BEGIN, cpu)};
    publish(head + 2);
    return true;
}

void EventHub::set_thread_name(std::string name) {
    ThreadBuffer& buffer = own_buffer();
    const std::scoped_lock lock(mutex_);
    Track renamed = *buffer.track;
    renamed.name = std::move(name);
    buffer.track = std::make_shared<const Track>(std::move(renamed));
}

std::shared_ptr<const Track> EventHub::set_priority(ThreadBuffer& buffer, int32_t priority) {
    const std::scoped_lock lock(mutex_);
    Track changed = *buffer.track;
    changed.priority = priority;
    return buffer.track = std::make_shared<const Track>(std::move(changed));
}

void EventHub::set_context(uint64_t context_id) noexcept try {
    ThreadBuffer& buffer = own_buffer();
    if (std::exchange(buffer.context_id, context_id) == context_id) return;
    const bool is_written = write_fast([&](Record* slots, const WriteCursor& /*cursor*/) {
        slots[0] = Record::context(buffer.written_context_id = context_id);
        return 1;
    });
    // The slow path writes it before the next event.
    if (!is_written) buffer.limit.store(nullptr, std::memory_order_relaxed);
} catch (const std::bad_alloc&) {
    dropped_.fetch_add(1, std::memory_order_relaxed);
}

void EventHub::open(uint64_t budget_bytes) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(has_timeline_, true))
        fail(GPUM_ERROR_BUSY, "The process has a timeline already. Create more readers of that one, or destroy it.");
    budget_bytes_ = budget_bytes;
    full_block_slots_ = std::min<size_t>(max_block_slots, budget_bytes / (512 * sizeof(Record)));
    free_spares(0);
    dropped_spans_.clear();
    has_dropped_spans_ = false;
    // Only its own thread can give a block up, and idle threads must not starve a timeline with a smaller budget.
    for (const ThreadBuffer* buffer : buffers_) {
        for (EventBlock* block = buffer->first; block != nullptr; block = block->next)
            used_bytes_ -= std::exchange(block->charged_bytes, 0);
    }
}

void EventHub::set_state(State state) {
    const std::scoped_lock lock(mutex_);
    state_.store(state);
    std::atomic_ref(site_state_).store(state == State::recording ? GPUM_SITE_ON : GPUM_SITE_OFF);
    for (ThreadBuffer* buffer : buffers_) buffer->limit.store(nullptr);
}

void EventHub::close() noexcept {
    set_state(State::closed);
    const std::scoped_lock lock(mutex_);
    has_timeline_ = false;
    remove_exited();
}

void EventHub::remove_exited() {
    std::erase_if(buffers_, [this](ThreadBuffer* buffer) {
        while (buffer->has_exited && buffer->first != nullptr && !has_timeline_) free_first_block(*buffer);
        if (!buffer->has_exited || buffer->first != nullptr) return false;
        used_bytes_ -= thread_bytes;
        delete buffer;
        return true;
    });
    if (!has_timeline_) free_spares(0);
}

void EventHub::list_unread(std::vector<Stretch>& stretches) {
    stretches.clear();
    const std::scoped_lock lock(mutex_);
    for (ThreadBuffer* buffer : buffers_) {
        while (buffer->first != nullptr && buffer->first->read == buffer->first->written) free_first_block(*buffer);
        EventBlock* const block = buffer->first;
        if (block == nullptr) continue;
        const Record* const end = block == buffer->last ? buffer->next.load(std::memory_order_acquire) : block->written;
        if (block->read != end)
            stretches.push_back(
                {buffer, block, buffer->track, block->read, end, block->next != nullptr, buffer->has_exited});
    }
    remove_exited();
}

void EventHub::mark_read(std::span<const Stretch> stretches) noexcept {
    const std::scoped_lock lock(mutex_);
    for (const Stretch& stretch : stretches) stretch.block->read = stretch.first;
}

} // namespace gpum
