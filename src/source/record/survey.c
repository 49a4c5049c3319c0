#include "source/record/survey.h"

/* The process's own CPU counts threads that ended; the other types are sums over busy threads. */
static double interval_height(const struct interval *interval, enum hot_type type)
{
    if (type == TYPE_CPU)
        return interval->cpu;
    double sum = 0;
    array_each (thread, &interval->threads)
        if (!(*thread)->idle)
            sum += fmax(thread_figure(*thread, type), 0);
    return sum;
}

static double round_height(const struct round *round, enum hot_type type)
{
    double height = 0;
    array_each (interval, &round->intervals)
        if (!(*interval)->exited)
            height = fmax(height, interval_height(*interval, type));
    return height;
}

static struct summit higher(struct summit earlier, struct summit later)
{
    return later.height > earlier.height ? later : earlier;
}

static size_t bucket_count(const struct survey *survey)
{
    return survey->rounds > 0 ? (size_t)((survey->rounds - 1) >> survey->scale) + 1 : 0;
}

static void halve_resolution(struct survey *survey)
{
    for (enum hot_type type = 0; type < TYPE_COUNT; type++) {
        struct summit *summits = survey->summits[type];
        for (size_t i = 0; i < SURVEY_BUCKETS / 2; i++)
            summits[i] = higher(summits[2 * i], summits[2 * i + 1]);
    }
    survey->scale++;
}

void survey_add(struct survey *survey, const struct round *round)
{
    uint64_t position = survey->rounds;
    if (position >> survey->scale == SURVEY_BUCKETS)
        halve_resolution(survey);
    size_t bucket = (size_t)(position >> survey->scale);
    bool fresh = bucket == bucket_count(survey);
    for (enum hot_type type = 0; type < TYPE_COUNT; type++) {
        struct summit summit = {round_height(round, type), position};
        struct summit *known = &survey->summits[type][bucket];
        *known = fresh ? summit : higher(*known, summit);
    }
    survey->rounds++;

    if (round->intervals.count > 0) {
        survey->last_ms = round->intervals.items[0]->time_ms;
        survey->first_ms = survey->first_ms ? survey->first_ms : survey->last_ms;
    }
}

struct outline survey_outline(const struct survey *survey)
{
    size_t count = bucket_count(survey);
    struct outline outline = {survey->rounds, survey->first_ms, survey->last_ms,
                              .buckets = MIN(count, OUTLINE_BUCKETS)};
    for (size_t i = 0; i < count; i++) {
        double *peak = &outline.peaks[i * outline.buckets / count];
        *peak = fmax(*peak, survey->summits[TYPE_CPU][i].height);
    }
    return outline;
}

/* A deviation above the mean, or less if that would leave out even the highest. */
static double snow_line(const struct summit *summits, size_t count)
{
    double sum = 0;
    double squares = 0;
    double highest = 0;
    for (size_t i = 0; i < count; i++) {
        sum += summits[i].height;
        squares += summits[i].height * summits[i].height;
        highest = fmax(highest, summits[i].height);
    }
    double mean = sum / (double)count;
    double deviation = sqrt(fmax(squares / (double)count - mean * mean, 0));
    double margin = fmin(deviation, (highest - mean) / 2);
    /* The ripples of a steady load are no peaks. */
    return mean + fmax(margin, mean / 50);
}

bool survey_find_peak(const struct survey *survey, enum hot_type type, bool later,
                      uint64_t *position)
{
    const struct summit *summits = survey->summits[type];
    size_t count = bucket_count(survey);
    double line = snow_line(summits, count);
    uint64_t from = *position;
    for (size_t i = 0; i < count; i++) {
        if (summits[i].height <= line)
            continue;
        struct summit peak = summits[i];
        while (i + 1 < count && summits[i + 1].height > line)
            peak = higher(peak, summits[++i]);
        if (later ? peak.position > from && *position == from : peak.position < from)
            *position = peak.position;
    }
    return *position != from;
}
