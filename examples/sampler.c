/* Samples a GPU's sensors. Give it a selection, or it uses the simulated GPU's. */
#include "print.h"

#include <stddef.h>

int main(int argc, char** argv) {
    const char* metrics = argc > 1 ? argv[1] : "simulated:device.*";
    gpum_context context = {0};
    gpum_source source = {0};
    gpum_sampler sampler = {0};
    gpum_reader reader = {0};
    check_gpum(gpum_context_create(NULL, &context));

    gpum_source_desc sensors = {.struct_size = sizeof sensors, .type = GPUM_SOURCE_TIME_BASED, .selection = metrics};
    check_gpum(gpum_source_create(context, &sensors, &source));
    gpum_sampler_desc desc = {.struct_size = sizeof desc, .metrics = metrics, .period_ns = 100000000};
    check_gpum(gpum_sampler_create(source, &desc, &sampler));
    check_gpum(gpum_sampler_create_reader(sampler, NULL, &reader));
    check_gpum(gpum_sampler_start(sampler));

    gpum_batch batch = {.struct_size = sizeof batch};
    for (int i = 0; i < 3; ++i) {
        check_gpum(gpum_reader_wait(reader, GPUM_WAIT_FOREVER, &batch));
        print_batch(&batch);
        gpum_batch_release(batch.handle);
    }

    gpum_sampler_destroy(sampler);
    gpum_reader_destroy(reader);
    gpum_source_destroy(source);
    gpum_context_destroy(context);
    return 0;
}
