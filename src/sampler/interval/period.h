/* What all parts share while one interval is being closed. */
#pragma once

#include "model/idle.h"
#include "model/interval.h"
#include "model/request.h"

struct period {
    struct target *target;
    const struct request *request;
    const struct idle_rules *rules;
    int64_t now, now_ms;
    int64_t resolution; /* the interval's length */
    int64_t deadline;   /* for work that can be put off until the next interval */
    size_t rewalks;     /* of threads that have come back to where they were judged */
    tid_list waiting;   /* the threads whose waits can change while they sleep */
};

/* The date of an instant of clock_now(). */
static inline int64_t period_date_of(const struct period *period, int64_t time)
{
    return period->now_ms - (period->now - time) / MILLISECOND;
}
