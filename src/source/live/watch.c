#include "source/live/watch.h"

#include "base/hash.h"
#include "source/live/java.h"
#include "source/live/look.h"
#include "source/live/record.h"
#include "source/live/surroundings.h"
#include "source/live/ticks.h"

#define STAYS_WARM (30 * SECOND)
#define PREFETCH_DISTANCE 8
#define DEPARTED_CPU_WORTH_A_NOTE 15.0

/* Checking for threads that woke takes no more than this part of the time. */
#define CENSUS_SHARE_WITH_STACKS 50
#define CENSUS_SHARE 400
#define SHORTEST_CENSUS_GAP (5 * MILLISECOND)

/* Cold threads looked at in each interval: one that is woken and starved leaves no other trace. */
#define PATROL 2
#define CROWDED_PATROL 16
#define REPORT_PATROL 128

/* For looking at threads and judging them, while someone is waiting for the screen. */
#define FIRST_PATIENCE (40 * MILLISECOND)
#define PATIENCE (250 * MILLISECOND)

struct watch {
    struct subject subject;
    struct on_cpu on_cpu;
    struct surroundings surroundings;
    const struct request *request;
    const struct idle_rules *rules;
    struct tid_set focus, rows; /* as the trackers are marked */

    bool has_reported;
    int64_t start, start_ms, start_cpu, length;
    struct ticks ticks;
    int64_t census_at;
    size_t next_patrol;
};

static int64_t patience_until(const struct watch *watch)
{
    if (!watch->request->quick_start)
        return NEVER;
    return clock_now() + (watch->has_reported ? PATIENCE : FIRST_PATIENCE);
}

static void take_first_looks(struct watch *watch)
{
    struct subject *subject = &watch->subject;
    int64_t deadline = patience_until(watch);
    array_each (tracker, &subject->census.all) {
        if (clock_now() < deadline)
            look_at(subject, *tracker);
        java_take_allocated(subject, *tracker);
    }
}

/* Opening took a while. The first interval starts only now, for all its figures alike. */
static void set_baseline(struct watch *watch)
{
    struct census *census = &watch->subject.census;
    AUTO_RELEASE struct interval *baseline = interval_create();
    census_update(census, false);
    watch->start = census->verified_at;
    watch->start_ms = clock_date_ms();
    watch->start_cpu = census->clock;
    java_describe(&watch->subject, watch->start, baseline);
    surroundings_read(&watch->surroundings, &watch->subject.process, &baseline->system);
    array_each (each, &census->warm) {
        struct tracker *tracker = *each;
        if (look_at(&watch->subject, tracker) && tracker_is_runnable(tracker))
            tracker->sleep_count = task_sleep_count(&tracker->task);
        ledger_open(&tracker->ledger, tracker->read_at, &tracker->counters);
        tracker->sampled_until = tracker->read_at;
        java_take_allocated(&watch->subject, tracker);
    }
}

struct watch *watch_open(pid_t pid, const struct request *request, const struct idle_rules *rules,
                         struct error *error)
{
    struct watch *watch = NEW(struct watch);
    if (!subject_open(&watch->subject, pid, error)) {
        free(watch);
        return NULL;
    }
    watch->request = request;
    watch->rules = rules;
    watch->ticks.random = hash_word((uint64_t)pid + 1);
    on_cpu_init(&watch->on_cpu, &watch->subject, request);
    take_first_looks(watch);
    return watch;
}

void watch_close(struct watch *watch)
{
    if (!watch)
        return;
    on_cpu_deinit(&watch->on_cpu);
    surroundings_deinit(&watch->surroundings);
    subject_close(&watch->subject);
    free(watch);
}

static void mark_requested(struct watch *watch, bool mark)
{
    const struct census *census = &watch->subject.census;
    struct tracker *tracker;
    for (size_t i = 0; i < watch->focus.count; i++)
        if ((tracker = census_find(census, watch->focus.tids[i])))
            tracker->focused = mark;
    for (size_t i = 0; i < watch->rows.count; i++)
        if ((tracker = census_find(census, watch->rows.tids[i])))
            tracker->listed = mark;
}

static void drop_samples(struct watch *watch)
{
    array_each (tracker, &watch->subject.census.warm) {
        samples_clear(&(*tracker)->on_cpu);
        samples_clear(&(*tracker)->off_cpu);
    }
}

void watch_follow_request(struct watch *watch, bool same_sampling)
{
    mark_requested(watch, false);
    watch->focus = watch->request->focus;
    watch->rows = watch->request->rows;
    mark_requested(watch, true);
    if (same_sampling)
        return;
    drop_samples(watch);
    array_each (tracker, &watch->subject.census.all)
        (*tracker)->settled_until = 0; /* its snapshot is marked for the old type */
}

static bool wants_stacks(const struct request *request)
{
    return request->snapshots > 0 && (request->top > 0 || request->focus.count > 0);
}

static void schedule_census(struct watch *watch)
{
    const struct request *request = watch->request;
    int64_t now = clock_now();
    int64_t cost = MICROSECOND / 4 * (int64_t)watch->subject.census.all.count;
    int64_t gap = MAX(cost * CENSUS_SHARE, 3 * SECOND / 2);
    if (wants_stacks(request))
        gap = MAX(cost * CENSUS_SHARE_WITH_STACKS, MIN(watch->length / 50, FAST_GAP));
    if (!watch->has_reported)
        gap = MIN(gap, MAX(now - watch->start, 4 * cost)); /* nothing is known to be warm yet */
    watch->census_at = now + MAX(gap, SHORTEST_CENSUS_GAP);
}

void watch_begin(struct watch *watch, int64_t length)
{
    watch->length = length;
    watch_follow_request(watch, true);
    subject_begin_period(&watch->subject);
    if (!watch->start) {
        on_cpu_plan(&watch->on_cpu, length, true); /* the kernel takes long over a first ring */
        set_baseline(watch);
    }
    census_begin_period(&watch->subject.census, watch->start, watch->start - STAYS_WARM);
    on_cpu_plan(&watch->on_cpu, length, true);
    ticks_schedule(&watch->ticks, &watch->on_cpu, watch->length, !watch->has_reported);
    schedule_census(watch);
}

int64_t watch_due_at(const struct watch *watch)
{
    /* A census that is not urgent rides on a tick. */
    return watch->census_at + FAST_GAP < watch->ticks.due_at ? watch->census_at
                                                             : watch->ticks.due_at;
}

size_t watch_poll_fds(const struct watch *watch, struct pollfd *fds)
{
    fds[0] = (struct pollfd){.fd = watch->subject.process.exit_fd, .events = POLLIN};
    return 1 + on_cpu_poll_fds(&watch->on_cpu, fds + 1);
}

bool watch_work(struct watch *watch, bool alerted)
{
    int64_t now = clock_now();
    bool ticked = now >= watch->ticks.due_at;
    if (ticked)
        ticks_take(&watch->ticks, &watch->subject, watch->request);
    on_cpu_drain(&watch->on_cpu, alerted);

    bool counted = alerted || now >= watch->census_at;
    if (counted && !subject_refresh(&watch->subject, false))
        return false;
    if (counted)
        schedule_census(watch);
    if (ticked || counted)
        on_cpu_plan(&watch->on_cpu, watch->length, false);
    if (ticked || (counted && watch->ticks.due_at == NEVER))
        ticks_schedule(&watch->ticks, &watch->on_cpu, watch->length, !watch->has_reported);
    return true;
}

static void patrol(struct watch *watch, bool crowded)
{
    size_t count = !crowded ? PATROL : watch->request->top > 0 ? REPORT_PATROL : CROWDED_PATROL;
    const tracker_list *all = &watch->subject.census.all;
    for (size_t i = 0; i < MIN(count, all->count); i++) {
        struct tracker *tracker = all->items[watch->next_patrol++ % all->count];
        if (tracker->open || !tracker->seen.state || !look_at(&watch->subject, tracker))
            continue;
        /* Another thread can rename a Java thread, or notify it, while it sleeps. */
        const char *name = tracker->name;
        enum reason reason = tracker->seen.reason;
        java_identify(&watch->subject, tracker);
        if (tracker->java)
            look_at_lock(&watch->subject, tracker);
        if (tracker->name != name || tracker->seen.reason != reason)
            tracker->settled_until = 0;
    }
}

/* With thousands of threads asleep, an interval's cost is the cache misses of one pass over them.
 */
static void prefetch_ahead(const tracker_list *all, size_t index)
{
    if (index + 2 * PREFETCH_DISTANCE >= all->count)
        return;
    __builtin_prefetch(all->items[index + 2 * PREFETCH_DISTANCE]);
    shared_prefetch(all->items[index + PREFETCH_DISTANCE]->record);
}

/* Those that ran come first, so that their figures end when the interval does. */
static void record_threads(struct recorder *recorder, struct interval *interval)
{
    struct census *census = &recorder->subject->census;
    for (size_t i = 0, warm = census->warm.count; i < warm; i++)
        record_figures(recorder, census->warm.items[i]);
    array_reserve(&interval->threads, census->all.count);
    for (size_t i = 0; i < census->all.count; i++) {
        prefetch_ahead(&census->all, i);
        const struct thread *thread = record_figures(recorder, census->all.items[i]);
        if (thread)
            array_push(&interval->threads, shared_retain(thread));
    }
}

/* The top threads, those in focus, and the holders of the locks that they wait for. */
static tracker_list choose_wanted(const struct watch *watch, const struct interval *interval)
{
    const struct request *request = watch->request;
    id_list tids = {0};
    thread_list top = {0};
    if (request->top > 0)
        top = interval_rank(interval, request->type, request->show_idle, request->top);
    array_each (thread, &top) {
        array_push(&tids, (*thread)->tid);
        array_push(&tids, (*thread)->lock.peer.tid);
    }
    for (size_t i = 0; i < request->focus.count; i++)
        array_push(&tids, request->focus.tids[i]);
    id_list_tidy(&tids);

    tracker_list wanted = {0};
    array_each (tid, &tids)
        if (interval_find(interval, *tid))
            array_push(&wanted, census_find(&watch->subject.census, *tid));
    array_free(&top);
    array_free(&tids);
    return wanted;
}

static void catch_running(struct watch *watch, const struct recorder *recorder,
                          const tracker_list *wanted)
{
    tracker_list running = {0};
    array_each (tracker, wanted) {
        /* One that has been starved for long is not worth waiting for. */
        bool hopeless = recorder->now - (*tracker)->runnable_since > PATIENCE;
        if (record_lacks_stack(recorder, *tracker) && !hopeless)
            array_push(&running, *tracker);
    }
    int64_t patience = CLAMP(watch->length / 2, 2 * FIRST_PATIENCE, PATIENCE);
    on_cpu_catch(&watch->on_cpu, &running, clock_now() + patience);
    array_free(&running);
}

static void add_wanted_stacks(struct watch *watch, struct recorder *recorder,
                              struct interval *interval)
{
    tracker_list wanted = choose_wanted(watch, interval);
    catch_running(watch, recorder, &wanted);
    array_each (tracker, &wanted)
        interval_replace(interval,
                         record_with_snapshots(recorder, *tracker, on_cpu_excuse(&watch->on_cpu)));
    array_free(&wanted);
}

static void note_departed_cpu(const struct census *census, struct interval *interval)
{
    double shown = 0;
    array_each (tracker, &census->warm)
        shown += (*tracker)->ended || !(*tracker)->record ? 0 : (*tracker)->record->cpu;
    if (census->departed > census->departed_at_start &&
        interval->cpu - shown > fmax(DEPARTED_CPU_WORTH_A_NOTE, shown / 4))
        interval_note(interval, "much of the CPU time went to threads that have ended and so have "
                                "no row; a shorter interval shows more of them");
}

static struct interval *describe_process(struct watch *watch, int64_t now)
{
    const struct request *request = watch->request;
    struct subject *subject = &watch->subject;
    double elapsed = (double)MAX(now - watch->start, 1);
    struct interval *interval = interval_create();
    interval->pid = subject->process.pid;
    interval->name = shared_retain(subject->name);
    interval->time_ms = watch->start_ms;
    interval->elapsed_ms = figure_rounded(elapsed / MILLISECOND);
    interval->serial = request->serial;
    interval->requested_ms = figure_rounded((double)request->interval / MILLISECOND);
    interval->type = request->type;
    interval->snapshots = request->snapshots;
    if (subject->census.clock >= 0)
        interval->cpu =
            figure_rounded(100 * (double)(subject->census.clock - watch->start_cpu) / elapsed);
    java_describe(subject, now, interval);
    surroundings_read(&watch->surroundings, &subject->process, &interval->system);
    return interval;
}

struct interval *watch_finish(struct watch *watch, bool crowded)
{
    struct subject *subject = &watch->subject;
    on_cpu_finish(&watch->on_cpu);
    if (!subject_refresh(subject, watch->request->top > 0))
        return NULL;
    struct recorder recorder = {
        .subject = subject,
        .request = watch->request,
        .rules = watch->rules,
        .now = subject->census.verified_at,
        .now_ms = clock_date_ms(),
        .resolution = MAX(watch->length, subject->census.verified_at - watch->start),
        .deadline = patience_until(watch),
    };
    struct interval *interval = describe_process(watch, recorder.now);
    if (watch->request->snapshots > 0 && watch->request->top == 0)
        on_cpu_glimpse_newcomers(&watch->on_cpu);
    patrol(watch, crowded || interval->system.throttled > 0);
    record_threads(&recorder, interval);
    if (recorder.any_lock_wait)
        locks_find_deadlocks(subject, interval);
    if (wants_stacks(watch->request))
        add_wanted_stacks(watch, &recorder, interval);
    note_departed_cpu(&subject->census, interval);
    subject_add_notes(subject, interval);
    on_cpu_add_notes(&watch->on_cpu, interval);

    file_locks_deinit(&recorder.file_locks);
    drop_samples(watch);
    watch->has_reported = true;
    watch->start = recorder.now;
    watch->start_ms = recorder.now_ms;
    watch->start_cpu = subject->census.clock;
    return interval;
}
