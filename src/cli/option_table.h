/* The options as one table. Parsing, the config file, help and completions all follow from it. */
#pragma once

#include <stddef.h>

#include "cli/options.h"

/* How a value is read, and the type of the field that takes it. */
enum value_kind {
    VALUE_ON,     /* bool: no argument; sets it */
    VALUE_OFF,    /* bool: no argument; clears it */
    VALUE_TEXT,   /* char * */
    VALUE_PATH,   /* char * */
    VALUE_LIST,   /* char *: when repeated, joined with commas */
    VALUE_CHOICE, /* int64_t: an index for `choice` */
    VALUE_NUMBER, /* int64_t */
    VALUE_LIMIT,  /* int64_t: a number, or "all" */
    VALUE_TIME,   /* int64_t */
    VALUE_SIZE,   /* int64_t */
};

struct option_row {
    const char *name;
    char letter;          /* 0 if it has none */
    const char *argument; /* its name in help; NULL for a switch */
    enum value_kind kind;
    size_t field; /* the offset in struct options */
    const char *help;

    int64_t low, high;                   /* the range of a number, a time or a size */
    const char *(*choice)(size_t index); /* NULL past the last */
    bool configurable;                   /* the config file may set it */
    const char *heading;                 /* in help, if it starts a group */
};

extern const struct option_row option_table[]; /* ends with a row that has no name */
extern const size_t option_count;

/* NULL if there is none of that long name. */
const struct option_row *option_named(const char *name);

/* Stores a value. For a switch that is "yes" or "no", or NULL for yes. */
bool option_assign(const struct option_row *row, const char *value, struct options *options,
                   struct error *error);

/* A row's choices with `separator` between them, for the caller to free. */
char *option_choices(const struct option_row *row, const char *separator);
