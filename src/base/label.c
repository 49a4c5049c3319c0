#include "base/label.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static const struct shared_type label_type;

/* Ends valid text at the last whole character within the limit. */
static void cut_to_limit(char *text)
{
    if (strlen(text) <= LABEL_MAX)
        return;
    char *end = text + LABEL_MAX;
    while ((*end & 0xc0) == 0x80)
        end--;
    *end = '\0';
}

const char *label_from(const char *text)
{
    if (!text)
        return NULL;
    AUTO_FREE char *valid = text_valid(text);
    cut_to_limit(valid);
    return shared_intern(&label_type, valid, strlen(valid) + 1);
}

const char *label_format(const char *format, ...)
{
    char text[LABEL_MAX + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return label_from(text);
}
