/* gpumetrics: GPU metrics behind one flat C ABI. C99; includes no graphics header.
 *
 * Rules for every function:
 * - Handles are checked. A null, stale or wrong-type handle gives GPUM_ERROR_INVALID_PARAMETER.
 *   Objects may be destroyed in any order. A child process inherits no handles through fork.
 * - Set `struct_size` in every struct that you pass, in or out. Zero means default in all other fields.
 * - Strings are UTF-8. The library copies what you pass and keeps none of your pointers.
 * - Nothing waits for the GPU unless it takes a timeout.
 * - Define GPUM_DISABLE to compile every call out.
 */
#ifndef GPUMETRICS_GPUMETRICS_H
#define GPUMETRICS_GPUMETRICS_H

#include "base.h"
#include "capture.h"
#include "catalog.h"
#include "events.h"
#include "plan.h"
#include "results.h"
#include "sampler.h"
#include "session.h"

#ifdef GPUM_DISABLE
#include "disabled.h"
#endif

#endif
