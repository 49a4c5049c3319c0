/* What one pass over a recording learns of it, in memory that does not depend on its length. */
#pragma once

#include "source/source.h"

#define SURVEY_BUCKETS 4096

struct summit {
    double height;
    uint64_t position;
};

/* A zeroed one is empty. */
struct survey {
    uint64_t rounds;
    int64_t first_ms, last_ms;
    unsigned scale; /* a bucket is 2^scale rounds */
    struct summit summits[TYPE_COUNT][SURVEY_BUCKETS];
};

void survey_add(struct survey *survey, const struct round *round);

struct outline survey_outline(const struct survey *survey);

/*
 * Moves `position` to the nearest peak after or before it, if there is one. A peak is the highest
 * round in a stretch that stands well above the recording's mean.
 */
bool survey_find_peak(const struct survey *survey, enum hot_type type, bool later,
                      uint64_t *position);
