#include "capi/handles.hpp"

#include "core/base/brief_mutex.hpp"
#include "core/base/error.hpp"
#include "core/platform/platform.hpp"

#include <mutex>
#include <utility>

namespace gpum::capi {

alignas(64) constinit std::array<HandleSlot, max_handles> handle_slots{};

namespace {

constinit BriefMutex mutex;
constinit uint32_t slots_ever_used = 0;
constinit uint32_t first_free = GPUM_NO_INDEX;
constinit uint32_t slots_lost_to_fork = 0;
constinit bool watches_fork = false;

HandleEntry& entry_of(HandleSlot& slot) { return *std::launder(reinterpret_cast<HandleEntry*>(slot.entry.data())); }

// The objects are abandoned, not destroyed: their locks, threads and driver handles belong to the parent.
void forget_all_in_child() {
    for (uint32_t i = slots_lost_to_fork; i < slots_ever_used; ++i) handle_slots[i].id.store(0);
    slots_lost_to_fork = slots_ever_used;
    first_free = GPUM_NO_INDEX;
    mutex.unlock();
}

const char* name_of(IdType type) {
    constexpr std::array names{"context", "source",  "selection", "session", "recorder", "submit",
                               "reader",  "batch",   "stats",     "name",    "scope",    "reserved scope",
                               "plan",    "sampler", "timeline",  "capture"};
    const size_t index = static_cast<size_t>(type) - static_cast<size_t>(IdType::context);
    return index < names.size() ? names[index] : nullptr;
}

HandleEntry vacate(HandleSlot& slot) {
    slot.id.store(0, std::memory_order_relaxed);
    HandleEntry entry = std::move(entry_of(slot));
    std::destroy_at(&entry_of(slot));
    slot.next_free = std::exchange(first_free, static_cast<uint32_t>(&slot - handle_slots.data()));
    return entry;
}

} // namespace

uint64_t add_handle(IdType type, HandleEntry entry) {
    const std::scoped_lock lock(mutex);
    if (!watches_fork) platform::on_fork([] { mutex.lock(); }, [] { mutex.unlock(); }, forget_all_in_child);
    watches_fork = true;

    if (first_free == GPUM_NO_INDEX && slots_ever_used == max_handles) {
        fail(GPUM_ERROR_OUT_OF_MEMORY, "All ", max_handles,
             " handles are in use. Release batches, and recorders that were never submitted.");
    }
    const uint32_t index =
        first_free != GPUM_NO_INDEX ? std::exchange(first_free, handle_slots[first_free].next_free) : slots_ever_used++;
    HandleSlot& slot = handle_slots[index];
    const uint64_t id = make_id(type, ++slot.stamp, index);
    slot.object = entry.object.get();
    new (slot.entry.data()) HandleEntry(std::move(entry));
    slot.id.store(id, std::memory_order_release);
    return id;
}

void refuse_handle(IdType type, uint64_t id, const char* parameter) {
    const std::string subject = concat("`", parameter, "` is ");
    if (id == 0) fail(GPUM_ERROR_INVALID_PARAMETER, subject, "a null handle.");
    const char* const actual = name_of(id_type(id));
    if (actual == nullptr) fail(GPUM_ERROR_INVALID_PARAMETER, subject, "not a handle. Was it initialized?");
    if (id_type(id) != type)
        fail(GPUM_ERROR_INVALID_PARAMETER, subject, "a ", actual, " handle, not a ", name_of(type), " handle.");
    if (id_index(id) < slots_lost_to_fork)
        fail(GPUM_ERROR_INVALID_PARAMETER, subject, "stale: it belongs to the parent of this fork.");
    fail(GPUM_ERROR_INVALID_PARAMETER, subject, "stale: the ", actual,
         type == IdType::recorder ? " was released, used up by a submit, or destroyed with its session."
                                  : " no longer exists.");
}

HandleEntry try_find_handle(uint64_t id) {
    const std::scoped_lock lock(mutex);
    return is_alive(id) ? entry_of(handle_slots[id % max_handles]) : HandleEntry{};
}

HandleEntry try_remove_handle(uint64_t id) {
    const std::scoped_lock lock(mutex);
    return is_alive(id) ? vacate(handle_slots[id % max_handles]) : HandleEntry{};
}

HandleEntry find_handle(IdType type, uint64_t id, const char* parameter) {
    HandleEntry entry = id_type(id) == type ? try_find_handle(id) : HandleEntry{};
    if (!entry.object) refuse_handle(type, id, parameter);
    return entry;
}

HandleEntry remove_handle(IdType type, uint64_t id, const char* parameter) {
    HandleEntry entry = id_type(id) == type ? try_remove_handle(id) : HandleEntry{};
    if (!entry.object) refuse_handle(type, id, parameter);
    return entry;
}

void remove_handles_of(const void* owner) {
    // The caller holds the owner, so no object is destroyed under the lock.
    const std::scoped_lock lock(mutex);
    for (HandleSlot& slot : std::span(handle_slots).first(slots_ever_used)) {
        if (slot.id.load(std::memory_order_relaxed) != 0 && entry_of(slot).owner == owner) vacate(slot);
    }
}

} // namespace gpum::capi
