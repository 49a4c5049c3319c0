/* Sampling one process, interval after interval. It does not sleep: it says when it is next due. */
#pragma once

#include "model/idle.h"
#include "model/request.h"
#include "source/live/on_cpu.h"

#define WATCH_FDS_MAX (RINGS_MAX + 1)

struct watch;

/* `request` and `rules` must outlive it. The request is read anew by each call. */
struct watch *watch_open(pid_t pid, const struct request *request, const struct idle_rules *rules,
                         struct error *error);
void watch_close(struct watch *watch);

/* Starts an interval that should last `length`. Figures go on from where the last one ended. */
void watch_begin(struct watch *watch, int64_t length);

/* Call when the request has changed. */
void watch_follow_request(struct watch *watch, bool same_sampling);

/* When watch_work() next has something to do, unless one of the descriptors says so sooner. */
int64_t watch_due_at(const struct watch *watch);
size_t watch_poll_fds(const struct watch *watch, struct pollfd *fds);

/* `alerted` says that a descriptor hung up or the process ended. False once it has exited. */
bool watch_work(struct watch *watch, bool alerted);

/* Ends the interval; NULL if the process has exited. `crowded` is as in `struct machine_load`. */
struct interval *watch_finish(struct watch *watch, bool crowded);
