/* A code object's table from bytecode to lines, in each of its three forms. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct py_line_table {
    unsigned minor; /* of the Python that wrote it */
    int32_t first_line;
    unsigned char *bytes;
    size_t size;
};

/* The line of the instruction `offset` bytes into the code; 0 if it has none. */
int32_t py_line_at(const struct py_line_table *table, int64_t offset);
