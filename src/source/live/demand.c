#include "source/live/demand.h"

#include "base/hash.h"

#define SHORTEST_PERIOD (100 * MICROSECOND)
#define FIRST_PERIOD (2 * MILLISECOND) /* for a thread whose habits are not known yet */
#define GLIMPSE_SAMPLES 4

/* Work hops between threads, so one that was hot lately keeps its ring, which is free at rest. */
#define PEAK_FADES_IN (10 * SECOND)

bool type_is_on_cpu(enum hot_type type)
{
    return type == TYPE_CPU || type == TYPE_MEM;
}

bool may_be_wanted(const struct request *request, const struct tracker *tracker)
{
    return request->snapshots > 0 && (request->top > 0 || tracker->focused);
}

bool wants_time_on_cpu(const struct request *request, const struct tracker *tracker)
{
    return may_be_wanted(request, tracker) && type_is_on_cpu(request->type);
}

bool rests_in_type(const struct request *request, const struct tracker *tracker)
{
    enum reason reason = tracker->seen.reason;
    return reason > REASON_RUNNING &&
           request->type == (reason_is_block(reason) ? TYPE_BLOCK : TYPE_WAIT);
}

static double random_between(uint64_t *random, double low, double high)
{
    return low + (high - low) * (double)(random_next(random) % 1000) / 1000;
}

/* Its share of a CPU, over about the last interval. */
static double weigh(struct tracker *tracker, int64_t interval)
{
    if (!tracker->weighed_at) {
        tracker->weighed_at = tracker->ledger.opened_at;
        tracker->weighed_cpu = tracker->ledger.opening.cpu;
    }
    double span = (double)MAX(tracker->read_at - tracker->weighed_at, 0);
    double cpu = (double)MAX(tracker->counters.cpu - tracker->weighed_cpu, 0);
    double kept = exp(-span / (double)interval);
    tracker->recent_cpu = tracker->recent_cpu * kept + cpu;
    tracker->recent_span = tracker->recent_span * kept + span;
    tracker->weighed_at = tracker->read_at;
    tracker->weighed_cpu = tracker->counters.cpu;
    bool too_soon = tracker->recent_span < (double)(5 * MILLISECOND) || tracker->recent_cpu <= 0;
    if (too_soon && tracker_is_runnable(tracker))
        return NAN;
    double share = tracker->recent_cpu / (tracker->recent_span + 1);
    tracker->peak_share = fmax(share, tracker->peak_share * exp(-span / PEAK_FADES_IN));
    return fmax(share, tracker->peak_share / 4);
}

static bool is_candidate(const struct request *request, const struct tracker *tracker, double share,
                         int64_t interval)
{
    if (tracker->ended || request->snapshots == 0)
        return false;
    bool could_be_sampled = share * (double)interval >= SHORTEST_PERIOD / 2.0;
    return isnan(share) || tracker->peak_share >= GLIMPSE_SHARE ||
           (could_be_sampled && wants_time_on_cpu(request, tracker));
}

static int compare_priorities(const void *a, const void *b)
{
    return COMPARE(((const struct candidate *)b)->priority,
                   ((const struct candidate *)a)->priority);
}

static int64_t period_for(const struct request *request, const struct candidate *candidate,
                          int64_t interval, uint64_t *random)
{
    double samples = wants_time_on_cpu(request, candidate->tracker) ? 1.5 * request->snapshots + 1
                                                                    : GLIMPSE_SAMPLES;
    double period = (double)interval / samples;
    period = isnan(candidate->share) ? fmin(period, FIRST_PERIOD) : period * candidate->share;
    return (int64_t)fmax(period * random_between(random, 0.9, 1.1), SHORTEST_PERIOD);
}

/* Chance has a say, so that more busy threads than rings take turns. */
candidate_list demand_rank(const struct request *request, const tracker_list *trackers,
                           int64_t interval, uint64_t *random)
{
    candidate_list candidates = {0};
    array_each (each, trackers) {
        struct tracker *tracker = *each;
        struct candidate candidate = {tracker, .share = weigh(tracker, interval), .priority = -1};
        if (is_candidate(request, tracker, candidate.share, interval)) {
            candidate.period = period_for(request, &candidate, interval, random);
            candidate.priority = fmin(candidate.share, 1) * random_between(random, 0.7, 1) +
                                 tracker->listed + 2 * tracker->focused;
        }
        if (candidate.period || tracker->ring)
            array_push(&candidates, candidate);
    }
    array_sort(&candidates, compare_priorities);
    return candidates;
}
