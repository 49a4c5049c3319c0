/* All that the sampler knows of one thread, grouped by the file that looks after it. */
#pragma once

#include "model/idle.h"
#include "source/live/ledger.h"
#include "source/live/rhythm.h"
#include "source/live/samples.h"
#include "target/perf.h"
#include "target/task.h"

/* Where the latest look found a thread. */
struct sighting {
    char state; /* as in stat; 0 before the first look */
    enum reason reason;
    enum reason unhalted; /* the same, but for a stop signal: what it was doing when that came */
    bool has_rest;
    struct syscall_info call;
    const char *java_state; /* static text; NULL unless it is a Java thread */
};

struct tracker {
    /* record.c. For a thread that sleeps on, an interval touches only these first few. */
    const struct thread *record;
    int64_t recorded_at;
    int64_t settled_until; /* till when `record` holds, unless the thread moves */
    bool ended;            /* gone, or a main thread that has exited before the others */
    bool waits_for_lock;   /* as `record` has it */
    bool focused, listed;  /* in the request's `focus` or `rows` */
    enum idle_match verdict;
    uint64_t judged_place;
    struct rhythm rhythm;
    int64_t sleep_count; /* at the period's start, if it was runnable then; else negative */
    uint64_t allocated;
    bool knows_allocated;

    /* census.c */
    struct task task;
    pid_t inner_tid;
    struct counters counters;
    int64_t read_at;
    int64_t ran_at; /* when it was last found to have run; 0 if never */
    int64_t first_seen;
    bool gone, warm;
    bool moved; /* since the last look */
    bool open;  /* its ledger is running; else it has rested since the interval began */
    struct ledger ledger;
    int64_t sampled_until;

    /* look.c */
    struct sighting seen;
    const char *name;
    bool java, daemon;
    int64_t runnable_since; /* with its counters standing still */
    struct wait lock;
    int64_t cpu_at_lock;
    unsigned calm_samples; /* looks in a row that found no block, at a steady rate of wake-ups */
    int64_t mixed_at;      /* when its samples last showed both block and wait */

    /* stacks.c. Both go when it moves. */
    const struct stack *resting, *resting_with_kernel;
    bool resting_has_lines;

    /* demand.c */
    double recent_cpu, recent_span; /* both fade with age */
    double peak_share;              /* of one CPU; fades slowly */
    int64_t weighed_cpu, weighed_at;

    /* on_cpu.c and ticks.c */
    struct ring *ring;
    struct samples on_cpu, off_cpu;
};

typedef ARRAY(struct tracker *) tracker_list;

struct tracker *tracker_create(const struct process *process, pid_t tid);
void tracker_destroy(struct tracker *tracker);

/* Drops what was worked out from where it last rested. */
void tracker_unsettle(struct tracker *tracker);

bool tracker_is_runnable(const struct tracker *tracker);
