/*
 * A census of a running JVM's heap, taken from outside. It causes no safepoint.
 *
 *   spaces, regions, marking   where each collector has objects, and where it has none
 *   loaders, class_table       which classes there are
 *   walker                     from one object to the next
 *   histogram, estimate        how many of each class: all counted, or a sample scaled up
 *   graph, roots, paths        who refers to whom, and so what holds a class; `holders` runs them
 *   instances                  the objects of one class, for other parts of the reader
 */
#pragma once

#include "base/worker.h"
#include "model/heap.h"
#include "runtime/hotspot/heap.h"

struct census_order {
    bool quick;          /* an estimate will do, if the heap is large */
    const char *held;    /* the class whose holders are wanted, as it was typed; or empty */
    uint64_t memory_cap; /* for finding them */
    const struct census *previous;
    struct progress *progress;
};

/* NULL if it is cancelled, and with ERROR_UNSUPPORTED if htt cannot walk this heap. */
struct census *census_take(struct heap *heap, const struct census_order *order,
                           struct error *error);
