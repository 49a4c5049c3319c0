/* The INI form that the config file, themes and idle rules share. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

#define SETTINGS_FILE_MAX (1024 * 1024)
#define SETTINGS_LINE_MAX 1000

struct setting {
    const char *section; /* in lower case; empty before the first */
    const char *key;     /* in lower case */
    const char *value;   /* trimmed */
};

/* Takes one setting, or fails with the cause and the cure. The file and line are added for it. */
typedef bool setting_handler(void *context, const struct setting *setting, struct error *error);

/* Stops at the first fault. `origin` names the text in errors, which are ERROR_USAGE. */
bool settings_parse(const char *text, const char *origin, setting_handler *handler, void *context,
                    struct error *error);

/* The same for a file. One that is absent is ERROR_GONE, one out of reach ERROR_DENIED. */
bool settings_load(const char *path, setting_handler *handler, void *context, struct error *error);

/* Loads $XDG_CONFIG_HOME/htt/NAME. That it is absent or out of reach is no error. */
bool settings_load_default(const char *name, setting_handler *handler, void *context,
                           struct error *error);

/* $XDG_CONFIG_HOME/htt/NAME, for the caller to free, or NULL if the user has no home. */
char *settings_path(const char *name);
