/*
 * The random instants at which active threads are looked at, to split their off-CPU time and to
 * take their stacks while they wait or block. Waking up is the main cost of sampling, so ticks are
 * slow where more of them would change nothing, and stop while no thread runs.
 */
#pragma once

#include "source/live/on_cpu.h"

#define FAST_GAP (20 * MILLISECOND)

/* A zeroed one is ready to be scheduled. */
struct ticks {
    int64_t due_at; /* or NEVER */
    size_t next_look;
    uint64_t random;
};

/* `length` is the interval's. In the `first` one nothing is known yet, so ticks are fast. */
void ticks_schedule(struct ticks *ticks, const struct on_cpu *on_cpu, int64_t length, bool first);

/* Takes the tick that is due. */
void ticks_take(struct ticks *ticks, struct subject *subject, const struct request *request);
