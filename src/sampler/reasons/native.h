/* Why a thread is off the CPU, by what the kernel and the C library show. */
#pragma once

#include "model/wait.h"

struct target;
struct thread_state;

/*
 * For a thread whose state and call have just been probed: the reason and, for a futex, the kind,
 * id and holder. The holder's id is in the target's own numbers.
 */
struct wait native_wait(struct target *target, struct thread_state *thread);
