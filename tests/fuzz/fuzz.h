/* What the libFuzzer programs share. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void fuzz_require(bool condition)
{
    if (!condition)
        abort();
}

/* A terminated copy, for the caller to free. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return memcpy(alloc_zeroed(size + 1, 1), data, size);
}

/* The descriptor of a file that holds a copy. */
static inline int fuzz_file(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    fuzz_require(pwrite(fd, data, size, 0) == (ssize_t)size);
    return fd;
}
