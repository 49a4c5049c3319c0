/* What differs from one garbage collector to the next: its names, and how to size its heap. */
#pragma once

#include "runtime/hotspot/counters.h"

/* NULL for one that htt does not know. */
const char *collector_name(const struct vm *vm);

/* The kind of pause that one of the COUNTED_COLLECTORS stands for, such as "G1 young". */
const char *collector_pause_name(const struct vm *vm, unsigned index);

/* In bytes. Capacity is what is committed now; it is 0 if the heap cannot be sized. */
struct heap_usage {
    uint64_t used, capacity;
};

struct heap_usage collector_heap_usage(const struct vm_counters *counters);
