/* How Go lays out its frames on this CPU. One cpu_*.c is built. */
#pragma once

#include "runtime/go/trace.h"

struct go_cpu {
    unsigned machine;         /* in an ELF header; EM_NONE where htt cannot walk Go's stacks */
    unsigned argument_offset; /* from a caller's sp to the slot of its callee's first argument */
};

extern const struct go_cpu go_cpu;

/* Moves the trace's cursor from a frame at `place` to its caller. False if that cannot be told. */
bool go_cpu_step(struct trace *trace, const struct go_place *place);

/* Where the direct call that returns to this address leads; 0 if there is none. */
uint64_t go_cpu_callee(struct pclntab *table, uint64_t return_address);
