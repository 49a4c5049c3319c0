/* A thread's figures for one interval: its ledger, and the counts that go beside it. */
#pragma once

#include "sampler/interval/period.h"

struct thread_state;

/* The counts at the period's start. */
struct figure_state {
    bool knows_sleeps, knows_allocated, knows_ticks;
    bool was_runnable;
    bool in_job;    /* as its ledger was last told, which a cold thread is without */
    int64_t sleeps; /* voluntary context switches */
    int64_t ticks, system_ticks;
    uint64_t allocated;
    uint64_t job_place; /* where it was last judged to be waiting in the middle of a job */
};

/* Takes the counts from which the first interval's figures start. */
void figures_set_baseline(struct target *target, struct thread_state *thread);

/* Books the probe that was just made as a sample. Returns the time that it stands for. */
int64_t figures_sample(struct target *target, struct thread_state *thread, int64_t discount);

/* The last probe of an interval. False if the thread has ended. */
bool figures_sample_last(struct target *target, struct thread_state *thread);

/*
 * Fills in the record's percentages and rates, and opens the next period. `busy` then has only the
 * waits that samples found within a job. Returns how often the thread woke, at most.
 */
int64_t figures_close(struct target *target, struct thread_state *thread, struct thread *record);

/* Completes `busy`, once the record has its wait. */
void figures_add_job(const struct period *period, struct thread_state *thread,
                     struct thread *record);
