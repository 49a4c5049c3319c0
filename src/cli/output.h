/* Where a batch run's reports go: standard output, or the file of -o. */
#pragma once

#include <stdio.h>

#include "base/error.h"

struct output {
    FILE *stream;
    const char *name;
    bool holds_old_text;
    bool new_and_unused;
};

/*
 * Opens `path` as the shell's > would, but leaves what it holds until output_begin(), so that a run
 * that fails loses nothing. NULL and "-" are standard output. `input`, if not NULL, is a file that
 * it must not be.
 */
bool output_open(struct output *output, const char *path, const char *input, struct error *error);

/* Fails if writing to `path` would destroy `input`. Either may be NULL. */
bool output_spares(const char *path, const char *input, struct error *error);

/* Call it before each write. */
bool output_begin(struct output *output, struct error *error);

/* Removes a file that it made and never began. Accepts one that is zeroed, or failed to open. */
bool output_close(struct output *output, struct error *error);
