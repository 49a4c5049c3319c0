/*
 * A perf map: lines of "START SIZE NAME", in hexadecimal, which a JIT compiler appends as it
 * generates code. It reuses addresses, so later lines win. Of a huge file only the end is kept.
 */
#pragma once

#include "base/map.h"
#include "model/stack.h"

struct code_range {
    uint64_t start;
    uint32_t size, name_length;
    int64_t name_offset; /* in the file, from which a name is read when it is needed */
};

/* Set `fd`, which stays the caller's, and zero the rest. */
struct map_file {
    int fd;
    int64_t offset;   /* of the first byte not yet read */
    bool within_line; /* which is not the start of a line */
    ARRAY(struct code_range) ranges;
    struct map answers; /* by address */
};

void map_file_deinit(struct map_file *file);

/* Reads the lines that have been added. */
void map_file_catch_up(struct map_file *file);

/* NULL if no line covers the address. The frame lasts until the next call. */
const struct frame *map_file_frame(struct map_file *file, uint64_t address);
