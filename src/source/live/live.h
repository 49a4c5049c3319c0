/* The live source: it samples processes on this machine. */
#pragma once

#include "model/idle.h"
#include "source/source.h"

/* `rules` must outlive the source. */
struct source *live_source_start(const struct idle_rules *rules);
