#pragma once

#include "doubles/intel_gpu.hpp"

#include <level_zero/zet_api.h>

#include <algorithm>

// A Level Zero driver for the real loader. It checks struct types, handles and the order of calls, which the
// validation layer does not.
namespace ze_double {

// A handle is the address of one.
struct Object {
    Object();
    virtual ~Object();
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
};

// These end the process unless it is a live object, and of that type.
Object& live_object(void* handle);
template <class T> T& as(void* handle) { return dynamic_cast<T&>(live_object(handle)); }

// Makes one that the application must destroy.
template <class T, class Handle> T& create(Handle* out) {
    auto* const made = new T;
    *out = reinterpret_cast<Handle>(static_cast<Object*>(made));
    ++intel_double::gpu().live_objects;
    return *made;
}

template <class T, class Handle> ze_result_t destroy(Handle handle) {
    delete &as<T>(handle);
    --intel_double::gpu().live_objects;
    return ZE_RESULT_SUCCESS;
}

template <class Handle, class Objects> ze_result_t list(Objects& objects, uint32_t* count, Handle* out) {
    const auto size = static_cast<uint32_t>(std::size(objects));
    *count = *count == 0 || out == nullptr ? size : std::min(*count, size);
    auto next = std::begin(objects);
    for (uint32_t i = 0; i < *count && out != nullptr; ++i)
        out[i] = reinterpret_cast<Handle>(static_cast<Object*>(&*next++));
    return ZE_RESULT_SUCCESS;
}

template <class Struct> void require_type(const Struct* given, uint32_t type) {
    intel_double::gpu().require(given->stype == type && given->pNext == nullptr,
                                "A struct of type " + std::to_string(type) + " has another");
}

struct Metric : Object {
    intel_double::Counter counter;
    int groups = 0; // That were built from it.
};

struct Group : Object {
    void fill(const intel_double::Set& set, bool streams);

    std::string name;
    uint32_t key = 0;
    bool is_streamed = false;
    std::deque<Metric> metrics;
    std::vector<Metric*> built_from;
    std::vector<std::optional<intel_double::Report>> last_reports; // By tile.
    int users = 0;
};

struct Context : Object {
    int children = 0;
};

struct Event : Object {
    struct EventPool* pool = nullptr;
    bool is_signalled = false;
};

struct Query : Object {
    enum class State : uint8_t { fresh, appended, begun, ended };

    struct QueryPool* pool = nullptr;
    State state = State::fresh;
    intel_double::Span span;
};

// Its kernels are `zeCommandListAppendMemoryFill`s: each byte is a microsecond of work, and one thread.
struct CommandList : Object {
    struct Command {
        enum class Kind : uint8_t { work, barrier, begin, end };

        Kind kind;
        uint64_t threads = 0;
        Query* query = nullptr;
        Event* event = nullptr;
    };

    ze_result_t append(const Command& command) {
        intel_double::gpu().require(!is_closed, "A command was appended to a closed list");
        commands.push_back(command);
        return ZE_RESULT_SUCCESS;
    }

    std::vector<Command> commands;
    bool is_closed = false;
};

void run_query_command(const CommandList::Command& command, uint64_t threads_so_far);
const Group*& active_group();
// To the table of zetGetMetricGroupExp, if the loader's has room.
void add_group_destruction(ze_api_version_t version, void* table);

} // namespace ze_double

// Defines one of the functions through which the loader asks for a table. Its body fills in `table`.
#define GPUM_ZE_TABLE(getter, Table)                                                                    \
    static void fill_##getter(ze_api_version_t version, Table& table);                                  \
    extern "C" ZE_DLLEXPORT ze_result_t getter##ProcAddrTable(ze_api_version_t version, Table* table) { \
        fill_##getter(version, *table);                                                                 \
        return ZE_RESULT_SUCCESS;                                                                       \
    }                                                                                                   \
    static void fill_##getter([[maybe_unused]] ze_api_version_t version, Table& table)
