/*
 * What the JIT compilers' x86-64 code shows of a frame, by the patterns that they emit. No
 * instruction is decoded in full, so each answer is a likelihood for the caller to put to the test.
 */
#pragma once

#include "runtime/reader.h"

/* How much of a compiled frame is on the stack. */
enum shape {
    SHAPE_WHOLE,
    SHAPE_SAVED_FP, /* the caller's fp and the return address */
    SHAPE_RETURN_ADDRESS,
};

/* `size` is the frame's, in bytes. `by_leave`: it is taken down by a "leave" instruction. */
enum shape shape_in_prologue(struct reader *reader, uint64_t entry, uint64_t pc, uint32_t size);
enum shape shape_in_epilogue(struct reader *reader, uint64_t pc, uint32_t size, bool by_leave);

/* Whether some jump from `start` up to `end` leads to an address from `low` to `high`. */
bool jumps_back(struct reader *reader, uint64_t start, uint64_t end, uint64_t low, uint64_t high);
