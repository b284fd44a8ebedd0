/* Just enough Level Zero to run some work. Each call ends the program if it fails. */
#ifndef EXAMPLES_LEVEL_ZERO_DEVICE_H
#define EXAMPLES_LEVEL_ZERO_DEVICE_H

#include <level_zero/ze_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct level_zero_device {
    ze_context_handle_t context;
    ze_device_handle_t device;
    ze_command_queue_handle_t queue;
    void* memory;
} level_zero_device;

/* The first driver's first device. */
level_zero_device level_zero_open(void);
void level_zero_close(const level_zero_device* gpu);

ze_command_list_handle_t level_zero_begin(const level_zero_device* gpu);
/* At most a mebibyte. */
void level_zero_fill(const level_zero_device* gpu, ze_command_list_handle_t list, size_t bytes);
/* Closes the list, runs it, waits for it and destroys it. */
void level_zero_run(const level_zero_device* gpu, ze_command_list_handle_t list);

#ifdef __cplusplus
}
#endif

#endif
