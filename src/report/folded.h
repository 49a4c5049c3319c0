/*
 * The `folded` format, for flame graph tools: "THREAD;OUTERMOST;...;INNERMOST WEIGHT". The weight
 * is microseconds of the report's type, or bytes for mem, summed over all rounds.
 */
#pragma once

#include "base/map.h"
#include "report/report.h"

/* Past this, the lines so far are written out. The tools add up lines that come twice. */
#define FOLDED_BYTES_MAX ((size_t)8 << 20)

/* A zeroed one is empty. */
struct folded {
    struct map lines;
    size_t bytes;
    enum hot_type type;
    bool names_hosts, names_processes; /* before the thread, once there have been several */
};

void folded_add_round(struct folded *folded, FILE *out, const struct round *round,
                      const struct report_settings *settings);

/* Writes the lines, sorted, and forgets them. */
void folded_flush(struct folded *folded, FILE *out);
