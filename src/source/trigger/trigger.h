/* --when: passes on only those intervals of a live or remote source that meet a condition. */
#pragma once

#include "source/source.h"
#include "source/trigger/condition.h"

enum trigger_use {
    TRIGGER_SCREEN,
    /* Asks for figures alone until the condition is met, then for stacks until all is calm. */
    TRIGGER_REPORTS,
    TRIGGER_RECORDED_REPORTS, /* a recorder within needs the stacks all the time */
};

/* Takes over `inner`. Intervals are held to a second, so that a spike of two covers a whole one. */
struct source *trigger_start(struct source *inner, const struct condition *condition,
                             enum trigger_use use);
