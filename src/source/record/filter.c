#include "source/record/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

static bool has_targets(const struct filter *filter)
{
    return filter->targets && *filter->targets;
}

bool filter_keeps_all(const struct filter *filter)
{
    return !filter->condition && !has_targets(filter);
}

static bool is_target(const char *targets, const struct interval *interval)
{
    AUTO_FREE char *list = text_copy(targets);
    for (char *rest = list; rest;) {
        const char *target = text_trim(strsep(&rest, ","));
        int64_t pid;
        if (text_to_integer(target, 1, INT32_MAX, &pid)
                ? pid == interval->pid
                : fnmatch(target, interval->name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* The last intervals of a stale host are old news, so they meet no condition. */
static bool is_wanted(const struct filter *filter, const struct round *round,
                      const struct interval *interval)
{
    if (has_targets(filter) && !is_target(filter->targets, interval))
        return false;
    if (!filter->condition)
        return true;
    array_each (absence, &round->absences)
        if (absence->stale && absence->host == interval->host)
            return false;
    return condition_is_met(filter->condition, interval, filter->show_idle);
}

const struct round *filter_round(const struct filter *filter, const struct round *round)
{
    if (filter_keeps_all(filter))
        return shared_retain(round);
    AUTO_RELEASE struct round *kept = round_create();
    array_each (interval, &round->intervals)
        if (is_wanted(filter, round, *interval))
            array_push(&kept->intervals, shared_retain(*interval));
    array_each (absence, &round->absences)
        array_push(&kept->absences, (struct absence){shared_retain(absence->host),
                                                     shared_retain(absence->why), absence->stale});
    return kept->intervals.count > 0 ? shared_retain(kept) : NULL;
}
