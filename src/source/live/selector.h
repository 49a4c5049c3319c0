/* From "PID|NAME[,...]" to processes, and the list of processes to pick from. */
#pragma once

#include "model/process_list.h"
#include "target/machine.h"
#include "target/process.h"

#define SELECTED_MAX 256

/* Adds the ids, rising and each once. Every name must match some process. */
bool selector_resolve(const char *targets, struct machine *machine, id_list *pids,
                      struct error *error);

/* Whether a wildcard fits a process's command, program, Java main class or jar, in any case. */
bool selector_matches(const char *pattern, const struct listed_process *process);

/* For the caller to release; NULL on failure. */
struct process_list *selector_list(struct machine *machine, const char *host, struct error *error);
