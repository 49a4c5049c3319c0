/* From the user's settings to the chain of sources that they describe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "model/idle.h"
#include "source/source.h"

#define RECORD_LIMIT_DEFAULT (INT64_C(1) << 30)
#define HOST_TIMEOUT_DEFAULT (10 * SECOND)

/* Strings are as the user typed them, or NULL if not given. All must outlive the source. */
struct source_settings {
    const char *record;    /* --record FILE */
    int64_t record_limit;  /* --record-limit SIZE: bytes on disk, over all its files; 0 is none */
    const char *replay;    /* --replay FILE */
    const char *from, *to; /* --from TIME, --to TIME */
    const char *when;      /* --when CONDITION */

    const char *hosts;      /* --host HOST[,...] */
    const char *ssh;        /* --ssh COMMAND */
    const char *remote_htt; /* --remote-htt PATH */
    int64_t timeout;        /* --timeout TIME: how late a host may be, beyond the interval */

    bool batch;
    uint64_t count; /* the rounds that a batch run will take, and so record; 0 is no end */
    const struct idle_rules *rules;
};

/* Finds what is wrong usage, and touches no file: call it before starting a COMMAND. */
bool sources_check(const struct source_settings *settings, struct error *error);

/*
 * Checks the settings and opens the source, or returns NULL.
 *
 * What a batch run can count on:
 *   - Each EVENT_ROUND is one report, with or without --when. A replay ends with ERROR_NONE, and
 *     its intervals carry the type and the snapshots that they were recorded with.
 *   - A host that failed or ran out of time is an absence in the round: name it, and exit with 1.
 *     If all have failed, that round has no intervals, and EVENT_END with ERROR_NONE follows.
 *   - A recording that cannot be written ends the source with that error.
 */
struct source *sources_open(const struct source_settings *settings, struct error *error);

/* --serve: answers requests on stdin with intervals on stdout, until either is closed. */
bool sources_serve(const struct idle_rules *rules, struct error *error);

/* The type that ranks first the threads that meet a --when condition, which may be NULL. */
enum hot_type sources_suggest_type(const char *when, enum hot_type otherwise);
