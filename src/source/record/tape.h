/*
 * A place in a file of lines, plain or gzipped. A copy of a tape reads on from the same place by
 * itself, which is how a replay can return to a place in the middle of compressed data.
 */
#pragma once

#include "base/error.h"
#include "source/record/lines.h"

enum tape_result {
    TAPE_LINE,
    TAPE_LAST_LINE, /* it has no line end, so it may be cut short */
    TAPE_END,
    TAPE_FAULT,
};

struct tape;

/* `fd` stays the caller's. A pipe will do, unless the tape is to be copied. */
struct tape *tape_create(int fd);
struct tape *tape_copy(struct tape *original);

/* Accepts NULL. */
void tape_destroy(struct tape *tape);

/* The next line that is not blank. It lasts until the next call. */
enum tape_result tape_next(struct tape *tape, struct line *line, struct error *error);

/* Makes the line that was just read the next one again. */
void tape_put_back(struct tape *tape, const struct line *line);

/* Of the line that was read last, or that could not be. */
uint64_t tape_line_number(const struct tape *tape);
