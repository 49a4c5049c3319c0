/*
 * G1's record of which old objects were alive at its last marking. Up to JDK 17 it leaves the dead
 * ones lying intact, so without this a census would count garbage that the JVM has written off.
 */
#pragma once

#include "runtime/hotspot/vm.h"

struct marking {
    struct vm *vm;
    uint64_t previous;      /* where G1 points to the finished bitmap; 0 if there is none to read */
    uint64_t fields;        /* how far into a bitmap's structure its `struct mark_bitmap` is */
    uint64_t heap_start;    /* what the first bit stands for */
    uint64_t top_in_region; /* the offset of a region's top at the start of that marking */
};

void marking_init(struct marking *marking, struct vm *vm);

/* The address of the bits, or 0. It changes when a marking ends. */
uint64_t marking_bits(const struct marking *marking);

/* How far up a HeapRegion the marks tell the living from the dead; 0 if nowhere. */
uint64_t marking_top(const struct marking *marking, uint64_t region, uint64_t bottom, uint64_t top);

/* The first marked object from `address` on, or `limit` if there is none before that. */
uint64_t marking_next(const struct marking *marking, uint64_t bits, uint64_t address,
                      uint64_t limit);
