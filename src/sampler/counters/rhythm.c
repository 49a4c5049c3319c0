#include "sampler/counters/rhythm.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"

#define STEADY_GAPS 3
#define STEADY_SPAN (5 * SECOND / 2) /* so that a flurry of start-up work is no rhythm */
#define MISSED_BEATS 3

static int64_t mean_gap(const struct rhythm *rhythm)
{
    return (rhythm->last_beat - rhythm->first_beat) / rhythm->gaps;
}

static bool is_usual(const struct rhythm *rhythm, int64_t gap, int64_t resolution, int64_t wakeups)
{
    return !rhythm->gaps || (llabs(gap - mean_gap(rhythm)) <= mean_gap(rhythm) / 4 + resolution &&
                             wakeups <= 2 * (rhythm->wakeups / rhythm->gaps) + 3);
}

static void come_to_rest(struct rhythm *rhythm, int64_t now, uint64_t place)
{
    if (rhythm->place && rhythm->place != rhythm->usual_place)
        rhythm->usual_place = rhythm->gaps > 1 ? 0 : rhythm->place;
    rhythm->place = place;
    rhythm->last_beat = now;
}

void rhythm_beat(struct rhythm *rhythm, int64_t now, int64_t resolution, int64_t wakeups,
                 uint64_t place)
{
    if (!rhythm->last_beat || !is_usual(rhythm, now - rhythm->last_beat, resolution, wakeups)) {
        rhythm_odd_beat(rhythm, now, resolution, place);
        return;
    }
    come_to_rest(rhythm, now, place);
    rhythm->gaps++;
    rhythm->wakeups += wakeups;
    rhythm->odd_since = 0;
}

void rhythm_odd_beat(struct rhythm *rhythm, int64_t now, int64_t resolution, uint64_t place)
{
    if (!rhythm->odd_since)
        rhythm->odd_since = now;
    bool brief = now - rhythm->odd_since <= MAX(SECOND, resolution) + resolution / 2;
    if (!brief || !rhythm_period(rhythm) || now >= rhythm_overdue_at(rhythm, resolution)) {
        *rhythm = (struct rhythm){now, now, .place = place, .usual_place = place};
        return;
    }
    rhythm->first_beat += now - rhythm->last_beat; /* which leaves the means as they were */
    come_to_rest(rhythm, now, place);
}

int64_t rhythm_period(const struct rhythm *rhythm)
{
    int64_t span = rhythm->last_beat - rhythm->first_beat;
    bool steady = rhythm->gaps >= STEADY_GAPS && span >= STEADY_SPAN && rhythm->wakeups > 0;
    return steady ? span / rhythm->wakeups : 0;
}

int64_t rhythm_overdue_at(const struct rhythm *rhythm, int64_t resolution)
{
    if (!rhythm_period(rhythm))
        return NEVER;
    int64_t silence = MISSED_BEATS * mean_gap(rhythm) + resolution / 2;
    return rhythm->last_beat + MAX(silence, SECOND);
}

bool rhythm_left_usual_place(const struct rhythm *rhythm)
{
    return rhythm->usual_place && rhythm->place != rhythm->usual_place;
}
