#include "source/live/census.h"

#include "base/clock.h"

/* Up to this many threads, reading them all costs less than being clever. */
#define FEW_THREADS 32

void census_wake(struct census *census, struct tracker *tracker)
{
    if (!tracker->warm)
        array_push(&census->warm, tracker);
    tracker->warm = true;
    tracker->settled_until = 0;
    if (tracker->open)
        return;
    tracker->open = true;
    ledger_open(&tracker->ledger, census->period_start, &tracker->counters);
    tracker->sampled_until = MAX(census->verified_at, census->period_start);
    if (tracker->seen.state && tracker->sampled_until > census->period_start)
        ledger_sample(&tracker->ledger, tracker->seen.reason,
                      tracker->sampled_until - census->period_start);
}

bool census_read(struct census *census, struct tracker *tracker)
{
    struct counters counters;
    if (tracker->gone || !task_counters(&tracker->task, &counters)) {
        tracker->gone = tracker->ended = census->has_gone = true;
        return false;
    }
    tracker->read_at = clock_now();
    if (counters_equal(&counters, &tracker->counters))
        return true;
    if (census->verified_at) {
        census_wake(census, tracker);
        tracker_unsettle(tracker);
        /* One that runs again and again is worth its descriptors. */
        task_set_busy(&tracker->task, tracker->ran_at != 0);
        tracker->ran_at = tracker->read_at;
    }
    census->counted += counters.cpu - tracker->counters.cpu;
    tracker->counters = counters;
    return true;
}

static void drop_gone_from(tracker_list *list)
{
    size_t kept = 0;
    array_each (tracker, list)
        if (!(*tracker)->gone)
            list->items[kept++] = *tracker;
    list->count = kept;
}

static void bury_gone(struct census *census)
{
    if (!census->has_gone)
        return;
    census->has_gone = false;
    tracker_list gone = {0};
    array_each (tracker, &census->all)
        if ((*tracker)->gone)
            array_push(&gone, *tracker);
    drop_gone_from(&census->warm);
    drop_gone_from(&census->all);
    array_each (tracker, &gone) {
        census->counted -= (*tracker)->counters.cpu;
        census->departed += (*tracker)->counters.cpu;
        if (map_get(&census->by_inner_tid, (uint64_t)(*tracker)->inner_tid) == *tracker)
            map_remove(&census->by_inner_tid, (uint64_t)(*tracker)->inner_tid);
        tracker_destroy(*tracker);
    }
    array_free(&gone);
}

/* A thread that is new after the first listing was born since, so all its counts are news. */
static struct tracker *enrol(struct census *census, pid_t tid)
{
    struct tracker *tracker = tracker_create(census->process, tid);
    if (census->nested) {
        tracker->inner_tid = task_inner_tid(&tracker->task);
        map_put(&census->by_inner_tid, (uint64_t)tracker->inner_tid, tracker);
    }
    if (census->verified_at) {
        tracker->knows_allocated = true;
        census_wake(census, tracker);
    }
    census_read(census, tracker);
    tracker->first_seen = tracker->read_at;
    return tracker;
}

/* A listing can skip a live thread while others exit, so only a failed read counts as a death. */
static void relist(struct census *census)
{
    id_list tids = {0};
    process_list_threads(census->process, &tids);

    tracker_list merged = {0};
    size_t next = 0;
    for (size_t i = 0; i < tids.count || next < census->all.count;) {
        struct tracker *known = next < census->all.count ? census->all.items[next] : NULL;
        if (known && (i == tids.count || known->task.tid < tids.items[i])) {
            census_read(census, known);
            array_push(&merged, census->all.items[next++]);
            continue;
        }
        pid_t tid = tids.items[i++];
        array_push(&merged, known && known->task.tid == tid ? census->all.items[next++]
                                                            : enrol(census, tid));
    }
    array_free(&tids);
    array_free(&census->all);
    census->all = merged;
    bury_gone(census);
}

static int64_t unexplained(const struct census *census)
{
    return census->clock - census->departed - census->counted;
}

/* Returns whether it stopped early because the clock was explained. */
static bool sweep(struct census *census, bool may_stop, bool thorough)
{
    array_each (tracker, &census->all) {
        if (may_stop && (thorough ? unexplained(census) == 0 : unexplained(census) <= 0))
            return true;
        if (!(*tracker)->warm)
            census_read(census, *tracker);
    }
    return false;
}

/*
 * Counters are read after the clock, so they can be ahead of it but never behind. What is missing
 * after a sweep was used by threads that are gone. A lead that stays the same is no race either.
 */
static void balance(struct census *census, bool swept_all, bool listed)
{
    if (swept_all && unexplained(census) > 0) {
        if (!listed)
            relist(census);
        census->departed += MAX(unexplained(census), 0);
    }
    if (unexplained(census) == census->last_surplus)
        census->departed += unexplained(census);
    census->last_surplus = unexplained(census);
}

static bool choose_live_thread(struct census *census)
{
    const struct tracker *current = census_find(census, census->process->live.tid);
    if (current && !current->ended)
        return true;
    array_each (tracker, &census->all) {
        if (!(*tracker)->ended) {
            census->process->live.tid = (*tracker)->task.tid;
            return true;
        }
    }
    return false;
}

bool census_update(struct census *census, bool thorough)
{
    int64_t began = clock_now();
    census->clock = process_cpu_time(census->process);
    for (size_t i = 0; i < census->warm.count; i++)
        census_read(census, census->warm.items[i]);
    bury_gone(census);
    bool listed = process_thread_count(census->process) != census->all.count;
    if (listed)
        relist(census);

    bool has_clock = census->clock >= 0 && census->process->has_schedstat;
    bool stopped_early = sweep(census, has_clock && census->all.count > FEW_THREADS, thorough);
    bury_gone(census);
    if (has_clock)
        balance(census, !stopped_early, listed);
    else
        relist(census);
    census->verified_at = began;
    return choose_live_thread(census);
}

void census_init(struct census *census, struct process *process)
{
    *census = (struct census){.process = process, .clock = process_cpu_time(process)};
    struct task main_thread;
    task_init(&main_thread, process, process->pid);
    census->nested = task_inner_tid(&main_thread) != process->pid;
    relist(census);
    census->departed = MAX(unexplained(census), 0);
    census->period_start = census->verified_at = clock_now();
}

void census_deinit(struct census *census)
{
    array_each (tracker, &census->all)
        tracker_destroy(*tracker);
    array_free(&census->all);
    array_free(&census->warm);
    map_clear(&census->by_inner_tid, NULL);
}

void census_begin_period(struct census *census, int64_t start, int64_t cold_before)
{
    census->period_start = start;
    census->departed_at_start = census->departed;
    size_t kept = 0;
    array_each (each, &census->warm) {
        struct tracker *tracker = *each;
        tracker->warm = tracker->open || tracker->ring || tracker->ran_at >= cold_before;
        if (tracker->warm)
            census->warm.items[kept++] = tracker;
        else
            task_set_busy(&tracker->task, false);
    }
    census->warm.count = kept;
}

static int compare_tid(const void *key, const void *element)
{
    return COMPARE(*(const pid_t *)key, (*(struct tracker *const *)element)->task.tid);
}

struct tracker *census_find(const struct census *census, pid_t tid)
{
    struct tracker **found = census->all.count ? bsearch(&tid, census->all.items, census->all.count,
                                                         sizeof *found, compare_tid)
                                               : NULL;
    return found ? *found : NULL;
}

pid_t census_outer_tid(const struct census *census, pid_t inner_tid)
{
    const struct tracker *tracker = census->nested
                                        ? map_get(&census->by_inner_tid, (uint64_t)inner_tid)
                                        : census_find(census, inner_tid);
    return tracker && !tracker->ended ? tracker->task.tid : 0;
}
