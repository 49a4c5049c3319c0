/* Finding out where a thread is: on the CPU, or off it for what reason. */
#pragma once

#include "source/live/subject.h"

/* Updates the tracker's counters and sighting. False if the thread has ended. */
bool look_at(struct subject *subject, struct tracker *tracker);

/* Reads again who holds the lock of a thread that has not moved, since that can change. */
void look_at_lock(struct subject *subject, struct tracker *tracker);
