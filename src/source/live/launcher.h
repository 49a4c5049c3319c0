/* What a `java` command line runs. */
#pragma once

#include <stdbool.h>

/* `arguments` ends with NULL. */
bool launcher_is_java(const char *command, char *const *arguments);

/* The main class, or the base name of the jar or source file: a part of `arguments`, or NULL. */
const char *launcher_main(char *const *arguments);
