#include <gpumetrics/gpumetrics.h>

void record_from_c(int64_t (*value)(void)) {
    GPUM_ZONE_BEGIN(outer, "a");
    GPUM_ZONE_BEGIN(inner, "b");
    GPUM_ZONE_NEXT(inner, "c");
    GPUM_MARK("mark");
    GPUM_VALUE_I64("i", value());
    GPUM_VALUE_F64("f", 1.5);
    GPUM_ZONE_END(inner);
    GPUM_ZONE_END(outer);
}
