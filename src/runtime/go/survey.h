/*
 * Goroutines in trouble leave their threads idle, so nothing else would show it. A look at a few
 * hundred of them in each interval finds a crowd on a lock, and a count that keeps growing.
 */
#pragma once

#include "runtime/go/goroutines.h"

/* A run of intervals in which the count has kept reaching new heights. A zeroed one is none. */
struct growth {
    int64_t since, last_rise;
    size_t from, highest;
    unsigned rises;
};

/* `now` is on clock_now(). */
const struct task_survey *survey_take(const struct goroutine_source *source, struct growth *growth,
                                      int64_t now);
