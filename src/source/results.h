/* A job's result is written once, with the first interval that has it: see model/job.h. */
#pragma once

#include "model/interval.h"

/*
 * Gives the jobs of a round that has just been read, and that nobody shares yet, the results that
 * they had in the round before. That may be NULL.
 */
void round_carry_results(const struct round *round, const struct round *earlier);
