#include "source/live/rhythm.h"

#include <stdlib.h>

#include "base/clock.h"

#define STEADY_GAPS 3
#define STEADY_SPAN (5 * SECOND / 2) /* so that a flurry of start-up work is no rhythm */
#define MISSED_BEATS 3

static int64_t mean_gap(const struct rhythm *rhythm)
{
    return (rhythm->last_beat - rhythm->first_beat) / rhythm->gaps;
}

static bool keeps_time(const struct rhythm *rhythm, int64_t gap, int64_t resolution,
                       int64_t wakeups)
{
    if (!rhythm->gaps)
        return true;
    int64_t usual_wakeups = rhythm->wakeups / rhythm->gaps;
    /* Fewer are fine: the beat in which it hangs is cut short. */
    return llabs(gap - mean_gap(rhythm)) <= mean_gap(rhythm) / 4 + resolution &&
           wakeups <= 2 * usual_wakeups + 3;
}

void rhythm_beat(struct rhythm *rhythm, int64_t now, int64_t resolution, int64_t wakeups,
                 uint64_t place)
{
    if (!rhythm->last_beat || !keeps_time(rhythm, now - rhythm->last_beat, resolution, wakeups)) {
        *rhythm = (struct rhythm){now, now, .place = place, .usual_place = place};
        return;
    }
    if (rhythm->place && rhythm->place != rhythm->usual_place)
        rhythm->usual_place = rhythm->gaps > 1 ? 0 : rhythm->place;
    rhythm->place = place;
    rhythm->last_beat = now;
    rhythm->gaps++;
    rhythm->wakeups += wakeups;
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
    return rhythm->last_beat + (silence > SECOND ? silence : SECOND);
}

bool rhythm_left_usual_place(const struct rhythm *rhythm)
{
    return rhythm->usual_place && rhythm->place != rhythm->usual_place;
}
