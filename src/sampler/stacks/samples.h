/* One thread's stacks in one interval, each weighted by the time that it stands for. */
#pragma once

#include "model/thread.h"

struct weighted_stack {
    const struct stack *stack;
    int64_t weight;
};

/* A zeroed one is empty. */
struct samples {
    ARRAY(struct weighted_stack) taken;
    size_t observations;
};

/* Retains the stack. Past a limit, they are thinned out in a way that keeps the shares fair. */
void samples_add(struct samples *samples, const struct stack *stack, int64_t weight);
void samples_clear(struct samples *samples);

/*
 * Adds `count` stacks, evenly spaced over the weights so that each stack has its
 * true share; fewer if there were fewer observations.
 */
void samples_pick(const struct samples *samples, size_t count, stack_list *stacks);
