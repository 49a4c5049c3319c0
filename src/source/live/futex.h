/*
 * What a futex wait is for. The kernel knows only an address and a value, so the answer comes from
 * the function that waits or, failing that, from the way in which glibc uses them.
 */
#pragma once

#include "model/reason.h"
#include "model/stack.h"
#include "target/memory.h"
#include "target/syscall.h"

/* Whether the call alone says that it is a wait, so that no stack need be walked. */
bool futex_is_plain_wait(const struct futex_wait *futex);

/* `stack` may be NULL. */
enum reason futex_reason(const struct futex_wait *futex, const struct stack *stack);

/* Where the mutex or rwlock starts whose word the thread waits on. */
uint64_t futex_lock_address(const struct futex_wait *futex, enum reason reason);

/* The holder's id, in the target's own numbers, if the lock records one. It may be nonsense. */
pid_t futex_lock_holder(const struct futex_wait *futex, enum reason reason,
                        const struct memory *memory);
