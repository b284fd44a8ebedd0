/* Hardware counters around Level Zero work. It needs an Intel GPU, and ZET_ENABLE_METRICS=1 in the environment. */
#include "level_zero_device.h"
#include "print.h"

#include <gpumetrics/level_zero.h>

int main(void) {
    gpum_context context = {0};
    gpum_session session = {0};
    gpum_recorder recorder = {0};
    gpum_reader reader = {0};
    check_gpum(gpum_context_create(NULL, &context));
    const level_zero_device gpu = level_zero_open();

    gpum_ze_session_desc desc = {.struct_size = sizeof desc,
                                 .context = gpu.context,
                                 .device = gpu.device,
                                 .metrics = "gpu.duration, intel.ze:GpuBusy"};
    check_gpum(gpum_ze_session_create(context, &desc, &session));
    check_gpum(gpum_session_create_reader(session, NULL, &reader));

    ze_command_list_handle_t list = level_zero_begin(&gpu);
    check_gpum(gpum_recorder_begin(session, list, &recorder));
    gpum_scope scope = gpum_scope_begin(recorder, "fill");
    level_zero_fill(&gpu, list, 4096);
    gpum_scope_end(recorder, scope);
    check_gpum(gpum_recorder_end(recorder));
    level_zero_run(&gpu, list);

    gpum_submit_desc submit = {.struct_size = sizeof submit, .recorder_count = 1, .recorders = &recorder};
    check_gpum(gpum_session_submit(session, &submit));
    check_gpum(gpum_session_end_frame(session, 0));
    check_gpum(gpum_session_wait(session, GPUM_WAIT_FOREVER));
    print_results(reader);

    gpum_reader_destroy(reader);
    check_gpum(gpum_session_destroy(session, GPUM_WAIT_FOREVER));
    level_zero_close(&gpu);
    gpum_context_destroy(context);
    return 0;
}
