#include "cli/abbreviations.h"

#include <string.h>

#include "base/alloc.h"

/* This is history: never add to it. */
static const char *const version_1_options[] = {
    "pid",          "interval",   "type",        "snapshots", "show-idle", "hide-idle",
    "no-stop",      "allow-stop", "batch",       "count",     "threads",   "format",
    "output",       "theme",      "no-mouse",    "mouse",     "rewind",    "record",
    "record-limit", "replay",     "when",        "host",      "ssh",       "remote-htt",
    "timeout",      "serve",      "completions", "help",      "version",
};

const char *abbreviation_in_version_1(const char *start, size_t length)
{
    const char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(version_1_options); i++) {
        if (strncmp(version_1_options[i], start, length) != 0)
            continue;
        if (found)
            return NULL;
        found = version_1_options[i];
    }
    return found;
}
