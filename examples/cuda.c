/* Hardware counters around a CUDA kernel. It needs an NVIDIA GPU and CUPTI to run, but no toolkit to build. */
#include "cuda_driver.h"
#include "print.h"

#include <gpumetrics/cuda.h>

#include <stddef.h>

int main(void) {
    gpum_context context = {0};
    gpum_session session = {0};
    gpum_recorder recorder = {0};
    gpum_reader reader = {0};
    check_gpum(gpum_context_create(NULL, &context));
    cuda_open();

    gpum_cuda_session_desc desc = {.struct_size = sizeof desc,
                                   .pass_mode = GPUM_PASSES_REPLAY,
                                   .metrics =
                                       "gpu.duration, nvidia.range:sm__ctas_launched, nvidia.range:sm__throughput"};
    check_gpum(gpum_cuda_session_create(context, &desc, &session, &recorder));
    check_gpum(gpum_session_create_reader(session, NULL, &reader));
    gpum_session_info info = {.struct_size = sizeof info};
    check_gpum(gpum_session_get_info(session, &info));

    for (uint32_t pass = 0; pass < info.pass_count; ++pass) {
        check_gpum(gpum_session_begin_pass(session, 0, pass));
        gpum_scope scope = gpum_scope_begin(recorder, "spin");
        cuda_launch(1000);
        gpum_scope_end(recorder, scope);
        check_gpum(gpum_session_end_pass(session, GPUM_WAIT_FOREVER));
    }
    print_results(reader);

    gpum_reader_destroy(reader);
    check_gpum(gpum_session_destroy(session, GPUM_WAIT_FOREVER));
    gpum_context_destroy(context);
    return 0;
}
