/* Reports: rounds written in one of the formats. The output depends only on rounds and settings. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "model/interval.h"

struct report_settings {
    enum hot_type type; /* to rank by. An interval's snapshots may be of another type */
    size_t top;         /* threads for each process, or SIZE_MAX for all */
    bool show_idle;
    /* If not NULL, these records of the round instead, whatever `top` and `show_idle` say. */
    const thread_list *chosen;
};

/* The threads of an interval that belong in a report, by thread_compare(). array_free() it. */
thread_list report_threads(const struct interval *interval, const struct report_settings *settings);

/* How many threads the idle filter keeps out of it. */
size_t report_idle_hidden(const struct interval *interval, const struct report_settings *settings);

/* False if an interval only repeats an earlier one: its process has exited or its host is stale. */
bool report_is_fresh(const struct round *round, const struct interval *interval);

typedef ARRAY(char *) note_list;

/* An interval's notes, and what it lacks for these settings: printable lines. */
note_list report_notes(const struct interval *interval, const struct report_settings *settings);
void note_list_free(note_list *notes);

enum report_format {
    FORMAT_TEXT,
    FORMAT_ES,
    FORMAT_JSON,
    FORMAT_FOLDED,
    FORMAT_COUNT,
};

/* "text", "es", "json", "folded". */
const char *report_format_name(enum report_format format);

/* Whether it has a place for notes and absences. If not, they belong on stderr. */
bool report_format_holds_notes(enum report_format format);

/* Writes successive rounds to one stream, which stays the caller's. */
struct report;

/* `destination` names the stream in errors, and must outlive the report. */
struct report *report_create(enum report_format format, FILE *stream, const char *destination);

/* Writes a round, or for `folded` merges it, and flushes. A closed pipe is ERROR_GONE. */
bool report_write(struct report *report, const struct round *round,
                  const struct report_settings *settings, struct error *error);

/* Writes what was held back, and frees the report. */
bool report_finish(struct report *report, struct error *error);

/*
 * Saves a round in the current directory as htt-PID-TIME.txt and, `with_json`, .json too; with a
 * number after TIME if the name is taken. Files are private to their owner and never replace or
 * follow anything. All are whole, or none is there. Returns their names as text for the user, for
 * the caller to free, or NULL.
 */
char *report_save(const struct round *round, const struct report_settings *settings, bool with_json,
                  struct error *error);
