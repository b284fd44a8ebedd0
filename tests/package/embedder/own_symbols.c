/* A program's own zstd must neither clash with the library's nor be called by it. */
#include <stdlib.h>

void* ZSTD_createCCtx(void) { abort(); } /* NOLINT(readability-identifier-naming) */
