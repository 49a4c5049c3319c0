/*
 * Which threads a process has and which of them ran, at a cost that follows the number that ran.
 *
 * Threads that ran lately are *warm*, and are read each time. The process's CPU clock equals the
 * sum of all threads' counters to the nanosecond, so if the warm ones explain it, no other has run.
 */
#pragma once

#include "base/map.h"
#include "source/live/tracker.h"

struct census {
    struct process *process;
    tracker_list all; /* by rising tid */
    tracker_list warm;
    bool nested;             /* in a PID namespace below htt's */
    struct map by_inner_tid; /* if so */

    int64_t period_start;
    int64_t verified_at; /* the last time at which every thread that had run was known */
    int64_t clock;       /* the process's CPU time then */

    int64_t counted;           /* the sum of the trackers' CPU counters */
    int64_t departed;          /* the rest of the clock: what threads used that are gone */
    int64_t departed_at_start; /* of the period */
    int64_t last_surplus;
    bool has_gone;
};

void census_init(struct census *census, struct process *process);
void census_deinit(struct census *census);

/*
 * Brings all counters up to date, adds new threads and destroys the trackers of those that are
 * gone. A brief wake-up of a cold thread can hide behind a running one until the next time, unless
 * `thorough`. False once no thread is left.
 */
bool census_update(struct census *census, bool thorough);

/* Reads one thread's counters; every reading goes through here. False if it is gone. */
bool census_read(struct census *census, struct tracker *tracker);

/* Makes a thread warm and starts its ledger, if that is not so already. */
void census_wake(struct census *census, struct tracker *tracker);

/* Begins an interval, and lets threads cool that have not run since `cold_before`. */
void census_begin_period(struct census *census, int64_t start, int64_t cold_before);

/* NULL if there is no such thread. */
struct tracker *census_find(const struct census *census, pid_t tid);

/* An id that was read in the target, as htt's /proc numbers it; 0 if no live thread has it. */
pid_t census_outer_tid(const struct census *census, pid_t inner_tid);
