#include "source/live/look.h"

#include <string.h>

#include "base/clock.h"
#include "source/live/futex.h"
#include "source/live/java.h"
#include "source/live/stacks.h"

/* A waiter that wakes only to try again uses less CPU time than this between two looks. */
#define RETRY_CPU_MAX (200 * MICROSECOND)

static const enum reason reasons_of_calls[CALL_KIND_COUNT] = {
    [CALL_OTHER] = REASON_SYSTEM_CALL, [CALL_FUTEX] = REASON_UNKNOWN,
    [CALL_SLEEP] = REASON_SLEEP,       [CALL_EPOLL] = REASON_EPOLL,
    [CALL_POLL] = REASON_POLL,         [CALL_READ] = REASON_READ,
    [CALL_WRITE] = REASON_WRITE,       [CALL_SOCKET] = REASON_SOCKET,
    [CALL_ACCEPT] = REASON_ACCEPT,     [CALL_ASYNC_IO] = REASON_ASYNC_IO,
    [CALL_SIGNAL] = REASON_SIGNAL,     [CALL_CHILD] = REASON_CHILD,
    [CALL_FLOCK] = REASON_FILE_LOCK,   [CALL_FCNTL] = REASON_SYSTEM_CALL,
};

/* Without the right to it, wchan reads "0". */
static bool read_wchan(const struct tracker *tracker, enum call_kind *kind)
{
    char function[128];
    bool known = task_read(&tracker->task, "wchan", function, sizeof function) && *function != '0';
    *kind = wchan_kind(function);
    return known;
}

/* One address has one use, so a stack is walked for only the first waiter of each interval. */
static enum reason reason_for_futex(struct subject *subject, struct tracker *tracker,
                                    const struct futex_wait *futex)
{
    if (futex_is_plain_wait(futex))
        return REASON_CONDITION;
    uintptr_t known = (uintptr_t)map_get(&subject->futex_reasons, futex->address);
    if (known)
        return (enum reason)known;
    const struct stack *stack = stacks_at_rest(subject, tracker, false);
    enum reason reason = futex_reason(futex, stack);
    if (stack)
        map_put(&subject->futex_reasons, futex->address, (void *)(uintptr_t)reason);
    return reason;
}

static enum reason native_reason(struct subject *subject, struct tracker *tracker,
                                 struct wait *lock)
{
    const struct sighting *seen = &tracker->seen;
    struct futex_wait futex;
    if (seen->has_rest && syscall_futex(&seen->call, &futex)) {
        enum reason reason = reason_for_futex(subject, tracker, &futex);
        if (reason_is_lock(reason)) {
            pid_t holder = futex_lock_holder(&futex, reason, &subject->process.live.memory);
            lock->id = futex_lock_address(&futex, reason);
            lock->peer.tid = census_outer_tid(&subject->census, holder);
        }
        return reason;
    }
    if (seen->has_rest && syscall_locked_file(&seen->call) >= 0)
        return REASON_FILE_LOCK;
    if (seen->has_rest && syscall_kind(&seen->call) != CALL_RESTARTED)
        return reasons_of_calls[syscall_kind(&seen->call)];
    enum call_kind kind;
    if (!read_wchan(tracker, &kind))
        return REASON_UNKNOWN;
    /* Only futexes, polls and sleeps are restarted, and a sleep then leaves no name in wchan. */
    return seen->has_rest && kind == CALL_OTHER ? REASON_SLEEP : reasons_of_calls[kind];
}

/* Takes over `found`. A wait goes on, and keeps its start, for as long as the thread only retries.
 */
static void note_lock(struct tracker *tracker, struct wait *found)
{
    struct wait *lock = &tracker->lock;
    if (!reason_is_lock(tracker->seen.reason)) {
        lock->current = false;
        shared_release(found->name);
        return;
    }
    found->reason = tracker->seen.reason;
    found->current = true;
    bool goes_on = lock->current && lock->reason == found->reason &&
                   tracker->counters.cpu - tracker->cpu_at_lock <= RETRY_CPU_MAX;
    found->since_ms = goes_on ? lock->since_ms : clock_date_ms();
    found->since_is_bound = goes_on ? lock->since_is_bound : !tracker->ran_at;
    tracker->cpu_at_lock = tracker->counters.cpu;
    shared_release(lock->name);
    shared_release(lock->peer.name);
    *lock = *found;
}

static void find_reason(struct subject *subject, struct tracker *tracker)
{
    struct sighting *seen = &tracker->seen;
    struct wait lock = {0};
    bool told_by_java = java_look(subject, tracker, &lock);
    if (seen->state == 'R')
        seen->reason = REASON_RUNNING;
    else if (seen->state == 'D')
        seen->reason = REASON_DISK;
    else if (!told_by_java)
        seen->reason = native_reason(subject, tracker, &lock);
    seen->unhalted = seen->reason;
    if (seen->state == 'T' || seen->state == 't')
        seen->reason = REASON_STOPPED;
    note_lock(tracker, &lock);
}

static void find_rest(const struct subject *subject, struct tracker *tracker)
{
    struct sighting *seen = &tracker->seen;
    enum syscall_result result = subject->sees_calls && seen->state != 'R'
                                     ? task_syscall(&tracker->task, &seen->call)
                                     : SYSCALL_DENIED;
    seen->has_rest = result == SYSCALL_FOUND;
    if (result == SYSCALL_RUNNING)
        seen->state = 'R';
    enum call_kind kind;
    if (seen->has_rest && syscall_kind(&seen->call) == CALL_RESTARTED &&
        read_wchan(tracker, &kind) && kind == CALL_FUTEX)
        syscall_resume_futex(&seen->call);
}

static void note_name(struct tracker *tracker, const char *name)
{
    if (tracker->java || (tracker->name && strcmp(tracker->name, name) == 0))
        return;
    AUTO_RELEASE const char *before = tracker->name;
    tracker->name = label_from(name);
    if (tracker->name != before) {
        tracker->settled_until = 0;
        tracker->judged_place = 0;
    }
}

bool look_at(struct subject *subject, struct tracker *tracker)
{
    struct task_stat stat;
    if (!census_read(&subject->census, tracker) || !task_stat(&tracker->task, &stat))
        return false;
    tracker->ended = stat.state == 'Z' || stat.state == 'X';
    if (tracker->ended)
        return false;
    note_name(tracker, stat.name);
    if (!tracker->moved && stat.state == tracker->seen.state) {
        tracker->calm_samples++;
        return true;
    }

    /* Runnable, though it has not run: woken, and waiting for a CPU ever since. */
    if (tracker->seen.state || stat.state == 'R')
        census_wake(&subject->census, tracker);
    tracker_unsettle(tracker);
    tracker->moved = false;
    tracker->runnable_since = tracker->read_at;
    tracker->seen = (struct sighting){.state = stat.state};
    find_rest(subject, tracker);
    find_reason(subject, tracker);
    tracker->calm_samples = reason_is_block(tracker->seen.reason) ? 0 : tracker->calm_samples + 1;
    return true;
}

void look_at_lock(struct subject *subject, struct tracker *tracker)
{
    find_reason(subject, tracker);
}
