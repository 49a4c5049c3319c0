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
    unsigned shift;         /* a bit stands for 2^shift bytes */

    /* The bitmap in use, and the last word that was read of it. */
    uint64_t bits, word_index, word;
};

void marking_init(struct marking *marking, struct vm *vm);

/* The address of the bits, or 0. It changes when a marking ends. */
uint64_t marking_bits(const struct marking *marking);

/* How far up a HeapRegion the marks tell the living from the dead; 0 if nowhere. */
uint64_t marking_top(const struct marking *marking, uint64_t region, uint64_t bottom, uint64_t top);

/* Makes the functions below read these bits, as they are from now on. */
void marking_use(struct marking *marking, uint64_t bits);

/* For marking_from(). */
uint64_t marking_read_word(struct marking *marking, uint64_t index);

/* The marks from that of `address`, which is the lowest, to the end of their word. */
static inline uint64_t marking_from(struct marking *marking, uint64_t address)
{
    uint64_t bit = (address - marking->heap_start) >> marking->shift;
    bool at_hand = bit / 64 == marking->word_index;
    return (at_hand ? marking->word : marking_read_word(marking, bit / 64)) >> bit % 64;
}

static inline bool marking_is_set(struct marking *marking, uint64_t address)
{
    return marking_from(marking, address) & 1;
}

/* The first marked object from `address` on, or `limit` if there is none before that. */
uint64_t marking_next(struct marking *marking, uint64_t address, uint64_t limit);
