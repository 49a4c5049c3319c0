#include "ui/data/diagnosis.h"

static void destroy(void *value)
{
    struct diagnosis *diagnosis = value;
    finding_list_free(&diagnosis->findings);
    concerns_deinit(&diagnosis->concerns);
    free(diagnosis);
}

void diagnoses_clear(struct diagnoses *diagnoses)
{
    map_clear(&diagnoses->by_interval, destroy);
    shared_replace(&diagnoses->round, NULL);
}

const struct diagnosis *diagnosis_of(struct diagnoses *diagnoses, const struct round *round,
                                     const struct interval *interval)
{
    if (round != diagnoses->round) {
        diagnoses_clear(diagnoses);
        diagnoses->round = shared_retain(round);
    }
    struct diagnosis *diagnosis = map_get(&diagnoses->by_interval, (uintptr_t)interval);
    if (!diagnosis) {
        diagnosis = NEW(struct diagnosis);
        diagnosis->findings = findings_of(interval);
        concerns_init(&diagnosis->concerns, interval, &diagnosis->findings);
        map_put(&diagnoses->by_interval, (uintptr_t)interval, diagnosis);
    }
    return diagnosis;
}
