/*
 * Which threads a request makes worth sampling, and how often. A thread's period follows its recent
 * use of the CPU, so that a hot and a lukewarm one both give about as many samples as are wanted.
 */
#pragma once

#include "model/request.h"
#include "source/live/tracker.h"

/* Below this share of a CPU, a list shows where a thread rests and not where it runs. */
#define GLIMPSE_SHARE 0.01

struct candidate {
    struct tracker *tracker;
    double share; /* of one CPU; NAN if it is not known yet */
    double priority;
    int64_t period; /* of its CPU time between samples; 0 if it is not worth any */
};

typedef ARRAY(struct candidate) candidate_list;

bool type_is_on_cpu(enum hot_type type);

/* Whether a thread's stacks may turn out to be wanted at the interval's end. */
bool may_be_wanted(const struct request *request, const struct tracker *tracker);
bool wants_time_on_cpu(const struct request *request, const struct tracker *tracker);

/* Whether the last look found it off the CPU, spending the kind of time that is asked for. */
bool rests_in_type(const struct request *request, const struct tracker *tracker);

/* Those threads that are worth samples or hold a ring, most urgent first. array_free() it. */
candidate_list demand_rank(const struct request *request, const tracker_list *trackers,
                           int64_t interval, uint64_t *random);
