/* A sheet: a small table of text, which can be laid out in columns or as HTML. */
#pragma once

#include <stdio.h>

#include "base/array.h"
#include "base/error.h"

struct sheet_column {
    const char *title;
    bool right; /* aligned as numbers are */
};

/* Add the columns first, then the cells row by row. A zeroed one is empty. */
struct sheet {
    char *title;
    ARRAY(struct sheet_column) columns;
    ARRAY(char *) cells; /* printable */
};

void sheet_column(struct sheet *sheet, const char *title, bool right);
PRINTF_LIKE(2) void sheet_cell(struct sheet *sheet, const char *format, ...);

size_t sheet_rows(const struct sheet *sheet);

/* The headings and the rows, each after `margin`, with `gap` between the columns. */
void sheet_write(const struct sheet *sheet, FILE *out, const char *margin, const char *gap);

void sheet_deinit(struct sheet *sheet);
