/* Keeps the intervals of a round that are wanted. */
#pragma once

#include "source/trigger/condition.h"

struct filter {
    const struct condition *condition; /* or NULL */
    bool show_idle;
    const char *targets; /* "PID|NAME[,...]", as the intervals name them; NULL or empty for all */
};

bool filter_keeps_all(const struct filter *filter);

/* A reference to a round of those intervals and all the absences, or NULL if none is wanted. */
const struct round *filter_round(const struct filter *filter, const struct round *round);
