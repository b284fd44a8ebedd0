#include "level_zero_device.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK_ZE(call) check_ze(call, #call)

static void check_ze(ze_result_t result, const char* call) {
    if (result == ZE_RESULT_SUCCESS) return;
    fprintf(stderr, "%s failed with 0x%x\n", call, (unsigned)result);
    exit(1);
}

level_zero_device level_zero_open(void) {
    level_zero_device gpu = {0};
    ze_driver_handle_t driver = NULL;
    uint32_t count = 1;
    CHECK_ZE(zeInit(0));
    CHECK_ZE(zeDriverGet(&count, &driver));
    CHECK_ZE(zeDeviceGet(driver, &count, &gpu.device));

    const ze_context_desc_t context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    const ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    const ze_device_mem_alloc_desc_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    CHECK_ZE(zeContextCreate(driver, &context, &gpu.context));
    CHECK_ZE(zeCommandQueueCreate(gpu.context, gpu.device, &queue, &gpu.queue));
    CHECK_ZE(zeMemAllocDevice(gpu.context, &memory, 1U << 20U, 64, gpu.device, &gpu.memory));
    return gpu;
}

void level_zero_close(const level_zero_device* gpu) {
    CHECK_ZE(zeMemFree(gpu->context, gpu->memory));
    CHECK_ZE(zeCommandQueueDestroy(gpu->queue));
    CHECK_ZE(zeContextDestroy(gpu->context));
}

ze_command_list_handle_t level_zero_begin(const level_zero_device* gpu) {
    const ze_command_list_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    ze_command_list_handle_t list = NULL;
    CHECK_ZE(zeCommandListCreate(gpu->context, gpu->device, &desc, &list));
    return list;
}

void level_zero_fill(const level_zero_device* gpu, ze_command_list_handle_t list, size_t bytes) {
    static const char pattern = 1;
    CHECK_ZE(zeCommandListAppendMemoryFill(list, gpu->memory, &pattern, 1, bytes, NULL, 0, NULL));
}

void level_zero_run(const level_zero_device* gpu, ze_command_list_handle_t list) {
    CHECK_ZE(zeCommandListClose(list));
    CHECK_ZE(zeCommandQueueExecuteCommandLists(gpu->queue, 1, &list, NULL));
    CHECK_ZE(zeCommandListDestroy(list));
}
