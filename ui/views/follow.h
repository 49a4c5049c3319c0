/* Following a wait to its other end: a thread of the same process, or another process. */
#pragma once

#include "ui/screen/state.h"

/* Whether anybody is known at the other end, so that the key is worth offering. */
bool has_wait_to_follow(const struct interval *interval, const struct thread *thread);

/* Opens a view of the other end, or says why it cannot. */
void follow_wait(struct ui *ui, const struct interval *interval, const struct thread *thread);
