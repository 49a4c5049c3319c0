/* The table of runtimes: see runtime.h for what a row is. */
#pragma once

#include "runtime/runtime.h"

/* The first that finds itself in the process. If none does, the error is as for a row's open(). */
struct runtime *runtime_open(const struct runtime_target *target, struct error *error);

/* The same among the rows above that of `current`, if any: Python may go on to start a JVM. */
struct runtime *runtime_open_better(const struct runtime_target *target,
                                    const struct runtime *current, struct error *error);

/* Accepts NULL. */
void runtime_close(struct runtime *runtime);

/* What a runtime calls a process with this command line, which ends in NULL; else `command`. */
const char *runtime_name_process(const char *command, char *const *arguments);
