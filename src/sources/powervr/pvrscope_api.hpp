#pragma once

#include <cstdint>

// The part of PVRScopeStats' C interface that is used here.
namespace gpum::powervr::api {

struct Client;

enum class Start : uint32_t { ok, out_of_memory, no_driver_support, old_driver_support, failed, no_driver_info };

inline constexpr uint32_t every_group = 0xFFFFFFFF;

struct Definition {
    const char* name;
    int32_t is_percentage;
    uint32_t group;
};

// Its values are those of the active group's counters and of those in every group, in the order of the definitions.
struct Reading {
    float* values;
    uint32_t value_count;
    uint32_t active_group;
};

// An even event begins a task, and the next number ends it.
struct Packet {
    uint32_t event;
    double seconds;
    uint32_t process_id;
};

// The two that return an int32_t give 0 for failure.
#define GPUM_PVRSCOPE_FUNCTIONS(X)                                                            \
    X(PVRScopeGetDescription, const char*)                                                    \
    X(PVRScopeInitialise, Start, Client**)                                                    \
    X(PVRScopeDeInitialise, void, Client**, Definition**, Reading*)                           \
    X(PVRScopeGetCounters, int32_t, Client*, uint32_t*, Definition**, Reading*)               \
    X(PVRScopeFindStandardCounter, uint32_t, uint32_t, const Definition*, uint32_t, uint32_t) \
    X(PVRScopeReadCounters, int32_t, Client*, Reading*)                                       \
    X(PVRScopeReadTimingData, const Packet*, Client*, uint32_t*)                              \
    X(PVRScopeSetGroup, void, Client*, uint32_t)

struct Functions {
#define GPUM_DECLARE(name, Result, ...) Result (*name)(__VA_ARGS__) = nullptr;
    GPUM_PVRSCOPE_FUNCTIONS(GPUM_DECLARE)
#undef GPUM_DECLARE
};

} // namespace gpum::powervr::api
