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
    const char *needs;      /* what a process may lack, so that it never meets it; or NULL */
    /* The figure that it then lacks, if `measure` can be unknown for a while anyway. */
    double (*basis)(const struct interval *interval, bool show_idle);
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

/* False, with the reason, if no process of the round has the figure that the condition is about. */
bool condition_applies(const struct condition *condition, const struct round *round,
                       struct error *error);
