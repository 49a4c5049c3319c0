/* The rows of the list of processes: flat, or as trees in which a family can be folded into one. */
#pragma once

#include "base/map.h"
#include "ui/views/machine_columns.h"

struct arrangement {
    const char *filter;
    const struct column *sorted; /* NULL is by trouble */
    bool reversed;
    bool tree;        /* families are ranked by their totals */
    struct map folds; /* the process_key() of each that is folded */
};

typedef ARRAY(struct process_row) process_row_list;

uint64_t process_key(const struct process_entry *entry);

/* The rows borrow from the list; array_free() them. */
process_row_list process_rows_of(const struct process_list *list, const struct arrangement *how);
