/* The columns of a list of threads. Drawing, sorting and the help all follow from this table. */
#pragma once

#include "model/analysis/ranking.h"
#include "ui/data/timeline.h"
#include "ui/draw/table.h"

enum thread_column {
    COLUMN_HOST,
    COLUMN_PROCESS,
    COLUMN_TID,
    COLUMN_CPU,
    COLUMN_WAIT,
    COLUMN_BLOCK,
    COLUMN_QUEUE,
    COLUMN_ALLOC,
    COLUMN_WAKEUPS,
    COLUMN_HISTORY,
    COLUMN_STATE,
    COLUMN_NAME,
    COLUMN_DOING,
    COLUMN_COUNT,
};

/* What these columns take as their row. It borrows from the timeline's round on show. */
struct row {
    const struct timeline *timeline;
    const struct interval *interval;
    const struct concerns *concerns; /* of that interval */
    const struct thread *thread;
    unsigned alike; /* how many more threads, with the same stack, it stands for */

    /* While sorting: */
    unsigned order, weight;
    union {
        double number;
        const char *text;
    };
};

extern const struct column thread_columns[COLUMN_COUNT];

enum thread_column column_of_type(enum hot_type type);
enum role role_of_type(enum hot_type type);

/* These draw in the rest of the pen's line. */
void draw_thread_name(struct pen *pen, const struct interval *interval,
                      const struct thread *thread);
void draw_thread_doing(struct pen *pen, const struct interval *interval,
                       const struct thread *thread);
