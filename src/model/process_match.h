/* Which processes a NAME after -p stands for, by one rule for live ones and recorded ones. */
#pragma once

#include <stdbool.h>

/* Any may be NULL. */
struct process_aliases {
    const char *name; /* a runtime's for it, such as a main class; else its command */
    const char *command, *program, *title;
};

/* Titles count only if no process at all matches by name. */
enum match {
    MATCH_NONE,
    MATCH_TITLE,
    MATCH_NAME,
};

/* `pattern` is a shell wildcard, in any letter case. A title also matches by its first words. */
enum match process_match(const char *pattern, const struct process_aliases *aliases);

/* Whether a list "PID|NAME[,...]" has a NAME in it. */
bool targets_have_names(const char *targets);
