/*
 * Splitting one thread's time four ways. CPU and queue time are the kernel's own counts; what is
 * left is exact too, and samples only say how much of it was block and how much wait.
 */
#pragma once

#include "model/thread.h"
#include "target/proc_text.h"

/* How much less a sample counts that was not taken at a random instant. */
#define SKEWED_SAMPLE_DISCOUNT 16

struct ledger {
    int64_t opened_at;
    struct counters opening;
    float sampled[REASON_COUNT]; /* the time that samples found spent for each reason */
    unsigned off_cpu_samples;

    /* These carry over from one period to the next. */
    int64_t queue_advance; /* counted already, though the kernel has yet to book it */
    enum reason usual;     /* for a period in which no sample finds it off the CPU */
};

/* How things stand at a period's end. */
struct closing {
    int64_t time;
    struct counters counters;
    int64_t stalled;  /* how long it has now been runnable with its counters standing still */
    bool never_slept; /* it was runnable all through the period */
};

void ledger_open(struct ledger *ledger, int64_t time, const struct counters *counters);

/* A sample that stands for `span` of the period. */
void ledger_sample(struct ledger *ledger, enum reason reason, int64_t span);

/* Whether the samples so far have found both block and wait, so that more would sharpen them. */
bool ledger_is_mixed(const struct ledger *ledger);

/* Sets the thread's four percentages, what they rest on and its wake-ups; opens the next period. */
void ledger_close(struct ledger *ledger, const struct closing *closing, struct thread *thread);
