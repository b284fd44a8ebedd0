#include "cuda_driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The load is volatile, so that the compiler keeps the loop. */
static const char* const kernel_source = ".version 7.0\n"
                                         ".target sm_70\n"
                                         ".address_size 64\n"
                                         ".global .u32 sink;\n"
                                         ".visible .entry spin() {\n"
                                         "    .reg .u32 count, seen;\n"
                                         "    .reg .pred goes_on;\n"
                                         "    mov.u32 count, 0;\n"
                                         "again:\n"
                                         "    ld.volatile.global.u32 seen, [sink];\n"
                                         "    add.u32 count, count, seen;\n"
                                         "    add.u32 count, count, 1;\n"
                                         "    setp.lt.u32 goes_on, count, 10000;\n"
                                         "    @goes_on bra again;\n"
                                         "    ret;\n"
                                         "}\n";

static void* driver;
static void* kernel;

typedef void (*any_function)(void);

static any_function find(const char* name) {
    const void* const address = driver != NULL ? dlsym(driver, name) : NULL;
    if (address == NULL) {
        fprintf(stderr, "There is no CUDA driver with %s.\n", name);
        exit(EXIT_FAILURE);
    }
    any_function function = NULL;
    memcpy((void*)&function, (const void*)&address, sizeof function);
    return function;
}

static void check(const char* name, int result) {
    if (result == 0) return;
    fprintf(stderr, "%s gave error %d.\n", name, result);
    exit(EXIT_FAILURE);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are lists */
#define CALL(name, types, arguments) check(#name, ((int(*) types)find(#name))arguments)

void cuda_open(void) {
    void* context = NULL;
    void* module = NULL;
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    CALL(cuInit, (unsigned), (0));
    CALL(cuDevicePrimaryCtxRetain, (void**, int), (&context, 0));
    CALL(cuCtxSetCurrent, (void*), (context));
    CALL(cuModuleLoadData, (void**, const void*), (&module, kernel_source));
    CALL(cuModuleGetFunction, (void**, void*, const char*), (&kernel, module, "spin"));
}

void cuda_launch(unsigned blocks) {
    CALL(cuLaunchKernel,
         (void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**),
         (kernel, blocks, 1, 1, 128, 1, 1, 0, NULL, NULL, NULL));
}

void cuda_finish(void) { CALL(cuCtxSynchronize, (void), ()); }
