/* A profile: stacks with weights, from which call trees and hot frames are made. */
#pragma once

#include "model/interval.h"

struct sample {
    const struct thread *thread;
    const struct stack *stack;
    double weight;
};

/* A zeroed one is empty. It borrows from the threads that are added. */
struct profile {
    ARRAY(struct sample) samples; /* those of one thread are adjacent */
    double total;                 /* what shares are of: all weights, and `unsampled` */
    double unsampled;             /* time of threads that have no samples to say where it went */
};

/* Spreads a thread's figure over its snapshots. `type` must be that of its interval. */
void profile_add_thread(struct profile *profile, const struct thread *thread, enum hot_type type);

/* The same for all threads, less the idle ones unless `show_idle`. */
void profile_add_interval(struct profile *profile, const struct interval *interval, bool show_idle);

/* Each snapshot weighs 1, sampled or not: for the call tree of one thread. */
void profile_add_snapshots(struct profile *profile, const struct thread *thread);

void profile_deinit(struct profile *profile);
