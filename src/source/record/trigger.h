/* --when: passes on only those intervals of a live or remote source that meet a condition. */
#pragma once

#include "source/record/condition.h"
#include "source/source.h"

/*
 * Takes over `inner`. Intervals are held to a second, so that a spike of two covers a whole one.
 * If it `may_doze`, it asks for figures alone until the condition is met, and for stacks from then
 * until things have been calm for a while.
 */
struct source *trigger_start(struct source *inner, const struct condition *condition,
                             bool may_doze);
