/* Naming the locks that threads wait for, and making sure of a deadlock. */
#pragma once

#include "source/live/subject.h"

/* What is read once an interval, and only if some thread waits for a file. A zeroed one is empty.
 */
struct file_locks {
    bool loaded;
    ARRAY(struct file_lock) lines;
};

void file_locks_deinit(struct file_locks *locks);

/* Gives the tracker's lock its name and, if it is a file's, its holder. */
void locks_complete(struct subject *subject, struct tracker *tracker, struct file_locks *locks);

/* Finds cycles of waits in the interval, and keeps those that a second reading confirms. */
void locks_find_deadlocks(struct subject *subject, struct interval *interval);
