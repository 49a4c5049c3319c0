/* Finds objects that nothing known leads to, by walking the whole heap. */
#pragma once

#include "base/worker.h"
#include "runtime/hotspot/heap.h"

struct instances {
    ARRAY(uint64_t) objects; /* dead ones too, until a collection has noticed them */
    struct heap_watch since; /* they are where it says for as long as heap_stood_still() */
};

/*
 * Appends up to `limit` instances of the class with this name, and of its subclasses. It walks
 * once, young regions first, at over 1 GB a second. A collection meanwhile moves young objects, so
 * check each one's class before use. Fails with ERROR_UNSUPPORTED, or with ERROR_NONE if cancelled.
 */
bool instances_find(struct heap *heap, const char *class_name, size_t limit,
                    struct progress *progress, struct instances *found, struct error *error);
