#include "runtime/go/survey.h"

#include <math.h>

#include "base/clock.h"

/* So many are counted in each interval, and so many have their stacks read on a sign of trouble. */
#define COUNTED_MAX 512
#define SAMPLED_MAX 4096
#define GROUPS_MAX 64

/* In a sample, fewer than this say too little about how many there are. */
#define HITS_MIN 4

/* A burst of requests also starts goroutines, but is over sooner than this... */
#define RISES_MIN 4
#define GROWING_MIN (3 * SECOND)
#define GROWTH_MIN 100
/* ...and then reaches no new height for this long. */
#define PLATEAU (5 * SECOND)

/* A count that has settled still jitters to new heights. A rise is this much at least... */
#define RISE_MIN 12
/* ...and one part in so many of the growth so far. */
#define RISE_SHARE 8

/* How many standard errors an estimate must have grown by. */
#define ERRORS_MIN 6

/* More traffic also raises the count, but with goroutines that end before they are this old. */
#define OLD_AFTER (1 * SECOND)

static void note_height(struct climb *climb, size_t count, int64_t now)
{
    climb->highest = count;
    climb->highest_at = now;
    size_t least_rise = MAX(RISE_MIN, (climb->risen_to - climb->from) / RISE_SHARE);
    if (count < climb->risen_to + least_rise)
        return;
    climb->risen_to = count;
    climb->risen_at = now;
    climb->rises++;
}

static void follow_climb(struct climb *climb, size_t count, int64_t now)
{
    bool fell_back = count <= climb->from + (climb->highest - climb->from) / 2;
    if (climb->since && count > climb->highest)
        note_height(climb, count, now);
    else if (!climb->since || fell_back || now - climb->highest_at > PLATEAU)
        *climb = (struct climb){now, now, now, count, count, count, 0};
}

static bool keeps_growing(const struct climb *climb, size_t count, size_t old, double error)
{
    return climb->rises >= RISES_MIN && climb->risen_at - climb->since >= GROWING_MIN &&
           (double)count >= (double)climb->from + GROWTH_MIN + ERRORS_MIN * error &&
           old >= climb->from + GROWTH_MIN / 2;
}

static void mark_age(struct growth *growth, uint64_t newest_id, int64_t now)
{
    if (now - growth->marked_at < OLD_AFTER)
        return;
    growth->last_old_id = growth->next_old_id;
    growth->next_old_id = newest_id;
    growth->marked_at = now;
}

static size_t scaled(size_t hits, double scale)
{
    return (size_t)llround((double)hits * scale);
}

static const struct tasks *take_sample(const struct goroutine_source *source, struct g_list list)
{
    uint64_t picks = MIN(list.count, SAMPLED_MAX);
    double scale = (double)list.count / (double)picks;
    struct tasks *sample = goroutines_list(source, list, picks, NULL);
    size_t kept = 0;
    array_each (group, &sample->groups) {
        group->estimated = picks < list.count;
        kept += !group->estimated || group->count >= HITS_MIN;
        group->count = scaled(group->count, scale);
    }
    tasks_truncate(sample, MIN(kept, GROUPS_MAX));
    return sample;
}

const struct task_survey *survey_take(const struct goroutine_source *source, struct growth *growth,
                                      int64_t now)
{
    struct g_list list = scheduler_goroutines(source->scheduler);
    uint64_t picks = MIN(list.count, COUNTED_MAX);
    if (!picks)
        return NULL;
    struct goroutine_counts counts = goroutines_count(source, list, picks, growth->last_old_id);
    mark_age(growth, counts.newest_id, now);
    double scale = (double)list.count / (double)picks;

    struct task_survey *survey = task_survey_create();
    survey->kind = TASK_GOROUTINE;
    survey->count = scaled(counts.live, scale);
    survey->estimated = picks < list.count;

    double variance = (double)(counts.live * (picks - counts.live)) / (double)picks;
    struct climb *climb = &growth->climb;
    follow_climb(climb, survey->count, now);
    if (keeps_growing(climb, survey->count, scaled(counts.old, scale),
                      (scale - 1) * sqrt(variance))) {
        survey->grown_from = climb->from;
        survey->growing_ms = round((double)(now - climb->since) / (double)MILLISECOND);
    }
    if (survey->growing_ms > 0 ||
        (counts.on_semaphore >= HITS_MIN && scaled(counts.on_semaphore, scale) >= TASK_CROWD))
        survey->sample = take_sample(source, list);
    return survey;
}
