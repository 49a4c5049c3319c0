/* Scripts may have shortened any long option of version 1, and new options must not break them. */
#pragma once

#include <stddef.h>

/* The option of version 1 that alone starts with these `length` characters, or NULL. */
const char *abbreviation_in_version_1(const char *start, size_t length);
