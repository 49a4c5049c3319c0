/* Following waits into other processes, which are only read, and only with the user's own rights.
 */
#pragma once

#include "model/interval.h"

#define PEER_DEPTH_MAX 4      /* processes in one chain */
#define PEER_PROCESSES_MAX 32 /* in one interval */

struct target;

/* Adds the process that a wait leads to, and those that it waits for in turn, to `peers`. */
void peer_processes_follow(struct target *target, const struct wait *wait,
                           struct interval *interval);

/* Empties `peers`, to follow the waits again with more answers. */
void peer_processes_reset(struct interval *interval);

/* A number that changes whenever a process's main thread has run; negative if it is gone. */
int64_t peer_process_progress(pid_t pid);
