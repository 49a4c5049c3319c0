/* Gathering the threads' records into the interval, and following their waits to the other end. */
#pragma once

#include "sampler/interval/period.h"

/* Adds a record for each thread. */
void assemble_threads(struct period *period, struct interval *interval);

/* Puts in the peers and other processes that are known by now. Call it again when more are. */
void assemble_waits(struct period *period, struct interval *interval);

/* Adds the deadlocks among those waits. */
void assemble_deadlocks(struct period *period, struct interval *interval);
