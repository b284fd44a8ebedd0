/* A user's own source, as a plugin of the conformance suite. */
#include <gpumetrics/source.h>

enum { slot_count = 256 };

static uint64_t draws;
static uint64_t counted[slot_count];

static void begin_query(void* user_data, void* commands, const gpum_custom_query* query) {
    (void)user_data;
    (void)commands;
    counted[query->slot] = draws;
}

static void end_query(void* user_data, void* commands, const gpum_custom_query* query) {
    (void)user_data;
    (void)commands;
    counted[query->slot] = draws - counted[query->slot];
}

static gpum_result read_query(void* user_data, const gpum_custom_query* query, uint64_t* out_values) {
    (void)user_data;
    for (uint32_t i = 0; i < query->metric_count; ++i) out_values[i] = counted[query->slot] * (query->metrics[i] + 1);
    return GPUM_SUCCESS;
}

gpum_result gpum_conformance_add_sources(gpum_context context);
void gpum_conformance_work(void);

gpum_result gpum_conformance_add_sources(gpum_context context) {
    const gpum_custom_group groups[] = {{.symbol = "scarce", .max_metrics_per_pass = 1}};
    const gpum_custom_metric metrics[] = {{.key = "draws", .aggregation = GPUM_AGGREGATION_SUM},
                                          {.key = "triangles", .aggregation = GPUM_AGGREGATION_SUM}};
    const gpum_custom_source_desc desc = {.struct_size = sizeof desc,
                                          .name = "console",
                                          .slot_count = slot_count,
                                          .group_count = 1,
                                          .group_stride = sizeof groups[0],
                                          .groups = groups,
                                          .metric_count = 2,
                                          .metric_stride = sizeof metrics[0],
                                          .metrics = metrics,
                                          .begin_query = begin_query,
                                          .end_query = end_query,
                                          .read_query = read_query};
    return gpum_context_add_source(context, &desc);
}

void gpum_conformance_work(void) { ++draws; }
