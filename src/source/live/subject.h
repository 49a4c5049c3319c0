/* A process under watch, with the means to look into it as far as htt's rights go. */
#pragma once

#include "native/address_space.h"
#include "runtime/hotspot/jvm.h"
#include "source/live/census.h"

struct subject {
    struct process process;
    struct census census;
    const char *name;

    bool sees_calls; /* where each thread rests; without it, wchan may still say in what */
    bool sees_memory;
    struct address_space *space; /* NULL if no stack can be walked */
    struct unwinder *unwinder;   /* likewise */
    struct map futex_reasons;    /* by address, as their callers told them in this interval */

    struct jvm *jvm;
    bool jvm_is_starting;

    /* Labels that say what cannot be seen, or NULL. */
    const char *sight_note, *jvm_note;

    uint64_t stack_start; /* changes with each exec */
    int64_t code_size;    /* changes with each library */
};

/* The subject must not move afterwards. */
bool subject_open(struct subject *subject, pid_t pid, struct error *error);
void subject_close(struct subject *subject);

/* Catches up with threads, libraries, an exec or a JVM that is new. False once it has exited. */
bool subject_refresh(struct subject *subject, bool thorough);

/* Call once an interval: lets go of what is trusted for only that long. */
void subject_begin_period(struct subject *subject);

void subject_add_notes(const struct subject *subject, struct interval *interval);
