#include "print.h"

#include <stdio.h>
#include <stdlib.h>

void check_gpum(gpum_result result) {
    if (result >= 0) return;
    fprintf(stderr, "%s\n", gpum_last_error_message());
    exit(EXIT_FAILURE);
}

void print_batch(const gpum_batch* batch) {
    for (uint32_t row = 0; row < batch->row_count; ++row) {
        printf("%s, in frame %u\n", batch->names[row], (unsigned)batch->frames[row]);
        for (uint32_t i = 0; i < batch->column_count; ++i) {
            const gpum_column* column = GPUM_AT(gpum_column, batch->columns, batch->column_stride, i);
            const size_t cell = ((size_t)i * batch->row_count) + row;
            const double value = gpum_value_to_double(batch->values[cell], column->storage, batch->statuses[cell]);
            printf("  %-30s %9.9g %-12s %s\n", column->name, value, column->unit,
                   gpum_status_string(batch->statuses[cell]));
        }
    }
}

void print_results(gpum_reader reader) {
    gpum_batch batch = {.struct_size = sizeof batch};
    while (gpum_reader_poll(reader, &batch) == GPUM_SUCCESS) {
        print_batch(&batch);
        gpum_batch_release(batch.handle);
    }
}
