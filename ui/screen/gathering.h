/*
 * When a view that adds rounds up should take another, and when it should start afresh. It goes on
 * for as long as time does. After a step by hand, or a seek, it has the round on show alone.
 */
#pragma once

#include "model/interval.h"

struct ui;

/* A zeroed one starts afresh. */
struct gathering {
    const struct round *last;
    enum hot_type type;
    bool show_idle;
    unsigned rounds; /* since it started, with `last` */
};

enum gathering_step {
    GATHER_NOTHING,
    GATHER_MORE,
    GATHER_AFRESH,
};

/* What to do with the round on show, which from then on counts as gathered. */
enum gathering_step gathering_advance(struct gathering *gathering, const struct ui *ui);

/* Also frees it. */
void gathering_restart(struct gathering *gathering);
