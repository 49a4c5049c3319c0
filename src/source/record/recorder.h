/* --record: passes another source's rounds on, and keeps each one in an archive. */
#pragma once

#include "source/record/archive.h"
#include "source/source.h"

/*
 * Takes over `inner` and `archive`. It ends after `count` rounds, unless that is 0. A failed write
 * ends it too if it is `strict`; otherwise that is trouble, and it tries again with the next round.
 */
struct source *recorder_start(struct source *inner, struct archive *archive, uint64_t count,
                              bool strict);
