/*
 * The COMMAND of `htt -- COMMAND`. It is htt's child, which is what Yama asks for, but has a
 * session of its own and writes to a log file: it neither garbles htt's output nor ends when htt
 * does.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct command {
    const char *name;
    pid_t pid;
    char *log;
};

/* Once in a run, on the main thread. The kernel reaps the command when it ends. */
bool command_start(struct command *command, char *const *argv, struct error *error);

/* Says on stderr what became of the command, and lets go of it. Accepts a zeroed one. */
void command_leave(struct command *command);
