/* Gathering the threads' records into the interval, and following their waits to the other end. */
#pragma once

#include "sampler/interval/period.h"

/* Adds a record for each thread. */
void assemble_threads(struct period *period, struct interval *interval);

/* Adds peers, other processes and deadlocks. A search for peers is waited for until `deadline`. */
void assemble_waits(struct period *period, int64_t deadline, struct interval *interval);
