/* Finds what holds the instances of a class. */
#pragma once

#include "model/heap.h"
#include "runtime/hotspot/census/histogram.h"

/*
 * Fills in `held`, and `holders` or `no_holders`, of a census that was just made of `histogram`.
 * It takes at most `memory_cap` bytes for the search. False if it is cancelled.
 */
bool holders_find(struct walker *walker, const struct histogram *histogram, const char *typed_class,
                  uint64_t memory_cap, struct progress *progress, struct census *census);
