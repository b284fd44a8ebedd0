/* Lists this machine's metrics, then reads one of the simulated GPU's. Needs no graphics code. */
#include <gpumetrics/gpumetrics.h>

#include <stdio.h>
#include <stdlib.h>

static void check(gpum_result result) {
    if (result >= 0) return;
    fprintf(stderr, "%s\n", gpum_last_error_message());
    exit(EXIT_FAILURE);
}

static void list_metrics(gpum_context context) {
    gpum_source everything;
    check(gpum_source_create(context, NULL, &everything));
    gpum_source_info info = {.struct_size = sizeof info};
    check(gpum_source_get_info(everything, &info));
    for (uint32_t i = 0; i < info.metric_count; ++i) {
        gpum_metric_info metric = {.struct_size = sizeof metric};
        check(gpum_source_get_metric(everything, i, &metric));
        printf("%s (%s) %s\n", metric.uri, metric.unit, metric.unsupported_reason);
    }
    gpum_source_destroy(everything);
}

static void read_instance(gpum_context context) {
    const gpum_source_desc desc = {.struct_size = sizeof desc, .name = "simulated"};
    gpum_source simulated;
    check(gpum_source_create(context, &desc, &simulated));

    gpum_selection selection;
    check(gpum_selection_create(simulated, "simulated:shader.active_cycles?normalize=utilization", &selection));
    gpum_selection_info info = {.struct_size = sizeof info};
    check(gpum_selection_get_info(selection, &info));
    const gpum_column* column = GPUM_AT(gpum_column, info.columns, info.column_stride, 0);

    uint64_t value;
    gpum_status status;
    check(gpum_source_read(simulated, column->metric, &value, &status));
    printf("%s = %g %s\n", column->name, gpum_value_to_double(value, column->storage, status), column->unit);

    gpum_selection_destroy(selection);
    gpum_source_destroy(simulated);
}

int main(void) {
    gpum_context context;
    check(gpum_context_create(NULL, &context));
    list_metrics(context);
    read_instance(context);
    gpum_context_destroy(context);
    return EXIT_SUCCESS;
}
