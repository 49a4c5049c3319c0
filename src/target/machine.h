/* The machine as a whole and its processes, by way of procps. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

struct machine;

struct machine_load {
    double cpu;          /* percent busy since the previous reading */
    double steal;        /* the part of that which a hypervisor gave to others */
    double cpus;         /* online */
    double load;         /* over one minute */
    double memory;       /* percent in use */
    double memory_total; /* bytes */
    double swap;         /* percent in use; NAN if there is none */
    bool crowded;  /* more threads are runnable than there are CPUs */
};

struct listed_process {
    pid_t pid;
    const char *user;
    const char *command;
    char *const *arguments; /* ends with NULL */
    unsigned threads;
    double cpu; /* percent of one CPU since the previous listing */
    double resident;
};

struct machine *machine_create(void);
void machine_destroy(struct machine *machine);

/* What cannot be read is NAN. */
void machine_read_load(struct machine *machine, struct machine_load *load);

/* Calls `visit` for each live process but htt itself and the kernel's threads. */
bool machine_list_processes(struct machine *machine,
                            void (*visit)(void *context, const struct listed_process *process),
                            void *context, struct error *error);
