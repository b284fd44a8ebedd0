#ifndef EXAMPLES_PRINT_H
#define EXAMPLES_PRINT_H

#include <gpumetrics/gpumetrics.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Ends the program, with the library's message, if a call has failed. */
void check_gpum(gpum_result result);

void print_batch(const gpum_batch* batch);

/* Prints every row that the reader has. */
void print_results(gpum_reader reader);

#ifdef __cplusplus
}
#endif

#endif
