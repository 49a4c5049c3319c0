/* How each collector lays out its heap. For regions.c. */
#pragma once

#include "runtime/hotspot/census/regions.h"

bool spaces_are_known(const struct heap *heap);

/* Adds the regions that hold objects, in any order, and sets the view. */
void spaces_read(struct region_map *map);
