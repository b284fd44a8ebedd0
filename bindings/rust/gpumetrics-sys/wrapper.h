/* What bindgen reads. */
#include <gpumetrics/cuda.h>
#include <gpumetrics/level_zero.h>
#include <gpumetrics/opengl.h>
#include <gpumetrics/source.h>
#include <gpumetrics/vulkan.h>

/* It gets the types of these macros wrong, but not those of constants that fit in an int64_t. See tidy.sed. */
static const int64_t TYPED_U64_GPUM_WAIT_FOREVER = (int64_t)GPUM_WAIT_FOREVER;
static const uint32_t TYPED_GPUM_NO_INDEX = GPUM_NO_INDEX;
static const int64_t TYPED_U64_GPUM_NO_VALUE = (int64_t)GPUM_NO_VALUE;
static const int64_t TYPED_GPUM_NO_TIME = GPUM_NO_TIME;
static const int64_t TYPED_U64_GPUM_NO_FRAME = (int64_t)GPUM_NO_FRAME;
static const uint16_t TYPED_GPUM_NO_CPU = GPUM_NO_CPU;
