/*
 * Goroutines in trouble leave their threads idle, so nothing else would show it. A look at a few
 * hundred of them in each interval finds a crowd on a lock, and a count that keeps growing.
 */
#pragma once

#include "runtime/go/goroutines.h"

/* A run of intervals in which the count has kept reaching new heights. A zeroed one is none. */
struct climb {
    int64_t since, highest_at, risen_at;
    size_t from, highest;
    size_t risen_to; /* a rise is a new height well above this */
    unsigned rises;
};

/* What one survey passes on to the next. It starts zeroed. */
struct growth {
    struct climb climb;
    uint64_t last_old_id;
    uint64_t next_old_id; /* the newest at `marked_at` */
    int64_t marked_at;
};

/* `now` is on clock_now(). */
const struct task_survey *survey_take(const struct goroutine_source *source, struct growth *growth,
                                      int64_t now);
