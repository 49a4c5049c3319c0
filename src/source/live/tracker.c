#include "source/live/tracker.h"

struct tracker *tracker_create(const struct process *process, pid_t tid)
{
    struct tracker *tracker = NEW(struct tracker);
    task_init(&tracker->task, process, tid);
    tracker->inner_tid = tid;
    tracker->sleep_count = -1;
    return tracker;
}

void tracker_unsettle(struct tracker *tracker)
{
    tracker->moved = true;
    tracker->settled_until = 0;
    shared_replace(&tracker->resting, NULL);
    shared_replace(&tracker->resting_with_kernel, NULL);
}

void tracker_destroy(struct tracker *tracker)
{
    tracker_unsettle(tracker);
    samples_clear(&tracker->on_cpu);
    samples_clear(&tracker->off_cpu);
    ring_close(tracker->ring);
    shared_release(tracker->lock.name);
    shared_release(tracker->lock.peer.name);
    shared_release(tracker->name);
    shared_release(tracker->record);
    task_deinit(&tracker->task);
    free(tracker);
}

bool tracker_is_runnable(const struct tracker *tracker)
{
    return tracker->seen.reason == REASON_RUNNING;
}
