/* Where the sampler meets a JVM. Each of these does nothing for any other process or thread. */
#pragma once

#include "source/live/subject.h"

/* Notices a JVM, also one that is loaded late, and keeps its list of threads current. */
void java_refresh(struct subject *subject, bool code_changed);
void java_close(struct subject *subject);

/* Gives a Java thread its full name and its daemon flag. */
void java_identify(struct subject *subject, struct tracker *tracker);

/*
 * Adds Java's view to the tracker's sighting. True if that names the reason; for a lock it then
 * fills in `lock`, whose name the caller owns.
 */
bool java_look(struct subject *subject, struct tracker *tracker, struct wait *lock);

/* Bytes allocated since the last call, or NAN. */
double java_take_allocated(struct subject *subject, struct tracker *tracker);

/* Fills in `interval->jvm` for the time since the last call. */
void java_describe(struct subject *subject, int64_t now, struct interval *interval);
