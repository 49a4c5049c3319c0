#include "source/live/ticks.h"

#include "base/hash.h"
#include "source/live/demand.h"
#include "source/live/look.h"
#include "source/live/stacks.h"

#define CALM_GAP (600 * MILLISECOND)
#define SLOW_GAP (140 * MILLISECOND)
#define SHORTEST_GAP (1 * MILLISECOND)
#define LOOKS_PER_TICK 32
#define CALM_AFTER 8 /* samples in a row that found no block */
#define STAYS_MIXED (5 * SECOND)

/* A tick that is this late had to wait for a CPU, which it got when some thread went to sleep. */
#define LATE (400 * MICROSECOND)

static bool needs_fast_ticks(const struct on_cpu *on_cpu, const struct tracker *tracker,
                             int64_t now)
{
    bool snapshots_by_tick = on_cpu->request->type != TYPE_CPU || on_cpu->perf_refused;
    return (tracker->focused && snapshots_by_tick) ||
           (tracker->mixed_at && now - tracker->mixed_at < STAYS_MIXED);
}

/* Fast for snapshots and for threads that both block and wait; slowest if none has blocked. */
static int64_t tick_gap(const struct on_cpu *on_cpu, int64_t length, bool first, int64_t now)
{
    bool any_active = false;
    bool fast = on_cpu->request->top > 0 || first;
    bool calm = true;
    array_each (each, &on_cpu->subject->census.warm) {
        const struct tracker *tracker = *each;
        if (!tracker->open || tracker->ended)
            continue;
        bool newborn = now - tracker->first_seen < length;
        any_active = true;
        fast = fast || needs_fast_ticks(on_cpu, tracker, now);
        calm = calm && (tracker->calm_samples >= CALM_AFTER || (newborn && tracker->calm_samples));
    }
    if (!any_active)
        return NEVER;
    if (fast)
        return CLAMP(length / MAX(50, 2 * on_cpu->request->snapshots), SHORTEST_GAP, FAST_GAP);
    return calm ? MIN(length, CALM_GAP) : MIN(length / 4, SLOW_GAP);
}

/* A fixed rate would keep step with a periodic thread, and always find it in the same state. */
void ticks_schedule(struct ticks *ticks, const struct on_cpu *on_cpu, int64_t length, bool first)
{
    int64_t now = clock_now();
    int64_t gap = tick_gap(on_cpu, length, first, now);
    ticks->due_at = gap == NEVER
                        ? NEVER
                        : now + gap / 2 + (int64_t)(random_next(&ticks->random) % (uint64_t)gap);
}

static void snapshot_off_cpu(struct subject *subject, const struct request *request,
                             struct tracker *tracker, int64_t span)
{
    if (!may_be_wanted(request, tracker) || !rests_in_type(request, tracker))
        return;
    const struct stack *stack = stacks_at_rest_in_full(subject, tracker);
    if (stack)
        samples_add(&tracker->off_cpu, stack, span);
}

static void sample_thread(struct subject *subject, const struct request *request,
                          struct tracker *tracker, bool late)
{
    if (!look_at(subject, tracker))
        return;
    int64_t span =
        (tracker->read_at - tracker->sampled_until) / (late ? SKEWED_SAMPLE_DISCOUNT : 1);
    tracker->sampled_until = tracker->read_at;
    ledger_sample(&tracker->ledger, tracker->seen.reason, span);
    if (tracker->seen.reason != REASON_RUNNING && ledger_is_mixed(&tracker->ledger))
        tracker->mixed_at = tracker->read_at;
    snapshot_off_cpu(subject, request, tracker, span);
}

/* Where many threads are active they take turns, so that a tick's cost has a limit. */
void ticks_take(struct ticks *ticks, struct subject *subject, const struct request *request)
{
    bool late = clock_now() - ticks->due_at > LATE;
    const tracker_list *warm = &subject->census.warm;
    size_t looks = 0;
    for (size_t passed = 0; passed < warm->count && looks < LOOKS_PER_TICK; passed++) {
        struct tracker *tracker = warm->items[ticks->next_look++ % warm->count];
        if (tracker->open && !tracker->ended) {
            sample_thread(subject, request, tracker, late);
            looks++;
        }
    }
    if (subject->jvm)
        jvm_observe(subject->jvm, clock_now());
}
