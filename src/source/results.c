#include "source/results.h"

static const void *result_in(const struct round *round, const struct interval *like,
                             enum job_kind kind)
{
    array_each (interval, &round->intervals)
        if ((*interval)->pid == like->pid && (*interval)->host == like->host)
            return (*interval)->jobs[kind].result;
    return NULL;
}

void round_carry_results(const struct round *round, const struct round *earlier)
{
    if (!earlier)
        return;
    array_each (each, &round->intervals) {
        struct interval *interval = (struct interval *)(uintptr_t)*each;
        for (enum job_kind kind = 0; kind < JOB_KIND_COUNT; kind++) {
            struct job *job = &interval->jobs[kind];
            if (!job->result && (job->state == JOB_RUNNING || job->state == JOB_DONE))
                job->result = shared_retain(result_in(earlier, interval, kind));
        }
    }
}
