#include "model/analysis/findings.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "model/analysis/doing.h"
#include "model/analysis/format.h"
#include "model/analysis/locks.h"
#include "model/analysis/pools.h"

/* The thresholds, in percent unless named otherwise. doc/reports.md lists them for users. */
#define CONTENDED_BLOCK 50.0 /* summed over a lock's waiters */
#define CONTENDED_SAMPLES 4  /* a block figure that rests on fewer is no evidence */
#define PAUSED_SHARE 20.0
#define STARVED_THREAD 25.0
#define STARVED_PROCESS 100.0
#define THROTTLED_PERIODS 10.0
#define SATURATED_SHARE 80.0 /* the mean over a pool's threads */

#define FINDINGS_PER_KIND 3
#define CYCLE_STEPS_TOLD 6

const char *const finding_kind_names[FINDING_KIND_COUNT] = {
    [FINDING_DEADLOCK] = "deadlock",
    [FINDING_CONTENDED_LOCK] = "contended lock",
    [FINDING_PAUSES] = "pauses",
    [FINDING_STARVATION] = "starvation",
    [FINDING_SATURATED_POOL] = "saturated pool",
    [FINDING_STUCK_THREAD] = "stuck thread",
};

/* Starts a finding with an empty sentence, unless there are enough of its kind. */
static bool begin(finding_list *findings, enum finding_kind kind, pid_t tid)
{
    size_t count = findings->count;
    if (count >= FINDINGS_PER_KIND && findings->items[count - FINDINGS_PER_KIND].kind == kind)
        return false;
    array_push(findings, (struct finding){kind, tid, text_copy("")});
    return true;
}

/* Goes on with the sentence of the last finding. */
PRINTF_LIKE(2) static void say(finding_list *findings, const char *format, ...)
{
    char words[3 * LABEL_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);

    struct finding *finding = array_last(findings);
    AUTO_FREE char *printable = text_printable(words);
    AUTO_FREE char *start = finding->sentence;
    finding->sentence = text_format("%s%s", start, printable);
}

static void say_thread(finding_list *findings, const struct interval *interval, pid_t tid)
{
    const struct thread *thread = interval_find(interval, tid);
    AUTO_FREE char *name = thread ? format_thread(thread) : text_format("thread %d", tid);
    say(findings, "%s", name);
}

static void say_where(finding_list *findings, const char *lead_in, const struct thread *thread)
{
    const struct frame *frame = thread_telling_frame(thread);
    AUTO_FREE char *function = frame ? format_frame_briefly(frame) : NULL;
    if (function)
        say(findings, "%s%s", lead_in, function);
}

static void find_deadlocks(finding_list *findings, const struct interval *interval)
{
    array_each (cycle, &interval->deadlocks) {
        if (cycle->count == 0 || !begin(findings, FINDING_DEADLOCK, cycle->items[0]))
            continue;
        say(findings, "Deadlock: ");
        say_thread(findings, interval, cycle->items[0]);
        for (size_t i = 0; i < MIN(cycle->count, CYCLE_STEPS_TOLD); i++) {
            const struct thread *thread = interval_find(interval, cycle->items[i]);
            AUTO_FREE char *lock = thread ? format_lock(&thread->lock) : text_copy("a lock");
            say(findings, "%s waits for %s, held by ", i > 0 ? ", which" : "", lock);
            say_thread(findings, interval, cycle->items[(i + 1) % cycle->count]);
        }
        if (cycle->count > CYCLE_STEPS_TOLD)
            say(findings, ", and so on through %zu threads", cycle->count);
        say(findings, ".");
    }
}

/* The block time that is known to be this lock's doing, rather than a pause's or chance's. */
static double proven_block(const struct lock *lock)
{
    double sum = 0;
    array_each (each, &lock->waiters) {
        const struct thread *waiter = *each;
        bool measured = waiter->split_samples == 0 || waiter->split_samples >= CONTENDED_SAMPLES;
        bool by_lock = !reason_is_block(waiter->off_reason) || reason_is_lock(waiter->off_reason);
        if (measured && by_lock && !isnan(waiter->block))
            sum += waiter->block;
    }
    return sum;
}

static void find_contended_locks(finding_list *findings, const struct interval *interval)
{
    lock_list locks = locks_of(interval);
    array_each (lock, &locks) {
        const struct thread *first = lock->waiters.items[0];
        if (lock->deadlocked || proven_block(lock) < CONTENDED_BLOCK ||
            !begin(findings, FINDING_CONTENDED_LOCK, (lock->holder ? lock->holder : first)->tid))
            continue;
        AUTO_FREE char *name = format_lock(lock->wait);
        AUTO_FREE char *holder = format_holder(interval, lock->wait);
        size_t count = lock->waiters.count;
        say(findings, "Contended lock: %zu thread%s spent %s%s of the time waiting for %s", count,
            count == 1 ? "" : "s", count == 1 ? "" : "on average ",
            format_percent(lock->block / (double)count).text, name);
        say(findings, ", %sheld by %s", lock->waiting ? "" : "last ", holder);
        if (lock->holder)
            say_where(findings, ", which is in ", lock->holder);
        say(findings, ".");
    }
    lock_list_free(&locks);
}

static void find_pauses(finding_list *findings, const struct interval *interval)
{
    const struct jvm_figures *jvm = &interval->jvm;
    if (!(jvm->pause >= PAUSED_SHARE) || !begin(findings, FINDING_PAUSES, jvm->pause_held_up_by))
        return;
    say(findings, "The JVM was paused for %s of the time", format_percent(jvm->pause).text);
    if (jvm->pausing_ms > 0)
        say(findings, "; a pause has been going on for %s", format_duration(jvm->pausing_ms).text);
    else if (!isnan(jvm->last_pause_ms))
        say(findings, "; the last pause took %s", format_duration(jvm->last_pause_ms).text);
    if (!(jvm->pausing_ms > 0) && jvm->last_pause_cause)
        say(findings, ", for %s", jvm->last_pause_cause);
    if (jvm->pause_held_up_by) {
        say(findings, ", and ");
        say_thread(findings, interval, jvm->pause_held_up_by);
        say(findings, " keeps it from reaching its safepoint");
    }
    say(findings, ".");
}

static void say_why_starved(finding_list *findings, const struct system_figures *system)
{
    if (system->throttled >= THROTTLED_PERIODS) {
        say(findings, " Its cgroup was throttled in %.0f%% of its periods", system->throttled);
        if (!isnan(system->quota))
            say(findings, ", at a limit of %g CPUs", system->quota / 100);
        say(findings, ".");
    } else if (!isnan(system->cpus) && !isnan(system->cpu)) {
        say(findings, " The process may use %.0f CPU%s, and the machine was %.0f%% busy.",
            system->cpus, system->cpus == 1 ? "" : "s", system->cpu);
    }
}

static void find_starvation(finding_list *findings, const struct interval *interval)
{
    const struct thread *worst = NULL;
    double sum = 0;
    array_each (thread, &interval->threads) {
        if (!((*thread)->queue > 0))
            continue;
        sum += (*thread)->queue;
        if (!worst || (*thread)->queue > worst->queue)
            worst = *thread;
    }
    if (!worst || (worst->queue < STARVED_THREAD && sum < STARVED_PROCESS) ||
        !begin(findings, FINDING_STARVATION, worst->tid))
        return;
    say(findings, "CPU starvation: ");
    say_thread(findings, interval, worst->tid);
    say(findings, " was ready to run but had no CPU for %s of the time",
        format_percent(worst->queue).text);
    if (sum - worst->queue >= 1)
        say(findings, " (%s for all threads together)", format_percent(sum).text);
    say(findings, ".");
    say_why_starved(findings, &interval->system);
}

static bool is_saturated(const struct pool *pool)
{
    double sum = 0;
    array_each (thread, &pool->threads)
        sum += thread_busy_share(*thread);
    size_t size = pool->threads.count;
    return size > 1 && pool->busy == size && sum / (double)size >= SATURATED_SHARE;
}

static void find_saturated_pools(finding_list *findings, const struct interval *interval)
{
    pool_list pools = pools_of(interval, TYPE_CPU);
    array_each (pool, &pools) {
        if (!is_saturated(pool) ||
            !begin(findings, FINDING_SATURATED_POOL, pool->threads.items[0]->tid))
            continue;
        say(findings, "Saturated pool: all %zu threads of '%s' are busy", pool->busy, pool->name);
        say(findings, " (cpu %s, queue %s, block %s).", format_percent(pool->cpu).text,
            format_percent(pool->queue).text, format_percent(pool->block).text);
    }
    pool_list_free(&pools);
}

static void find_stuck_threads(finding_list *findings, const struct interval *interval)
{
    array_each (each, &interval->threads) {
        const struct thread *thread = *each;
        if (!thread->stuck || !begin(findings, FINDING_STUCK_THREAD, thread->tid))
            continue;
        say(findings, "Stuck thread: ");
        say_thread(findings, interval, thread->tid);
        say(findings, " used to wake every %s and has not run for %s",
            format_duration(thread->rhythm_ms).text, format_last_ran(interval, thread).text);
        say_where(findings, "; it is in ", thread);
        say(findings, ".");
    }
}

finding_list findings_of(const struct interval *interval)
{
    finding_list findings = {0};
    find_deadlocks(&findings, interval);
    find_contended_locks(&findings, interval);
    find_pauses(&findings, interval);
    find_starvation(&findings, interval);
    find_saturated_pools(&findings, interval);
    find_stuck_threads(&findings, interval);
    return findings;
}

void finding_list_free(finding_list *findings)
{
    array_each (finding, findings)
        free(finding->sentence);
    array_free(findings);
}
