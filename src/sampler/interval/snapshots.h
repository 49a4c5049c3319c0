/* Choosing the stacks that go into a thread's record. */
#pragma once

#include "sampler/interval/period.h"
#include "sampler/stacks/on_cpu.h"

/* As off_cpu_stack(), but follows a thread that wakes and sleeps again meanwhile. */
const struct stack *snapshots_catch_asleep(struct target *target, struct thread_state *thread,
                                           bool with_lines);

/* Adds the few that are at hand for any thread, and cost nothing more. */
void snapshots_add_known(const struct period *period, const struct thread_state *thread,
                         struct thread *record);

/*
 * Gives all that the request asks for to the top threads, those in focus, and whom they wait for.
 */
void snapshots_add_wanted(const struct period *period, struct on_cpu *on_cpu,
                          struct interval *interval);
