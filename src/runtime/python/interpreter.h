/*
 * Finding CPython in a process: its version, and the few variables from which all else is reached.
 */
#pragma once

#include "runtime/python/objects.h"
#include "runtime/runtime.h"

struct py_roots {
    uint64_t interpreters; /* the variable that heads their list */
    uint64_t runtime;      /* _PyRuntime, from 3.7 */
    uint64_t current;      /* in 3.6 the variable that points at the thread that has the GIL */
    uint64_t start, end;   /* of the program or library that CPython is in */
    const char *module;    /* its name, as native frames have it: a label */
};

/* Fills in the layout of `objects` too. Its errors are those of runtime_type.open. */
bool py_roots_init(struct py_roots *roots, struct py_objects *objects,
                   const struct runtime_target *target, struct error *error);
void py_roots_deinit(struct py_roots *roots);
