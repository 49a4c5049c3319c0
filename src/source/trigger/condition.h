/* The condition of --when, such as "cpu>80" or "finding". */
#pragma once

#include "base/error.h"
#include "model/interval.h"

/* A row of the table in condition.c. */
struct condition_type {
    const char *name;
    /* The percentage that is held against the limit; NAN if it is unknown. */
    double (*measure)(const struct interval *interval, bool show_idle);
    bool bare;              /* it takes no limit, and is met by any figure above 0 */
    enum hot_type ranks_by; /* puts the threads that meet it first */
};

struct condition {
    const struct condition_type *type;
    bool or_equal;
    double percent;
};

bool condition_parse(const char *text, struct condition *condition, struct error *error);

/* Whether the process, or a thread that a report would show, meets it. */
bool condition_is_met(const struct condition *condition, const struct interval *interval,
                      bool show_idle);
