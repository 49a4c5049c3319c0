/* Following a wait to its other end: a thread of the same process, or another process. */
#pragma once

#include "ui/screen/state.h"

/*
 * What it waits for now, or else the last lock that held it up. Of WAIT_NONE if there is neither.
 */
const struct wait *wait_to_follow(const struct thread *thread);

/* Opens a view of the other end, or says why it cannot. */
void follow_wait(struct ui *ui, const struct interval *interval, const struct thread *thread);
