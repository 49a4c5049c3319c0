/* Turning what a tracker gathered in an interval into its thread record. */
#pragma once

#include "source/live/locks.h"
#include "source/live/on_cpu.h"

/* What the records of one interval share. */
struct recorder {
    struct subject *subject;
    const struct request *request;
    const struct idle_rules *rules;
    int64_t now, now_ms;
    int64_t resolution; /* the interval's length */
    int64_t deadline;   /* for work that can be put off until the next interval */
    size_t rewalks;     /* of threads that have come back to where they were judged */
    bool any_lock_wait;
    struct file_locks file_locks;
};

/*
 * The thread's figures, idle verdict and whatever stack is at hand, which the tracker owns; NULL if
 * it has ended. One that slept on keeps the record that it had.
 */
const struct thread *record_figures(struct recorder *recorder, struct tracker *tracker);

/* Whether a thread whose stacks are wanted is running and has none to show. */
bool record_lacks_stack(const struct recorder *recorder, const struct tracker *tracker);

/* A new record like the tracker's, with all the snapshots that the request asks for. */
const struct thread *record_with_snapshots(struct recorder *recorder, struct tracker *tracker,
                                           const char *excuse);
