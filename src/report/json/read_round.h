/* The two forms in which a line holds intervals. Both add to `round`, even if they fail. */
#pragma once

#include <jansson.h>

#include "report/json/read.h"

/* `stacks`, unless it is NULL, is the line's table, read already and cut off from `root`. */
bool read_packed_round(json_t *root, const stack_list *stacks, const struct overrides *overrides,
                       struct round *round, struct error *error);

bool read_reported_interval(json_t *root, const struct overrides *overrides, struct round *round,
                            struct error *error);
