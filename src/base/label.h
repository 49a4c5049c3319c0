/*
 * A label is an interned string (see shared.h): the name of a thread, a function, a file.
 *
 * It is valid UTF-8 and otherwise exact, so it may hold control characters: pass it through
 * text_printable() on its way to a terminal or a line format.
 */
#pragma once

#include "base/error.h"
#include "base/shared.h"

/* Bytes of text beyond this are dropped. */
#define LABEL_MAX 4096

/* A reference for the caller to release. NULL gives NULL. */
const char *label_from(const char *text);
PRINTF_LIKE(1) const char *label_format(const char *format, ...);
