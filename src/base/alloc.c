#include "base/alloc.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void alloc_exhausted(const char *resource)
{
    fprintf(stderr, "htt: out of %s; free some, or raise the limit (ulimit -a)\n", resource);
    exit(EXIT_FAILURE);
}

void *alloc_checked(void *memory)
{
    if (!memory)
        alloc_exhausted("memory");
    return memory;
}

void *alloc_zeroed(size_t count, size_t size)
{
    return alloc_checked(calloc(count ? count : 1, size ? size : 1));
}

void *alloc_resize(void *memory, size_t count, size_t size)
{
    return alloc_checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

void alloc_free_at(void *pointer_variable)
{
    void *memory;
    memcpy(&memory, pointer_variable, sizeof memory);
    free(memory);
}

void alloc_close_at(const int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}
