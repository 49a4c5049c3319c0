/*
 * A place in a file of lines, plain or gzipped. A copy of a line reader reads on from the same
 * place by itself, which is how a replay can return to a place in the middle of compressed data.
 */
#pragma once

#include "base/error.h"
#include "source/lines.h"

enum line_result {
    LINE_WHOLE,
    LINE_UNENDED, /* it has no line end, so it may be cut short */
    LINE_END,
    LINE_FAULT,
};

struct line_reader;

/* `fd` stays the caller's. A pipe will do, unless the line reader is to be copied. */
struct line_reader *line_reader_create(int fd);
struct line_reader *line_reader_copy(struct line_reader *original);

/* Accepts NULL. */
void line_reader_destroy(struct line_reader *input);

/* The next line that is not blank. It lasts until the next call. */
enum line_result line_reader_next(struct line_reader *input, struct line *line,
                                  struct error *error);

/* Makes the line that was just read the next one again. */
void line_reader_put_back(struct line_reader *input, const struct line *line);

/* Of the line that was read last, or that could not be. */
uint64_t line_reader_line_number(const struct line_reader *input);
