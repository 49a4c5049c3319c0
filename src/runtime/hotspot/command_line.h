/* What a `java` command line runs. */
#pragma once

#include <stdbool.h>

/* `arguments` ends with NULL. */
bool command_line_is_java(const char *command, char *const *arguments);

/* The main class, or the base name of the jar or source file: a part of `arguments`, or NULL. */
const char *command_line_main_class(char *const *arguments);
