/*
 * Heap memory, and cleanup at the end of a scope.
 *
 * Running out of memory ends the program, so these never return NULL. In return, every length
 * that comes from outside must be bounded before it gets here.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEW(type) ((type *)alloc_zeroed(1, sizeof(type)))

/* On a local variable: free the pointer, or close the descriptor unless it is negative. */
#define AUTO_FREE __attribute__((cleanup(alloc_free_at), unused))
#define AUTO_CLOSE __attribute__((cleanup(alloc_close_at), unused))

__attribute__((returns_nonnull)) void *alloc_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *alloc_resize(void *memory, size_t count, size_t size);

/* Passes on what a library allocated, or ends the program if that failed. */
__attribute__((returns_nonnull)) void *alloc_checked(void *memory);

/* Ends the program for want of something that it cannot do without. */
_Noreturn void alloc_exhausted(const char *resource);

void alloc_free_at(void *pointer_variable);
void alloc_close_at(const int *fd);
