#pragma once

#include "core/base/ids.hpp"

#include <array>
#include <memory>

namespace gpum {
class Context;
}

// The process's table of handles. It is static and never destroyed, so any handle can be checked at any time.
namespace gpum::capi {

struct HandleEntry {
    std::shared_ptr<void> object;
    std::shared_ptr<Context> context;
    const void* owner = nullptr; // For remove_handles_of.
};

struct HandleSlot {
    std::atomic<uint64_t> id;
    void* object;
    uint32_t next_free;
    uint32_t stamp;
    // A HandleEntry while `id` is not 0. Raw, so that nothing runs at load or exit.
    alignas(HandleEntry) std::array<std::byte, sizeof(HandleEntry)> entry;
};

constexpr uint32_t max_handles = 1U << 18U;
extern std::array<HandleSlot, max_handles> handle_slots;

uint64_t add_handle(IdType type, HandleEntry entry);

// These fail, saying what is wrong with the handle. `parameter` is its name in the caller's terms.
HandleEntry find_handle(IdType type, uint64_t id, const char* parameter);
HandleEntry remove_handle(IdType type, uint64_t id, const char* parameter);
[[noreturn]] void refuse_handle(IdType type, uint64_t id, const char* parameter);

// Empty if the handle is not alive.
HandleEntry try_find_handle(uint64_t id);
HandleEntry try_remove_handle(uint64_t id);
void remove_handles_of(const void* owner);

inline bool is_alive(uint64_t id) {
    return id != 0 && handle_slots[id % max_handles].id.load(std::memory_order_acquire) == id;
}

// Takes no lock and no reference, so the caller must be the object's only user.
inline void* peek_handle(IdType type, uint64_t id, const char* parameter) {
    const HandleSlot& slot = handle_slots[id % max_handles];
    if (id_type(id) != type || slot.id.load(std::memory_order_acquire) != id) [[unlikely]]
        refuse_handle(type, id, parameter);
    return slot.object;
}

} // namespace gpum::capi
