#include <gpumetrics/gpumetrics.h>

void record_plugin_scope(gpum_recorder recorder) {
    gpum_scope_end(recorder, gpum_scope_begin(recorder, "from the plugin"));
}
