// The test driver's devices, contexts, events and command lists.
#include "doubles/ze_driver.hpp"

#include <level_zero/ze_ddi.h>

#include <array>
#include <set>
#include <thread>
#include <utility>

using intel_double::gpu;
using namespace ze_double;

namespace ze_double {
namespace {

// Never destroyed, since the driver's own objects outlive any order of statics.
std::set<void*>& live_objects() {
    static auto* const objects = new std::set<void*>;
    return *objects;
}

} // namespace

Object::Object() {
    const std::scoped_lock lock(gpu().mutex);
    live_objects().insert(this);
}

Object::~Object() {
    const std::scoped_lock lock(gpu().mutex);
    live_objects().erase(this);
}

Object& live_object(void* handle) {
    const std::scoped_lock lock(gpu().mutex);
    gpu().require(live_objects().contains(handle), "A handle is not that of a live object");
    if (!live_objects().contains(handle)) std::abort();
    return *static_cast<Object*>(handle);
}

struct EventPool : Object {
    Context* context = nullptr;
    uint32_t count = 0;
    int events = 0;
};

} // namespace ze_double

namespace {

using Kind = CommandList::Command::Kind;

struct Queue : Object {};

// Work is finished, and so counted, only at the next barrier.
void execute(const CommandList& commands) {
    gpu().require(commands.is_closed, "A list that is open was executed");
    uint64_t finished = 0;
    uint64_t running = 0;
    for (const CommandList::Command& command : commands.commands) {
        running += command.threads;
        if (command.kind == Kind::barrier) finished += std::exchange(running, 0);
        if (command.query != nullptr) run_query_command(command, finished);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(finished + running));
}

} // namespace

GPUM_ZE_TABLE(zeGetGlobal, ze_global_dditable_t) {
    table.pfnInit = [](ze_init_flags_t) { return ZE_RESULT_SUCCESS; };
}

GPUM_ZE_TABLE(zeGetDriver, ze_driver_dditable_t) {
    table.pfnGet = [](uint32_t* count, ze_driver_handle_t* out) {
        static std::array<Object, 1> drivers;
        return list(drivers, count, out);
    };
    table.pfnGetApiVersion = [](ze_driver_handle_t, ze_api_version_t* out) {
        *out = ZE_API_VERSION_1_3;
        return ZE_RESULT_SUCCESS;
    };
    table.pfnGetProperties = [](ze_driver_handle_t, ze_driver_properties_t*) { return ZE_RESULT_SUCCESS; };
    table.pfnGetExtensionProperties = [](ze_driver_handle_t, uint32_t* count, ze_driver_extension_properties_t*) {
        *count = 0;
        return ZE_RESULT_SUCCESS;
    };
}

GPUM_ZE_TABLE(zeGetDevice, ze_device_dditable_t) {
    table.pfnGet = [](ze_driver_handle_t, uint32_t* count, ze_device_handle_t* out) {
        static std::array<Object, 1> devices;
        return list(devices, count, out);
    };
    table.pfnGetSubDevices = [](ze_device_handle_t, uint32_t* count, ze_device_handle_t*) {
        *count = 0;
        return ZE_RESULT_SUCCESS;
    };
    table.pfnGetProperties = [](ze_device_handle_t, ze_device_properties_t* out) {
        require_type(out, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
        *out = {.stype = out->stype,
                .type = ZE_DEVICE_TYPE_GPU,
                .vendorId = 0x8086,
                .deviceId = 0x9A49,
                .flags = ZE_DEVICE_PROPERTY_FLAG_INTEGRATED,
                .uuid = {{0x86, 0x80, 0x49, 0x9A}},
                .name = "Intel test GPU"};
        return ZE_RESULT_SUCCESS;
    };
    table.pfnPciGetPropertiesExt = [](ze_device_handle_t, ze_pci_ext_properties_t* out) {
        require_type(out, ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
        *out = {.stype = out->stype, .address = {0, 0, 2, 0}};
        return ZE_RESULT_SUCCESS;
    };
}

GPUM_ZE_TABLE(zeGetContext, ze_context_dditable_t) {
    table.pfnCreate = [](ze_driver_handle_t, const ze_context_desc_t* desc, ze_context_handle_t* out) {
        require_type(desc, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
        create<Context>(out);
        return ZE_RESULT_SUCCESS;
    };
    table.pfnDestroy = [](ze_context_handle_t context) {
        gpu().require(as<Context>(context).children == 0, "A context was destroyed before what was made from it");
        return destroy<Context>(context);
    };
}

GPUM_ZE_TABLE(zeGetEventPool, ze_event_pool_dditable_t) {
    table.pfnCreate = [](ze_context_handle_t context, const ze_event_pool_desc_t* desc, uint32_t, ze_device_handle_t*,
                         ze_event_pool_handle_t* out) {
        require_type(desc, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
        gpu().require((desc->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) != 0, "The host cannot see a pool's events");
        auto& pool = create<EventPool>(out);
        pool.count = desc->count;
        pool.context = &as<Context>(context);
        ++pool.context->children;
        return ZE_RESULT_SUCCESS;
    };
    table.pfnDestroy = [](ze_event_pool_handle_t pool) {
        gpu().require(as<EventPool>(pool).events == 0, "A pool was destroyed before its events");
        --as<EventPool>(pool).context->children;
        return destroy<EventPool>(pool);
    };
}

GPUM_ZE_TABLE(zeGetEvent, ze_event_dditable_t) {
    table.pfnCreate = [](ze_event_pool_handle_t handle, const ze_event_desc_t* desc, ze_event_handle_t* out) {
        auto& pool = as<EventPool>(handle);
        require_type(desc, ZE_STRUCTURE_TYPE_EVENT_DESC);
        gpu().require(desc->index < pool.count && (desc->signal & ZE_EVENT_SCOPE_FLAG_HOST) != 0, "An event is wrong");
        create<Event>(out).pool = &pool;
        ++pool.events;
        return ZE_RESULT_SUCCESS;
    };
    table.pfnDestroy = [](ze_event_handle_t event) {
        --as<Event>(event).pool->events;
        return destroy<Event>(event);
    };
    table.pfnQueryStatus = [](ze_event_handle_t event) {
        if (gpu().is_lost) return ZE_RESULT_ERROR_DEVICE_LOST;
        return as<Event>(event).is_signalled ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
    };
    table.pfnHostReset = [](ze_event_handle_t event) {
        as<Event>(event).is_signalled = false;
        return ZE_RESULT_SUCCESS;
    };
}

GPUM_ZE_TABLE(zeGetCommandList, ze_command_list_dditable_t) {
    table.pfnCreate = [](ze_context_handle_t, ze_device_handle_t, const ze_command_list_desc_t*,
                         ze_command_list_handle_t* out) {
        create<CommandList>(out);
        return ZE_RESULT_SUCCESS;
    };
    table.pfnDestroy = destroy<CommandList>;
    table.pfnClose = [](ze_command_list_handle_t commands) {
        as<CommandList>(commands).is_closed = true;
        return ZE_RESULT_SUCCESS;
    };
    table.pfnAppendBarrier = [](ze_command_list_handle_t commands, ze_event_handle_t, uint32_t, ze_event_handle_t*) {
        return as<CommandList>(commands).append({Kind::barrier});
    };
    table.pfnAppendMemoryFill = [](ze_command_list_handle_t commands, void*, const void*, size_t, size_t size,
                                   ze_event_handle_t, uint32_t,
                                   ze_event_handle_t*) { return as<CommandList>(commands).append({Kind::work, size}); };
}

GPUM_ZE_TABLE(zeGetCommandQueue, ze_command_queue_dditable_t) {
    table.pfnCreate = [](ze_context_handle_t, ze_device_handle_t, const ze_command_queue_desc_t*,
                         ze_command_queue_handle_t* out) {
        create<Queue>(out);
        return ZE_RESULT_SUCCESS;
    };
    table.pfnDestroy = destroy<Queue>;
    table.pfnExecuteCommandLists = [](ze_command_queue_handle_t, uint32_t count, ze_command_list_handle_t* lists,
                                      ze_fence_handle_t) {
        for (uint32_t i = 0; i < count; ++i) execute(as<CommandList>(lists[i]));
        return ZE_RESULT_SUCCESS;
    };
}

GPUM_ZE_TABLE(zeGetMem, ze_mem_dditable_t) {
    table.pfnAllocDevice = [](ze_context_handle_t, const ze_device_mem_alloc_desc_t*, size_t, size_t,
                              ze_device_handle_t, void** out) {
        create<Object>(out);
        return ZE_RESULT_SUCCESS;
    };
    table.pfnFree = [](ze_context_handle_t, void* memory) { return destroy<Object>(memory); };
}
