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

/* How many standard errors an estimate must have grown by. */
#define ERRORS_MIN 6

static void follow_growth(struct growth *growth, size_t count, int64_t now)
{
    bool fell_back = count <= growth->from + (growth->highest - growth->from) / 2;
    if (growth->since && count > growth->highest) {
        growth->highest = count;
        growth->last_rise = now;
        growth->rises++;
    } else if (!growth->since || fell_back || now - growth->last_rise > PLATEAU) {
        *growth = (struct growth){now, now, count, count, 0};
    }
}

static bool keeps_growing(const struct growth *growth, size_t count, double error)
{
    return growth->rises >= RISES_MIN && growth->last_rise - growth->since >= GROWING_MIN &&
           (double)count >= (double)growth->from + GROWTH_MIN + ERRORS_MIN * error;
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
    struct goroutine_counts counts = goroutines_count(source, list, picks);
    double scale = (double)list.count / (double)picks;

    struct task_survey *survey = task_survey_create();
    survey->kind = TASK_GOROUTINE;
    survey->count = scaled(counts.live, scale);
    survey->estimated = picks < list.count;

    double variance = (double)(counts.live * (picks - counts.live)) / (double)picks;
    follow_growth(growth, survey->count, now);
    if (keeps_growing(growth, survey->count, (scale - 1) * sqrt(variance))) {
        survey->grown_from = growth->from;
        survey->growing_ms = round((double)(now - growth->since) / (double)MILLISECOND);
    }
    if (survey->growing_ms > 0 ||
        (counts.on_semaphore >= HITS_MIN && scaled(counts.on_semaphore, scale) >= TASK_CROWD))
        survey->sample = take_sample(source, list);
    return survey;
}
