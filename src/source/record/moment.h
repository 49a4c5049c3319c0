/* A time as people type it, which may mean nothing until it is held against a recording. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/error.h"

/* Dates, in milliseconds since 1970. */
struct date_range {
    int64_t from_ms, to_ms;
};

struct moment {
    enum {
        MOMENT_AFTER_START,
        MOMENT_BEFORE_END,
        MOMENT_CLOCK, /* a time of day, on whichever day fits */
        MOMENT_DATE,
    } kind;
    int64_t ms;           /* the offset, or the time of day */
    struct tm day;        /* of a date */
    int64_t precision_ms; /* "14:05" stands for a whole minute */
    bool has_zone;        /* else it is local time */
    int64_t zone_ms;      /* east of UTC */
};

/* "+90s", "-1m30s", "14:05", "14:05:30.5Z", "2026-01-31 14:05 +01:00". Errors are ERROR_USAGE. */
bool moment_parse(const char *text, struct moment *moment, struct error *error);

/*
 * Counts the dates within `range` that a moment can mean, up to two, and gives the first. One that
 * starts before the range counts if its last digit lasts into it.
 */
unsigned moment_place(const struct moment *moment, struct date_range range, int64_t *date_ms);
