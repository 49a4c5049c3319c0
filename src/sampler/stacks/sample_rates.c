#include "sampler/stacks/sample_rates.h"

#include "base/hash.h"
#include "sampler/thread_state.h"

/* Each sample costs the thread some 20 us, which would show at a higher rate. */
#define SHORTEST_PERIOD (100 * MICROSECOND)
#define FIRST_PERIOD (2 * MILLISECOND)      /* for a thread whose habits are not known yet */
#define GLIMPSE_SAMPLES 4                   /* in an interval: enough to vote on a row's DOING */
#define SPARE_SAMPLES 1.5                   /* for each snapshot, since the load varies */
#define SHORTEST_WEIGHING (5 * MILLISECOND) /* a running thread's counters lag by a tick */

/*
 * Work hops between threads, so one that was hot lately keeps its ring, which is free while it
 * sleeps.
 */
#define PEAK_FADES_IN (10 * SECOND)

#define CROWD 16 /* more busy threads than this take turns at the rings... */
#define TURNS 4  /* ...so many in an interval, besides rows on show that have no samples at all */

bool type_is_on_cpu(enum hot_type type)
{
    return type == TYPE_CPU || type == TYPE_MEM;
}

bool may_be_wanted(const struct request *request, const struct thread_state *thread)
{
    return request->snapshots > 0 && (request->top > 0 || thread->interest.focused);
}

bool wants_time_on_cpu(const struct request *request, const struct thread_state *thread)
{
    return may_be_wanted(request, thread) && (type_is_on_cpu(request->type) || request->every_type);
}

bool waits_in_type(const struct request *request, const struct thread_state *thread)
{
    enum reason reason = thread->probe.reason;
    return reason > REASON_RUNNING &&
           request->type == (reason_is_block(reason) ? TYPE_BLOCK : TYPE_WAIT);
}

static double random_between(uint64_t *random, double low, double high)
{
    return low + (high - low) * (double)(random_next(random) % 1000) / 1000;
}

/* Its share of a CPU, over about the last interval. */
static double weigh(struct thread_state *thread, int64_t interval)
{
    struct cpu_load *load = &thread->warm->load;
    if (!load->weighed_at) {
        load->weighed_at = thread->warm->ledger.opened_at;
        load->weighed_cpu = thread->warm->ledger.opening.cpu;
    }
    double span = (double)MAX(thread->activity.read_at - load->weighed_at, 0);
    double cpu = (double)MAX(thread->activity.counters.cpu - load->weighed_cpu, 0);
    double kept = exp(-span / (double)interval);
    load->recent_cpu = load->recent_cpu * kept + cpu;
    load->recent_span = load->recent_span * kept + span;
    load->weighed_at = thread->activity.read_at;
    load->weighed_cpu = thread->activity.counters.cpu;
    bool too_soon = load->recent_span < (double)SHORTEST_WEIGHING || load->recent_cpu <= 0;
    if (too_soon && probe_is_runnable(thread))
        return NAN;
    double share = load->recent_cpu / (load->recent_span + 1);
    load->peak_share = fmax(share, load->peak_share * exp(-span / PEAK_FADES_IN));
    return fmax(share, load->peak_share / 4);
}

static bool is_candidate(const struct request *request, const struct thread_state *thread,
                         double share, int64_t interval)
{
    if (thread->activity.ended || request->snapshots == 0 || request->dump)
        return false;
    bool could_be_sampled = share * (double)interval >= SHORTEST_PERIOD / 2.0;
    return isnan(share) || thread->warm->load.peak_share >= GLIMPSE_SHARE ||
           (could_be_sampled && wants_time_on_cpu(request, thread));
}

static int compare_priorities(const void *a, const void *b)
{
    return COMPARE(((const struct candidate *)b)->priority,
                   ((const struct candidate *)a)->priority);
}

static int64_t period_for(const struct request *request, const struct candidate *candidate,
                          int64_t interval, uint64_t *random)
{
    double samples = wants_time_on_cpu(request, candidate->thread)
                         ? SPARE_SAMPLES * request->snapshots + 1
                         : GLIMPSE_SAMPLES;
    double period = (double)interval / samples;
    period = isnan(candidate->share) ? fmin(period, FIRST_PERIOD) : period * candidate->share;
    return (int64_t)fmax(period * random_between(random, 0.9, 1.1), SHORTEST_PERIOD);
}

/* Chance has a say, so that more busy threads than rings take turns. */
candidate_list sample_rates_rank(const struct request *request, const thread_state_list *threads,
                                 int64_t interval, uint64_t *random)
{
    candidate_list candidates = {0};
    array_each (each, threads) {
        struct thread_state *thread = *each;
        struct candidate candidate = {thread, .share = weigh(thread, interval), .priority = -1};
        if (is_candidate(request, thread, candidate.share, interval)) {
            candidate.period = period_for(request, &candidate, interval, random);
            candidate.priority = fmin(candidate.share, 1) * random_between(random, 0.7, 1) +
                                 thread->interest.listed + 2 * thread->interest.focused;
        }
        if (candidate.period || thread->warm->on_cpu.ring)
            array_push(&candidates, candidate);
    }
    array_sort(&candidates, compare_priorities);
    return candidates;
}

/* `turns` counts down. A thread that stands out from the crowd is sampled all the time. */
static bool has_turn(const struct candidate *candidate, double mean_share, bool at_start,
                     size_t *turns)
{
    const struct thread_state *thread = candidate->thread;
    const struct glimpse *glimpse = &thread->warm->on_cpu.glimpse;
    bool known = glimpse->samples.observations;
    if (candidate->share > 2 * mean_share || (thread->interest.listed && !known))
        return true;
    if (!at_start)
        return thread->warm->on_cpu.ring;
    if (!*turns || (known && clock_now() - glimpse->taken_at < GLIMPSE_LASTS / 2))
        return false;
    --*turns;
    return true;
}

void sample_rates_take_turns(const struct request *request, candidate_list *candidates,
                             bool at_start)
{
    size_t busy = 0;
    double total = 0;
    array_each (candidate, candidates) {
        busy += candidate->period > 0;
        total += candidate->period > 0 ? fmax(candidate->share, 0) : 0;
    }
    if (request->top > 0 || busy <= CROWD)
        return;
    size_t turns = TURNS;
    array_each (candidate, candidates)
        if (candidate->period && !candidate->thread->interest.focused &&
            !has_turn(candidate, total / (double)busy, at_start, &turns))
            *candidate = (struct candidate){candidate->thread, candidate->share, .priority = -1};
    array_sort(candidates, compare_priorities);
}
