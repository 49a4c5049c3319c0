/* From a thread to its stack, native or Java. */
#pragma once

#include "source/live/subject.h"

/*
 * The stack of a thread that the last look found at rest, read without stopping it and kept until
 * it moves. The tracker owns it. NULL if it cannot be read, or if the thread ran meanwhile.
 */
const struct stack *stacks_at_rest(struct subject *subject, struct tracker *tracker,
                                   bool with_lines);

/* The same with lines, and with the kernel's frames on top where they are readable. */
const struct stack *stacks_at_rest_in_full(struct subject *subject, struct tracker *tracker);

/* Adds the frames of a running thread's capture. */
void stacks_walk(struct subject *subject, const struct tracker *tracker,
                 const struct capture *capture, bool with_lines, struct stack_builder *builder);

/* A stack of no frames that says why, for the caller to release. */
const struct stack *stacks_missing(const char *why);
