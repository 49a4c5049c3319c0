/* The processes to pick from. A shared value (see base/shared.h) that owns its labels. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/label.h"

struct process_entry {
    const char *host;
    pid_t pid;
    const char *user;
    const char *name; /* the command, or a JVM's main class or jar */
    const char *command_line;
    bool java;
    unsigned threads;
    double cpu;      /* percent of one CPU since the previous list */
    double resident; /* bytes */
};

struct process_list {
    ARRAY(struct process_entry) entries; /* in no order */
};

struct process_list *process_list_create(void);

/* Adds a copy of `like`, whose strings may be any text and stay its own. */
void process_list_add(struct process_list *list, const struct process_entry *like);
