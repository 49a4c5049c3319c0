/* What a thread is doing, in a few words. */
#pragma once

#include "model/interval.h"

bool stack_has_java(const struct stack *stack);

/*
 * The innermost frame that says something about the program: not the kernel, nor the ways of libc
 * and the JDK to wait. Failing that, the innermost outside the kernel. NULL for an empty stack.
 */
const struct frame *stack_telling_frame(const struct stack *stack);

/* The commonest telling frame of a thread's snapshots, or NULL. */
const struct frame *thread_telling_frame(const struct thread *thread);

/*
 * "HashMap.get", "lock held by 4188, 12s", "epoll in event_loop", "stuck 14s: read in read_reply",
 * or "-". Printable, for the caller to free.
 */
char *thread_doing(const struct interval *interval, const struct thread *thread);
