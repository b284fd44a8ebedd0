/* Just enough CUDA to run a kernel, through the driver alone. Each call ends the program if it fails. */
#ifndef EXAMPLES_CUDA_DRIVER_H
#define EXAMPLES_CUDA_DRIVER_H

#ifdef __cplusplus
extern "C" {
#endif

/* Makes a context on the first GPU current. */
void cuda_open(void);

/* That many blocks of 128 threads, each of which counts to 10,000. */
void cuda_launch(unsigned blocks);

void cuda_finish(void);

#ifdef __cplusplus
}
#endif

#endif
