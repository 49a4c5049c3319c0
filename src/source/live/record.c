#include "source/live/record.h"

#include <string.h>

#include "source/live/demand.h"
#include "source/live/java.h"
#include "source/live/look.h"
#include "source/live/stacks.h"

#define ATTEMPTS 3
#define REWALKS_MAX 32
#define GLIMPSES_MAX 4
#define RHYTHM_CPU_MAX 50.0

static int64_t date_of(const struct recorder *recorder, int64_t time)
{
    return recorder->now_ms - (recorder->now - time) / MILLISECOND;
}

/*
 * The end of an interval is no random instant, and could keep step with a periodic thread. It
 * counts only where there is no better sample: such a thread changed over half way, for all we
 * know.
 */
static bool take_last_look(struct subject *subject, struct tracker *tracker)
{
    struct sighting before = tracker->seen;
    if (!look_at(subject, tracker))
        return false;
    census_wake(&subject->census, tracker);
    int64_t span = tracker->read_at - tracker->sampled_until;
    if (tracker->ledger.off_cpu_samples > 1) {
        ledger_sample(&tracker->ledger, tracker->seen.reason, span / SKEWED_SAMPLE_DISCOUNT);
        return true;
    }
    if (before.state)
        ledger_sample(&tracker->ledger, before.reason, span / 2);
    ledger_sample(&tracker->ledger, tracker->seen.reason, span / 2);
    return true;
}

static struct closing closing_of(struct tracker *tracker)
{
    struct closing closing = {.time = tracker->read_at, .counters = tracker->counters};
    int64_t sleep_count = tracker_is_runnable(tracker) ? task_sleep_count(&tracker->task) : -1;
    if (tracker_is_runnable(tracker) && tracker->task.process->has_schedstat) {
        closing.stalled = tracker->read_at - tracker->runnable_since;
        closing.never_slept = sleep_count >= 0 && sleep_count == tracker->sleep_count;
    }
    tracker->sleep_count = sleep_count;
    return closing;
}

static uint64_t place_of(const struct tracker *tracker)
{
    return tracker->seen.has_rest ? tracker->seen.call.sp ^ tracker->seen.call.pc << 16 : 0;
}

static void fill_figures(struct recorder *recorder, struct tracker *tracker, struct thread *thread)
{
    struct closing closing = closing_of(tracker);
    int64_t elapsed = MAX(closing.time - tracker->ledger.opened_at, 1);
    int64_t wakeups = closing.counters.slices - tracker->ledger.opening.slices;
    if (ledger_is_mixed(&tracker->ledger))
        tracker->mixed_at = recorder->now;
    /* A thread that has never been seen asleep, where sleep can be seen, sleeps briefly. */
    if (tracker->ledger.usual == REASON_UNKNOWN && !tracker->record &&
        recorder->subject->sees_calls)
        tracker->ledger.usual = REASON_SYSTEM_CALL;
    ledger_close(&tracker->ledger, &closing, thread);
    tracker->sampled_until = closing.time;
    /* A thread that starts to block between its waits wakes more often. */
    if (tracker->record && thread->wakeups_per_s > 1.4 * tracker->record->wakeups_per_s + 2)
        tracker->calm_samples = 1;
    if (!tracker->task.process->has_schedstat)
        thread->queue = NAN;

    double allocated = java_take_allocated(recorder->subject, tracker);
    thread->alloc_bytes_per_s = round(allocated * SECOND / (double)elapsed);
    if (thread->cpu + thread->queue >= RHYTHM_CPU_MAX)
        rhythm_odd_beat(&tracker->rhythm, recorder->now, recorder->resolution, place_of(tracker));
    else if (wakeups > 0)
        rhythm_beat(&tracker->rhythm, recorder->now, recorder->resolution, wakeups,
                    place_of(tracker));
}

static bool is_light(const struct thread *thread)
{
    bool held_up = thread->block >= IDLE_LIMIT && !reason_is_halt(thread->off_reason);
    return thread->cpu < IDLE_LIMIT && !(thread->queue >= IDLE_LIMIT) && !held_up;
}

/* A thread can wake between the look and the walk, above all while symbols load. */
static const struct stack *catch_at_rest(struct subject *subject, struct tracker *tracker,
                                         bool with_lines, bool in_full)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const struct stack *stack = in_full ? stacks_at_rest_in_full(subject, tracker)
                                            : stacks_at_rest(subject, tracker, with_lines);
        if (stack || !tracker->moved || !look_at(subject, tracker))
            return stack;
    }
    return NULL;
}

/* Returns false if it had to be put off. A thread caught running keeps its last verdict. */
static bool judge(struct recorder *recorder, struct tracker *tracker)
{
    const struct request *request = recorder->request;
    bool on_show = tracker->listed || tracker->focused;
    bool as_before = tracker->judged_place && tracker->judged_place == place_of(tracker);
    if (as_before && (tracker->resting || (!on_show && recorder->rewalks++ >= REWALKS_MAX)))
        return tracker->resting != NULL;
    if (!on_show && clock_now() > recorder->deadline)
        return false;

    bool with_lines = may_be_wanted(request, tracker) && request->top == ALL_THREADS;
    const struct stack *stack = catch_at_rest(recorder->subject, tracker, with_lines, false);
    enum idle_match match =
        idle_rules_match(recorder->rules, tracker->name, tracker->seen.unhalted, stack);
    bool halted = reason_is_halt(tracker->seen.reason) && !stack;
    if (match != IDLE_NO_MATCH || !(tracker_is_runnable(tracker) || tracker->moved || halted))
        tracker->verdict = match;
    tracker->judged_place = stack ? place_of(tracker) : 0;
    return true;
}

/* One that rests where it always did, and as idle or sleeping threads do, has just run out of work.
 */
static bool is_stuck(const struct recorder *recorder, const struct tracker *tracker)
{
    enum reason reason = tracker->seen.reason;
    bool by_choice = tracker->verdict == IDLE_BY_REST || reason == REASON_SLEEP;
    return recorder->now >= rhythm_overdue_at(&tracker->rhythm, recorder->resolution) &&
           tracker->verdict != IDLE_BY_NAME && !reason_is_halt(reason) &&
           reason != REASON_RUNNING && (!by_choice || rhythm_left_usual_place(&tracker->rhythm));
}

static void fill_state(struct recorder *recorder, struct tracker *tracker, struct thread *thread)
{
    thread->tid = tracker->task.tid;
    thread->name = shared_retain(tracker->name);
    thread->reason = tracker->seen.reason;
    thread->java_state = label_from(tracker->seen.java_state);
    thread->daemon = tracker->daemon;
    thread->last_ran_is_bound = !tracker->ran_at;
    thread->last_ran_ms =
        date_of(recorder, tracker->ran_at ? tracker->ran_at : tracker->first_seen);
    if (rhythm_period(&tracker->rhythm))
        thread->rhythm_ms = figure_rounded((double)rhythm_period(&tracker->rhythm) / MILLISECOND);

    if (tracker->lock.reason != REASON_UNKNOWN) {
        locks_complete(recorder->subject, tracker, &recorder->file_locks);
        thread->lock = tracker->lock;
        shared_retain(thread->lock.name);
        shared_retain(thread->lock.peer.name);
    }
    if (!tracker->lock.current)
        tracker->lock.reason = REASON_UNKNOWN;
}

static const struct samples *samples_of_type(const struct request *request,
                                             const struct tracker *tracker)
{
    return type_is_on_cpu(request->type) ? &tracker->on_cpu : &tracker->off_cpu;
}

/* Its samples of the type if it has any, or else where it is now. */
static void add_snapshots(const struct recorder *recorder, const struct tracker *tracker,
                          const struct stack *resting, size_t count, struct thread *thread)
{
    samples_pick(samples_of_type(recorder->request, tracker), count, thread);
    thread->sampled = thread->snapshots.count > 0;
    if (thread->sampled)
        return;
    if (!resting) {
        samples_pick(&tracker->on_cpu, count, thread);
        return;
    }
    /* One that never stirred would have given the same stack at every snapshot. */
    bool all_along = tracker->ran_at < recorder->subject->census.period_start;
    for (size_t i = 0; i < (all_along ? count : 1); i++)
        array_push(&thread->snapshots, shared_retain(resting));
    thread->sampled = rests_in_type(recorder->request, tracker);
}

static struct thread *make_record(struct recorder *recorder, struct tracker *tracker)
{
    struct thread *thread = thread_create();
    bool ran = !counters_equal(&tracker->counters, &tracker->ledger.opening);
    fill_figures(recorder, tracker, thread);
    if (ran || !tracker->record || !tracker->judged_place)
        java_identify(recorder->subject, tracker);
    fill_state(recorder, tracker, thread);
    bool judged = judge(recorder, tracker);
    thread->stuck = is_stuck(recorder, tracker);
    thread->idle = tracker->verdict != IDLE_NO_MATCH && is_light(thread) && !thread->stuck;
    if (recorder->request->snapshots > 0)
        add_snapshots(recorder, tracker, tracker->resting,
                      samples_of_type(recorder->request, tracker)->observations ? GLIMPSES_MAX : 1,
                      thread);

    tracker->waits_for_lock = thread->lock.current;
    recorder->any_lock_wait = recorder->any_lock_wait || thread->lock.current;
    tracker->open = ran || tracker->moved || tracker_is_runnable(tracker);
    int64_t overdue_at = rhythm_overdue_at(&tracker->rhythm, recorder->resolution);
    bool settled = judged && !tracker->open;
    tracker->settled_until = !settled ? 0 : overdue_at > recorder->now ? overdue_at : NEVER;
    return thread;
}

static bool lock_is_as_recorded(struct recorder *recorder, struct tracker *tracker)
{
    const struct wait *recorded = &tracker->record->lock;
    const struct wait *lock = &tracker->lock;
    recorder->any_lock_wait = true;
    look_at_lock(recorder->subject, tracker);
    locks_complete(recorder->subject, tracker, &recorder->file_locks);
    return lock->current && lock->id == recorded->id && lock->peer.tid == recorded->peer.tid &&
           lock->peer.pid == recorded->peer.pid;
}

/* Where the time is short, a thread that has not run is first looked at in a later interval. */
static const struct thread *record_unseen(struct tracker *tracker)
{
    if (!tracker->record) {
        char name[64];
        task_read(&tracker->task, "comm", name, sizeof name);
        name[strcspn(name, "\n")] = '\0';
        struct thread *thread = thread_create();
        thread->tid = tracker->task.tid;
        thread->name = label_from(name);
        thread->cpu = 0;
        tracker->record = thread;
    }
    return tracker->record;
}

const struct thread *record_figures(struct recorder *recorder, struct tracker *tracker)
{
    if (tracker->ended)
        return NULL;
    if (tracker->recorded_at == recorder->now)
        return tracker->record;
    if (recorder->now < tracker->settled_until &&
        (!tracker->waits_for_lock || lock_is_as_recorded(recorder, tracker)))
        return tracker->record;
    if (!tracker->open && !tracker->seen.state && clock_now() > recorder->deadline)
        return record_unseen(tracker);

    if (tracker->open || tracker->moved || !tracker->seen.state) {
        if (!take_last_look(recorder->subject, tracker))
            return NULL;
    } else {
        tracker->read_at = recorder->now;
        census_wake(&recorder->subject->census, tracker);
        ledger_sample(&tracker->ledger, tracker->seen.reason, 1);
    }
    if (tracker->lock.current)
        look_at_lock(recorder->subject, tracker);
    shared_replace(&tracker->record, make_record(recorder, tracker));
    tracker->recorded_at = recorder->now;
    return tracker->record;
}

bool record_lacks_stack(const struct recorder *recorder, const struct tracker *tracker)
{
    return tracker_is_runnable(tracker) && !tracker->on_cpu.observations &&
           !samples_of_type(recorder->request, tracker)->observations;
}

const struct thread *record_with_snapshots(struct recorder *recorder, struct tracker *tracker,
                                           const char *excuse)
{
    struct subject *subject = recorder->subject;
    struct thread *thread = thread_copy_figures(tracker->record);
    bool has_samples = samples_of_type(recorder->request, tracker)->observations > 0;
    const struct stack *resting = has_samples ? NULL : catch_at_rest(subject, tracker, true, true);
    add_snapshots(recorder, tracker, resting, recorder->request->snapshots, thread);
    if (!thread->snapshots.count && subject->unwinder && !subject->sight_note)
        array_push(&thread->snapshots,
                   stacks_missing(tracker_is_runnable(tracker) ? excuse : "it kept moving"));
    return thread;
}
